package paimonfs.live;

import static paimonfs.table.TestTable.rows;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import paimonfs.table.RandomTypes;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** A seeded series of everything that jobs do to one kind of table. */
final class RandomChanges {
    private interface Change {
        /** Says what it did; null if it cannot apply now. */
        String apply() throws Exception;
    }

    private static final int PARTITIONS = 4;

    final TestTable table;
    private final Random random;
    private final RandomTypes types;
    private final RandomSchema schema;
    private final boolean postpones;
    private final List<Change> changes = new ArrayList<>(
        List.of(this::write, this::write, this::write, this::overwrite, this::dropPartition, this::compact,
                this::compact, this::alter, this::alter, this::rollBack, this::expire, () -> "nothing"));

    RandomChanges(Path directory, String kind, long seed) throws Exception {
        random = new Random(seed * 31 + kind.hashCode());
        types = new RandomTypes(random);
        schema = new RandomSchema(random);
        table = TestTable.create(directory, schema.create(kind));
        postpones = kind.equals("postponed");
        if (!table.paimon().primaryKeys().isEmpty() && !kind.equals("first-row")) {
            changes.addAll(List.of(this::deleteKeys, this::deleteKeys));
        } else if (table.paimon().coreOptions().deletionVectorsEnabled() &&
                   table.paimon().primaryKeys().isEmpty()) {
            changes.addAll(List.of(this::deletePositions, this::deletePositions));
        }
        if (kind.equals("data-evolution")) {
            changes.addAll(Collections.nCopies(5, this::updateColumns));
        }
    }

    /** Makes one change, or now and then several, so that analyze does not see every state. */
    String next() throws Exception {
        String done = null;
        while (done == null) {
            done = table.latest() == null ? write() : types.pick(changes).apply();
        }
        return random.nextInt(4) == 0 ? done + "; " + next() : done;
    }

    /** Large batches take sketches past 4,096 hashes; small ones fall on keys that are likely to exist. */
    private List<GenericRow> batch(RowKind kind) {
        RowType type = table.paimon().rowType();
        int count = random.nextInt(6) == 0 ? 6000 : 1 + random.nextInt(60);
        int part = random.nextInt(PARTITIONS);
        int parts = 1 + random.nextInt(2);
        int spread = count > 100 || random.nextBoolean() ? 100_000 : 10;
        return rows(0, count, n -> {
            GenericRow row = values(type, (part + n % parts) % PARTITIONS, spread);
            row.setField(1, Values.nth(type.getTypeAt(1), random.nextInt(count > 100 ? 20_000 : 100)));
            row.setRowKind(kind);
            return row;
        });
    }

    /** The first column is the partition. */
    private GenericRow values(RowType type, int part, int spread) {
        GenericRow row = types.row(type, spread);
        row.setField(0, part);
        return row;
    }

    /** Batch jobs write a table with postponed buckets into real ones. */
    private TestTable writer() {
        return postpones && random.nextInt(3) == 0 ? table.with("bucket", "2") : table;
    }

    private String write() throws Exception {
        List<GenericRow> rows = batch(RowKind.INSERT);
        boolean writeOnly = random.nextBoolean();
        String format = types.pick(RandomSchema.FORMATS);
        (writeOnly ? writer().writeOnly() : writer()).with("file.format", format).write(rows);
        return "write " + rows.size() + " rows in " + format + (writeOnly ? " without compaction" : "");
    }

    private String overwrite() throws Exception {
        table.overwrite(batch(RowKind.INSERT));
        return "overwrite";
    }

    private String dropPartition() throws Exception {
        String part = String.valueOf(random.nextInt(PARTITIONS));
        table.dropPartition(Map.of("part", part));
        return "drop partition " + part;
    }

    private String deleteKeys() throws Exception {
        RowKind kind = random.nextInt(4) == 0 ? RowKind.UPDATE_BEFORE : RowKind.DELETE;
        (random.nextBoolean() ? writer().writeOnly() : writer()).write(batch(kind));
        return "retract keys with " + kind.shortString();
    }

    /** The files that share rows, oldest first. File names are random, so they must not decide the order. */
    private List<ManifestEntry> pickGroup() {
        List<ManifestEntry> files = new ArrayList<>(table.files());
        if (files.isEmpty()) {
            return files;
        }
        files.sort(Comparator.<ManifestEntry>comparingLong(entry -> entry.file().maxSequenceNumber())
                       .thenComparingInt(entry -> entry.partition().getInt(0))
                       .thenComparingLong(entry -> entry.file().rowCount()));
        ManifestEntry chosen = types.pick(files);
        Long firstRowId = chosen.file().firstRowId();
        return firstRowId == null
            ? List.of(chosen)
            : files.stream().filter(entry -> firstRowId.equals(entry.file().firstRowId())).toList();
    }

    private String deletePositions() throws Exception {
        List<ManifestEntry> group = pickGroup();
        if (group.isEmpty()) {
            return null;
        }
        int every = 1 + random.nextInt(5);
        table.deletePositions(group.get(0), at -> random.nextInt(every) == 0);
        return "delete one row in " + every + " of a file";
    }

    private String updateColumns() throws Exception {
        List<ManifestEntry> group = pickGroup();
        if (group.isEmpty()) {
            return null;
        }
        // Java cannot write a file without the columns that have a file index.
        Stream<String> indexed = table.paimon()
                                     .coreOptions()
                                     .indexColumnsOptions()
                                     .entrySet()
                                     .stream()
                                     .map(index -> index.getKey().getColumnName())
                                     .sorted();
        List<String> columns =
            Stream.concat(Stream.of("part", pickColumn().name(), pickColumn().name()), indexed)
                .distinct()
                .toList();
        RowType type = table.paimon().rowType().project(columns);
        DataFileMeta file = group.get(0).file();
        table.updateColumns(
            file.firstRowId(), columns,
            rows(0, (int)file.rowCount(), n -> values(type, group.get(0).partition().getInt(0), 100_000)));
        return "update " + columns + " from row " + file.firstRowId();
    }

    private String compact() throws Exception {
        if (postpones) {
            return null;
        }
        table.compact();
        return "compact";
    }

    private DataField pickColumn() {
        return types.pick(table.paimon()
                              .rowType()
                              .getFields()
                              .stream()
                              .filter(field -> !RandomSchema.KEY.contains(field.name()))
                              .toList());
    }

    private String alter() throws Exception {
        return schema.alter(table);
    }

    /** Then the next commits reuse snapshot ids, and sequence numbers with them. */
    private String rollBack() {
        long target = table.latest().id() - 1 - random.nextInt(6);
        if (!table.paimon().snapshotManager().snapshotExists(target)) {
            return null;
        }
        table.paimon().rollbackTo(target);
        return "roll back to " + target;
    }

    private String expire() {
        int kept = 1 + random.nextInt(4);
        table.expire(kept);
        return "expire all but " + kept;
    }
}

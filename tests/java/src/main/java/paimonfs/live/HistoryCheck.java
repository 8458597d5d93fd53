package paimonfs.live;

import java.io.IOException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;
import paimonfs.oracle.RowSummary;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/** Holds log/ and diff/rows/ to the differences between whole batch reads by Java. */
final class HistoryCheck {
    private static final DateTimeFormatter MILLIS =
        new DateTimeFormatterBuilder().appendInstant(3).toFormatter();

    /** {@code steady} has the columns that no schema has changed. */
    private record Version(String text, InternalRow steady) {}

    private record Change(String prefix, Version before, Version after) {
        String line() {
            String op = before == null ? "insert" : after == null ? "delete" : "update";
            return RowText.normalize("{%s\"op\":\"%s\",\"before\":%s,\"after\":%s}".formatted(
                prefix, op, before == null ? null : before.text, after == null ? null : after.text));
        }

        List<InternalRow> sides() {
            return Stream.of(before, after).filter(side -> side != null).map(Version::steady).toList();
        }
    }

    private final TestTable table;
    private final FileStoreTable paimon;
    private final List<Long> ids;
    private final RowType steady;
    private final Map<List<Long>, Map<String, List<Version>>> reads = new HashMap<>();

    HistoryCheck(TestTable table) throws IOException {
        this.table = table;
        paimon = table.paimon();
        ids = paimon.snapshotManager().snapshotIdStream().sorted().toList();
        List<DataField> fields = new ArrayList<>(paimon.rowType().getFields());
        paimon.schemaManager().listAll().forEach(schema -> fields.retainAll(schema.fields()));
        steady = new RowType(fields);
    }

    /** Returns the number of changes. */
    int checkDiff(long from, long to) throws Exception {
        List<String> want = changes("", from, to).stream().map(Change::line).toList();
        RowsCheck.check(table, "diff/rows/" + from + ".." + to + ".jsonl", want);
        return want.size();
    }

    int checkRandomDiff(Random random) throws Exception {
        return checkDiff(ids.get(random.nextInt(ids.size())), ids.get(random.nextInt(ids.size())));
    }

    /** The whole log, and that of so many conditions. Returns the number of changes that these matched. */
    int checkLog(Random random, int conditionCount) throws Exception {
        List<String> notice = new ArrayList<>();
        List<Change> all = new ArrayList<>();
        for (long id : ids) {
            Snapshot snapshot = paimon.snapshot(id);
            String prefix = "\"snapshotId\":%d,\"commitUser\":\"%s\",\"commitTime\":\"%s\",".formatted(
                id, snapshot.commitUser(), MILLIS.format(Instant.ofEpochMilli(snapshot.timeMillis())));
            if (id == 1 || id > ids.get(0)) {
                all.addAll(changes(prefix, id - 1, id));
            } else {
                notice.add(
                    RowText.normalize("{" + prefix + "\"op\":\"expired\",\"before\":null,\"after\":null}"));
            }
        }
        List<String> want = new ArrayList<>(notice);
        all.forEach(change -> want.add(change.line()));
        RowsCheck.check(table, "log/all.jsonl", want);

        RandomConditions conditions = new RandomConditions(
            steady, all.stream().flatMap(change -> change.sides().stream()).toList(), random);
        int matches = 0;
        for (int i = 0; i < conditionCount; i++) {
            RandomConditions.Condition condition = conditions.next(i % 2);
            List<String> some = new ArrayList<>(notice);
            all.stream()
                .filter(change -> change.sides().stream().anyMatch(condition::matches))
                .forEach(change -> some.add(change.line()));
            RowsCheck.checkPrunedAndNot(table, "log/" + condition.text() + ".jsonl", some);
            matches += some.size() - notice.size();
        }
        return matches;
    }

    /** Snapshot 0 is the empty table. */
    private List<Change> changes(String prefix, long from, long to) throws IOException {
        long later =
            from > 0 && paimon.snapshot(from).schemaId() > paimon.snapshot(to).schemaId() ? from : to;
        Map<String, List<Version>> before = read(from, later);
        Map<String, List<Version>> after = read(to, later);
        Set<String> identities = new HashSet<>(before.keySet());
        identities.addAll(after.keySet());
        List<Change> changes = new ArrayList<>();
        for (String identity : identities) {
            LinkedList<Version> gone = new LinkedList<>(before.getOrDefault(identity, List.of()));
            LinkedList<Version> come = new LinkedList<>(after.getOrDefault(identity, List.of()));
            while (!gone.isEmpty() || !come.isEmpty()) {
                Change change = new Change(prefix, gone.poll(), come.poll());
                if (change.before == null || change.after == null ||
                    !change.before.text.equals(change.after.text)) {
                    changes.add(change);
                }
            }
        }
        return changes;
    }

    /** The rows of one snapshot in the columns of another: by key, else by row id, else by their text. */
    private Map<String, List<Version>> read(long id, long columnsOf) throws IOException {
        List<Long> key = List.of(id, paimon.snapshot(columnsOf).schemaId());
        if (id == 0 || reads.containsKey(key)) {
            return reads.getOrDefault(key, Map.of());
        }
        FileStoreTable read = RowsCheck.at(paimon, columnsOf)
                                  .copyWithoutTimeTravel(Map.of("scan.snapshot-id", String.valueOf(id)));
        RowType type = read.rowType();
        RowType keyType = type.project(read.primaryKeys());
        ProjectedRow keys = ProjectedRow.from(keyType, type);
        ProjectedRow steadyPart = ProjectedRow.from(steady, type);
        InternalRowSerializer copier = new InternalRowSerializer(steady);
        boolean hasRowIds = read.coreOptions().rowTrackingEnabled();
        Map<String, List<Version>> rows = new HashMap<>();
        Consumer<InternalRow> keep = row -> {
            String text = RowText.of(row, type);
            String identity = hasRowIds ? String.valueOf(row.getLong(type.getFieldCount()))
                              : read.primaryKeys().isEmpty() ? text
                                                             : RowText.of(keys.replaceRow(row), keyType);
            rows.computeIfAbsent(identity, unused -> new ArrayList<>())
                .add(new Version(text, copier.toBinaryRow(steadyPart.replaceRow(row)).copy()));
        };
        if (hasRowIds) {
            ReadBuilder builder = read.newReadBuilder().withReadType(SpecialFields.rowTypeWithRowId(type));
            builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(keep);
        } else {
            RowSummary.read(read, keep);
        }
        reads.put(key, rows);
        return rows;
    }
}

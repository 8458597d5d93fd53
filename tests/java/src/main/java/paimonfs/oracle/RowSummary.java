package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.stats.ColStats;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.RowType;
import paimonfs.Json;
import paimonfs.table.TestTable;

/** The rows that a batch read returns, boiled down. */
public final class RowSummary {
    private final FileStoreTable table;
    private final Map<String, ColumnSummary> columns = new LinkedHashMap<>();
    private long count;
    private long digest;

    public RowSummary(TestTable source) throws IOException {
        table = source.paimon();
        RowType type = table.rowType();
        type.getFields()
            .stream()
            .filter(field -> ColumnSummary.isScalar(field.type()))
            .forEach(field -> columns.put(field.name(), new ColumnSummary(field)));
        read(table, row -> {
            count++;
            digest +=
                ByteBuffer.wrap(sha256(Spelling.row(row, type).toString().getBytes(StandardCharsets.UTF_8)))
                    .getLong();
            columns.forEach((name, column) -> {
                int position = type.getFieldIndex(name);
                column.add(Spelling.get(row, position, type.getTypeAt(position)));
            });
        });
    }

    public static void read(Table table, Consumer<InternalRow> consumer) throws IOException {
        if (Boolean.parseBoolean(table.options().get("postpone.merge-on-read")) &&
            PostponedRead.read((FileStoreTable)table, consumer)) {
            return;
        }
        ReadBuilder builder = table.newReadBuilder();
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(consumer);
    }

    public long count() {
        return count;
    }

    /** The number of rows, and a digest of them that ignores their order. */
    public String fingerprint() {
        return "%d %016x".formatted(count, digest);
    }

    public Map<String, ColumnSummary> columns() {
        return columns;
    }

    /** What Spark's ANALYZE would commit for the latest snapshot. */
    public Statistics statistics() {
        Snapshot snapshot = table.snapshotManager().latestSnapshot();
        long bytes =
            table.store().newScan().plan().files().stream().mapToLong(entry -> entry.file().fileSize()).sum();
        long size = count == 0 ? 0 : (long)(bytes * ((double)count / snapshot.totalRecordCount()));
        Map<String, ColStats<?>> colStats = new LinkedHashMap<>();
        columns.forEach((name, column) -> colStats.put(name, column.colStats()));
        Statistics statistics = new Statistics(snapshot.id(), table.schema().id(), count, size, colStats);
        statistics.serializeFieldsToString(table.schema());
        return statistics;
    }

    ObjectNode toJson() throws IOException {
        ObjectNode json = (ObjectNode)Json.MAPPER.readTree(statistics().toJson());
        ObjectNode described = Json.object();
        columns.forEach((name, column) -> described.set(name, column.toJson()));
        List<String> skipped =
            table.rowType().getFieldNames().stream().filter(name -> !columns.containsKey(name)).toList();
        return Json.add(json, "columns", described, "skipped", skipped, "fingerprint", fingerprint());
    }

    static byte[] sha256(byte[] bytes) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

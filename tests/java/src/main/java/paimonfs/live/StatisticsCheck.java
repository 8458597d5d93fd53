package paimonfs.live;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.paimon.stats.ColStats;
import org.apache.paimon.stats.Statistics;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.oracle.ColumnSummary;
import paimonfs.oracle.RowSummary;
import paimonfs.table.TestTable;

/** Holds a table's current statistics and sketches against the rows that Java reads. */
public final class StatisticsCheck {
    private static final String SKETCH_TYPE = "paimon-ndv-theta-sketch-v1";

    /** The statistics file as stored, and its sketches by field id. */
    record Stored(JsonNode json, Map<Integer, byte[]> sketches) {
        static Stored read(TestTable table) throws IOException {
            Path directory = table.directory().resolve("statistics");
            String name = table.latest().statistics();
            if (name == null) {
                throw new AssertionError("the latest snapshot has no statistics");
            }
            JsonNode json = Json.MAPPER.readTree(directory.resolve(name).toFile());
            Map<Integer, byte[]> sketches = new TreeMap<>();
            for (JsonNode blob : json.path("blobMetadata")) {
                if (blob.get("type").asText().equals(SKETCH_TYPE)) {
                    byte[] sidecar = Files.readAllBytes(directory.resolve(blob.get("fileLocation").asText()));
                    int offset = blob.get("offset").asInt();
                    sketches.put(blob.get("fieldIds").get(0).asInt(),
                                 Arrays.copyOfRange(sidecar, offset, offset + blob.get("length").asInt()));
                }
            }
            return new Stored(json, sketches);
        }
    }

    public static void run(Arguments arguments) throws Exception {
        arguments.forEachTable(table -> {
            int count = check(table, arguments.option("--some-columns").isEmpty());
            System.out.println(table.directory().getFileName() + ": " + count + " columns are right");
        });
    }

    /** Returns the number of columns checked. */
    static int check(TestTable table, boolean everyColumn) throws IOException {
        Stored stored = Stored.read(table);
        RowSummary rows = new RowSummary(table);
        Statistics computed = rows.statistics();
        // As Java would read back its own: parsing cuts a timestamp that has more digits than its type.
        computed.serializeFieldsToString(table.paimon().schema());
        Statistics want = Statistics.fromJson(computed.toJson());
        want.deserializeFieldsFromString(table.paimon().schema());
        Statistics got = table.paimon().statistics().orElseThrow();
        Failures.expectEqual("schemaId", got.schemaId(), want.schemaId());
        Failures.expectEqual("mergedRecordCount", got.mergedRecordCount(), want.mergedRecordCount());
        // The order of the floating-point steps can move the truncated result by one.
        if (Math.abs(got.mergedRecordSize().orElseThrow() - want.mergedRecordSize().orElseThrow()) > 1) {
            Failures.expectEqual("mergedRecordSize", got.mergedRecordSize(), want.mergedRecordSize());
        }
        if (everyColumn) {
            Failures.expectEqual("columns", got.colStats().keySet(), want.colStats().keySet());
        }
        Failures.expectEqual("sketches", stored.sketches.size(), got.colStats().size());
        Failures failures = new Failures();
        got.colStats().forEach(
            (name, figures) -> failures.attempt(table.directory().getFileName() + ", column " + name, () -> {
                checkFigures(figures, want.colStats().get(name));
                CompactSketch sketch =
                    CompactSketch.heapify(Memory.wrap(stored.sketches.get(figures.colId())));
                Failures.expectEqual("sketch", ColumnSummary.describe(sketch),
                                     ColumnSummary.describe(rows.columns().get(name).sketch()));
            }));
        failures.finish();
        return got.colStats().size();
    }

    private static void checkFigures(ColStats<?> got, ColStats<?> want) {
        Failures.expectEqual("colId", got.colId(), want.colId());
        Failures.expectEqual("nullCount", got.nullCount(), want.nullCount());
        Failures.expectEqual("min", got.min(), want.min());
        Failures.expectEqual("max", got.max(), want.max());
        Failures.expectEqual("distinctCount", got.distinctCount(), want.distinctCount());
        if (want.avgLen().isPresent()) {
            Failures.expectEqual("avgLen", got.avgLen(), want.avgLen());
            Failures.expectEqual("maxLen", got.maxLen(), want.maxLen());
        }
    }
}

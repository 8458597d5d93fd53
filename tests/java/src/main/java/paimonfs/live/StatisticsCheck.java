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
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.Shell;
import paimonfs.oracle.ColumnSummary;
import paimonfs.oracle.RowSummary;
import paimonfs.table.TestTable;

/** Holds a table's stored figures and sketches, and the statistics that Java loads, against its rows. */
public final class StatisticsCheck {
    private static final String SKETCH_TYPE = "paimon-ndv-theta-sketch-v1";

    /** A statistics file as stored, and its sketches by field id. */
    record Stored(JsonNode json, Map<Integer, byte[]> sketches) {
        /** The newest analysis. */
        static Stored read(TestTable table) throws Exception {
            String branch = table.paimon().snapshotManager().branch();
            String path = (branch.equals("main") ? "" : "branches/" + branch + "/") + "latest/analysis.json";
            String text = Shell.run("paimonctl", table.directory(), "cat", path);
            Path store = table.directory().resolve("paimonfs");
            String sidecar = Json.MAPPER.readTree(text).requiredAt("/blobMetadata/0/fileLocation").asText();
            return parse(text,
                         Files.exists(store.resolve(sidecar)) ? store : store.resolveSibling("statistics"));
        }

        static Stored readPublished(TestTable table) throws IOException {
            Path directory = table.directory().resolve("statistics");
            String name = table.latest().statistics();
            if (name == null) {
                throw new AssertionError("the latest snapshot has no statistics");
            }
            return parse(Files.readString(directory.resolve(name)), directory);
        }

        private static Stored parse(String text, Path directory) throws IOException {
            JsonNode json = Json.MAPPER.readTree(text);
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
            int count = check(table, arguments.option("--some-columns").isEmpty()).sketches.size();
            System.out.println(table.directory().getFileName() + ": " + count + " columns are right");
        });
    }

    static Stored check(TestTable table, boolean everyColumn) throws Exception {
        Stored published = Stored.readPublished(table);
        Stored stored = Stored.read(table);
        RowSummary rows = new RowSummary(table);
        Statistics computed = rows.statistics();
        // As Java would read back its own: parsing cuts a timestamp that has more digits than its type.
        computed.serializeFieldsToString(table.paimon().schema());
        Statistics want = parse(table, computed.toJson());
        Statistics got = parse(table, stored.json.toString());
        checkTotals(got, want);
        if (everyColumn) {
            Failures.expectEqual("columns", got.colStats().keySet(), want.colStats().keySet());
        }
        Failures.expectEqual("sketches", stored.sketches.size() >= got.colStats().size(), true);
        Statistics loaded = table.paimon().statistics().orElseThrow();
        checkTotals(loaded, want);
        Failures failures = new Failures();
        got.colStats().forEach(
            (name, figures) -> failures.attempt(table.directory().getFileName() + ", column " + name, () -> {
                // Java writes only four digits of a year, so a greater bound is held to the value itself.
                ColStats<?> exact = computed.colStats().get(name);
                boolean isExact = figures.min().equals(exact.min()) && figures.max().equals(exact.max());
                checkFigures(figures, isExact ? exact : want.colStats().get(name));
                checkPublished(loaded.colStats().get(name), figures,
                               table.paimon().rowType().getField(name).type());
                byte[] bytes = stored.sketches.get(figures.colId());
                Failures.expectEqual("sketch",
                                     ColumnSummary.describe(CompactSketch.heapify(Memory.wrap(bytes))),
                                     ColumnSummary.describe(rows.columns().get(name).sketch()));
                if (published.json.has("blobMetadata")) {
                    Failures.expectEqual("published sketch",
                                         Arrays.mismatch(published.sketches.get(figures.colId()), bytes), -1);
                }
            }));
        failures.finish();
        return stored;
    }

    private static Statistics parse(TestTable table, String json) {
        Statistics statistics = Statistics.fromJson(json);
        statistics.deserializeFieldsFromString(table.paimon().schema());
        return statistics;
    }

    private static void checkTotals(Statistics got, Statistics want) {
        Failures.expectEqual("schemaId", got.schemaId(), want.schemaId());
        Failures.expectEqual("mergedRecordCount", got.mergedRecordCount(), want.mergedRecordCount());
        // The order of the floating-point steps can move the truncated result by one.
        if (Math.abs(got.mergedRecordSize().orElseThrow() - want.mergedRecordSize().orElseThrow()) > 1) {
            Failures.expectEqual("mergedRecordSize", got.mergedRecordSize(), want.mergedRecordSize());
        }
    }

    /** bats/compare-analysis.py holds which bounds are withheld to the rules. */
    private static void checkPublished(ColStats<?> loaded, ColStats<?> whole, DataType type) {
        Failures.expectEqual("withheld", loaded == null, type.is(DataTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE));
        if (loaded == null) {
            return;
        }
        boolean mayLackBounds = type.isAnyOf(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE,
                                             DataTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);
        if (mayLackBounds && loaded.min().isEmpty() && loaded.max().isEmpty()) {
            Failures.expectEqual("published distinctCount", loaded.distinctCount(), whole.distinctCount());
        } else {
            checkFigures(loaded, whole);
        }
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

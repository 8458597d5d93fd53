package paimonfs.live;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.Shell;
import paimonfs.live.StatisticsCheck.Stored;
import paimonfs.table.TestTable;

/**
 * Analyzes a table as it changes. An incremental run must equal a full one on a copy, and that Java's rows;
 * so must every sketch that was not called stale before it.
 */
final class AnalyzeCheck {
    private final TestTable table;
    private final TestTable copy;
    long filesRead;
    long filesReadInFull;
    long freshSketches;

    AnalyzeCheck(TestTable table) {
        this.table = table;
        copy = TestTable.open(Path.of(table.directory() + ".full"));
    }

    void run(boolean publishes) throws Exception {
        Shell.copy(table.directory(), copy.directory());
        filesReadInFull +=
            filesRead(Shell.run("paimonctl", "-o", "direct_commit", copy.directory(), "analyze", "--full"));
        Stored full = StatisticsCheck.check(copy, true);
        checkFreshSketches(full);

        filesRead += filesRead(
            Shell.run("paimonctl", "-o", publishes ? "direct_commit" : "", table.directory(), "analyze"));
        Stored incremental = Stored.read(table);
        for (String key : List.of("schemaId", "mergedRecordCount", "mergedRecordSize", "colStats")) {
            Failures.expectEqual("incremental " + key, incremental.json().get(key), full.json().get(key));
        }
        Failures.expectEqual("incremental sketches", incremental.sketches().keySet(),
                             full.sketches().keySet());
        for (int id : full.sketches().keySet()) {
            int at = Arrays.mismatch(incremental.sketches().get(id), full.sketches().get(id));
            Failures.expectEqual("first differing byte in the sketch of field " + id, at, -1);
        }
    }

    private void checkFreshSketches(Stored full) throws Exception {
        // A schema that no snapshot has yet is not one that the latest's sketches speak of.
        if (table.latest().schemaId() != table.paimon().schema().id() ||
            !Shell.run("paimonctl", table.directory(), "ls", "latest").contains("sketches")) {
            return;
        }
        Stored before = Stored.read(table);
        for (String name :
             Shell.run("paimonctl", table.directory(), "ls", "latest/sketches").lines().toList()) {
            if (!name.endsWith(".json")) {
                continue;
            }
            JsonNode shown = Json.MAPPER.readTree(
                Shell.run("paimonctl", table.directory(), "cat", "latest/sketches/" + name));
            int id = shown.requiredAt("/fieldIds/0").asInt();
            if (!shown.required("stale").asBoolean()) {
                int at = Arrays.mismatch(before.sketches().get(id), full.sketches().get(id));
                Failures.expectEqual("first wrong byte of " + name + ", which is not stale", at, -1);
                freshSketches++;
            }
        }
    }

    private static long filesRead(String job) throws IOException {
        return Json.MAPPER.readTree(job).requiredAt("/result/filesRead").asLong();
    }
}

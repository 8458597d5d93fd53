package paimonfs.live;

import static paimonfs.table.TestTable.create;
import static paimonfs.table.TestTable.row;
import static paimonfs.table.TestTable.schema;
import static paimonfs.table.TestTable.type;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.types.RowKind;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.Shell;
import paimonfs.live.StatisticsCheck.Stored;
import paimonfs.oracle.ColumnSummary;
import paimonfs.oracle.RowSummary;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/**
 * Stored options that send a batch read elsewhere. One table takes them in turn, so analyze's state does
 * too.
 */
public final class ScopeCases {
    private final Path directory;
    private final Failures failures = new Failures();

    private ScopeCases(Path directory) {
        this.directory = directory;
    }

    public static void run(Arguments arguments) throws Exception {
        ScopeCases cases = new ScopeCases(Files.createDirectories(arguments.path(0)));
        cases.scanOptions();
        cases.otherBranches();
        cases.defaultBranch();
        cases.failures.finish();
    }

    private TestTable table(String name, List<String> key, String... options) throws Exception {
        Stream<String> lines = Stream.concat(Stream.of("part INT", "id INT", "v INT"), Stream.of(options));
        return create(directory.resolve(name),
                      schema(lines.toArray(String[] ::new)).partitionKeys("part").primaryKey(key));
    }

    private static List<GenericRow> batch(TestTable table, int part, int from, int to) {
        return table.series(from, to)
            .stream()
            .peek(row -> {
                row.setField(0, part);
                row.setField(2, from);
            })
            .toList();
    }

    private static void write(TestTable table, int part, int from, int to, Long watermark) throws Exception {
        ManifestCommittable committable = new ManifestCommittable(from, watermark);
        table.writeOnly()
            .prepare(table.paimon().rowType(), batch(table, part, from, to))
            .forEach(committable::addFileCommittable);
        try (TableCommitImpl commit = table.writeOnly().paimon().newCommit(TestTable.USER)) {
            commit.commit(committable);
        }
    }

    private void scanOptions() throws Exception {
        TestTable table = table("scan-options", List.of("part", "id"), "bucket=3");
        write(table, 0, 0, 20, null);
        write(table, 1, 5, 30, 100L);
        table.paimon().createTag("early");
        table.paimon().createTag("5");
        table.writeOnly().write(row(RowKind.DELETE, 0, 3, 0));
        table.compact();
        table.alter(SchemaChange.addColumn("w", type("STRING")), SchemaChange.renameColumn("v", "u"));
        write(table, 0, 10, 40, 200L);
        write(table, 2, 15, 25, 300L);
        long time = table.paimon().snapshot(3).timeMillis();
        String wallClock = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS")
                               .format(Instant.ofEpochMilli(time).atZone(ZoneId.systemDefault()));
        long later = table.paimon().snapshot(5).timeMillis() + 1;
        for (String option :
             List.of("scan.snapshot-id=3", "scan.tag-name=early", "scan.version=5", "scan.version=1",
                     "scan.version=watermark-150", "scan.watermark=100", "scan.watermark=201",
                     "scan.timestamp-millis=" + (time - 1), "scan.timestamp=" + wallClock, "scan.bucket=1",
                     "scan.mode=compacted-full", "scan.file-creation-time-millis=" + later,
                     "scan.creation-time-millis=" + time, "scan.creation-time-millis=1")) {
            checkWith(table, option, false);
        }
        table.alter(SchemaChange.setOption("ignore-delete", "true"));
        check(table, "the newest options under old columns", true);

        TestTable vectors =
            table("level-0", List.of("part", "id"), "bucket=1", "deletion-vectors.enabled=true");
        vectors.write(batch(vectors, 0, 0, 20));
        write(vectors, 0, 10, 30, null);
        checkWith(vectors, "batch-scan-mode=compact", true);
    }

    /** The other branch has a key where this one has none, and a column of another name and field id. */
    private void otherBranches() throws Exception {
        TestTable table = table("fallback", List.of());
        TestTable model = table("model", List.of("part", "id"), "bucket=2");
        model.alter(SchemaChange.addColumn("other", type("INT")), SchemaChange.dropColumn("v"));
        Shell.copy(model.directory(),
                   Files.createDirectories(table.directory().resolve("branch")).resolve("branch-stream"));
        TestTable stream = table.branch("stream");
        write(table, 0, 0, 10, null);
        write(stream, 0, 100, 110, null);
        write(stream, 1, 5, 20, null);
        write(table, 2, 0, 10, null);
        write(stream, 1, 10, 30, null);
        write(table, 3, 0, 10, null);
        checkWith(table, "scan.primary-branch=stream", true);
        table.alter(SchemaChange.setOption("scan.fallback-branch", "stream"));
        check(table, "scan.fallback-branch", true);

        write(stream, 1, 25, 50, null);
        failures.attempt("after the other branch's commit",
                         () -> Failures.expectEqual("stale", isStale(table), true));
        check(table, "a commit to the fallback branch", false);
        write(table, 1, 0, 3, null);
        check(table, "a commit that hides a partition", false);
    }

    /** The option branch leads to the branch's snapshots under main's schema. */
    private void defaultBranch() throws Exception {
        TestTable table = table("default-branch", List.of("part", "id"), "bucket=1");
        write(table, 0, 0, 10, null);
        table.paimon().createTag("fork");
        table.paimon().createBranch("live", "fork");
        write(table.branch("live"), 0, 5, 20, null);
        table.alter(SchemaChange.renameColumn("v", "u"), SchemaChange.addColumn("w", type("STRING")),
                    SchemaChange.setOption("branch", "live"));
        check(table, "branch", false);
    }

    private void checkWith(TestTable table, String option, boolean everySnapshot) throws Exception {
        String[] parts = option.split("=", 2);
        SchemaManager schemas = table.paimon().schemaManager();
        TableSchema before = schemas.latest().orElseThrow();
        // Java reads a table with scan.version, though its ALTER does not store that.
        ObjectNode schema = (ObjectNode)Json.MAPPER.readTree(before.toString());
        schema.put("id", before.id() + 1).withObject("/options").put(parts[0], parts[1]);
        Files.writeString(table.directory().resolve("schema/schema-" + (before.id() + 1)), schema.toString());
        check(table, option, everySnapshot);
        schemas.commitChanges(SchemaChange.removeOption(parts[0]));
    }

    private void check(TestTable table, String name, boolean everySnapshot) {
        failures.attempt(name, () -> {
            if (everySnapshot) {
                RowsCheck.checkEveryRead(table);
            } else {
                RowsCheck.check(table);
            }
            RowsCheck.check(table, "id>=8 and part<2", row -> row.getInt(1) >= 8 && row.getInt(0) < 2);
            checkAnalysis(table);
            System.out.println(name + ": right");
        });
    }

    private static void checkAnalysis(TestTable table) throws Exception {
        RowSummary want = new RowSummary(table);
        JsonNode result =
            Json.MAPPER.readTree(Shell.run("paimonctl", table.directory(), "analyze")).get("result");
        Failures.expectEqual("rows analyzed", result.get("mergedRecordCount").asLong(), want.count());
        Stored stored = Stored.read(table);
        Failures.expectEqual("sketches", stored.sketches().size(), want.columns().size());
        for (Map.Entry<String, ColumnSummary> column : want.columns().entrySet()) {
            byte[] bytes = stored.sketches().get(table.paimon().rowType().getField(column.getKey()).id());
            Failures.expectEqual("sketch of " + column.getKey(),
                                 ColumnSummary.describe(CompactSketch.heapify(Memory.wrap(bytes))),
                                 ColumnSummary.describe(column.getValue().sketch()));
        }
        if (!result.get("redirectedBy").isNull()) {
            Failures.expectEqual("stale", isStale(table), false);
        }
    }

    private static boolean isStale(TestTable table) throws Exception {
        String text = Shell.run("paimonctl", table.directory(), "cat", "latest/sketches/id.json");
        return Json.MAPPER.readTree(text).required("stale").asBoolean();
    }
}

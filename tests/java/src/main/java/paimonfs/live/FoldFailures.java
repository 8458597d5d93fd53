package paimonfs.live;

import static org.apache.paimon.types.RowKind.DELETE;
import static org.apache.paimon.types.RowKind.INSERT;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.HllSketchUtil;
import org.apache.paimon.utils.RoaringBitmap64;
import org.apache.paimon.utils.ThetaSketch;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.Shell;
import paimonfs.live.FoldTable.Column;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/** Where Java's read fails ours must, naming the file and the column; and what we refuse is one column. */
final class FoldFailures {
    /** A key has a record with {@code first}, and then one with {@code second}. */
    private record Fault(Column column, Object first, Object second, String cause) {}

    static void check(Path directory) throws Exception {
        GenericArray nullKey = new GenericArray(new Object[] {GenericRow.of(null, 1)});
        byte[] bitmap = RoaringBitmap64.bitmapOf(1, 1L << 40).serialize();
        check(
            directory.resolve("adds"), INSERT,
            new Fault(exact("sum", "TINYINT"), 127, 1, "overflows TINYINT"),
            new Fault(exact("sum", "BIGINT"), Long.MIN_VALUE, -1, "overflows BIGINT"),
            new Fault(exact("product", "SMALLINT"), 256, 128, "overflows SMALLINT"),
            new Fault(exact("product", "BIGINT"), 1L << 32, 1L << 32, "overflows BIGINT"),
            new Fault(Column.of("rbm32", "BYTES"), "3a30000000000000", "3a30000001000000",
                      "no 32-bit Roaring"),
            new Fault(Column.of("rbm64", "BYTES"), bitmap, HexFormat.of().formatHex(bitmap, 0, 50),
                      "no 64-bit Roaring"),
            new Fault(Column.of("theta_sketch", "BYTES"), ThetaSketch.sketchOf(1), "07".repeat(24), "Theta"),
            new Fault(Column.of("nested_update", DataTypes.ARRAY(FoldTable.rowOf("INT", "INT")),
                                "nested-key=f0", "nested-key-null-strategy=error"),
                      null, nullKey, "nested key has a null"));
        check(directory.resolve("retracts"), DELETE,
              new Fault(exact("sum", "INT"), null, Integer.MIN_VALUE, "overflows INT"),
              new Fault(Column.of("product", "INT"), 1, 0, "retracts 0"),
              new Fault(exact("product", "BIGINT"), Long.MIN_VALUE, -1, "overflows BIGINT"),
              new Fault(Column.of("product", "DECIMAL(9, 2)"), 1, 3, "endless digits"),
              new Fault(Column.of("max", "INT"), 1, null, "ignore-retract"),
              new Fault(Column.of("first_value", "INT"), 1, 1, "ignore-retract"),
              new Fault(Column.of("listagg", "STRING"), "a", "a", "ignore-retract"));
        checkShortSketch(directory.resolve("short"));
        checkRefusedColumn(directory.resolve("hll"));
    }

    private static Column exact(String function, String type) {
        return Column.of(function, TestTable.type(type), function + ".fail-on-overflow=true");
    }

    private static void check(Path directory, RowKind secondKind, Fault... faults) throws Exception {
        FoldTable columns = new FoldTable(0, "merge-engine=aggregation", "write-only=true");
        GenericRow first = new GenericRow(1 + faults.length);
        GenericRow second = new GenericRow(secondKind, 1 + faults.length);
        first.setField(0, 1);
        second.setField(0, 1);
        for (int i = 0; i < faults.length; i++) {
            columns.add(faults[i].column());
            first.setField(1 + i, faults[i].first());
            second.setField(1 + i, faults[i].second());
        }
        TestTable table = columns.create(directory);
        table.write(first);
        table.write(second);
        String file = table.files()
                          .stream()
                          .filter(entry -> entry.file().minSequenceNumber() > 0)
                          .findAny()
                          .orElseThrow()
                          .fileName();

        RowsCheck.check(table, "latest/rows/select id.jsonl", List.of("{\"id\":1}"));
        for (int i = 0; i < faults.length; i++) {
            String name = table.paimon().rowType().getFieldNames().get(1 + i);
            Failures.expectEqual("Java fails on " + name, javaFails(table, 1 + i), true);
            expectFailure(table, "select " + name, file, "column " + name, faults[i].cause());
        }
    }

    private static boolean javaFails(TestTable table, int column) throws Exception {
        ReadBuilder read = table.paimon().newReadBuilder().withProjection(new int[] {column});
        try {
            read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> {});
            return false;
        } catch (RuntimeException e) {
            return true;
        }
    }

    private static void expectFailure(TestTable table, String query, String... words) throws Exception {
        Process process = new ProcessBuilder("paimonctl", table.directory().toString(), "cat",
                                             "latest/rows/" + query + ".jsonl")
                              .redirectErrorStream(true)
                              .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        Failures.expectEqual(query + ": status", process.waitFor(), 1);
        for (String word : words) {
            Failures.expectEqual("\"" + word + "\" is in " + output, output.contains(word), true);
        }
    }

    private static void checkShortSketch(Path directory) throws Exception {
        FoldTable columns = new FoldTable(0, "merge-engine=aggregation", "write-only=true");
        columns.add(Column.of("theta_sketch", "BYTES"));
        TestTable table = columns.create(directory);
        table.write(TestTable.row(1, ThetaSketch.sketchOf(1, 2)), TestTable.row(2, ""));
        table.write(TestTable.row(1, "0102"), TestTable.row(2, "0102"));
        RowsCheck.check(table);
    }

    private static void checkRefusedColumn(Path directory) throws Exception {
        FoldTable columns = new FoldTable(0, "merge-engine=aggregation");
        String sum = columns.add(Column.of("sum", "INT"));
        String sketch = columns.add(Column.of("hll_sketch", "BYTES"));
        TestTable table = columns.create(directory);
        table.write(TestTable.row(1, 20, HllSketchUtil.sketchOf(1, 2)));
        RowsCheck.check(table);

        table.write(TestTable.row(1, 22, HllSketchUtil.sketchOf(3)));
        expectFailure(table, "all", sketch, "compact");
        RowsCheck.check(table, "latest/rows/select " + sum + ".jsonl", List.of("{\"" + sum + "\":42}"));
        String job = Shell.run("paimonctl", table.directory(), "analyze", "--dry-run");
        Failures.expectEqual("skipped columns",
                             Json.MAPPER.readTree(job).requiredAt("/result/skipped").size(), 1);

        table.compact();
        RowsCheck.check(table);
    }
}

package paimonfs.live;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** Holds where/ to the bucket that Java's writer gives a key, for each bucket function and type. */
public final class BucketCases {
    private static final List<String> WIDE_KEY =
        List.of("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)",
                "DECIMAL(30, 5)", "STRING", "BYTES", "DATE", "TIME(3)", "TIMESTAMP(3)", "TIMESTAMP(9)");

    private static final Map<String, List<String>> KEYS = new TreeMap<>(Map.of(
        "default-long", List.of("BIGINT"), "default-text", List.of("STRING"), "default-wide", WIDE_KEY,
        "mod-int", List.of("INT"), "mod-long", List.of("BIGINT"), "hive-wide", WIDE_KEY.subList(0, 12)));

    private static final int ROWS = 60;

    public static void run(Arguments arguments) throws Exception {
        Failures failures = new Failures();
        KEYS.forEach((name, key) -> failures.attempt(name, () -> {
            Schema.Builder schema = TestTable.schema("bucket=7", "metadata.stats-mode=none",
                                                     "bucket-function.type=" + name.split("-")[0]);
            List<String> columns = IntStream.range(0, key.size()).mapToObj(i -> "k" + i).toList();
            columns.forEach(
                column -> schema.column(column, TestTable.type(key.get(columns.indexOf(column)))));
            check(TestTable.create(arguments.path(0).resolve(name),
                                   schema.option("bucket-key", String.join(",", columns))));
            System.out.println(name + ": right");
        }));
        failures.finish();
    }

    private static void check(TestTable table) throws Exception {
        RowType type = table.paimon().rowType();
        List<GenericRow> rows = TestTable.rows(
            0, ROWS,
            n -> GenericRow.of(type.getFieldTypes().stream().map(field -> value(field, n)).toArray()));
        table.write(rows);
        try (TableWriteImpl<?> write = table.paimon().newWrite(TestTable.USER)) {
            for (int n = 0; n < ROWS; n += 4) {
                GenericRow row = rows.get(n);
                String condition =
                    IntStream.range(0, type.getFieldCount())
                        .mapToObj(
                            i -> "k" + i + "=" + RandomConditions.literal(row.getField(i), type.getTypeAt(i)))
                        .collect(Collectors.joining(" and "));
                Set<String> buckets = IndexCases.listedFiles(table, condition)
                                          .stream()
                                          .map(path -> path.split("/")[0])
                                          .collect(Collectors.toSet());
                Failures.expectEqual(condition, buckets, Set.of("bucket-" + write.getBucket(row)));
            }
        }
    }

    /** Negative numbers, and text of every length around a word's. */
    private static Object value(DataType type, int n) {
        switch (type.getTypeRoot()) {
        case VARCHAR:
            return Values.parse(type, "\u00e9".repeat(n % 3) + "x".repeat(n / 4));
        case INTEGER:
        case BIGINT:
            return Values.nth(type, 30 - n);
        default:
            return Values.nth(type, n + 1);
        }
    }
}

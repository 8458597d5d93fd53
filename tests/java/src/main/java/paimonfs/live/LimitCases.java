package paimonfs.live;

import static paimonfs.table.TestTable.row;
import static paimonfs.table.TestTable.rows;
import static paimonfs.table.TestTable.schema;

import java.util.List;
import java.util.Random;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/**
 * Parquet files with large dictionaries, of which a limit inflates only the start and a long read lets go.
 */
public final class LimitCases {
    public static void run(Arguments arguments) throws Exception {
        for (String codec : List.of("zstd", "gzip", "snappy")) {
            TestTable table = TestTable.create(
                arguments.path(0).resolve(codec),
                schema("number BIGINT", "wide DECIMAL(30, 0)", "word STRING", "essay STRING",
                       "file.compression=" + codec, "deletion-vectors.enabled=true",
                       "parquet.dictionary.page.size=700000", "parquet.page.row.count.limit=1000"));
            // Each value comes four times, or Java would write no dictionary. Few essays fit in a start, and
            // they outgrow theirs.
            table.write(rows(0, 40_000, n -> {
                Random random = new Random(n / 4);
                long number = random.nextLong();
                String essay = n > 5000 ? null : random.longs(40).boxed().toList().toString();
                return row(n % 7 == 0 ? null : number, number, Long.toHexString(number), essay);
            }));
            check(table);
            RowsCheck.check(table);
            long late = new Random(4900 / 4).nextLong();
            RowsCheck.check(table, "number=" + late, row -> !row.isNullAt(0) && row.getLong(0) == late);
            table.deletePositions(table.files().get(0), at -> at > 4 && at < 30_000);
            check(table);
            System.out.println(codec + ": right");
        }
    }

    private static void check(TestTable table) throws Exception {
        List<String> all = RowsCheck.javaRows(table.paimon());
        for (int limit : List.of(10, 256, 257)) {
            Failures.expectEqual("limit " + limit,
                                 RowsCheck.shownRows(table, "latest/rows/limit " + limit + ".jsonl"),
                                 all.subList(0, limit));
        }
    }
}

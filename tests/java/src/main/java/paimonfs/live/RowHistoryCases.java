package paimonfs.live;

import static paimonfs.table.TestTable.row;
import static paimonfs.table.TestTable.rows;
import static paimonfs.table.TestTable.schema;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.types.RowKind;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.table.TestTable;

/** Histories that a random walk does not make, each held to Java's reads. */
public final class RowHistoryCases {
    private interface Case {
        TestTable write(Path directory) throws Exception;
    }

    private static final Map<String, Case> CASES =
        new TreeMap<>(Map.of("duplicates", RowHistoryCases::duplicates, "rescaled", RowHistoryCases::rescaled,
                             "dynamic", RowHistoryCases::dynamicBuckets, "fast-forward",
                             RowHistoryCases::fastForward, "spilled", RowHistoryCases::spilled));

    public static void run(Arguments arguments) throws Exception {
        Failures failures = new Failures();
        CASES.forEach((name, history) -> failures.attempt(name, () -> {
            TestTable table = history.write(arguments.path(0).resolve(name));
            HistoryCheck check = new HistoryCheck(table);
            long latest = table.latest().id();
            int count =
                check.checkLog(new Random(1), 4) + check.checkDiff(1, latest) + check.checkDiff(latest, 1);
            System.out.printf("%s: %d changes are right%n", name, count);
        }));
        failures.finish();
    }

    /** Equal rows are told apart only by their number. */
    private static TestTable duplicates(Path directory) throws Exception {
        TestTable table =
            TestTable.create(directory, schema("id INT", "name STRING", "deletion-vectors.enabled=true"));
        table.write(rows(0, 90, n -> row(n % 3, n % 2 == 0 ? null : "x")));
        table.deletePositions(table.files().get(0), at -> at < 30);
        table.write(rows(0, 7, n -> row(1, "x")));
        table.compact();
        table.overwrite(rows(0, 20, n -> row(n % 2, "x")));
        return table;
    }

    /** Every key may move to another bucket, and some change on the way. */
    private static TestTable rescaled(Path directory) throws Exception {
        TestTable table =
            TestTable.create(directory, schema("id INT", "amount INT", "primary-key=id", "bucket=2"));
        table.write(rows(0, 100, n -> row(n, n % 5)));
        table.alter(SchemaChange.setOption("bucket", "5"));
        BatchWriteBuilder job = table.paimon().newBatchWriteBuilder().withOverwrite();
        try (BatchTableWrite write = job.newWrite(); BatchTableCommit commit = job.newCommit()) {
            for (int n = 10; n < 110; n++) {
                write.write(row(n, n % 7 == 0 ? 9 : n % 5));
            }
            commit.commit(write.prepareCommit());
        }
        table.write(row(RowKind.DELETE, 50, 0), row(51, 8));
        return table;
    }

    private static TestTable dynamicBuckets(Path directory) throws Exception {
        TestTable table =
            TestTable.create(directory, schema("id INT", "amount INT", "primary-key=id", "bucket=-1",
                                               "dynamic-bucket.target-row-num=20"));
        table.write(rows(0, 70, n -> row(n, n % 5)));
        table.write(rows(50, 100, n -> row(n, n % 3)));
        table.write(rows(0, 9, n -> row(RowKind.DELETE, n * 11, 0)));
        table.compact();
        return table;
    }

    private static TestTable fastForward(Path directory) throws Exception {
        TestTable table =
            TestTable.create(directory, schema("id INT", "amount INT", "primary-key=id", "bucket=1"));
        table.write(rows(0, 10, n -> row(n, 1)));
        table.write(rows(5, 15, n -> row(n, 2)));
        // The branch has another past than main, which its snapshots then continue.
        table.paimon().createBranch("other");
        TestTable other = table.branch("other");
        for (int amount : List.of(3, 4, 5)) {
            other.write(rows(amount, amount + 10, n -> row(n, amount)));
        }
        other.expire(1);
        table.paimon().fastForward("other");
        return table;
    }

    /** More changes than are sorted in memory. */
    private static TestTable spilled(Path directory) throws Exception {
        TestTable table = TestTable.create(directory, schema("id INT", "name STRING"));
        table.write(rows(0, 12_000, n -> row(n, "a".repeat(100) + n)));
        table.overwrite(rows(0, 12_000, n -> row(11_999 - n, "a".repeat(100) + (11_999 - n + n % 100 / 99))));
        return table;
    }
}

package paimonfs.live;

import static paimonfs.table.TestTable.create;
import static paimonfs.table.TestTable.row;
import static paimonfs.table.TestTable.rows;
import static paimonfs.table.TestTable.schema;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Shell;
import paimonfs.table.TestTable;

/**
 * Histories in which a column gets other values under the sequence number that was analyzed. Each starts with
 * snapshot 1, a branch from it, and an analyzed snapshot 2 that updated the column.
 */
public final class Histories {
    private interface Sequel {
        void happen(TestTable table) throws Exception;
    }

    private static final int ROWS = 50;

    private static final Map<String, Sequel> SEQUELS =
        new TreeMap<>(Map.of("rollback", Histories::rollBack, "rollback-expired",
                             table
                             -> {
                                 rollBack(table);
                                 table.compact();
                                 table.expire(1);
                             },
                             "fast-forward",
                             table
                             -> fastForward(table, false),
                             "fast-forward-spliced",
                             table
                             -> fastForward(table, true),
                             "purge",
                             table
                             -> {
                                 table.paimon().purgeFiles();
                                 write(table);
                                 update(table, 7);
                             },
                             "compaction-expired",
                             table -> {
                                 table.compact();
                                 table.expire(1);
                             }));

    public static void run(Arguments arguments) throws Exception {
        Failures failures = new Failures();
        SEQUELS.forEach((name, sequel) -> failures.attempt(name, () -> {
            TestTable table = start(arguments.path(0).resolve(name));
            AnalyzeCheck check = new AnalyzeCheck(table);
            check.run(false);
            sequel.happen(table);
            check.run(false);
            System.out.println(name + ": right");
        }));
        failures.finish();
    }

    private static TestTable start(Path directory) throws Exception {
        TestTable table = create(directory, schema("id INT", "value INT", "row-tracking.enabled=true",
                                                   "data-evolution.enabled=true",
                                                   "global-index.column-update-action=IGNORE"));
        write(table);
        table.paimon().createTag("fork");
        table.paimon().createBranch("other", "fork");
        update(table, 3);
        return table;
    }

    private static void write(TestTable table) throws Exception {
        table.write(rows(0, ROWS, n -> row(n, 0)));
    }

    private static void update(TestTable table, int distinct) throws Exception {
        long first = table.files().get(0).file().firstRowId();
        table.updateColumns(first, List.of("value"), rows(0, ROWS, n -> row(n % distinct)));
    }

    private static void rollBack(TestTable table) throws Exception {
        table.paimon().rollbackTo(1);
        update(table, 7);
    }

    /**
     * Once the branch's own snapshot 2 has expired, main keeps the analyzed one, just before the branch's 3.
     */
    private static void fastForward(TestTable table, boolean spliced) throws Exception {
        TestTable branch = table.branch("other");
        update(branch, 7);
        branch.compact();
        Failures.expectEqual("the branch's last snapshot", branch.latest().id(), 3L);
        if (spliced) {
            Path directory = table.directory().resolve("branch/branch-other");
            Shell.remove(directory.resolve("tag"));
            Files.delete(directory.resolve("snapshot/snapshot-1"));
            Files.delete(directory.resolve("snapshot/snapshot-2"));
        }
        table.paimon().fastForward("other");
    }
}

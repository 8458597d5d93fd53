package paimonfs.live;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/** Changes a table at random, and holds rows/, its history and analyze against Java as it goes. */
public final class RandomWalk {
    private static final int HISTORY_INTERVAL = 6;

    public static void run(Arguments arguments) throws Exception {
        Path directory = Files.createDirectories(arguments.path(0));
        long seed = arguments.number("--seed");
        long steps = arguments.number("--steps");
        List<String> asked = arguments.words().subList(1, arguments.words().size());
        Failures failures = new Failures();
        for (String kind : asked.isEmpty() ? RandomSchema.KINDS.keySet() : asked) {
            if (!RandomSchema.KINDS.containsKey(kind)) {
                throw new Arguments.UsageException(kind + " is not one of " + RandomSchema.KINDS.keySet());
            }
            failures.attempt(kind + " with seed " + seed, () -> {
                RandomChanges changes = new RandomChanges(directory.resolve(kind), kind, seed);
                walk(kind, changes, new Random(seed), steps);
            });
        }
        failures.finish();
    }

    private static void walk(String kind, RandomChanges changes, Random random, long steps) throws Exception {
        TestTable table = changes.table;
        AnalyzeCheck check = new AnalyzeCheck(table);
        long matches = 0;
        long changeCount = 0;
        System.err.printf("%s: %s %s%n", kind, table.paimon().rowType(), table.paimon().options());
        for (int step = 1; step <= steps; step++) {
            System.err.printf("%s, step %d: %s%n", kind, step, changes.next());
            RandomQueries latest = new RandomQueries(table, "latest", table.paimon(), random);
            latest.checkAll();
            matches += latest.checkQuery();
            if (random.nextInt(4) == 0) {
                List<Long> ids = table.paimon().snapshotManager().snapshotIdStream().sorted().toList();
                long id = ids.get(random.nextInt(ids.size()));
                matches += new RandomQueries(table, "as-of/" + id, RowsCheck.at(table.paimon(), id), random)
                               .checkQuery();
            }
            if (step % HISTORY_INTERVAL == 0) {
                HistoryCheck history = new HistoryCheck(table);
                changeCount += history.checkLog(random, 4) + history.checkRandomDiff(random);
            }
            check.run(random.nextInt(4) == 0);
        }
        System.out.printf(
            "%s: %d sketches stayed fresh; read %d files, full runs %d; queries matched %d rows and %d changes%n",
            kind, check.freshSketches, check.filesRead, check.filesReadInFull, matches, changeCount);
    }
}

package paimonfs.live;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import paimonfs.Arguments;
import paimonfs.Failures;

/** Changes a table at random, with an {@link AnalyzeCheck} after each step. One run in four publishes. */
public final class RandomWalk {
    public static void run(Arguments arguments) throws Exception {
        Path directory = Files.createDirectories(arguments.path(0));
        long seed = arguments.number("--seed");
        long steps = arguments.number("--steps");
        List<String> asked = arguments.words().subList(1, arguments.words().size());
        Failures failures = new Failures();
        for (String kind : asked.isEmpty() ? new TreeSet<>(RandomChanges.KINDS.keySet()) : asked) {
            if (!RandomChanges.KINDS.containsKey(kind)) {
                throw new Arguments.UsageException(kind + " is not one of " + RandomChanges.KINDS.keySet());
            }
            failures.attempt(kind + " with seed " + seed, () -> {
                RandomChanges changes = new RandomChanges(directory.resolve(kind), kind, seed);
                walk(kind, changes, new Random(seed), steps);
            });
        }
        failures.finish();
    }

    private static void walk(String kind, RandomChanges changes, Random random, long steps) throws Exception {
        AnalyzeCheck check = new AnalyzeCheck(changes.table);
        for (int step = 1; step <= steps; step++) {
            System.err.printf("%s, step %d: %s%n", kind, step, changes.next());
            check.run(random.nextInt(4) == 0);
        }
        System.out.printf("%s: %d sketches stayed fresh; read %d files, full runs %d%n", kind,
                          check.freshSketches, check.filesRead, check.filesReadInFull);
    }
}

package paimonfs.oracle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Shell;
import paimonfs.table.TestTable;

/** Holds rows/ to Java's batch read: as a multiset, and value for value. Rows are {@link RowText}. */
public final class RowsCheck {
    private static final int ROWS_SHOWN = 3;

    public static void run(Arguments arguments) throws Exception {
        arguments.forEachTable(table -> {
            if (arguments.option("--snapshots").isPresent()) {
                checkEveryRead(table);
            } else {
                check(table);
            }
        });
    }

    public static void checkEveryRead(TestTable table) throws Exception {
        Failures failures = new Failures();
        everyRead(table).forEach(
            (directory, read)
                -> failures.attempt(
                    table.directory().getFileName().toString(),
                    ()
                        -> check(table, directory.replace("snapshots/", "as-of/") + "/rows/all.jsonl",
                                 javaRows(read))));
        failures.finish();
    }

    /** By directory in the mount: latest, and each snapshot and tag, of every branch. */
    public static Map<String, FileStoreTable> everyRead(TestTable table) throws IOException {
        Map<String, FileStoreTable> reads = new LinkedHashMap<>();
        addReads(table.paimon(), "", reads);
        for (String branch : table.paimon().branchManager().branches()) {
            addReads(table.branch(branch).paimon(), "branches/" + branch + "/", reads);
        }
        return reads;
    }

    private static void addReads(FileStoreTable table, String prefix, Map<String, FileStoreTable> reads)
        throws IOException {
        for (long id : table.snapshotManager().snapshotIdStream().sorted().toList()) {
            reads.put(prefix + "latest", table);
            reads.put(prefix + "snapshots/" + id, at(table, id));
        }
        for (String tag : table.tagManager().allTagNames()) {
            reads.put(prefix + "tags/" + tag, table.copy(Map.of("scan.tag-name", tag)));
        }
    }

    /** As an engine's time travel reads it: with the columns of that snapshot, under the newest options. */
    public static FileStoreTable at(FileStoreTable table, long snapshotId) {
        return table.copy(Map.of("scan.snapshot-id", String.valueOf(snapshotId)));
    }

    public static void check(TestTable table) throws Exception {
        check(table, "latest/rows/all.jsonl", javaRows(table.paimon()));
    }

    /** {@code matches} is the condition in Java, and sees every row: nothing is pruned on Java's side. */
    public static void check(TestTable table, String condition, Predicate<InternalRow> matches)
        throws Exception {
        check(table, "latest/rows/" + condition + ".jsonl", javaRows(table.paimon(), matches));
    }

    public static void check(TestTable table, String path, List<String> want) throws Exception {
        expectSame(path, shownRows(table, path), want);
    }

    public static void checkPrunedAndNot(TestTable table, String path, List<String> want) throws Exception {
        check(table, path, want);
        String unpruned =
            Shell.run("env", "PAIMONFS_NO_PRUNING=1", "paimonctl", table.directory(), "cat", path);
        expectSame(path + " without pruning", unpruned.lines().map(RowText::normalize).toList(), want);
    }

    public static List<String> javaRows(Table table) throws IOException {
        return javaRows(table, row -> true);
    }

    public static List<String> javaRows(TestTable table, long snapshotId) throws IOException {
        return javaRows(at(table.paimon(), snapshotId));
    }

    public static List<String> javaRows(Table table, Predicate<InternalRow> matches) throws IOException {
        List<String> rows = new ArrayList<>();
        RowType type = table.rowType();
        RowSummary.read(table, row -> {
            if (matches.test(row)) {
                rows.add(RowText.of(row, type));
            }
        });
        return rows;
    }

    /** The lines of any file of the tree. */
    public static List<String> shownRows(TestTable table, String path) throws Exception {
        return Shell.run("paimonctl", table.directory(), "cat", path)
            .lines()
            .map(RowText::normalize)
            .toList();
    }

    public static void expectSame(String what, List<String> got, List<String> want) {
        Map<String, Integer> surplus = new TreeMap<>();
        got.forEach(row -> surplus.merge(row, 1, Integer::sum));
        want.forEach(row -> surplus.merge(row, -1, Integer::sum));
        if (surplus.values().stream().anyMatch(count -> count != 0)) {
            throw new AssertionError("%s: got %d rows, want %d%s%s".formatted(
                what, got.size(), want.size(), list("only ours", surplus, 1),
                list("only Java's", surplus, -1)));
        }
    }

    private static String list(String label, Map<String, Integer> surplus, int sign) {
        StringBuilder text = new StringBuilder();
        surplus.entrySet()
            .stream()
            .filter(entry -> entry.getValue() * sign > 0)
            .limit(ROWS_SHOWN)
            .forEach(entry -> text.append("\n  ").append(label).append(": ").append(entry.getKey()));
        return text.toString();
    }
}

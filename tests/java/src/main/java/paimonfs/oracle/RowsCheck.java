package paimonfs.oracle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.Table;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.Shell;
import paimonfs.table.TestTable;

/** Holds rows/ to Java's batch read: as a multiset, and value for value. Rows are {@link RowText}. */
public final class RowsCheck {
    private static final int ROWS_SHOWN = 3;

    public static void run(Arguments arguments) throws Exception {
        String branch = arguments.option("--branch").map(name -> "branches/" + name + "/").orElse("");
        arguments.forEachTable(table -> {
            check(table, branch + "latest/rows/all.jsonl", javaRows(table.paimon()));
            if (arguments.option("--snapshots").isPresent()) {
                for (long id : table.paimon().snapshotManager().snapshotIdStream().sorted().toList()) {
                    check(table, branch + "snapshots/" + id + "/rows/all.jsonl", javaRows(table, id));
                }
            }
        });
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

    public static List<String> javaRows(Table table) throws IOException {
        return javaRows(table, row -> true);
    }

    /** Under the schema of that snapshot. */
    public static List<String> javaRows(TestTable table, long snapshotId) throws IOException {
        return javaRows(table.with("scan.snapshot-id", String.valueOf(snapshotId)).paimon());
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

package paimonfs.live;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import org.apache.paimon.utils.ProjectedRow;
import paimonfs.Shell;
import paimonfs.oracle.ColumnSummary;
import paimonfs.oracle.RowSummary;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.oracle.Spelling;
import paimonfs.table.RandomTypes;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/**
 * Asks a directory's rows/ at random, with pruning and without. Java reads every row, and filters
 * afterwards.
 */
final class RandomQueries {
    /** {@code test} is null where SQL says unknown. */
    private record Condition(String text, Function<InternalRow, Boolean> test) {}

    private record Operator(String text, IntPredicate accepts) {}

    private static final List<Operator> OPERATORS =
        List.of(new Operator("=", order -> order == 0), new Operator("=", order -> order == 0),
                new Operator("=", order -> order == 0), new Operator("!=", order -> order != 0),
                new Operator("<", order -> order < 0), new Operator("<=", order -> order <= 0),
                new Operator(">", order -> order > 0), new Operator(">=", order -> order >= 0));

    private final TestTable table;
    private final String directory;
    private final Random random;
    private final RandomTypes choices;
    private final RowType type;
    private final List<InternalRow> rows = new ArrayList<>();

    RandomQueries(TestTable table, String directory, FileStoreTable read, Random random) throws Exception {
        this.table = table;
        this.directory = directory;
        this.random = random;
        choices = new RandomTypes(random);
        type = read.rowType();
        InternalRowSerializer copier = new InternalRowSerializer(type);
        RowSummary.read(read, row -> rows.add(copier.toBinaryRow(row).copy()));
    }

    void checkAll() throws Exception {
        RowsCheck.check(table, directory + "/rows/all.jsonl",
                        rows.stream().map(row -> RowText.of(row, type)).toList());
    }

    /** Returns the number of rows that matched. */
    int checkQuery() throws Exception {
        Condition condition = condition(2);
        List<String> names = type.getFieldNames().stream().filter(name -> random.nextBoolean()).toList();
        boolean selects = !names.isEmpty() && random.nextBoolean();
        RowType shown = selects ? type.project(names) : type;
        ProjectedRow projection = ProjectedRow.from(shown, type);
        List<String> want = rows.stream()
                                .filter(row -> Boolean.TRUE.equals(condition.test.apply(row)))
                                .map(row -> RowText.of(projection.replaceRow(row), shown))
                                .toList();
        String query = (selects ? "select " + String.join(",", names) + " where " : "") + condition.text;
        String path = directory + "/rows/" + query + ".jsonl";
        RowsCheck.check(table, path, want);
        String unpruned =
            Shell.run("env", "PAIMONFS_NO_PRUNING=1", "paimonctl", table.directory(), "cat", path);
        RowsCheck.expectSame(path + " without pruning", unpruned.lines().map(RowText::normalize).toList(),
                             want);
        return want.size();
    }

    private Condition condition(int depth) {
        int choice = depth == 0 ? 0 : random.nextInt(7);
        if (choice < 3) {
            return test();
        }
        Condition left = condition(depth - 1);
        if (choice == 3) {
            return new Condition("not (" + left.text + ")",
                                 left.test.andThen(truth -> truth == null ? null : !truth));
        }
        Condition right = condition(depth - 1);
        // The value that settles an AND, or an OR, whatever the other side is.
        Boolean decisive = choice == 4;
        return new Condition("(" + left.text + (decisive ? " or " : " and ") + right.text + ")", row -> {
            Boolean a = left.test.apply(row);
            Boolean b = right.test.apply(row);
            if (decisive.equals(a) || decisive.equals(b)) {
                return decisive;
            }
            return a == null ? a : b;
        });
    }

    /** Mostly with a value that some row has. */
    private Condition test() {
        DataField field = choices.pick(type.getFields());
        if (random.nextInt(3) == 0) {
            field = type.getField("id");
        }
        DataType fieldType = field.type();
        int position = type.getFieldIndex(field.name());
        Object given = rows.isEmpty() || random.nextInt(5) == 0
                           ? Values.nth(fieldType, random.nextInt(200))
                           : Spelling.get(choices.pick(rows), position, fieldType);
        if (given == null || !ColumnSummary.isScalar(fieldType)) {
            return new Condition(field.name() + " is null", row -> row.isNullAt(position));
        }
        Operator operator = choices.pick(OPERATORS);
        String literal = Spelling.value(given, fieldType).toString().replace("/", "%2F");
        return new Condition(field.name() + operator.text + "'" + literal + "'", row -> {
            Object value = Spelling.get(row, position, fieldType);
            return value == null ? null : operator.accepts.test(compare(value, given, fieldType));
        });
    }

    private static int compare(Object a, Object b, DataType type) {
        if (a instanceof Boolean) {
            return ((Boolean)a).compareTo((Boolean)b);
        }
        return InternalRowUtils.compare(a, b, type.getTypeRoot());
    }
}

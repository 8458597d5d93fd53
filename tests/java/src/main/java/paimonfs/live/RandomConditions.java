package paimonfs.live;

import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import paimonfs.oracle.ColumnSummary;
import paimonfs.oracle.Spelling;
import paimonfs.table.RandomTypes;
import paimonfs.table.Values;

/** Seeded conditions on rows of one type, each as a file name and as a test in Java. */
final class RandomConditions {
    /** {@code test} is null where SQL says unknown. */
    record Condition(String text, Function<InternalRow, Boolean> test) {
        boolean matches(InternalRow row) {
            return Boolean.TRUE.equals(test.apply(row));
        }
    }

    private record Operator(String text, IntPredicate accepts) {}

    private static final List<Operator> OPERATORS =
        List.of(new Operator("=", order -> order == 0), new Operator("=", order -> order == 0),
                new Operator("=", order -> order == 0), new Operator("!=", order -> order != 0),
                new Operator("<", order -> order < 0), new Operator("<=", order -> order <= 0),
                new Operator(">", order -> order > 0), new Operator(">=", order -> order >= 0));

    private final RowType type;
    private final List<InternalRow> rows;
    private final Random random;
    private final RandomTypes choices;

    /** Most values are taken from {@code rows}. */
    RandomConditions(RowType type, List<InternalRow> rows, Random random) {
        this.type = type;
        this.rows = rows;
        this.random = random;
        choices = new RandomTypes(random);
    }

    Condition next(int depth) {
        int choice = depth == 0 ? 0 : random.nextInt(7);
        if (choice < 3) {
            boolean byKey = type.containsField("id") && random.nextInt(3) == 0;
            return test(byKey ? type.getField("id") : choices.pick(type.getFields()));
        }
        Condition left = next(depth - 1);
        if (choice == 3) {
            return new Condition("not (" + left.text + ")",
                                 left.test.andThen(truth -> truth == null ? null : !truth));
        }
        Condition right = next(depth - 1);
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

    Condition test(DataField field) {
        DataType fieldType = field.type();
        int position = type.getFieldIndex(field.name());
        Object given = rows.isEmpty() || random.nextInt(5) == 0
                           ? Values.nth(fieldType, random.nextInt(200))
                           : Spelling.get(choices.pick(rows), position, fieldType);
        if (given == null || isNaN(given) || !ColumnSummary.isScalar(fieldType)) {
            return new Condition(field.name() + " is null", row -> row.isNullAt(position));
        }
        Operator operator = choices.pick(OPERATORS);
        return new Condition(field.name() + operator.text + literal(given, fieldType), row -> {
            Object value = Spelling.get(row, position, fieldType);
            if (value == null) {
                return null;
            }
            return isNaN(value) ? operator.text.equals("!=")
                                : operator.accepts.test(compare(value, given, fieldType));
        });
    }

    static String literal(Object value, DataType type) {
        return "'" + Spelling.value(value, type).toString().replace("/", "%2F") + "'";
    }

    private static boolean isNaN(Object value) {
        return value instanceof Number && Double.isNaN(((Number)value).doubleValue());
    }

    /** As in SQL, the two zeros are equal. */
    private static int compare(Object a, Object b, DataType type) {
        if (a instanceof Float || a instanceof Double) {
            return Double.compare(((Number)a).doubleValue() + 0.0, ((Number)b).doubleValue() + 0.0);
        }
        return Values.compare(a, b, type);
    }
}

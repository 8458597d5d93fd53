package paimonfs.table;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;

/** Seeded types that every file format holds, and values of them. */
public final class RandomTypes {
    private static final List<String> KEYS = List.of("BIGINT", "BIGINT", "INT", "STRING", "DECIMAL(20, 1)");
    private static final List<String> SCALARS = List.of(
        "INT", "STRING", "DOUBLE", "DECIMAL(9, 2)", "DATE", "TIMESTAMP(3)", "BOOLEAN", "BYTES", "BIGINT",
        "FLOAT", "TINYINT", "TIME(3)", "TIMESTAMP(6) WITH LOCAL TIME ZONE", "DECIMAL(30, 5)");

    private final Random random;

    public RandomTypes(Random random) {
        this.random = random;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** One whose ordinary values do not repeat. */
    public DataType key() {
        return TestTable.type(pick(KEYS));
    }

    public DataType scalar() {
        return TestTable.type(pick(SCALARS));
    }

    public DataType any(int depth) {
        return depth > 0 && random.nextInt(3) == 0 ? nested(depth) : scalar();
    }

    public DataType nested(int depth) {
        switch (random.nextInt(6)) {
        case 0:
        case 1:
            return DataTypes.ARRAY(any(depth - 1));
        case 2:
            return DataTypes.MAP(key(), any(depth - 1));
        case 3:
            return DataTypes.MULTISET(key());
        default:
            RowType.Builder row = RowType.builder();
            IntStream.rangeClosed(0, random.nextInt(3)).forEach(i -> row.field("f" + i, any(depth - 1)));
            return row.build();
        }
    }

    /** Null one time in four, at every depth. Scalars are among the first {@code spread} of their series. */
    public Object value(DataType type, int spread) {
        if (random.nextInt(4) == 0) {
            return null;
        }
        switch (type.getTypeRoot()) {
        case ARRAY:
            List<Object> items = new ArrayList<>();
            for (int left = random.nextInt(4); left > 0; left--) {
                items.add(value(((ArrayType)type).getElementType(), spread));
            }
            return new GenericArray(items.toArray());
        case MAP:
            return map(((MapType)type).getKeyType(), ((MapType)type).getValueType(), spread);
        case MULTISET:
            return map(((MultisetType)type).getElementType(), null, spread);
        case ROW:
            return row((RowType)type, spread);
        default:
            return Values.nth(type, random.nextInt(spread));
        }
    }

    public GenericRow row(RowType type, int spread) {
        return GenericRow.of(type.getFieldTypes().stream().map(field -> value(field, spread)).toArray());
    }

    private GenericMap map(DataType key, DataType value, int spread) {
        Map<Object, Object> entries = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            entries.put(Values.nth(key, random.nextInt(6)),
                        value == null ? (Object)left : value(value, spread));
        }
        return new GenericMap(entries);
    }
}

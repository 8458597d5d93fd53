package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;
import paimonfs.Json;

/** Values as the mount spells them in JSON. */
public final class Spelling {
    public static Object get(InternalRow row, int position, DataType type) {
        return row.isNullAt(position) ? null : InternalRowUtils.get(row, position, type);
    }

    public static ObjectNode row(InternalRow row, RowType type) {
        ObjectNode object = Json.object();
        for (int i = 0; i < type.getFieldCount(); i++) {
            Json.add(object, type.getFieldNames().get(i),
                     value(get(row, i, type.getTypeAt(i)), type.getTypeAt(i)));
        }
        return object;
    }

    /** Nested values are spelled as the digests of rows take them; {@link RowText} has them as in rows/. */
    public static Object value(Object value, DataType type) {
        if (value == null) {
            return null;
        }
        switch (type.getTypeRoot()) {
        case BOOLEAN:
            return value;
        case TINYINT:
        case SMALLINT:
        case INTEGER:
        case BIGINT:
            return ((Number)value).longValue();
        case FLOAT:
            return Float.isFinite((Float)value) ? (Object)shortest((Float)value) : value.toString();
        case DOUBLE:
            return Double.isFinite((Double)value) ? value : value.toString();
        case DECIMAL:
            return ((Decimal)value).toBigDecimal().toPlainString();
        case CHAR:
        case VARCHAR:
            return new String(((BinaryString)value).toBytes(), StandardCharsets.UTF_8);
        case BINARY:
        case VARBINARY:
            return Base64.getEncoder().encodeToString((byte[])value);
        case DATE:
            return LocalDate.ofEpochDay((Integer)value).toString();
        case TIME_WITHOUT_TIME_ZONE:
            return LocalTime.ofNanoOfDay((Integer)value * 1_000_000L)
                .format(DateTimeFormatter.ofPattern("HH:mm:ss.SSS"));
        case TIMESTAMP_WITHOUT_TIME_ZONE:
            return timestamp((Timestamp)value, DataTypeChecks.getPrecision(type));
        case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
            return timestamp((Timestamp)value, DataTypeChecks.getPrecision(type)) + "Z";
        case ROW:
            return row((InternalRow)value, (RowType)type);
        case ARRAY:
            return array((InternalArray)value, ((ArrayType)type).getElementType());
        case MAP:
            return map((InternalMap)value, ((MapType)type).getKeyType(), ((MapType)type).getValueType());
        case MULTISET:
            return map((InternalMap)value, ((MultisetType)type).getElementType(), DataTypes.INT());
        case BLOB:
            return Base64.getEncoder().encodeToString(((Blob)value).toData());
        case VARIANT:
            return ((Variant)value).toJson();
        default:
            throw new IllegalArgumentException("no spelling for " + type);
        }
    }

    public static String timestamp(Timestamp value, int precision) {
        int stored = BigDecimal.valueOf(value.toLocalDateTime().getNano(), 9).stripTrailingZeros().scale();
        int digits = Math.max(precision, stored);
        String fraction = digits == 0 ? "" : ".".concat("S".repeat(digits));
        return value.toLocalDateTime().format(
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss" + fraction));
    }

    private static List<Object> array(InternalArray array, DataType type) {
        return IntStream.range(0, array.size())
            .mapToObj(i -> value(InternalRowUtils.get(array, i, type), type))
            .toList();
    }

    private static List<Object> map(InternalMap map, DataType key, DataType value) {
        return List.of(array(map.keyArray(), key), array(map.valueArray(), value));
    }

    /** Java 17's Float.toString sometimes prints more digits than are needed. */
    private static double shortest(float value) {
        for (int digits = 1; value != 0; digits++) {
            BigDecimal rounded = new BigDecimal(value).round(new MathContext(digits, RoundingMode.HALF_EVEN));
            if (Float.parseFloat(rounded.toString()) == value) {
                return rounded.doubleValue();
            }
        }
        return value;
    }
}

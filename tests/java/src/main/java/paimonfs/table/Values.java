package paimonfs.table;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;

/** Makes values in Paimon's internal form. */
public final class Values {
    /**
     * Takes numbers as they are, and any scalar as text (binaries in hex); all else must be internal
     * already.
     */
    public static Object parse(DataType type, Object value) {
        if (!(value instanceof String || value instanceof Number && type.is(DataTypeFamily.NUMERIC))) {
            return value;
        }
        String text = value.toString();
        switch (type.getTypeRoot()) {
        case BOOLEAN:
            return Boolean.valueOf(text);
        case TINYINT:
            return Byte.valueOf(text);
        case SMALLINT:
            return Short.valueOf(text);
        case INTEGER:
            return Integer.valueOf(text);
        case BIGINT:
            return Long.valueOf(text);
        case FLOAT:
            return Float.valueOf(text);
        case DOUBLE:
            return Double.valueOf(text);
        case DECIMAL:
            return decimal(type, new BigDecimal(text));
        case CHAR:
        case VARCHAR:
            return BinaryString.fromString(text);
        case BINARY:
        case VARBINARY:
            return HexFormat.of().parseHex(text);
        case DATE:
            return (int)LocalDate.parse(text).toEpochDay();
        case TIME_WITHOUT_TIME_ZONE:
            return (int)cut(type, LocalTime.parse(text).toNanoOfDay(), 1_000_000);
        case TIMESTAMP_WITHOUT_TIME_ZONE:
        case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
            return timestamp(type, LocalDateTime.parse(text));
        default:
            throw new IllegalArgumentException("no text form for " + type);
        }
    }

    /** The n-th of an endless series of ordinary values; narrow types repeat. */
    public static Object nth(DataType type, int n) {
        switch (type.getTypeRoot()) {
        case BOOLEAN:
            return n % 2 == 0;
        case TINYINT:
            return (byte)n;
        case SMALLINT:
            return (short)n;
        case INTEGER:
            return n;
        case BIGINT:
            return n * 1_000_003L;
        case FLOAT:
            return n / 8f;
        case DOUBLE:
            return n / 10d;
        case DECIMAL:
            return nthDecimal((DecimalType)type, n);
        case CHAR:
        case VARCHAR:
            return BinaryString.fromString(nthText(type, n));
        case BINARY:
        case VARBINARY:
            return nthText(type, n).getBytes(StandardCharsets.UTF_8);
        case DATE:
            return 19_723 + n % 10_000;
        case TIME_WITHOUT_TIME_ZONE:
            return n % 86_400 * 1000;
        case TIMESTAMP_WITHOUT_TIME_ZONE:
        case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
            return timestamp(type, LocalDateTime.of(2024, 1, 1, 0, 0).plusNanos(n * 61_001_001_001L));
        case ARRAY:
            return new GenericArray(new Object[] {nth(((ArrayType)type).getElementType(), n)});
        case MAP:
            return new GenericMap(
                Map.of(nth(((MapType)type).getKeyType(), n), nth(((MapType)type).getValueType(), n)));
        case MULTISET:
            return new GenericMap(Map.of(nth(((MultisetType)type).getElementType(), n), 2));
        case ROW:
            return nthRow((RowType)type, n);
        case BLOB:
            return Blob.fromData(("blob " + n).getBytes(StandardCharsets.UTF_8));
        case VARIANT:
            return GenericVariant.fromJson("{\"n\":" + n + "}");
        default:
            throw new IllegalArgumentException("no values for " + type);
        }
    }

    /** Paimon's order of scalars. */
    public static int compare(Object a, Object b, DataType type) {
        return a instanceof Boolean ? ((Boolean)a).compareTo((Boolean)b)
                                    : InternalRowUtils.compare(a, b, type.getTypeRoot());
    }

    public static GenericRow nthRow(RowType type, int n) {
        return GenericRow.of(type.getFieldTypes().stream().map(field -> nth(field, n)).toArray());
    }

    private static String nthText(DataType type, int n) {
        String text = "v" + n;
        return text.substring(Math.max(0, text.length() - DataTypeChecks.getLength(type)));
    }

    private static Decimal nthDecimal(DecimalType type, int n) {
        BigInteger digits = BigInteger.valueOf(n * 25L).mod(BigInteger.TEN.pow(type.getPrecision()));
        return decimal(type, new BigDecimal(digits, type.getScale()));
    }

    private static Decimal decimal(DataType type, BigDecimal value) {
        return Objects.requireNonNull(
            Decimal.fromBigDecimal(value, DataTypeChecks.getPrecision(type), DataTypeChecks.getScale(type)),
            value + " overflows " + type);
    }

    private static Timestamp timestamp(DataType type, LocalDateTime time) {
        return Timestamp.fromLocalDateTime(time.withNano((int)cut(type, time.getNano(), 1)));
    }

    /** Drops the digits past the type's precision, and converts to a unit of so many nanoseconds. */
    private static long cut(DataType type, long nanos, long unit) {
        return (nanos - nanos % (long)Math.pow(10, 9 - DataTypeChecks.getPrecision(type))) / unit;
    }
}

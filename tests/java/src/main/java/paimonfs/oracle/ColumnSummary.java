package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.LongSummaryStatistics;
import java.util.TreeSet;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.datasketches.theta.HashIterator;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.stats.ColStats;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.utils.InternalRowUtils;
import paimonfs.Json;

/** What analyzing one scalar column must find. The sketch is DataSketches' own. */
public final class ColumnSummary {
    /**
     * java.sql.Timestamp's form, without that class's trip through the JVM's zone and the Julian calendar.
     */
    private static final DateTimeFormatter SQL_TIMESTAMP =
        new DateTimeFormatterBuilder()
            .appendPattern("uuuu-MM-dd HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
            .toFormatter();

    private final DataField field;
    private final DataType type;
    private final UpdateSketch sketch = UpdateSketch.builder().build();
    private final LongSummaryStatistics lengths = new LongSummaryStatistics();
    private final TreeSet<Object> values;
    private long nullCount;

    ColumnSummary(DataField field) {
        this.field = field;
        this.type = field.type();
        this.values = new TreeSet<>((a, b) -> InternalRowUtils.compare(a, b, type.getTypeRoot()));
    }

    public static boolean isScalar(DataType type) {
        return !type.is(DataTypeFamily.CONSTRUCTED) && !type.isAnyOf(DataTypeRoot.BLOB, DataTypeRoot.VARIANT);
    }

    void add(Object given) {
        if (given == null) {
            nullCount++;
            return;
        }
        Object value =
            given instanceof Timestamp time
                ? Timestamp.fromEpochMillis(time.getMillisecond(), time.getNanoOfMillisecond() / 1000 * 1000)
                : InternalRowUtils.copy(given, type);
        values.add(value);
        lengths.accept(length(value));
        switch (type.getTypeRoot()) {
        case TINYINT:
        case SMALLINT:
        case INTEGER:
        case BIGINT:
        case TIME_WITHOUT_TIME_ZONE:
            sketch.update(((Number)value).longValue());
            break;
        case FLOAT:
        case DOUBLE:
            sketch.update(((Number)value).doubleValue());
            break;
        case CHAR:
        case VARCHAR:
            sketch.update(((BinaryString)value).toBytes());
            break;
        case BINARY:
        case VARBINARY:
            sketch.update((byte[])value);
            break;
        case TIMESTAMP_WITHOUT_TIME_ZONE:
            sketch.update(dateTime((Timestamp)value).toString());
            break;
        case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
            sketch.update(dateTime((Timestamp)value).format(SQL_TIMESTAMP));
            break;
        default:
            sketch.update(Spelling.value(value, type).toString());
        }
    }

    /** Paimon's own conversion counts days in an int, which a cast from BIGINT can overflow. */
    private static LocalDateTime dateTime(Timestamp time) {
        return LocalDateTime.ofInstant(
            Instant.ofEpochMilli(time.getMillisecond()).plusNanos(time.getNanoOfMillisecond()),
            ZoneOffset.UTC);
    }

    private boolean hasFixedWidth() {
        return !type.isAnyOf(DataTypeFamily.CHARACTER_STRING, DataTypeFamily.BINARY_STRING);
    }

    /** As Spark measures. */
    private long length(Object value) {
        switch (type.getTypeRoot()) {
        case CHAR:
        case VARCHAR:
            return ((BinaryString)value).numChars();
        case BINARY:
        case VARBINARY:
            return ((byte[])value).length;
        case BOOLEAN:
        case TINYINT:
            return 1;
        case SMALLINT:
            return 2;
        case INTEGER:
        case FLOAT:
        case DATE:
        case TIME_WITHOUT_TIME_ZONE:
            return 4;
        case DECIMAL:
            return DataTypeChecks.getPrecision(type) > 18 ? 16 : 8;
        default:
            return 8;
        }
    }

    /** Trimmed to the k smallest hashes, so that it depends on the set of values alone. */
    public CompactSketch sketch() {
        return sketch.rebuild().compact(true, null);
    }

    /** Strings and binaries have no bounds, and no lengths if they are all null. */
    public ColStats<?> colStats() {
        boolean sawEmpty = lengths.getMin() == 0;
        long distinct = Math.min(Math.round(sketch().getEstimate()) + (sawEmpty ? 1 : 0), lengths.getCount());
        if (hasFixedWidth()) {
            return ColStats.newColStats(field.id(), distinct, bound(min()), bound(max()), nullCount,
                                        length(null), length(null));
        }
        boolean measured = lengths.getCount() > 0;
        return ColStats.newColStats(field.id(), distinct, null, null, nullCount,
                                    measured ? (long)Math.ceil(lengths.getAverage()) : null,
                                    measured ? lengths.getMax() : null);
    }

    @SuppressWarnings("unchecked")
    private static Comparable<Object> bound(Object value) {
        return (Comparable<Object>)value;
    }

    private Object min() {
        return values.isEmpty() ? null : values.first();
    }

    private Object max() {
        return values.isEmpty() ? null : values.last();
    }

    ObjectNode toJson() {
        return Json.object("fieldId", field.id(), "type", type.asSQLString(), "nullCount", nullCount, "min",
                           Spelling.value(min(), type), "max", Spelling.value(max(), type),
                           "exactDistinctCount", values.size(), "sketch", describe(sketch()));
    }

    public static ObjectNode describe(CompactSketch sketch) {
        ByteBuffer hashes =
            ByteBuffer.allocate(8 * sketch.getRetainedEntries()).order(ByteOrder.LITTLE_ENDIAN);
        for (HashIterator each = sketch.iterator(); each.next();) {
            hashes.putLong(each.get());
        }
        return Json.object("theta", sketch.getThetaLong(), "retained", sketch.getRetainedEntries(), "sha256",
                           HexFormat.of().formatHex(RowSummary.sha256(hashes.array())), "estimate",
                           sketch.getEstimate(), "lowerBound", sketch.getLowerBound(2), "upperBound",
                           sketch.getUpperBound(2));
    }
}

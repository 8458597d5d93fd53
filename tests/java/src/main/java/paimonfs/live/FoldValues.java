package paimonfs.live;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.datasketches.common.Family;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.shade.org.roaringbitmap.RoaringBitmap;
import org.apache.paimon.shade.org.roaringbitmap.longlong.Roaring64Bitmap;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import paimonfs.table.Values;

/** Inputs for the aggregate functions: few enough to repeat, and such that no integer overflows. */
final class FoldValues {
    private static final String[] TEXTS = {"",      " ",      "\u3000\t", "\u00a0", "a",       "b",
                                           "a,b",   "b,,c, ", "c a  d",   "a;",     ";;;b;;a", "\ud83d\ude00",
                                           "\uff21"};

    private final Random random;

    FoldValues(Random random) {
        this.random = random;
    }

    Object forFunction(String function, DataType type, boolean mayRetract) {
        if (random.nextInt(6) == 0) {
            return null;
        }
        switch (function) {
        case "sum":
            return type instanceof DecimalType ? decimal((DecimalType)type) : number(type, -20, -3, 0, 7, 20);
        case "product":
            if (type instanceof DecimalType) {
                return mayRetract ? divisor((DecimalType)type) : decimal((DecimalType)type);
            }
            return number(type, -2, -1, 1, 2);
        case "rbm32":
            return bitmap32();
        case "rbm64":
            return bitmap64();
        case "theta_sketch":
            return theta();
        case "sequence":
            return Values.nth(type, random.nextInt(4));
        default:
            return any(type);
        }
    }

    private Object pick(Object... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private Object number(DataType type, Object... integers) {
        boolean isReal = type.isAnyOf(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE);
        return Values.parse(type, isReal ? pick(0.1, -0.0, 0.0, 3e38, -1.7, 1e-30, 16_777_217, "NaN")
                                         : pick(integers));
    }

    private Object decimal(DecimalType type) {
        BigInteger limit = BigInteger.TEN.pow(random.nextBoolean() ? type.getPrecision()
                                                                   : 1 + random.nextInt(type.getPrecision()));
        BigInteger digits = new BigInteger(160, random).mod(limit);
        return Values.parse(
            type, new BigDecimal(random.nextInt(3) == 0 ? digits.negate() : digits, type.getScale()));
    }

    /** Whatever is divided by it has an end to its digits. */
    private Object divisor(DecimalType type) {
        BigDecimal digits = new BigDecimal(pick(1, -2, 5, 8, -25, 64).toString());
        return Values.parse(
            type, digits.scaleByPowerOfTen(random.nextInt(type.getPrecision() - 1) - type.getScale()));
    }

    private Object anyOrNull(DataType type) {
        return type.isNullable() && random.nextInt(8) == 0 ? null : any(type);
    }

    private Object any(DataType type) {
        switch (type.getTypeRoot()) {
        case ARRAY:
            return new GenericArray(IntStream.range(0, (Integer)pick(0, 1, 1, 2, 3, 13, 30))
                                        .mapToObj(i -> anyOrNull(((ArrayType)type).getElementType()))
                                        .toArray());
        case MAP:
            Map<Object, Object> map = new LinkedHashMap<>();
            IntStream.range(0, random.nextInt(4))
                .map(i -> random.nextInt(6))
                .distinct()
                .forEach(n
                         -> map.put(Values.nth(((MapType)type).getKeyType(), n),
                                    anyOrNull(((MapType)type).getValueType())));
            return new GenericMap(map);
        case ROW:
            return GenericRow.of(((RowType)type).getFieldTypes().stream().map(this::anyOrNull).toArray());
        case VARCHAR:
            return BinaryString.fromString((String)pick((Object[])TEXTS));
        case FLOAT:
        case DOUBLE:
            return number(type);
        case TINYINT:
            return (byte)(random.nextInt(3) - 1);
        case SMALLINT:
            // These crowd a few buckets of a hash table, which Java then turns into trees.
            return (short)(32 * (random.nextInt(150) - 20));
        case INTEGER:
            return (random.nextInt(60) - 20) * 70_001;
        case DECIMAL:
            return random.nextBoolean() ? decimal((DecimalType)type) : Values.nth(type, random.nextInt(9));
        default:
            return Values.nth(type, random.nextInt(40));
        }
    }

    /** Short runs, at which the forms of a container tie; long ones; and scattered values, few or many. */
    private LongStream bitmapValues(long containers) {
        return IntStream.range(0, (Integer)pick(0, 1, 2, 6, 40)).boxed().flatMapToLong(i -> {
            long start = (random.nextLong(containers) << 16) + random.nextInt(8);
            int shape = random.nextInt(200);
            if (shape == 0) {
                return random.longs(3000 + random.nextInt(3000), start, start + 60_000);
            }
            return LongStream.range(start, start + (shape == 1 ? 140_000 : 1 + random.nextInt(4)));
        });
    }

    private byte[] bitmap32() {
        RoaringBitmap bitmap = new RoaringBitmap();
        bitmapValues((Long)pick(2L, 12L, 65_536L)).forEach(value -> bitmap.add((int)value));
        if (random.nextBoolean()) {
            bitmap.runOptimize();
        }
        ByteBuffer bytes = ByteBuffer.allocate(bitmap.serializedSizeInBytes());
        bitmap.serialize(bytes);
        return bytes.array();
    }

    private byte[] bitmap64() {
        Roaring64Bitmap bitmap = new Roaring64Bitmap();
        bitmapValues((Long)pick(2L, 30L, 256L, 256L, 1L << 18, 1L << 48)).forEach(bitmap::addLong);
        if (!bitmap.isEmpty() && random.nextInt(4) == 0) {
            bitmap.removeLong(bitmap.first());
        }
        if (random.nextBoolean()) {
            bitmap.runOptimize();
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            bitmap.serialize(new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private byte[] theta() {
        UpdateSketch sketch = UpdateSketch.builder()
                                  .setFamily(random.nextInt(8) == 0 ? Family.ALPHA : Family.QUICKSELECT)
                                  .setNominalEntries((Integer)pick(512, 4096, 8192))
                                  .setP(random.nextInt(12) == 0 ? 0.5f : 1)
                                  .build();
        int first = random.nextInt(3);
        IntStream.range(first, first + (random.nextInt(40) == 0 ? 9000 : (Integer)pick(0, 0, 1, 1, 2, 30)))
            .forEach(sketch::update);
        switch (random.nextInt(6)) {
        case 0:
            return sketch.toByteArray();
        case 1:
            return sketch.compact(false, null).toByteArray();
        default:
            return sketch.compact().toByteArray();
        }
    }
}

package paimonfs.live;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.BinaryVector;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.variant.GenericVariantBuilder;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** Seeded values of any type, with nulls and empty containers at every depth. */
final class NestedValues {
    private static final List<String> TEXTS =
        List.of("", "a", "a b ", "\"\\\n", "\u00e9\ud83d\ude00", "null");
    private static final List<String> DAYS = List.of("0001-01-03", "1500-03-01", "1677-01-01", "1969-12-31",
                                                     "2024-02-29", "2300-07-01", "9999-12-30");
    private static final List<Double> REALS =
        List.of(0.1, -0.0, 1e21, -2.5e-9, Double.NaN, Double.NEGATIVE_INFINITY);

    private final Random random = new Random(1);

    List<GenericRow> rows(RowType type, int from, int to) {
        return TestTable.rows(from, to, n -> {
            GenericRow row = (GenericRow)of(type.notNull());
            row.setField(0, n);
            return row;
        });
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private Object of(DataType type) {
        if (type.isNullable() && random.nextInt(6) == 0) {
            return null;
        }
        switch (type.getTypeRoot()) {
        case ROW:
            return GenericRow.of(((RowType)type).getFieldTypes().stream().map(this::of).toArray());
        case ARRAY:
            return new GenericArray(Stream.generate(() -> of(((ArrayType)type).getElementType()))
                                        .limit(random.nextInt(4))
                                        .toArray());
        case MAP:
            return map(((MapType)type).getKeyType(), ((MapType)type).getValueType());
        case MULTISET:
            return map(((MultisetType)type).getElementType(), DataTypes.INT().notNull());
        case VECTOR:
            return BinaryVector.fromPrimitiveArray(new float[] {random.nextFloat(), -1, 1e30f});
        case VARIANT:
            GenericVariantBuilder builder = new GenericVariantBuilder(false);
            variant(builder, random.nextInt(4) == 0 ? random.nextInt(15) : 0, 3);
            return builder.result();
        case BLOB:
            return Blob.fromData(new byte[random.nextInt(40)]);
        case GEOMETRY:
        case GEOGRAPHY:
            return HexFormat.of().parseHex("0101000000000000000000f03f000000000000004" + random.nextInt(2));
        default:
            return random.nextBoolean() ? Values.nth(type, random.nextInt(100_000)) : edge(type);
        }
    }

    private Object edge(DataType type) {
        if (type.is(DataTypeFamily.CHARACTER_STRING)) {
            return BinaryString.fromString(pick(TEXTS));
        } else if (type.is(DataTypeFamily.APPROXIMATE_NUMERIC)) {
            return Values.parse(type, pick(REALS));
        } else if (type.is(DataTypeRoot.DATE)) {
            return Values.parse(type, pick(DAYS));
        } else if (type.is(DataTypeFamily.TIMESTAMP)) {
            return Values.parse(type, pick(DAYS) + "T23:59:58.987654321");
        } else if (type.is(DataTypeRoot.DECIMAL)) {
            DecimalType decimal = (DecimalType)type;
            return Values.parse(type, "-"
                                          + "9".repeat(decimal.getPrecision()) + "e-" + decimal.getScale());
        }
        return Values.nth(type, type.is(DataTypeFamily.NUMERIC) ? random.nextInt() : 0);
    }

    /** The keys differ however a format stores them. Parquet takes none that is null. */
    private GenericMap map(DataType keyType, DataType valueType) {
        Map<Object, Object> entries = new LinkedHashMap<>();
        int first = random.nextInt(9);
        for (int i = random.nextInt(keyType.is(DataTypeRoot.BOOLEAN) ? 3 : 5); i > 0; i--) {
            entries.put(Values.nth(keyType, first + i), of(valueType));
        }
        return new GenericMap(entries);
    }

    /** In an object most members have the kind that their name tells, so that they can be shredded. */
    private void variant(GenericVariantBuilder builder, int kind, int depth) {
        int start = builder.getWritePos();
        if (kind == 0) {
            ArrayList<GenericVariantBuilder.FieldEntry> members = new ArrayList<>();
            for (int member = 14; depth > 0 && member >= 0; member--) {
                if (random.nextBoolean()) {
                    String key = member == 14 ? "\u00e9\"" : "k" + member;
                    members.add(new GenericVariantBuilder.FieldEntry(key, builder.addKey(key),
                                                                     builder.getWritePos() - start));
                    variant(builder, random.nextInt(8) == 0 ? random.nextInt(15) : member, depth - 1);
                }
            }
            builder.finishWritingObject(start, members);
        } else if (kind == 1) {
            ArrayList<Integer> offsets = new ArrayList<>();
            for (int i = depth == 0 ? 0 : random.nextInt(50) == 0 ? 300 : random.nextInt(4); i > 0; i--) {
                offsets.add(builder.getWritePos() - start);
                variant(builder, random.nextInt(8) == 0 ? random.nextInt(15) : 2, 0);
            }
            builder.finishWritingArray(start, offsets);
        } else {
            scalars(builder).get(kind - 2).run();
        }
    }

    private List<Runnable> scalars(GenericVariantBuilder builder) {
        long micros = pick(List.of(0L, -1L, 1_719_835_200_120_000L, 300_000_000_000_000_001L));
        return List.of(
            ()
                -> builder.appendLong(random.nextLong() >> random.nextInt(64)),
            ()
                -> builder.appendString(pick(TEXTS).repeat(random.nextInt(30))),
            ()
                -> builder.appendDouble(pick(REALS)),
            ()
                -> builder.appendBoolean(random.nextBoolean()),
            ()
                -> builder.appendDecimal(new BigDecimal(pick(
                    List.of("1.50", "100.00", "0.00", "-12345678901.25", "1234567890123456789012345678.9")))),
            ()
                -> builder.appendDate((int)LocalDate.parse(pick(DAYS)).toEpochDay()),
            ()
                -> builder.appendTimestamp(micros),
            ()
                -> builder.appendTimestampNtz(micros),
            ()
                -> builder.appendFloat(pick(REALS).floatValue()),
            ()
                -> builder.appendBinary(new byte[random.nextInt(5)]),
            ()
                -> builder.appendUuid(new UUID(random.nextLong(), random.nextLong())),
            builder::appendNull, builder::appendNull);
    }
}

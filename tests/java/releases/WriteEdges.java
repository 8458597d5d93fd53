import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;

/**
 * With any Paimon from 0.7 to 2.0, writes a table for each file format, whose values strain its statistics.
 * Each partition is one file. Prints "FORMAT CONDITION" for each value that it then reads back.
 * Argument: DIRECTORY
 */
public final class WriteEdges {
    private record Column(String name, DataType type, Function<String, Object> parse, List<String> files) {}

    /** ORC ends a group of rows no sooner. */
    private static final int GROUP = 1000;

    private static final List<String> TIMES =
        List.of("1500-02-20T12:00", "0001-01-01T00:00", "1582-10-10T00:00", "1850-01-01T00:00",
                "1969-12-31T23:59:59.5", "1969-12-31T23:59:58.999999999", "2024-03-10T02:30",
                "2024-11-03T01:30", "2024-07-01T12:00:00.123456789",
                "2024-07-01T12:00:00.123999 2024-07-01T12:00:00.123001 2024-07-01T12:00:00.123500");
    private static final List<String> DECIMALS = List.of("-1.5 0 2.25", "0 -0.01", "-3 -200", "100 1.01");

    /** Spaces part the values of a file, and a bar its row groups. */
    private static final List<Column> COLUMNS = List.of(
        new Column("ratio", DataTypes.DOUBLE(), Double::valueOf,
                   List.of("NaN 1 2", "1 NaN 2", "-0.0", "0.0", "1|NaN 7", "NaN 7|1", "1|NaN -7")),
        new Column("text", DataTypes.STRING(), WriteEdges::text,
                   List.of("m|a long null", "a long|m null", "m|a long", "a 0xff", "0x80 é")),
        new Column("word", DataTypes.CHAR(3), WriteEdges::text, List.of("0x6120 0x6109", "abcde", "a")),
        new Column("brief", DataTypes.VARCHAR(3), WriteEdges::text, List.of("abcde")),
        new Column("price", DataTypes.DECIMAL(9, 2), text -> decimal(text, 9), DECIMALS),
        new Column("total", DataTypes.DECIMAL(30, 2), text -> decimal(text, 30), DECIMALS),
        new Column(
            "day", DataTypes.DATE(),
            text
            -> (int)LocalDate.parse(text).toEpochDay(),
            List.of("0001-01-01", "1500-02-20", "1582-10-10", "1850-01-01", "1969-12-31", "2024-07-01")),
        new Column("millis", DataTypes.TIMESTAMP(3), WriteEdges::time, TIMES),
        new Column("micros", DataTypes.TIMESTAMP(6), WriteEdges::time, TIMES),
        new Column("instant", DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(6), WriteEdges::time, TIMES));

    public static void main(String[] args) throws Exception {
        for (String format : List.of("parquet", "orc", "avro")) {
            // Early releases cannot store the last one in Avro.
            List<Column> columns = COLUMNS.subList(0, COLUMNS.size() - (format.equals("avro") ? 1 : 0));
            FileStoreTable table = create(new Path(args[0], format), format, columns);
            write(table, columns);
            read(table, columns).forEach(condition -> System.out.println(format + " " + condition));
        }
        System.exit(0);
    }

    private static Object text(String text) {
        return text.startsWith("0x") ? BinaryString.fromBytes(HexFormat.of().parseHex(text.substring(2)))
                                     : BinaryString.fromString(text.replace("long", "x".repeat(4200)));
    }

    private static Object decimal(String text, int precision) {
        return Decimal.fromBigDecimal(new BigDecimal(text), precision, 2);
    }

    private static Object time(String text) {
        return Timestamp.fromLocalDateTime(LocalDateTime.parse(text));
    }

    private static FileStoreTable create(Path path, String format, List<Column> columns) throws Exception {
        Schema.Builder schema = Schema.newBuilder()
                                    .column("part", DataTypes.INT())
                                    .partitionKeys("part")
                                    .option("file.format", format)
                                    .option("write-only", "true")
                                    .option("parquet.block.size", "16")
                                    .option("orc.row.index.stride", "" + GROUP);
        columns.forEach(column -> schema.column(column.name, column.type));
        new SchemaManager(LocalFileIO.create(), path).createTable(schema.build());
        return FileStoreTableFactory.create(LocalFileIO.create(), path);
    }

    private static List<String> values(String file) {
        List<String> values = new ArrayList<>();
        for (String group : file.split("\\|")) {
            List<String> some = List.of(group.split(" "));
            values.addAll(some);
            values.addAll(Collections.nCopies(file.contains("|") ? GROUP - some.size() : 0, some.get(0)));
        }
        return values;
    }

    private static void write(FileStoreTable table, List<Column> columns) throws Exception {
        int part = 0;
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (BatchTableCommit commit = builder.newCommit()) {
            List<CommitMessage> messages = new ArrayList<>();
            for (Column column : columns) {
                for (String file : column.files) {
                    try (BatchTableWrite write = builder.newWrite()) {
                        for (String value : values(file)) {
                            GenericRow row = new GenericRow(columns.size() + 1);
                            row.setField(0, part);
                            row.setField(columns.indexOf(column) + 1,
                                         value.equals("null") ? null : column.parse.apply(value));
                            write.write(row);
                        }
                        messages.addAll(write.prepareCommit());
                    }
                    part++;
                }
            }
            commit.commit(messages);
        }
    }

    private static Set<String> read(FileStoreTable table, List<Column> columns) throws Exception {
        List<Column> byPart = new ArrayList<>();
        columns.forEach(column -> byPart.addAll(Collections.nCopies(column.files.size(), column)));
        Set<String> conditions = new LinkedHashSet<>();
        ReadBuilder builder = table.newReadBuilder();
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> {
            Column column = byPart.get(row.getInt(0));
            int position = columns.indexOf(column) + 1;
            Object value = row.isNullAt(position)
                               ? null
                               : InternalRow.createFieldGetter(column.type, position).getFieldOrNull(row);
            conditions.add("part=" + row.getInt(0) + "," + column.name + test(column, value));
        });
        return conditions;
    }

    private static String test(Column column, Object value) {
        if (value == null) {
            return " IS NULL";
        }
        if (value instanceof BinaryString text) {
            byte[] bytes = text.toBytes();
            return (bytes.length > 9 ? ">" : "=") +
                HexFormat.of().withPrefix("%").formatHex(Arrays.copyOf(bytes, Math.min(bytes.length, 9)));
        }
        if (value instanceof Timestamp time) {
            return "=" + time.toLocalDateTime() + (column.name.equals("instant") ? "Z" : "");
        }
        return "=" + (value instanceof Integer days ? LocalDate.ofEpochDay(days) : value);
    }
}

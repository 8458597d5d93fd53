package paimonfs.live;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.shade.org.apache.parquet.example.data.Group;
import org.apache.paimon.shade.org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.paimon.shade.org.apache.parquet.io.LocalOutputFile;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageTypeParser;
import org.apache.paimon.shade.org.apache.parquet.schema.Type;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.sink.CommitMessageImpl;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/** A migrated Parquet file with lists and maps in the layouts of Hive, Spark 1, Avro, Thrift and Protobuf. */
final class OldLists {
    private static final String LAYOUTS = String.join(
        " ", "message old {", "optional group two_levels (LIST) { repeated int32 array; }",
        "optional group hive (LIST) { repeated group bag { optional int32 array_element; } }",
        "repeated int32 bare;",
        "optional group one_member (LIST) { repeated group array { optional int32 a; } }",
        "optional group thrift (LIST) { repeated group thrift_tuple { optional group r { optional int32 a; } } }",
        "optional group two_members (LIST) { repeated group element { optional int32 b; optional int32 a; } }",
        "optional group lists (LIST) { repeated group array (LIST) { repeated int32 array; } }",
        "repeated group bare_rows { optional int32 a; repeated int32 b; }", "optional group pairs (MAP) {",
        "repeated group map (MAP_KEY_VALUE) { required int32 key; optional int32 value; }", "}", "}");

    private static final List<String> ROWS = List.of(
        String.join(
            " ",
            "{\"two_levels\":[1,2],\"hive\":[3,null],\"bare\":[4,5],\"one_member\":[{\"a\":6},{\"a\":null}],",
            "\"thrift\":[{\"r\":{\"a\":7}}],\"two_members\":[{\"a\":9,\"b\":8}],\"lists\":[[10,11],[]],",
            "\"bare_rows\":[{\"a\":12,\"b\":[13,14]},{\"a\":null,\"b\":[]}],\"pairs\":{\"15\":16,\"17\":null}}"),
        String.join(
            " ",
            "{\"two_levels\":null,\"hive\":null,\"bare\":[],\"one_member\":null,\"thrift\":null,\"two_members\":null,",
            "\"lists\":null,\"bare_rows\":[],\"pairs\":null}"),
        String.join(
            " ",
            "{\"two_levels\":[],\"hive\":[],\"bare\":[],\"one_member\":[],\"thrift\":[],\"two_members\":[],\"lists\":[],",
            "\"bare_rows\":[],\"pairs\":{}}"));

    /** Java Paimon reads only some of these, so the rows are held to what Parquet's own library was given. */
    static void check(Path directory) throws Exception {
        TestTable table = TestTable.create(
            directory,
            NestedCases.schema(List.of("two_levels ARRAY<INT>", "hive ARRAY<INT>", "bare ARRAY<INT>",
                                       "one_member ARRAY<ROW<a INT>>", "thrift ARRAY<ROW<r ROW<a INT>>>",
                                       "two_members ARRAY<ROW<a INT, b INT>>", "lists ARRAY<ARRAY<INT>>",
                                       "bare_rows ARRAY<ROW<a INT, b ARRAY<INT>>>", "pairs MAP<INT, INT>")));
        Path file = Files.createDirectory(directory.resolve("bucket-0")).resolve("migrated.parquet");
        MessageType schema = MessageTypeParser.parseMessageType(LAYOUTS);
        try (ParquetWriter<Group> writer =
                 ExampleParquetWriter.builder(new LocalOutputFile(file)).withType(schema).build()) {
            writer.write(fullRow(schema));
            writer.write(new SimpleGroup(schema));
            Group empty = new SimpleGroup(schema);
            schema.getFields()
                .stream()
                .filter(field -> field.isRepetition(Type.Repetition.OPTIONAL))
                .forEach(field -> empty.addGroup(field.getName()));
            writer.write(empty);
        }
        DataFileMeta meta = DataFileMeta.forAppend(file.getFileName().toString(), Files.size(file),
                                                   ROWS.size(), SimpleStats.EMPTY_STATS, 0, 0, 0, List.of(),
                                                   null, FileSource.APPEND, List.of(), null, null, null);
        table.commit(List.of(new CommitMessageImpl(BinaryRow.EMPTY_ROW, 0, null,
                                                   new DataIncrement(List.of(meta), List.of(), List.of()),
                                                   CompactIncrement.emptyIncrement())));
        RowsCheck.check(table, "latest/rows/all.jsonl", ROWS.stream().map(RowText::normalize).toList());
    }

    private static Group fullRow(MessageType schema) {
        Group row = new SimpleGroup(schema);
        row.addGroup("two_levels").append("array", 1).append("array", 2);
        Group list = row.addGroup("hive");
        list.addGroup("bag").append("array_element", 3);
        list.addGroup("bag");
        row.append("bare", 4).append("bare", 5);
        list = row.addGroup("one_member");
        list.addGroup("array").append("a", 6);
        list.addGroup("array");
        row.addGroup("thrift").addGroup("thrift_tuple").addGroup("r").append("a", 7);
        row.addGroup("two_members").addGroup("element").append("b", 8).append("a", 9);
        list = row.addGroup("lists");
        list.addGroup("array").append("array", 10).append("array", 11);
        list.addGroup("array");
        row.addGroup("bare_rows").append("a", 12).append("b", 13).append("b", 14);
        row.addGroup("bare_rows");
        list = row.addGroup("pairs");
        list.addGroup("map").append("key", 15).append("value", 16);
        list.addGroup("map").append("key", 17);
        return row;
    }
}

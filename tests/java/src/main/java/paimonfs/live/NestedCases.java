package paimonfs.live;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.BlobViewStruct;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.ReassignFieldId;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.JsonSerdeUtil;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** Writes tables whose columns are not scalar, and holds their rows to Java's. Names choose among them. */
public final class NestedCases {
    private interface Case {
        void run(Path directory, String format) throws Exception;
    }

    private static final List<String> FORMATS = List.of("parquet", "orc", "avro");

    private static final List<String> SCALARS =
        List.of("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 2)",
                "DECIMAL(18, 4)", "DECIMAL(38, 10)", "CHAR(5)", "VARCHAR(6)", "STRING", "BINARY(3)", "BYTES",
                "DATE", "TIME(3)", "TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP(6)", "TIMESTAMP(9)",
                "TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ(6)", "TIMESTAMP_LTZ(9)");

    /** Many row groups, pages and stripes, and dictionaries that overflow. */
    private static final List<String> SMALL_PIECES =
        List.of("parquet.block.size=60000", "parquet.page.size=1000", "parquet.dictionary.page.size=2000",
                "orc.stripe.row.count=1500", "orc.compress.size=4096", "write-only=true");

    private static final List<String> EVOLVING =
        List.of("row-tracking.enabled=true", "data-evolution.enabled=true");

    private static final String SHREDDED =
        "ROW<k0 ROW<k2 INT, k3 STRING>, k1 ARRAY<BIGINT>, k2 SMALLINT, k3 STRING, k4 DOUBLE, k5 BOOLEAN, "
        + "k6 DECIMAL(20, 2), k7 DATE, k8 TIMESTAMP_LTZ(6), k9 TIMESTAMP(6), k10 FLOAT, k11 BYTES>";

    public static void run(Arguments arguments) throws Exception {
        Map<String, Failures.Task> tasks = new LinkedHashMap<>();
        BiConsumer<Map.Entry<String, Case>, List<String>> add =
            (named, formats) -> formats.forEach(format -> {
            String name = named.getKey() + "-" + format;
            tasks.put(name, () -> named.getValue().run(arguments.path(0).resolve(name), format));
        });
        List<String> parquet = List.of("parquet");
        add.accept(Map.entry("scalars", NestedCases::scalars), FORMATS);
        add.accept(Map.entry("long", NestedCases::longFiles), FORMATS);
        add.accept(Map.entry("evolved", NestedCases::evolved), FORMATS);
        add.accept(Map.entry("descriptors", NestedCases::descriptors), FORMATS);
        add.accept(Map.entry("vectors", NestedCases::vectors), List.of("parquet", "avro"));
        add.accept(Map.entry("maps", NestedCases::shreddedMaps), List.of("parquet", "orc"));
        add.accept(Map.entry("null-keys", NestedCases::nullKeys), List.of("orc", "avro"));
        add.accept(Map.entry("variants", NestedCases::variants), parquet);
        add.accept(Map.entry("blobs", NestedCases::blobs), parquet);
        add.accept(Map.entry("geometries", NestedCases::geometries), parquet);
        add.accept(Map.entry("texts", NestedCases::parsedTexts), parquet);
        add.accept(Map.entry("old-lists", (directory, format) -> OldLists.check(directory)), parquet);

        List<String> chosen = arguments.words().subList(1, arguments.words().size());
        Failures failures = new Failures();
        tasks.forEach((name, task) -> {
            if (chosen.isEmpty() || chosen.stream().anyMatch(name::contains)) {
                failures.attempt(name, () -> {
                    task.run();
                    System.out.println(name + ": right");
                });
            }
        });
        failures.finish();
    }

    /** As {@link TestTable#schema}, but a type can be nested. */
    static Schema.Builder schema(List<String> lines) {
        Schema.Builder schema = Schema.newBuilder();
        for (String line : lines) {
            String[] parts = line.split("[ =]", 2);
            if (line.contains("=")) {
                schema.option(parts[0], parts[1]);
            } else {
                schema.column(parts[0], type(parts[1]));
            }
        }
        return schema;
    }

    /** Paimon parses only atomic types. */
    private static DataType type(String sql) {
        int open = sql.indexOf('<');
        if (open < 0) {
            return TestTable.type(sql);
        }
        List<String> parts = new ArrayList<>();
        for (int i = open + 1, start = i, depth = 0; depth >= 0; i++) {
            char c = sql.charAt(i);
            depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
            if (depth < 0 || depth == 0 && c == ',') {
                parts.add(sql.substring(start, i).trim());
                start = i + 1;
            }
        }
        return compose(sql.substring(0, open), parts).copy(!sql.endsWith("NOT NULL"));
    }

    private static DataType compose(String kind, List<String> parts) {
        switch (kind) {
        case "ARRAY":
            return DataTypes.ARRAY(type(parts.get(0)));
        case "MULTISET":
            return DataTypes.MULTISET(type(parts.get(0)));
        case "MAP":
            return DataTypes.MAP(type(parts.get(0)), type(parts.get(1)));
        case "VECTOR":
            return DataTypes.VECTOR(Integer.parseInt(parts.get(1)), type(parts.get(0)));
        default:
            RowType.Builder row = RowType.builder();
            parts.forEach(part -> row.field(part.split(" ", 2)[0], type(part.split(" ", 2)[1])));
            return row.build();
        }
    }

    private static TestTable create(Path directory, String format, List<String> options, String... lines)
        throws Exception {
        List<String> all = new ArrayList<>(List.of("id INT NOT NULL", "file.format=" + format));
        all.addAll(options);
        all.addAll(List.of(lines));
        return TestTable.create(directory, schema(all));
    }

    private static void write(TestTable table, int from, int to) throws Exception {
        table.write(new NestedValues().rows(table.paimon().rowType(), from, to));
    }

    private static void writeAndCheck(TestTable table, int rows) throws Exception {
        write(table, 0, rows);
        RowsCheck.check(table);
    }

    /** Each as a member, as an element and as a key. */
    private static void scalars(Path directory, String format) throws Exception {
        List<String> types =
            SCALARS.stream().filter(type -> !format.equals("avro") || !type.endsWith("(9)")).toList();
        Function<String, String> rowOf = pattern
            -> IntStream.range(0, types.size())
                   .mapToObj(i -> "m" + i + " " + pattern.replace("?", types.get(i)))
                   .collect(Collectors.joining(", ", "ROW<", ">"));
        for (boolean legacy : format.equals("orc") ? List.of(true, false) : List.of(true)) {
            writeAndCheck(
                create(
                    directory.resolve("legacy-" + legacy), format,
                    List.of("orc.timestamp-ltz.legacy.type=" + legacy), "members " + rowOf.apply("?"),
                    "elements " + rowOf.apply("ARRAY<?>"), "keys " + rowOf.apply("MAP<?, ?>"),
                    "counts MULTISET<STRING>", "numbers MULTISET<INT>",
                    "required ARRAY<ROW<a INT NOT NULL, b ARRAY<DATE NOT NULL> NOT NULL> NOT NULL> NOT NULL",
                    "by_row MAP<ROW<a INT, b STRING>, ARRAY<INT>>",
                    "deep ARRAY<MAP<STRING, ARRAY<ROW<a ARRAY<ARRAY<TIMESTAMP(6)>>, b ROW<c STRING>>>>>"),
                150);
        }
    }

    /** Overlapping runs, so that the columns go through a merge, and a condition that passes over pages. */
    private static void longFiles(Path directory, String format) throws Exception {
        TestTable table = create(directory, format, SMALL_PIECES, "primary-key=id", "bucket=1",
                                 "items ARRAY<ROW<name STRING, seen TIMESTAMP(6), tags ARRAY<STRING>>>",
                                 "name STRING", "prices MAP<INT, DECIMAL(25, 3)>", "flags ROW<a BOOLEAN>");
        write(table, 0, 5000);
        write(table, 2500, 2600);
        RowsCheck.check(table);
        RowsCheck.check(table, "id in (7, 1234, 2550, 4999)",
                        row -> Set.of(7, 1234, 2550, 4999).contains(row.getInt(0)));
    }

    private static String[] path(String dotted) {
        return dotted.split("\\.");
    }

    private static SchemaChange add(String path, String type) {
        return SchemaChange.addColumn(path(path), type(type), null, null);
    }

    private static SchemaChange retype(String path, String type) {
        return SchemaChange.updateColumnType(path(path), type(type), true);
    }

    private static void evolved(Path directory, String format) throws Exception {
        TestTable table = create(
            directory, format, List.of(), "r ROW<a INT, b STRING, c ROW<d INT, e DATE>, f DECIMAL(9, 3)>",
            "list ARRAY<ROW<a INT, b STRING>>", "map MAP<STRING, ROW<a BIGINT, b ARRAY<INT>>>",
            "replaced ROW<a INT>", "all_replaced ARRAY<ROW<a INT>>", "outer ROW<a INT, b ROW<c INT>>",
            "grid ARRAY<ARRAY<INT>>", "printed ARRAY<ROW<a INT, b STRING, c ARRAY<BOOLEAN>>>",
            "swapped ROW<a INT, b INT>");
        write(table, 0, 60);
        table.alter(SchemaChange.dropColumn(path("r.a")), add("r.a", "STRING"),
                    SchemaChange.renameColumn(path("r.b"), "renamed"), retype("r.c.d", "STRING"),
                    retype("r.f", "DECIMAL(4, 1)"),
                    SchemaChange.addColumn(path("r.first"), type("ARRAY<INT>"), null,
                                           SchemaChange.Move.first("first")),
                    add("list.element.c", "DOUBLE"), SchemaChange.dropColumn(path("list.element.a")),
                    retype("map.value.a", "SMALLINT"), retype("map.value.b.element", "DOUBLE"),
                    add("replaced.b", "INT"), SchemaChange.dropColumn(path("replaced.a")),
                    add("all_replaced.element.b", "INT"),
                    SchemaChange.dropColumn(path("all_replaced.element.a")), add("outer.b.d", "INT"),
                    SchemaChange.dropColumn(path("outer.b.c")), retype("grid.element.element", "BIGINT"),
                    retype("printed", "STRING"));
        table.alter(SchemaChange.renameColumn(path("swapped.a"), "c"));
        table.alter(SchemaChange.renameColumn(path("swapped.b"), "a"));
        table.alter(SchemaChange.renameColumn(path("swapped.c"), "b"));
        write(table, 60, 90);
        table.alter(SchemaChange.renameColumn("r", "s"), add("s.c.g", "MAP<INT, INT>"));
        RowsCheck.check(table);
    }

    private static void variants(Path directory, String format) throws Exception {
        RowType shredded = (RowType)type("ROW<v " + SHREDDED + ", scalar BIGINT>");
        String json = JsonSerdeUtil.toFlatJson(ReassignFieldId.reassign(shredded, new AtomicInteger(-1)));
        for (String option : List.of("write-only=true", "variant.inferShreddingSchema=true",
                                     "variant.shreddingSchema=" + json)) {
            writeAndCheck(create(directory.resolve(option.split("=")[0]), format, List.of(option),
                                 "v VARIANT", "scalar VARIANT", "inside ROW<a INT, v VARIANT>",
                                 "list ARRAY<VARIANT>", "map MAP<STRING, VARIANT>"),
                          200);
        }
    }

    private static void shreddedMaps(Path directory, String format) throws Exception {
        for (String codec : List.of("zstd", "lz4", "none")) {
            writeAndCheck(create(directory.resolve(codec), format, List.of("file.compression=" + codec),
                                 "few MAP<STRING NOT NULL, TIMESTAMP(6)>",
                                 "fields.few.map.storage-layout=shared-shredding",
                                 "fields.few.map.shared-shredding.max-columns=2",
                                 "many MAP<STRING NOT NULL, ROW<a INT, b ARRAY<STRING>>>",
                                 "fields.many.map.storage-layout=shared-shredding",
                                 "fields.many.map.shared-shredding.max-columns=8", "plain MAP<STRING, INT>"),
                          100);
        }
    }

    private static void nullKeys(Path directory, String format) throws Exception {
        TestTable table = create(directory, format, List.of(), "first MAP<STRING, INT>",
                                 "map MAP<INT, TIMESTAMP(3)>", "last TIMESTAMP(6)");
        write(table, 0, 20);
        Object time = Values.nth(type("TIMESTAMP(3)"), 7);
        table.write(TestTable.row(20, null, new GenericMap(Collections.singletonMap(null, time)), time),
                    TestTable.row(21, Values.nth(type("MAP<STRING, INT>"), 1),
                                  new GenericMap(Map.of(3, time)), null));
        RowsCheck.check(table);
    }

    private static void blobs(Path directory, String format) throws Exception {
        writeAndCheck(create(directory.resolve("files"), format, EVOLVING, "blob.target-file-size=2kb",
                             "one BLOB", "list ARRAY<BLOB>", "named MAP<STRING, BLOB>",
                             "numbered MAP<SMALLINT, BLOB>", "priced MAP<DECIMAL(25, 2), BLOB>"),
                      150);
        writeAndCheck(create(directory.resolve("managed"), format, List.of("primary-key=id", "bucket=1"),
                             "one BLOB", "list ARRAY<BLOB>"),
                      30);
    }

    private static void descriptors(Path directory, String format) throws Exception {
        TestTable table =
            create(directory, format, EVOLVING, "picture BLOB", "blob-descriptor-field=picture",
                   "borrowed BLOB", "blob-view-field=borrowed", "blob-view.resolve.enabled=false");
        Blob view = Blob.fromView(new BlobViewStruct(Identifier.create("shop", "photos"), 3, 1L << 40));
        table.write(
            TestTable.row(1, Blob.fromFile(LocalFileIO.create(), "file:/pictures/\u00e9.png", 5, 70), view),
            TestTable.row(2, Blob.fromLocal("/pictures/whole.png"), null), TestTable.row(3, null, null));
        RowsCheck.check(table);
    }

    private static void vectors(Path directory, String format) throws Exception {
        writeAndCheck(create(directory.resolve("inline"), format, List.of(), "v VECTOR<FLOAT, 3>"), 30);
        writeAndCheck(create(directory.resolve("files"), format, EVOLVING, "v VECTOR<FLOAT, 3>",
                             "vector.file.format=" + (format.equals("avro") ? "parquet" : "avro")),
                      30);
    }

    private static void geometries(Path directory, String format) throws Exception {
        writeAndCheck(create(directory, format, List.of(), "shape GEOMETRY", "places ARRAY<GEOGRAPHY>"), 30);
    }

    /** Strings in columns that have become something else. */
    private static void parsedTexts(Path directory, String format) throws Exception {
        List<String> reals = List.of(" 1.5 ", "-.5e-3f", "1.", "NaN", "-Infinity", "0x1.8p1D", "1e400",
                                     "1.00000017881393421514957253748434595763683319091796875001");
        List<String> clocks = List.of("2024-02-31", "2024-1-5 3:4:5", "1969-12-31 23:59:59.987654321",
                                      "2024-07-01T12:30", "2024-07-01T12:30:01.5", "0001-12-31 24:00:00");
        List<String> counted = Stream.concat(clocks.stream(), Stream.of("-1719835200", "17")).toList();
        Map<String, List<String>> texts = new TreeMap<>(Map.of(
            "FLOAT", reals, "DOUBLE", reals, "DATE", List.of("-3", "19000", "2024-2"), "TIME(3)",
            List.of("5000", "1:2", " 7 ", "01:02:03.4567", "01:02:03.", "10:00:00+01:30", "10:00-2", "0:99"),
            "TIMESTAMP(0)", counted, "TIMESTAMP(2)", clocks, "TIMESTAMP(3)", counted, "TIMESTAMP(6)", counted,
            "TIMESTAMP(9)", counted));
        Function<String, String> name = type -> "as_" + type.replaceAll("\\W", "");
        TestTable table = create(directory, format,
                                 texts.keySet().stream().map(type -> name.apply(type) + " STRING").toList());
        table.write(TestTable.rows(0, 8, n -> {
            Stream<String> values = texts.values().stream().map(list -> n < list.size() ? list.get(n) : null);
            return TestTable.row(Stream.concat(Stream.of(n), values).toArray());
        }));
        table.alter(texts.keySet()
                        .stream()
                        .map(type -> retype(name.apply(type), type))
                        .toArray(SchemaChange[] ::new));
        RowsCheck.check(table);
    }
}

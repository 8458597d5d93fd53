package paimonfs.live;

import static paimonfs.table.TestTable.create;
import static paimonfs.table.TestTable.row;
import static paimonfs.table.TestTable.rows;
import static paimonfs.table.TestTable.schema;
import static paimonfs.table.TestTable.type;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.paimon.casting.CastExecutors;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypeCasts;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** Tables that are too large or too many to keep as fixtures. The directory's name says which to write. */
public final class ReadingCases {
    private static final List<String> COLUMNS =
        List.of("id BIGINT", "name STRING", "few INT", "word CHAR(6)", "ratio FLOAT", "price DECIMAL(25, 3)",
                "day DATE", "seen TIMESTAMP(6)", "sent TIMESTAMP(3) WITH LOCAL TIME ZONE", "flag BOOLEAN");

    /** Many row groups, pages and blocks, and dictionaries that overflow. */
    private static final List<String> SMALL_PIECES =
        List.of("parquet.block.size=200000", "parquet.page.size=3000", "parquet.dictionary.page.size=6000",
                "orc.stripe.row.count=7000", "orc.compress.size=4096", "write-only=true");

    private static final List<RowKind> ADDS = List.of(RowKind.INSERT, RowKind.UPDATE_AFTER);
    private static final List<RowKind> ALL_KINDS = List.of(RowKind.values());

    private static final Map<String, List<Object>> CAST_SOURCES = new TreeMap<>(Map.ofEntries(
        Map.entry("BOOLEAN", List.of(true, false)), Map.entry("TINYINT", List.of(-128, 127, 0)),
        Map.entry("INT", List.of(Integer.MIN_VALUE, 40_000, 999, 16_777_217)),
        Map.entry("BIGINT", List.of(Long.MIN_VALUE, Long.MAX_VALUE, -1, (1L << 53) + 1)),
        Map.entry("FLOAT", List.of(0.1f, -3e9f, 1e-4f, 300.75f, -0f)),
        Map.entry("DOUBLE", List.of(0.005, -2.675, 1e19, -1e300, 999.995, 70_000.5, 1e-30)),
        Map.entry("DECIMAL(9, 3)", List.of("0.005", "-999.995", "123456.789", "0")),
        Map.entry("DECIMAL(38, 10)", List.of("-9999999999999999999999999999.9999999999", "1e-10", "0.3")),
        Map.entry("CHAR(3)", List.of("1", "0")), Map.entry("VARBINARY(8)", List.of("", "61", "6162636465")),
        Map.entry("DATE", List.of("0001-01-01", "1969-12-31", "9999-12-31")),
        Map.entry("TIME(3)", List.of("00:00", "03:04:05.12", "03:04:05.001", "23:59:59")),
        Map.entry("TIMESTAMP(9)",
                  List.of("1969-12-31T23:59:58.999999999", "2024-02-29T00:00", "2024-07-01T12:00:00.1203")),
        Map.entry("TIMESTAMP(6) WITH LOCAL TIME ZONE",
                  List.of("1969-12-31T23:59:58.999999", "2024-02-29T00:00"))));

    private static final List<String> CAST_TARGETS =
        List.of("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 2)",
                "DECIMAL(38, 18)", "CHAR(5)", "VARCHAR(2)", "STRING", "BINARY(4)", "VARBINARY(2)", "BYTES",
                "DATE", "TIME(3)", "TIMESTAMP(1)", "TIMESTAMP(4)", "TIMESTAMP(2) WITH LOCAL TIME ZONE");

    private final Random random = new Random(1);
    private final Path directory;

    private ReadingCases(Path directory) {
        this.directory = directory;
    }

    public static void write(Arguments arguments) throws Exception {
        ReadingCases cases = new ReadingCases(Path.of(arguments.words().get(0)).toAbsolutePath());
        switch (cases.directory.getFileName().toString()) {
        case "formats" -> cases.formats();
        case "zones" -> cases.append("orc", "file.format=orc");
        case "bounds" -> cases.bounds();
        case "instants" -> cases.instants();
        case "merges" -> cases.merges();
        case "casts" -> cases.casts();
        case "migrated" -> cases.migrated();
        default -> throw new Arguments.UsageException("the directory must be named formats, zones, bounds, instants, merges, casts or migrated");
        }
    }

    private TestTable table(String name, List<String> key, String... options) throws Exception {
        Stream<String> lines = Stream.of(COLUMNS, SMALL_PIECES, List.of(options)).flatMap(List::stream);
        return create(directory.resolve(name), schema(lines.toArray(String[] ::new)).primaryKey(key));
    }

    /** Columns alternate between few values and many. */
    private List<GenericRow> batch(TestTable table, int count, int keys, List<RowKind> kinds) {
        RowType type = table.paimon().rowType();
        return rows(0, count, n -> {
            int key = random.nextInt(keys);
            GenericRow row = Values.nthRow(type, key);
            row.setField(0, (key - keys / 2L) / 2);
            for (int i = 0; i < type.getFieldCount(); i++) {
                if (i >= 2) {
                    row.setField(i, Values.nth(type.getTypeAt(i), random.nextInt(i % 2 == 0 ? 50 : 900_000)));
        }
        if (type.getTypeAt(i).isNullable() && random.nextInt(5) == 0) {
            row.setField(i, null);
        }
    }
    row.setRowKind(kinds.get(random.nextInt(kinds.size())));
    return row;
});
}

private void append(String name, String... options) throws Exception {
    TestTable table = table(name, List.of(),
                            Stream.concat(Stream.of(options), Stream.of("deletion-vectors.enabled=true"))
                                .toArray(String[] ::new));
    table.write(batch(table, 25_000, 1_000_000, List.of(RowKind.INSERT)));
    for (ManifestEntry file : table.files()) {
        table.deletePositions(file, row -> row < 9000 || row < 18_000 && row % 3 == 0);
    }
}

private void formats() throws Exception {
    for (String codec : List.of("zstd", "snappy", "lz4", "none")) {
        append("parquet-" + codec, "file.compression=" + codec);
        append("orc-" + codec, "file.format=orc", "file.compression=" + codec);
    }
    append("parquet-v2", "parquet.writer.version=v2", "file.compression=gzip");
    append("orc-zlib-0.11", "file.format=orc", "file.compression=zlib", "orc.write.format=0.11");
    append("avro", "file.format=avro");

    // Hadoop cuts a page of over 256 kB into several blocks. One column keeps its dictionary.
    for (String version : List.of("v1", "v2")) {
        TestTable table = create(
            directory.resolve("parquet-lz4-large-pages-" + version),
            schema("few STRING", "many STRING", "file.compression=lz4", "parquet.writer.version=" + version));
        table.write(
            rows(0, 6000, n -> row(n / 4 + "x".repeat(300), n % 9 == 0 ? null : n + "y".repeat(300))));
    }
}

/** Values that leave the statistics inexact, each in one of several row groups. */
private void bounds() throws Exception {
    for (String format : List.of("parquet", "orc", "avro")) {
        TestTable table =
            create(directory.resolve(format),
                   schema("id INT", "nan DOUBLE", "zero FLOAT", "huge STRING", "broken STRING", "last STRING",
                          "cut VARCHAR(3)", "day DATE", "seen TIMESTAMP(3)", "file.format=" + format,
                          "parquet.block.size=20000", "orc.stripe.row.count=1024"));
        BinaryString broken = BinaryString.fromBytes(new byte[] {'m', (byte)0xff});
        table.write(rows(0, 6000,
                         n
                         -> row(n,
                                n % 2048 == 0    ? Double.NaN
                                : n % 2048 < 100 ? -n
                                                 : n,
                                n % 2 == 0 ? 0f : -0f,
                                n == 3000    ? "z".repeat(5000)
                                : n % 7 == 0 ? null
                                             : "h" + n,
                                n == 10 ? broken : "m\ud83d\ude00" + n, "a".repeat(15) + "\ud7ff" + n,
                                "abc" + n, n == 10 ? "1000-03-01" : "1582-10-20",
                                n == 10     ? "0001-01-01T00:00"
                                : n == 5000 ? "1500-03-01T00:00"
                                            : "1899-12-31T23:59:59")));
    }
}

/** Without a plain TIMESTAMP, an ORC file records no time zone. */
private void instants() throws Exception {
    create(directory.resolve("orc"), schema("sent TIMESTAMP(3) WITH LOCAL TIME ZONE", "file.format=orc"))
        .write(rows(0, 24, n -> row("2024-07-01T%02d:00".formatted(n))));
}

private TestTable merge(String name, List<String> key, List<RowKind> kinds, int runs, String... options)
    throws Exception {
    TestTable table =
        table(name, key, Stream.concat(Stream.of(options), Stream.of("bucket=1")).toArray(String[] ::new));
    for (int run = 0; run < runs; run++) {
        table.write(batch(table, 24_000 / runs, 16_000, kinds));
    }
    return table;
}

private void merges() throws Exception {
    List<String> id = List.of("id");
    List<String> name = List.of("name");
    String partial = "merge-engine=partial-update";
    String removing = "partial-update.remove-record-on-delete=true";
    merge("many-runs", id, ALL_KINDS, 60);
    merge("many-partial-runs", name, ADDS, 50, partial);
    merge("two-keys-orc", List.of("id", "name"), ALL_KINDS, 3, "file.format=orc");
    merge("null-keys", List.of("id", "flag"), ALL_KINDS, 3, "primary-key.nullable=true");
    merge("sequence-fields", name, ALL_KINDS, 4, "sequence.field=few,seen",
          "sequence.field.sort-order=descending");
    merge("snapshot-order", id, ALL_KINDS, 3, "sequence.snapshot-ordering=true");
    merge("partial-avro", id, ADDS, 3, partial, "sequence.field=day", "file.format=avro");

    TestTable changed = merge("partial-deletes", id, ALL_KINDS, 5, partial, removing);
    changed.alter(SchemaChange.updateColumnType("price", type("DECIMAL(7, 3)")),
                  SchemaChange.addColumn("added", type("INT")));
    changed.write(batch(changed, 3000, 16_000, ALL_KINDS));

    // Files of a level are small, so a run has many; one more run lies over them.
    TestTable levels = merge("long-runs", name, ALL_KINDS, 2, "target-file-size=20kb");
    levels.compact();
    levels.write(batch(levels, 5000, 16_000, ALL_KINDS));

    // Lookups begin late, so the record that a level hides can be the one that would have won.
    TestTable hidden = merge("hidden-levels", id, ALL_KINDS, 1, "sequence.field=few");
    hidden.compact();
    hidden.with("write-only", "false")
        .with("compaction.force-up-level-0", "true")
        .write(batch(hidden, 1000, 16_000, ALL_KINDS));
    hidden.write(batch(hidden, 3000, 16_000, ALL_KINDS));
    hidden.alter(SchemaChange.setOption("changelog-producer", "lookup"));

    TestTable vectors = merge("vectors-and-level-0", id, ADDS, 1, "deletion-vectors.enabled=true",
                              "deletion-vectors.merge-on-read=true");
    vectors.compact();
    vectors.with("write-only", "false").write(batch(vectors, 300, 16_000, ALL_KINDS));
    vectors.write(batch(vectors, 3000, 16_000, ALL_KINDS));
}

/** Each column is its name, its type in the file, its type in the table, and its values. */
private Path relabelled(String format, List<List<String>> columns) throws Exception {
    Schema.Builder schema = schema("file.format=" + format, "metadata.stats-mode=none",
                                   "parquet.enable.dictionary=false", "orc.timestamp-ltz.legacy.type=false");
    columns.forEach(column -> schema.column(column.get(0), type(column.get(1))));
    TestTable table = create(directory.resolve(format), schema);
    table.write(rows(3, 6, n -> row(columns.stream().map(column -> column.get(n)).toArray())));
    for (List<String> column : columns) {
        String before = '"' + column.get(0) + "\",\n    \"type\" : \"";
        replace(table.directory().resolve("schema/schema-0"), before + type(column.get(1)),
                before + column.get(2));
    }
    return table.directory().resolve("bucket-0").resolve(table.files().get(0).fileName());
}

private static void replace(Path file, String old, String now) throws Exception {
    String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
    if (!bytes.contains(old)) {
        throw new IllegalStateException(file + " lacks " + old);
    }
    Files.writeString(file, bytes.replace(old, now), StandardCharsets.ISO_8859_1);
}

private void migrated() throws Exception {
    String early = "1969-12-31T23:59:58.999999999";
    String fine = "2024-07-01T12:00:00.120345678";
    String coarse = "2024-07-01T12:00:00.120";
    String zoned = " WITH LOCAL TIME ZONE";
    List<String> narrowed = List.of("narrowed", "BIGINT", "TINYINT", "-128", "0", "127");
    List<String> shortened = List.of("shortened", "DECIMAL(30, 1)", "DECIMAL(2, 1)", "-9.9", "0", "9.9");
    List<String> widened = List.of("widened", "FLOAT", "DOUBLE", "0.1", "-3e9", "7");
    Path parquet = relabelled(
        "parquet", List.of(narrowed, shortened, widened,
                           List.of("int96", "TIMESTAMP(9)", "TIMESTAMP(3)", early, fine, coarse),
                           List.of("micros", "TIMESTAMP(6)", "TIMESTAMP(3)" + zoned, early, fine, coarse),
                           List.of("unitless", "BIGINT", "TIMESTAMP(9)", "-1", "1719835200120", "7"),
                           List.of("rounded", "DOUBLE", "FLOAT", "0.1", "0.10000000001", "1e300"),
                           List.of("unsigned", "SMALLINT", "BIGINT", "-1", "0", "7")));
    // Paimon writes nothing unsigned. In the footer: INT_16 to UINT_32, as converted and as logical type.
    replace(parquet, "unsigned\u0025\u0020", "unsigned\u0025\u001a");
    replace(parquet, "\u00ac\u0013\u0010\u0011", "\u00ac\u0013\u0020\u0012");

    relabelled("orc", List.of(narrowed, shortened, widened,
                              // As Paimon itself wrote these up to 0.6.
                              List.of("instant", "TIMESTAMP(6)", "TIMESTAMP(6)" + zoned, early, fine, coarse),
                              List.of("trimmed", "CHAR(4)", "STRING", "a", "a ", "abcd"),
                              List.of("padded", "CHAR(4)", "BYTES", "a", "b ", "abcd"),
                              List.of("cut", "STRING", "CHAR(2)", "a", "a b", "abcd")));
}

/** A column for each change of type that Paimon allows. */
private void casts() throws Exception {
    Schema.Builder schema = schema();
    List<SchemaChange> changes = new ArrayList<>();
    List<List<Object>> values = new ArrayList<>();
    CAST_SOURCES.forEach((from, samples) -> {
        for (String to : CAST_TARGETS) {
            // Java fails on such text, whatever reads it.
            boolean unreadable = from.startsWith("CHAR") && to.startsWith("TIME");
            if (!unreadable && DataTypeCasts.supportsCast(type(from), type(to), true) &&
                CastExecutors.resolve(type(from), type(to)) != null) {
                String name = (from + " to " + to).replaceAll("\\W+", "_");
                schema.column(name, type(from));
                changes.add(SchemaChange.updateColumnType(name, type(to)));
                values.add(samples);
            }
        }
    });
    TestTable table = create(directory.resolve("all"), schema);
    table.write(
        rows(0, 8, n -> row(values.stream().map(list -> n < list.size() ? list.get(n) : null).toArray())));
    table.alter(changes.toArray(SchemaChange[] ::new));
}
}

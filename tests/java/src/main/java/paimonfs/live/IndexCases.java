package paimonfs.live;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.fileindex.FileIndexFormat;
import org.apache.paimon.fileindex.bloomfilter.FastHash;
import org.apache.paimon.fs.ByteArraySeekableStream;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.BloomFilter64;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.oracle.Spelling;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/**
 * Writes each kind of file index on every type that it takes, and no statistics. Holds file-indexes.jsonl,
 * where/ and rows/ to the rows of each file.
 */
public final class IndexCases {
    private record Kind(String name, String format, List<String> options, List<String> types) {}

    private static final List<String> COUNTED = List.of("TINYINT", "SMALLINT", "INT", "BIGINT", "DATE",
                                                        "TIME(3)", "TIMESTAMP(3)", "TIMESTAMP_LTZ(6)");
    private static final List<Kind> KINDS = List.of(
        new Kind("bloom-filter", "parquet", List.of("items=40", "fpp=0.05"),
                 List.of("FLOAT", "DOUBLE", "STRING", "BYTES", "TIMESTAMP(9)")),
        new Kind("bitmap", "avro", List.of("version=1"), List.of("BOOLEAN", "FLOAT", "DOUBLE", "STRING")),
        new Kind("bitmap", "parquet", List.of("index-block-size=60b"),
                 List.of("BOOLEAN", "FLOAT", "DOUBLE", "STRING", "TIMESTAMP(9)")),
        new Kind("bsi", "orc", List.of(), List.of("DECIMAL(9, 2)", "TIMESTAMP(9)")),
        new Kind("range-bitmap", "parquet", List.of("chunk-size=24b"),
                 List.of("BOOLEAN", "FLOAT", "DOUBLE", "STRING", "DECIMAL(18, 2)")));

    private static final Map<String, List<String>> EDGES = Map.of(
        "TINYINT", List.of("-128", "-1", "127"), "SMALLINT", List.of("-32768", "-7"), "INT",
        List.of("-2147483648", "-3", "2147483647"), "BIGINT",
        List.of("-9223372036854775807", "-5", "9223372036854775807"), "FLOAT",
        List.of("NaN", "-0.0", "-1.5", "Infinity"), "DOUBLE", List.of("NaN", "-0.0", "-Infinity"), "STRING",
        List.of("", "\u00e9", "\ud83d\ude00"), "DATE", List.of("1969-12-31"), "TIMESTAMP(9)",
        List.of("2024-01-01T00:00:00.000000001", "2024-01-01T00:00:00.000000999", "1960-01-01T00:00:00.5"),
        "DECIMAL(9, 2)", List.of("-0.01", "-9999999.99"));

    private static final int FILES = 8;
    private static final int QUERIES_PER_COLUMN = 8;

    private final Kind kind;
    private final TestTable table;
    private final RowType type;
    private final Random random = new Random(1);
    private final Map<String, List<GenericRow>> files = new LinkedHashMap<>();

    public static void run(Arguments arguments) throws Exception {
        Failures failures = new Failures();
        for (Kind kind : KINDS) {
            String name = kind.name + "-" + kind.format;
            failures.attempt(name, () -> {
                IndexCases cases = new IndexCases(kind, arguments.path(0).resolve(name));
                cases.checkDescriptions();
                System.out.printf("%s: %d files were ruled out%n", name, cases.checkQueries());
            });
        }
        failures.finish();
    }

    private IndexCases(Kind kind, Path directory) throws Exception {
        this.kind = kind;
        Schema.Builder schema =
            TestTable.schema("metadata.stats-mode=none", "file.format=" + kind.format, "write-only=true");
        List<String> types = new ArrayList<>(COUNTED);
        types.addAll(kind.types);
        List<String> names = IntStream.range(0, types.size()).mapToObj(i -> "c" + i).toList();
        String prefix = "file-index." + kind.name + ".";
        schema.option(prefix + "columns", String.join(",", names));
        for (int i = 0; i < types.size(); i++) {
            schema.column(names.get(i), TestTable.type(types.get(i)));
            for (String option : kind.options) {
                schema.option(prefix + names.get(i) + "." + option.split("=")[0], option.split("=")[1]);
            }
        }
        table = TestTable.create(directory, schema);
        type = table.paimon().rowType();
        for (int file = 0; file < FILES; file++) {
            int number = file;
            List<GenericRow> rows = TestTable.rows(
                0, 1 + file * file,
                n
                -> GenericRow.of(type.getFieldTypes().stream().map(field -> value(field, number)).toArray()));
            table.with("file-index.in-manifest-threshold", file % 2 == 0 ? "1mb" : "1b").write(rows);
            table.files().forEach(entry -> files.putIfAbsent("bucket-0/" + entry.fileName(), rows));
        }
    }

    /** Files overlap in part. Only every third has the edges, and every other one nulls. */
    private Object value(DataType field, int file) {
        List<String> edges = EDGES.getOrDefault(field.asSQLString(), List.of());
        if (file % 2 == 0 && random.nextInt(3) == 0) {
            return null;
        } else if (file % 3 == 0 && !edges.isEmpty() && random.nextInt(3) == 0) {
            return Values.parse(field, edges.get(random.nextInt(edges.size())));
        }
        return Values.nth(field, (file - 1) * (file - 1) + random.nextInt(1 + 4 * file));
    }

    private BloomFilter64 bloomFilter(List<GenericRow> rows, int column) {
        BloomFilter64 filter = new BloomFilter64(40, 0.05);
        FastHash hash = FastHash.getHashFunction(type.getTypeAt(column));
        rows.stream()
            .map(row -> row.getField(column))
            .filter(Objects::nonNull)
            .forEach(value -> filter.addHash(hash.hash(value)));
        return filter;
    }

    /** An index keeps microseconds. */
    private static Object indexed(Object value) {
        return value instanceof Timestamp ? Timestamp.fromMicros(((Timestamp)value).toMicros()) : value;
    }

    private void describe(ObjectNode line, List<GenericRow> rows, int column) {
        if (kind.name.equals("bloom-filter")) {
            BloomFilter64 filter = bloomFilter(rows, column);
            int bits = filter.getBitSet().bitSize();
            long set = IntStream.range(0, bits).filter(filter.getBitSet()::get).count();
            line.put("bits", bits)
                .put("hashes", filter.getNumHashFunctions())
                .put("bitsSet", set)
                .put("fill", (double)set / bits);
            return;
        }
        DataType field = type.getTypeAt(column);
        TreeMap<Object, Integer> counts = new TreeMap<>((a, b) -> Values.compare(a, b, field));
        rows.stream()
            .map(row -> row.getField(column))
            .filter(Objects::nonNull)
            .forEach(value -> counts.merge(indexed(value), 1, Integer::sum));
        line.put("nullCount", rows.stream().filter(row -> row.isNullAt(column)).count());
        if (!kind.name.equals("bsi")) {
            line.put("distinctCount", counts.size());
        }
        if (kind.name.equals("bitmap")) {
            ArrayNode values = line.putArray("values");
            counts.forEach((value, count)
                               -> Json.add(values.addObject().put("count", count), "value",
                                           Spelling.value(value, field)));
        } else {
            Json.add(line, "min", Spelling.value(counts.isEmpty() ? null : counts.firstKey(), field));
            Json.add(line, "max", Spelling.value(counts.isEmpty() ? null : counts.lastKey(), field));
        }
    }

    private void checkDescriptions() throws Exception {
        List<String> want = new ArrayList<>();
        for (ManifestEntry entry : table.files()) {
            String path = "bucket-0/" + entry.fileName();
            byte[] embedded = entry.file().embeddedIndex();
            byte[] stored =
                embedded != null ? embedded : Files.readAllBytes(table.directory().resolve(path + ".index"));
            try (FileIndexFormat.Reader reader =
                     FileIndexFormat.createReader(new ByteArraySeekableStream(stored), type)) {
                reader.readAll().forEach((column, indexes) -> {
                    ObjectNode line =
                        Json.object().put("path", path).put("column", column).put("type", kind.name);
                    line.put("size", indexes.get(kind.name).length).put("embedded", embedded != null);
                    describe(line, files.get(path), type.getFieldIndex(column));
                    want.add(RowText.normalize(line.toString()));
                });
            }
        }
        RowsCheck.check(table, "latest/file-indexes.jsonl", want);
    }

    static Set<String> listedFiles(TestTable table, String condition) throws Exception {
        Set<String> paths = new TreeSet<>();
        for (String line : RowsCheck.shownRows(table, "latest/where/" + condition + ".jsonl")) {
            paths.add(Json.MAPPER.readTree(line).get("path").asText());
        }
        return paths;
    }

    private Set<String> filesWhere(Predicate<List<GenericRow>> test) {
        return files.keySet()
            .stream()
            .filter(path -> test.test(files.get(path)))
            .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns how many files where/ left out. */
    private int checkQuery(RandomConditions.Condition condition, boolean isExact) throws Exception {
        Set<String> listed = listedFiles(table, condition.text());
        Set<String> want = filesWhere(rows -> rows.stream().anyMatch(condition::matches));
        if (isExact ? !listed.equals(want) : !listed.containsAll(want)) {
            throw new AssertionError("where/" + condition.text() + ": got " + listed + ", want " + want);
        }
        RowsCheck.check(table, "latest/rows/" + condition.text() + ".jsonl",
                        files.values()
                            .stream()
                            .flatMap(List::stream)
                            .filter(condition::matches)
                            .map(row -> RowText.of(row, type))
                            .toList());
        return FILES - listed.size();
    }

    private int checkQueries() throws Exception {
        List<InternalRow> rows = files.values().stream().<InternalRow>flatMap(List::stream).toList();
        RandomConditions conditions = new RandomConditions(type, rows, random);
        boolean isBloom = kind.name.equals("bloom-filter");
        int ruledOut = 0;
        for (DataField field : type.getFields()) {
            boolean isTime = field.type().is(DataTypeFamily.TIMESTAMP);
            for (int i = 0; i < QUERIES_PER_COLUMN; i++) {
                ruledOut += checkQuery(conditions.test(field), !isBloom && !isTime);
            }
            ruledOut += checkQuery(conditions.next(2), false);
            if (isBloom) {
                Object value = Values.nth(field.type(), 1 + random.nextInt(60));
                long hash = FastHash.getHashFunction(field.type()).hash(value);
                String text = field.name() + "=" + RandomConditions.literal(value, field.type());
                Failures.expectEqual(
                    text, listedFiles(table, text),
                    filesWhere(file -> bloomFilter(file, type.getFieldIndex(field.name())).testHash(hash)));
            }
        }
        return ruledOut;
    }
}

package paimonfs.live;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.paimon.casting.CastExecutor;
import org.apache.paimon.casting.CastExecutors;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.system.SystemTableLoader;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.Shell;
import paimonfs.oracle.RowSummary;
import paimonfs.oracle.Spelling;
import paimonfs.table.TestTable;
import paimonfs.table.Values;

/** Turns paimonctl's records into rows of Java's system tables, and holds them against the real ones. */
public final class SystemTableCheck {
    private final TestTable source;
    private final FileStoreTable table;

    private SystemTableCheck(TestTable source) {
        this.source = source;
        table = source.paimon();
    }

    public static void run(Arguments arguments) throws Exception {
        arguments.forEachTable(table -> {
            SystemTableCheck check = new SystemTableCheck(table);
            int rows = check.compare("snapshots", "snapshots.jsonl", check::snapshot);
            rows += check.compare("manifests", "latest/manifests.jsonl", check::manifest);
            // The other three leave out postponed files, which we show.
            if (check.table.bucketMode() != BucketMode.POSTPONE_MODE) {
                rows += check.compare("partitions", "latest/partitions.jsonl", check::partition);
                rows += check.compare("buckets", "latest/buckets.jsonl", check::bucket);
                rows += check.compareFiles();
            }
            System.out.println(table.directory().getFileName() + ": " + rows + " rows are equal");
        });
    }

    private List<JsonNode> records(String path) throws Exception {
        String lines = Shell.run("paimonctl", source.directory(), "cat", path);
        return Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(lines).readAll();
    }

    private List<ObjectNode> systemRows(String name) throws IOException {
        Table system = SystemTableLoader.load(name, table);
        List<ObjectNode> rows = new ArrayList<>();
        RowSummary.read(system, row -> rows.add(Spelling.row(row, system.rowType())));
        return rows;
    }

    /** Each of our rows must equal another of Java's, in the columns that it has. */
    private int compare(String name, String path, Function<JsonNode, ObjectNode> convert) throws Exception {
        List<ObjectNode> ours = records(path).stream().map(convert).toList();
        List<ObjectNode> theirs = systemRows(name);
        Failures.expectEqual("rows of $" + name, ours.size(), theirs.size());
        for (ObjectNode row : ours) {
            ObjectNode nearest =
                Collections.min(theirs, Comparator.comparingInt(other -> differences(row, other).size()));
            for (String column : differences(row, nearest)) {
                Failures.expectEqual("$" + name + " " + row.elements().next() + " " + column, row.get(column),
                                     nearest.get(column));
            }
            theirs.remove(nearest);
        }
        return ours.size();
    }

    private static List<String> differences(ObjectNode ours, ObjectNode theirs) {
        // Java shows a null count of -1 and the bounds beside it, which can leave out rows.
        if (theirs.path("null_value_counts").asText().contains("=-1")) {
            ours =
                ours.deepCopy().without(List.of("null_value_counts", "min_value_stats", "max_value_stats"));
        }
        // Java prints a binary key or bound as the address of its array.
        Function<JsonNode, String> text = value -> value.toString().replaceAll("\\[B@\\p{XDigit}+", "bytes");
        return ours.properties()
            .stream()
            .filter(column -> !text.apply(column.getValue()).equals(text.apply(theirs.get(column.getKey()))))
            .map(Map.Entry::getKey)
            .toList();
    }

    /** Copies the keys named, or {@code column=key} where snake case alone does not give Java's name. */
    private static ObjectNode take(JsonNode record, String... keys) {
        ObjectNode row = Json.object();
        for (String key : keys) {
            String[] names = key.split("=");
            String column = names.length == 2 ? names[0] : key.replaceAll("([A-Z])", "_$1").toLowerCase();
            row.set(column, record.get(names[names.length - 1]));
        }
        return row;
    }

    private ObjectNode snapshot(JsonNode record) {
        ObjectNode row =
            take(record, "snapshot_id=id", "schemaId", "commitUser", "commitIdentifier", "commitKind",
                 "baseManifestList", "deltaManifestList", "changelogManifestList", "totalRecordCount",
                 "deltaRecordCount", "changelogRecordCount", "watermark", "nextRowId");
        LocalDateTime time =
            LocalDateTime.ofInstant(Instant.parse(record.get("commitTime").asText()), ZoneId.systemDefault());
        return row.put("commit_time", Spelling.timestamp(Timestamp.fromLocalDateTime(time), 3));
    }

    private ObjectNode manifest(JsonNode record) {
        return take(record, "fileName", "fileSize", "numAddedFiles", "numDeletedFiles", "schemaId",
                    "minRowId", "maxRowId");
    }

    private ObjectNode totals(JsonNode record) {
        ObjectNode row = take(record, "file_size_in_bytes=fileSize", "record_count=rowCount", "fileCount");
        // Java's time also counts the deleted files that manifests still mention; ours is of live files.
        boolean noneDeleted = table.store()
                                  .manifestListFactory()
                                  .create()
                                  .readDataManifests(source.latest())
                                  .stream()
                                  .allMatch(manifest -> manifest.numDeletedFiles() == 0);
        return noneDeleted ? row.setAll(take(record, "lastUpdateTime")) : row;
    }

    private ObjectNode partition(JsonNode record) {
        List<String> parts = new ArrayList<>();
        for (DataField field : table.schema().logicalPartitionType().getFields()) {
            Object value = parse(record.get("partition").get(field.name()), field.type());
            String text = value == null ? "" : toText(value, field.type());
            parts.add(field.name() + "=" +
                      (text.isBlank() ? table.coreOptions().partitionDefaultName() : text));
        }
        return totals(record).put("partition", String.join("/", parts));
    }

    private ObjectNode bucket(JsonNode record) {
        return Json.add(totals(record), "partition", partitionText(record), "bucket", record.get("bucket"));
    }

    private int compareFiles() throws Exception {
        Map<JsonNode, JsonNode> stats = new HashMap<>();
        records("latest/file-stats.jsonl").forEach(line -> stats.put(line.get("path"), line.get("columns")));
        return compare("files", "latest/files.jsonl", record -> file(record, stats.get(record.get("path"))));
    }

    private ObjectNode file(JsonNode record, JsonNode stats) {
        ObjectNode row =
            take(record, "file_size_in_bytes=fileSize", "bucket", "file_format=format", "schemaId", "level",
                 "record_count=rowCount", "minSequenceNumber", "maxSequenceNumber", "creationTime",
                 "deleteRowCount=deleteRowCount", "fileSource", "firstRowId", "writeCols");
        Json.add(row, "file_path", source.directory() + "/" + record.get("path").asText(), "partition",
                 partitionText(record), "min_key", keyText(record.get("minKey")), "max_key",
                 keyText(record.get("maxKey")));
        // $files casts the bounds of older schemas, and makes up figures for columns that a file lacks.
        boolean whole = !table.coreOptions().dataEvolutionEnabled();
        if (whole && record.get("schemaId").asLong() == table.schema().id()) {
            Json.add(row, "null_value_counts", figures(stats, "nullCount"), "min_value_stats",
                     figures(stats, "min"), "max_value_stats", figures(stats, "max"));
        }
        return row;
    }

    private String figures(JsonNode stats, String figure) {
        Map<String, Object> values = new TreeMap<>();
        for (DataField field : table.rowType().getFields()) {
            values.put(field.name(), parse(stats.path(field.name()).get(figure),
                                           figure.equals("nullCount") ? DataTypes.BIGINT() : field.type()));
        }
        return values.toString();
    }

    private String partitionText(JsonNode record) {
        RowType type = table.schema().logicalPartitionType();
        return toText(GenericRow.of(parseAll(record.get("partition"), type)), type);
    }

    private String keyText(JsonNode key) {
        return key.isNull() ? null
                            : Arrays.toString(parseAll(key, table.schema().logicalTrimmedPrimaryKeysType()));
    }

    private static Object[] parseAll(JsonNode values, RowType type) {
        return type.getFields()
            .stream()
            .map(field -> parse(values.get(field.name()), field.type()))
            .toArray();
    }

    /** The reverse of {@link Spelling#value}. */
    private static Object parse(JsonNode value, DataType type) {
        if (value == null || value.isNull()) {
            return null;
        }
        if (type.is(DataTypeFamily.BINARY_STRING)) {
            return Base64.getDecoder().decode(value.asText());
        }
        return Values.parse(type, type.is(DataTypeFamily.TIMESTAMP) ? value.asText().replace("Z", "")
                                                                    : value.asText());
    }

    @SuppressWarnings("unchecked")
    private static String toText(Object value, DataType type) {
        return ((CastExecutor<Object, BinaryString>)CastExecutors.resolveToString(type))
            .cast(value)
            .toString();
    }
}

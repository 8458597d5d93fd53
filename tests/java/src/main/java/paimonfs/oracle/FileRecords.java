package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.ManifestFileMeta;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.BranchManager;
import org.apache.paimon.utils.CompactedChangelogPathResolver;
import paimonfs.Json;

/** Manifest entries as records, under the column names of one snapshot. */
final class FileRecords {
    private final FileStoreTable table;
    private final Map<Long, TableSchema> schemas = new HashMap<>();
    private final RowType columns;

    FileRecords(FileStoreTable table, Snapshot snapshot) {
        this.table = table;
        columns = schema(snapshot.schemaId()).logicalRowType();
    }

    /** Avoids SchemaManager, a class in Paimon 2.0.0 and an interface since: this code runs on both. */
    TableSchema schema(long id) {
        return schemas.computeIfAbsent(id, key -> {
            String branch = BranchManager.branchPath(table.location(), table.coreOptions().branch());
            try {
                return TableSchema.fromJson(Files.readString(Path.of(branch, "schema", "schema-" + id)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** The snapshot's name for a field; empty for dropped columns and system fields. */
    Optional<String> name(DataField field) {
        return columns.containsField(field.id()) ? Optional.of(columns.getField(field.id()).name())
                                                 : Optional.empty();
    }

    List<ManifestEntry> entries(ManifestFileMeta manifest) {
        return table.store().manifestFileFactory().create().read(manifest.fileName());
    }

    String path(ManifestEntry entry) {
        var bucket = table.store().pathFactory().relativeBucketPath(entry.partition(), entry.bucket());
        var path = new org.apache.paimon.fs.Path(bucket, entry.fileName());
        return CompactedChangelogPathResolver.resolveCompactedChangelogPath(path).toString();
    }

    ObjectNode partition(BinaryRow partition) {
        return Spelling.row(partition, table.schema().logicalPartitionType());
    }

    ObjectNode file(ManifestEntry entry, String manifest) {
        DataFileMeta file = entry.file();
        RowType key = schema(file.schemaId()).logicalTrimmedPrimaryKeysType();
        boolean keyed = key.getFieldCount() > 0;
        return Json.object(
            "path", path(entry), "fileName", file.fileName(), "partition", partition(entry.partition()),
            "bucket", entry.bucket(), "totalBuckets", entry.totalBuckets(), "level", file.level(), "format",
            file.fileFormat(), "fileSize", file.fileSize(), "rowCount", file.rowCount(), "deleteRowCount",
            file.deleteRowCount().orElse(null), "schemaId", file.schemaId(), "minSequenceNumber",
            file.minSequenceNumber(), "maxSequenceNumber", file.maxSequenceNumber(), "minKey",
            keyed ? Spelling.row(file.minKey(), key) : null, "maxKey",
            keyed ? Spelling.row(file.maxKey(), key) : null, "creationTime",
            Spelling.timestamp(file.creationTime(), 3), "fileSource", file.fileSource().orElse(null),
            "extraFiles", file.extraFiles(), "externalPath", file.externalPath().orElse(null), "firstRowId",
            file.firstRowId(), "writeCols", file.writeCols(), "manifest", manifest);
    }

    List<ObjectNode> changes(String list, List<ManifestFileMeta> manifests) {
        List<ObjectNode> lines = new ArrayList<>();
        for (ManifestFileMeta manifest : manifests) {
            for (ManifestEntry entry : entries(manifest)) {
                lines.add(Json.add(file(entry, manifest.fileName()), "kind", entry.kind(), "list", list));
            }
        }
        return lines;
    }

    /** The figures that the file stores, in the types that it was written with. */
    ObjectNode stats(ManifestEntry entry) {
        DataFileMeta file = entry.file();
        TableSchema schema = schema(file.schemaId());
        RowType stored = schema.logicalRowType();
        List<String> slots = file.valueStatsCols() != null ? file.valueStatsCols() : file.writeCols();
        if (slots == null) {
            boolean mayOmitColumns =
                schema.options().containsKey("data-evolution.write-cols-optimization.enabled");
            slots = (mayOmitColumns ? schema.dataFileSchema(null) : schema).fieldNames();
        }
        SimpleStats stats = file.valueStats();
        // Paimon 1.3 does not name the row id and the sequence number that its compaction adds.
        int unnamed = table.coreOptions().rowTrackingEnabled() ? 2 : 0;
        int surplus = stats.minValues().getFieldCount() - slots.size();
        if (surplus != 0 && surplus != unnamed) {
            throw new IllegalStateException(file.fileName() + ": its statistics are not those of " + slots);
        }
        ObjectNode figures = Json.object();
        for (int i = 0; i < slots.size(); i++) {
            if (!stored.containsField(slots.get(i))) {
                continue;
            }
            DataField field = stored.getField(slots.get(i));
            Object min = Spelling.value(Spelling.get(stats.minValues(), i, field.type()), field.type());
            Object max = Spelling.value(Spelling.get(stats.maxValues(), i, field.type()), field.type());
            Long nullCount = stats.nullCounts().isNullAt(i) ? null : stats.nullCounts().getLong(i);
            // Parquet's -1 marks figures that leave out a row group.
            if (nullCount != null ? nullCount != -1 : min != null || max != null) {
                ObjectNode column =
                    Json.object("fieldId", field.id(), "min", min, "max", max, "nullCount", nullCount);
                name(field).ifPresent(name -> figures.set(name, column));
            }
        }
        return Json.object("path", path(entry), "columns", figures);
    }
}

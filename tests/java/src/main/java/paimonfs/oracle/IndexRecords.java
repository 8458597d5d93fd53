package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.Snapshot;
import org.apache.paimon.globalindex.DataEvolutionGlobalIndexRefreshPlanner;
import org.apache.paimon.index.DataEvolutionIndexSourceMeta;
import org.apache.paimon.index.DeletionVectorMeta;
import org.apache.paimon.index.GlobalIndexMeta;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.table.FileStoreTable;
import paimonfs.Json;

/** The live index files of a snapshot. */
final class IndexRecords {
    static List<ObjectNode> of(FileStoreTable table, Snapshot snapshot, FileRecords records,
                               List<ManifestEntry> live) {
        IndexFileHandler handler = table.store().newIndexFileHandler();
        List<ObjectNode> lines = new ArrayList<>();
        for (IndexManifestEntry entry : handler.scan(snapshot, any -> true)) {
            IndexFileMeta file = entry.indexFile();
            Path path =
                Path.of(table.location().toString()).relativize(Path.of(handler.filePath(entry).toString()));
            lines.add(Json.object(
                "path", path.toString(), "fileName", file.fileName(), "indexType", file.indexType(),
                "partition", records.partition(entry.partition()), "bucket", entry.bucket(), "fileSize",
                file.fileSize(), "rowCount", file.rowCount(), "externalPath", file.externalPath(),
                "deletionVectors",
                file.dvRanges() == null
                    ? null
                    : file.dvRanges().values().stream().map(IndexRecords::vector).toList(),
                "globalIndex", file.globalIndexMeta() == null ? null : globalIndex(file.globalIndexMeta()),
                "stale",
                scanSnapshotId(file.globalIndexMeta()) == null ? null : isStale(table, entry, live)));
        }
        return lines;
    }

    private static ObjectNode vector(DeletionVectorMeta vector) {
        return Json.object("dataFileName", vector.dataFileName(), "offset", vector.offset(), "length",
                           vector.length(), "cardinality", vector.cardinality());
    }

    private static boolean isStale(FileStoreTable table, IndexManifestEntry entry, List<ManifestEntry> live) {
        return !DataEvolutionGlobalIndexRefreshPlanner
                    .findIndexesToRefresh(
                        table.schemaManager(), live, List.of(entry),
                        entry.indexFile().globalIndexMeta().getIndexedFields(table.rowType()))
                    .isEmpty();
    }

    private static ObjectNode globalIndex(GlobalIndexMeta index) {
        return Json.object("rowRangeStart", index.rowRangeStart(), "rowRangeEnd", index.rowRangeEnd(),
                           "indexFieldId", index.indexFieldId(), "scanSnapshotId", scanSnapshotId(index));
    }

    private static Long scanSnapshotId(GlobalIndexMeta index) {
        return index != null && DataEvolutionIndexSourceMeta.isDataEvolutionMeta(index.sourceMeta())
            ? DataEvolutionIndexSourceMeta.deserialize(index.sourceMeta()).scanSnapshotId()
            : null;
    }
}

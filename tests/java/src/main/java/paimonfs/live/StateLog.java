package paimonfs.live;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestEntry;
import paimonfs.Json;
import paimonfs.table.TestTable;

/** A line for each snapshot that a table has had, with its live files as Java's scan gives them. */
final class StateLog {
    private final TestTable table;
    private final Path file;
    private final Set<String> seen = new HashSet<>();

    StateLog(TestTable table, Path file) {
        this.table = table;
        this.file = file;
        record();
    }

    /** Call it before anything new can expire or be rolled back. */
    void record() {
        try {
            for (Snapshot snapshot : table.paimon().snapshotManager().safelyGetAllSnapshots()) {
                if (seen.add(snapshot.deltaManifestList())) {
                    Files.writeString(file, describe(snapshot) + "\n", StandardOpenOption.CREATE,
                                      StandardOpenOption.APPEND);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String describe(Snapshot snapshot) {
        List<ManifestEntry> live = table.paimon().store().newScan().withSnapshot(snapshot).plan().files();
        return Json
            .object("id", snapshot.id(), "commitKind", snapshot.commitKind().name(), "deltaManifestList",
                    snapshot.deltaManifestList(), "totalRecordCount", snapshot.totalRecordCount(), "files",
                    live.stream().map(entry -> "bucket-" + entry.bucket() + "/" + entry.fileName()).toList())
            .toString();
    }
}

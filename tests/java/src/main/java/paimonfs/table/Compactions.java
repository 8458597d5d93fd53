package paimonfs.table;

import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.Snapshot;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactCoordinator;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactTask;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactionCommitPreparation;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.table.source.EndOfScanException;

/** Runs Paimon's own compaction, which has a different driver for each kind of table. */
public final class Compactions {
    /** Writes the new files, and returns what to commit. */
    public static List<CommitMessage> prepare(TestTable table) throws Exception {
        FileStoreTable eager =
            table.with("compaction.min.file-num", "2").with("write-only", "false").paimon();
        if (table.latest() == null) {
            return List.of();
        }
        if (eager.coreOptions().dataEvolutionEnabled()) {
            return rowRanges(eager, table.latest());
        }
        return eager.bucketMode() == BucketMode.BUCKET_UNAWARE ? smallFiles(eager) : buckets(eager);
    }

    private static List<CommitMessage> buckets(FileStoreTable table) throws Exception {
        try (TableWriteImpl<?> write = table.newWrite(TestTable.USER).withIOManager(TestTable.SCRATCH)) {
            for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
                write.compact(bucket.partition(), bucket.bucket(), true);
            }
            return write.prepareCommit();
        }
    }

    private static List<CommitMessage> smallFiles(FileStoreTable table) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        BaseAppendFileStoreWrite write = (BaseAppendFileStoreWrite)table.store().newWrite(TestTable.USER);
        if (table.coreOptions().rowTrackingEnabled()) {
            write.withWriteType(SpecialFields.rowTypeWithRowTracking(table.rowType()));
        }
        try {
            for (AppendCompactTask task : new AppendCompactCoordinator(table, false).run()) {
                messages.add(task.doCompact(table, write));
            }
        } catch (EndOfScanException nothingToCompact) {
            return List.of();
        } finally {
            write.close();
        }
        return messages;
    }

    private static List<CommitMessage> rowRanges(FileStoreTable table, Snapshot snapshot) throws Exception {
        List<CommitMessage> messages = new ArrayList<>();
        try {
            for (DataEvolutionCompactTask task :
                 new DataEvolutionCompactCoordinator(table, false, false, snapshot).plan()) {
                messages.add(task.doCompact(table, TestTable.USER));
            }
        } catch (EndOfScanException nothingToCompact) {
            return List.of();
        }
        messages.addAll(new DataEvolutionCompactionCommitPreparation(table, snapshot).prepare(messages));
        return messages;
    }
}

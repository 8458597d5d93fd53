package paimonfs.oracle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.PostponeMergePlan;
import org.apache.paimon.table.source.PostponeMergeRead;
import org.apache.paimon.table.source.PostponeMergeReadBuilder;
import org.apache.paimon.utils.IteratorRecordReader;
import paimonfs.table.TestTable;

/** Does an engine's part of postpone.merge-on-read: it hands each postponed record to its bucket's reader. */
final class PostponedRead {
    private record Place(BinaryRow partition, int bucket) {}

    /** False if the ordinary read is the one to use. */
    static boolean read(FileStoreTable table, Consumer<InternalRow> consumer) throws IOException {
        Optional<PostponeMergeReadBuilder> builder =
            PostponeMergeReadBuilder.createSnapshotBound(table, null);
        if (builder.isEmpty()) {
            return false;
        }
        PostponeMergePlan plan = builder.get().plan();
        PostponeMergeRead read = builder.get().newRead().withIOManager(TestTable.SCRATCH);
        Map<Place, List<KeyValue>> routed = route(plan, read);
        Map<Place, DataSplit> real = new HashMap<>();
        for (DataSplit split : plan.realSplits()) {
            Place place = new Place(split.partition(), split.bucket());
            // One split for each bucket, as long as the bucket is small.
            if (real.put(place, split) != null) {
                throw new IllegalStateException("several splits of " + split.bucketPath());
            }
            routed.putIfAbsent(place, List.of());
        }
        for (Place place : routed.keySet()) {
            RecordReader<KeyValue> records = new IteratorRecordReader<>(routed.get(place).iterator());
            read.createBucketMergeReader(real.get(place), records).forEachRemaining(consumer);
        }
        return true;
    }

    /** Java leaves the order of writers open. This takes the oldest first. */
    private static Map<Place, List<KeyValue>> route(PostponeMergePlan plan, PostponeMergeRead read)
        throws IOException {
        InternalRowSerializer keys = new InternalRowSerializer(plan.keyType());
        InternalRowSerializer values = new InternalRowSerializer(plan.mergeReadType());
        List<DataSplit> writers = new ArrayList<>(plan.postponeSplits());
        writers.sort(Comparator.comparing(split -> split.dataFiles().get(0).creationTime()));
        Map<Place, List<KeyValue>> routed = new HashMap<>();
        for (DataSplit split : writers) {
            read.createPostponeReader(split).forEachRemaining(record -> {
                int bucket = plan.bucketRouter().bucket(split.partition(), record.key());
                routed.computeIfAbsent(new Place(split.partition(), bucket), place -> new ArrayList<>())
                    .add(record.copy(keys, values));
            });
        }
        return routed;
    }
}

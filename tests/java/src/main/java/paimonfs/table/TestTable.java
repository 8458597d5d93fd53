package paimonfs.table;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.RowPartitionKeyExtractor;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import paimonfs.Shell;

/** One branch of a table, and the things that an engine would do to it. Each method is one commit. */
public final class TestTable {
    /** Stands in for an engine's job, whose name every commit records. */
    public static final String USER = "paimonfs-tests";

    /** Where writers spill. Main closes it, which removes its files. */
    public static final IOManager SCRATCH = IOManager.create(Shell.HOME.resolve("target/scratch").toString());

    private final Path directory;
    private final Map<String, String> jobOptions;

    private TestTable(Path directory, Map<String, String> jobOptions) {
        this.directory = directory;
        this.jobOptions = jobOptions;
    }

    public static TestTable open(Path directory) {
        return new TestTable(directory, Map.of());
    }

    /** Columns are given as {@code name TYPE}, and options as {@code key=value}. */
    public static Schema.Builder schema(String... lines) {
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

    public static DataType type(String sql) {
        return DataTypeJsonParser.parseAtomicTypeSQLString(sql);
    }

    public static TestTable create(Path directory, Schema.Builder schema) throws Exception {
        TestTable table = open(directory);
        new FileSystemSchemaManager(LocalFileIO.create(), table.location()).createTable(schema.build());
        return table;
    }

    /** Runs releases/WriteTable.java on an earlier Paimon. */
    public static TestTable writeWithRelease(String version, Path directory, String kind, String... options)
        throws Exception {
        Stream<Object> program =
            Stream.of(Shell.HOME.resolve("releases/WriteTable.java"), directory, SCRATCH.tempDirs()[0], kind);
        Shell.java(version, "UTC", Stream.concat(program, Stream.of(options)).toArray());
        return open(directory);
    }

    /** The same table with an option that holds for this job only. */
    public TestTable with(String key, String value) {
        Map<String, String> options = new HashMap<>(jobOptions);
        options.put(key, value);
        return new TestTable(directory, options);
    }

    public TestTable branch(String name) {
        return with("branch", name);
    }

    /** Its writes leave compaction and expiry to others. */
    public TestTable writeOnly() {
        return with("write-only", "true");
    }

    public Path directory() {
        return directory;
    }

    /** Loaded anew each time, so that it has the latest schema and nothing cached. */
    public FileStoreTable paimon() {
        Options options = new Options(jobOptions);
        options.set("path", location().toString());
        return FileStoreTableFactory.create(LocalFileIO.create(), options).copy(jobOptions);
    }

    private org.apache.paimon.fs.Path location() {
        return new org.apache.paimon.fs.Path(directory.toString());
    }

    /** Null if there is none. */
    public Snapshot latest() {
        return paimon().snapshotManager().latestSnapshot();
    }

    public List<ManifestEntry> files() {
        return paimon().store().newScan().plan().files();
    }

    /** A row of values as {@link Values#parse} takes them. */
    public static GenericRow row(Object... values) {
        return GenericRow.of(values);
    }

    public static GenericRow row(RowKind kind, Object... values) {
        return GenericRow.ofKind(kind, values);
    }

    public static List<GenericRow> rows(int from, int to, IntFunction<GenericRow> make) {
        return IntStream.range(from, to).mapToObj(make).toList();
    }

    /** Rows {@code from} to {@code to - 1} of the ordinary series. */
    public List<GenericRow> series(int from, int to) {
        RowType type = paimon().rowType();
        return rows(from, to, n -> Values.nthRow(type, n));
    }

    public void write(GenericRow... rows) throws Exception {
        write(List.of(rows));
    }

    public void write(List<GenericRow> rows) throws Exception {
        commit(prepare(paimon().rowType(), rows));
    }

    /** Replaces the partitions that the rows belong to. */
    public void overwrite(List<GenericRow> rows) throws Exception {
        // Compacting on the way would refer to the files that are being replaced.
        List<CommitMessage> messages = writeOnly().prepare(paimon().rowType(), rows);
        try (TableCommitImpl commit = paimon().newCommit(USER).withOverwrite(Map.of())) {
            commit.commit(messages);
        }
    }

    public void dropPartition(Map<String, String> partition) throws Exception {
        try (TableCommitImpl commit = paimon().newCommit(USER)) {
            commit.truncatePartitions(List.of(partition));
        }
    }

    /** Data evolution: new rows that have only some columns. */
    public void writeColumns(List<String> columns, List<GenericRow> rows) throws Exception {
        commit(prepare(paimon().rowType().projectByPaths(columns), rows));
    }

    /** Data evolution: new values in some columns of the row range that starts at {@code firstRowId}. */
    public void updateColumns(long firstRowId, List<String> columns, List<GenericRow> rows) throws Exception {
        List<CommitMessage> messages = prepare(paimon().rowType().projectByPaths(columns), rows);
        for (CommitMessage message : messages) {
            ((CommitMessageImpl)message)
                .newFilesIncrement()
                .newFiles()
                .replaceAll(file -> file.assignFirstRowId(firstRowId));
        }
        commit(messages);
    }

    /** Writes the data files of a commit. Partition columns must have their usual positions in the type. */
    public List<CommitMessage> prepare(RowType type, List<GenericRow> rows) throws Exception {
        FileStoreTable table = paimon();
        HashBucketAssigner assigner =
            table.bucketMode() != BucketMode.HASH_DYNAMIC
                ? null
                : new HashBucketAssigner(table.snapshotManager(), USER, table.store().newIndexFileHandler(),
                                         1, 1, 0, table.coreOptions().dynamicBucketTargetRowNum(), -1);
        try (TableWriteImpl<?> write = table.newWrite(USER).withIOManager(SCRATCH)) {
            if (!type.equals(table.rowType())) {
                write.withWriteType(type);
            }
            for (GenericRow given : rows) {
                GenericRow row = new GenericRow(given.getRowKind(), type.getFieldCount());
                for (int i = 0; i < type.getFieldCount(); i++) {
                    row.setField(i, Values.parse(type.getTypeAt(i), given.getField(i)));
                }
                if (assigner == null) {
                    write.write(row);
                } else {
                    RowPartitionKeyExtractor keys = new RowPartitionKeyExtractor(table.schema());
                    write.write(row,
                                assigner.assign(keys.partition(row), keys.trimmedPrimaryKey(row).hashCode()));
                }
            }
            return write.prepareCommit();
        }
    }

    /** Does nothing without changes. A write that also compacted makes two snapshots. */
    public void commit(List<CommitMessage> messages) throws Exception {
        try (TableCommitImpl commit = paimon().newCommit(USER).ignoreEmptyCommit(true)) {
            commit.commit(messages);
        }
    }

    public void commitStatistics(Statistics statistics) throws Exception {
        try (TableCommitImpl commit = paimon().newCommit(USER)) {
            commit.updateStatistics(statistics);
        }
    }

    /** Append tables: marks the chosen positions of a file in its deletion vector. */
    public void deletePositions(ManifestEntry entry, LongPredicate chosen) throws Exception {
        FileStoreTable table = paimon();
        DeletionVector vector = table.coreOptions().deletionVectorBitmap64() ? new Bitmap64DeletionVector()
                                                                             : new BitmapDeletionVector();
        LongStream.range(0, entry.file().rowCount()).filter(chosen).forEach(vector::delete);
        if (vector.isEmpty()) {
            return;
        }
        BaseAppendDeleteFileMaintainer maintainer = BaseAppendDeleteFileMaintainer.forUnawareAppend(
            table.store().newIndexFileHandler(), latest(), entry.partition());
        maintainer.notifyNewDeletionVector(entry.fileName(), vector);
        DataIncrement change =
            new DataIncrement(List.of(), List.of(), List.of(), new ArrayList<>(), new ArrayList<>());
        for (IndexManifestEntry index : maintainer.persist()) {
            (index.kind() == FileKind.ADD ? change.newIndexFiles() : change.deletedIndexFiles())
                .add(index.indexFile());
        }
        commit(List.of(new CommitMessageImpl(entry.partition(), entry.bucket(), null, change,
                                             CompactIncrement.emptyIncrement())));
    }

    /** Compacts as far as Paimon will. */
    public void compact() throws Exception {
        commit(Compactions.prepare(this));
    }

    public void alter(SchemaChange... changes) throws Exception {
        paimon().schemaManager().commitChanges(changes);
    }

    /** Expires all but the newest snapshots. */
    public void expire(int kept) {
        paimon()
            .newExpireSnapshots()
            .config(ExpireConfig.builder()
                        .snapshotRetainMin(kept)
                        .snapshotRetainMax(kept)
                        .snapshotMaxDeletes(Integer.MAX_VALUE)
                        .build())
            .expire();
    }
}

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.format.SimpleColStats;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.ManifestFile;
import org.apache.paimon.manifest.ManifestFileMeta;
import org.apache.paimon.manifest.ManifestList;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.stats.SimpleStatsConverter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.Pair;

/** The metadata of a large append table, written by Java Paimon's own manifest writers. See ./generate. */
public class Generate {
    private static final DataType[] TYPES = {
        DataTypes.BIGINT(),     DataTypes.INT(),   DataTypes.STRING(),       DataTypes.DOUBLE(),
        DataTypes.INT(),        DataTypes.DATE(),  DataTypes.DECIMAL(12, 2), DataTypes.STRING(),
        DataTypes.TIMESTAMP(3), DataTypes.BIGINT()};
    private static final int FILES_PER_WRITER = 8;
    private static final int ROWS_PER_FILE = 1000;
    private static final int MERGE_COUNT = 30;

    private final Map<String, Integer> settings;
    private final File directory;
    private final Random random = new Random(1);
    private final FileStoreTable table;
    private final ManifestFile manifests;
    private final ManifestList lists;
    private final SimpleStatsConverter converter;
    private long made;

    Generate(File directory, Map<String, Integer> settings) throws Exception {
        this.directory = directory;
        this.settings = settings;
        Schema.Builder schema = Schema.newBuilder().column("dt", DataTypes.STRING()).partitionKeys("dt");
        for (int i = 1; i < settings.get("columns"); i++) {
            schema.column("c" + i, TYPES[(i - 1) % TYPES.length]);
        }
        if (settings.get("row-ids") != 0) {
            schema.option("row-tracking.enabled", "true").option("data-evolution.enabled", "true");
        } else {
            schema.option("bucket", "" + settings.get("buckets")).option("bucket-key", "c1");
        }
        Path location = new Path(directory.getAbsolutePath());
        new FileSystemSchemaManager(LocalFileIO.create(), location).createTable(schema.build());
        table = FileStoreTableFactory.create(LocalFileIO.create(), location);
        manifests = table.store().manifestFileFactory().create();
        lists = table.store().manifestListFactory().create();
        converter = new SimpleStatsConverter(table.rowType());
    }

    private static Object value(DataType type, long seed) {
        switch (type.getTypeRoot()) {
        case BIGINT:
            return seed;
        case INTEGER:
            return (int)(seed / 1000);
        case DOUBLE:
            return seed / 1000.0;
        case DATE:
            return 19000 + (int)(seed / 1_000_000);
        case DECIMAL:
            return Decimal.fromUnscaledLong(seed / 100, 12, 2);
        case VARCHAR:
            return BinaryString.fromString("item-" + (1_000_000 + seed / 1000));
        default:
            return Timestamp.fromEpochMillis(1_700_000_000_000L + seed);
        }
    }

    private ManifestEntry entry(int partition, String writer, int number) throws IOException {
        String day = java.time.LocalDate.ofEpochDay(19000 + partition).toString();
        SimpleColStats[] stats = new SimpleColStats[settings.get("columns")];
        stats[0] = new SimpleColStats(BinaryString.fromString(day), BinaryString.fromString(day), 0L);
        for (int i = 1; i < stats.length; i++) {
            DataType type = TYPES[(i - 1) % TYPES.length];
            long low = random.nextInt(500_000_000);
            stats[i] = new SimpleColStats(value(type, low), value(type, low + random.nextInt(500_000_000)),
                                          (long)random.nextInt(3));
        }
        String name = "data-" + writer + "-" + number + ".parquet";
        long size =
            settings.get("file-size") > 0 ? settings.get("file-size") : 100_000 + random.nextInt(900_000);
        int bucket = number % settings.get("buckets");
        if (settings.get("data-files") != 0) {
            File file = new File(directory, "dt=" + day + "/bucket-" + bucket + "/" + name);
            file.getParentFile().mkdirs();
            try (RandomAccessFile sparse = new RandomAccessFile(file, "rw")) {
                sparse.setLength(size);
            }
        }
        DataFileMeta file = DataFileMeta.forAppend(
            name, size, ROWS_PER_FILE, converter.toBinaryAllMode(stats), 0, ROWS_PER_FILE - 1,
            Math.min(made * settings.get("schemas") / settings.get("files"), settings.get("schemas") - 1),
            List.of(), null, FileSource.APPEND, null, null, null, null);
        if (settings.get("row-ids") != 0) {
            file = file.assignFirstRowId(made / 2 * ROWS_PER_FILE)
                       .withWriteColsSequences(random.longs(stats.length, 0, ROWS_PER_FILE).toArray());
        }
        made++;
        return ManifestEntry.create(FileKind.ADD, BinaryRow.singleColumn(day), bucket,
                                    settings.get("buckets"), file);
    }

    private String writerName() {
        return new UUID(random.nextLong(), random.nextLong()).toString();
    }

    private static long liveFiles(List<ManifestFileMeta> manifests) {
        return manifests.stream()
            .mapToLong(manifest -> manifest.numAddedFiles() - manifest.numDeletedFiles())
            .sum();
    }

    private void repeatSchema() throws IOException {
        String first = Files.readString(new File(directory, "schema/schema-0").toPath());
        for (int id = 1; id < settings.get("schemas"); id++) {
            Files.writeString(new File(directory, "schema/schema-" + id).toPath(),
                              first.replaceFirst("\"id\" : 0", "\"id\" : " + id));
        }
    }

    /** Manifests that delete the first `count` files of `all`. */
    private List<ManifestFileMeta> deletions(List<ManifestFileMeta> all, int count) {
        List<ManifestFileMeta> written = new ArrayList<>();
        for (int i = 0; count > 0; i++) {
            List<ManifestEntry> entries =
                manifests.read(all.get(i).fileName())
                    .stream()
                    .limit(count)
                    .map(added
                         -> ManifestEntry.create(FileKind.DELETE, added.partition(), added.bucket(),
                                                 added.totalBuckets(), added.file()))
                    .toList();
            written.addAll(manifests.write(entries));
            count -= entries.size();
        }
        return written;
    }

    private void commit(int id, List<ManifestFileMeta> base, List<ManifestFileMeta> delta)
        throws IOException {
        Pair<String, Long> baseList = lists.write(base);
        Pair<String, Long> deltaList = lists.write(delta);
        long before = ROWS_PER_FILE * liveFiles(base);
        long added = ROWS_PER_FILE * liveFiles(delta);
        String json = String.format(
            "{\"version\": 3, \"id\": %d, \"schemaId\": %d, \"baseManifestList\": \"%s\", "
                +
                "\"baseManifestListSize\": %d, \"deltaManifestList\": \"%s\", \"deltaManifestListSize\": %d, "
                +
                "\"commitUser\": \"bench\", \"commitIdentifier\": %d, \"commitKind\": \"APPEND\", \"timeMillis\": %d, "
                + "\"totalRecordCount\": %d, \"deltaRecordCount\": %d}",
            id, settings.get("schemas") - 1, baseList.getLeft(), baseList.getRight(), deltaList.getLeft(),
            deltaList.getRight(), id, System.currentTimeMillis(), before + added, added);
        File snapshots = new File(directory, "snapshot");
        snapshots.mkdirs();
        Files.writeString(new File(snapshots, "snapshot-" + id).toPath(), json);
        Files.writeString(new File(snapshots, "LATEST").toPath(), "" + id);
        Files.writeString(new File(snapshots, "EARLIEST").toPath(), "1");
    }

    private List<ManifestFileMeta> load(int files) throws IOException {
        List<ManifestFileMeta> written = new ArrayList<>();
        List<ManifestEntry> pending = new ArrayList<>();
        String writer = null;
        for (int i = 0; i < files; i++) {
            writer = i % FILES_PER_WRITER == 0 ? writerName() : writer;
            pending.add(
                entry((int)((long)i * settings.get("partitions") / files), writer, i % FILES_PER_WRITER));
            if (pending.size() == settings.get("per-manifest") || i == files - 1) {
                written.addAll(manifests.write(pending));
                pending.clear();
            }
        }
        return written;
    }

    /** Replaces the last MERGE_COUNT manifests by one, as a writer does to keep its lists short. */
    private void mergeTail(List<ManifestFileMeta> all) {
        List<ManifestFileMeta> tail = all.subList(all.size() - MERGE_COUNT, all.size());
        List<ManifestEntry> entries = new ArrayList<>();
        tail.forEach(manifest -> entries.addAll(manifests.read(manifest.fileName())));
        tail.clear();
        all.addAll(manifests.write(entries));
    }

    private void run() throws IOException {
        int later = settings.get("snapshots") - 1;
        List<ManifestFileMeta> all = load(settings.get("files") + settings.get("deleted") - later);
        repeatSchema();
        commit(1, List.of(), all);
        for (int i = 1; i <= later; i++) {
            List<ManifestFileMeta> delta = deletions(all, i == later ? settings.get("deleted") : 0);
            delta.addAll(manifests.write(List.of(entry(settings.get("partitions") - 1, writerName(), i))));
            commit(i + 1, all, delta);
            all.addAll(delta);
            for (int rest = i; rest % MERGE_COUNT == 0; rest /= MERGE_COUNT) {
                mergeTail(all);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Map<String, Integer> settings =
            new HashMap<>(Map.of("files", 100_000, "columns", 20, "partitions", 1000, "per-manifest", 25_000,
                                 "snapshots", 2, "data-files", 0, "file-size", 0));
        settings.putAll(Map.of("buckets", 8, "deleted", 0, "schemas", 1, "row-ids", 0));
        for (int i = 1; i < arguments.length; i++) {
            String[] setting = arguments[i].split("=");
            if (setting.length != 2 || settings.put(setting[0], Integer.valueOf(setting[1])) == null) {
                throw new IllegalArgumentException("unknown setting " + arguments[i]);
            }
        }
        new Generate(new File(arguments[0]), settings).run();
    }
}

package paimonfs.live;

import static paimonfs.table.TestTable.create;
import static paimonfs.table.TestTable.schema;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.paimon.append.dataevolution.DataEvolutionRowIdReassigner;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.stats.Statistics;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.types.DataTypes;
import paimonfs.Arguments;
import paimonfs.table.TestTable;

/** Sound tables whose files are held, or let go, in the less usual ways. */
public final class Lifecycles {
    public static void write(Arguments arguments) throws Exception {
        Path directory = arguments.path(0);
        for (String producer : new String[] {"none", "input", "lookup"}) {
            TestTable table =
                create(directory.resolve("changelog-" + producer),
                       expiring("changelog-producer=" + producer, "changelog.num-retained.max=6"));
            upsert(table, 12);
        }
        rolledBack(directory.resolve("rolled-back"));
        branched(directory.resolve("branched"));
        upsert(create(directory.resolve("blob-packs"), keyed().column("picture", DataTypes.BLOB())), 3);
        reassigned(directory.resolve("reassigned"));
        slashed(directory.resolve("slashed"));
        replaced(directory.resolve("replaced"));
        packed(directory.resolve("packed"));
        TestTable.writeWithRelease("0.4.0-incubating", directory.resolve("miscounted"), "pk",
                                   "num-sorted-run.compaction-trigger=2", "commit.force-compact=true");
    }

    private static Schema.Builder keyed(String... options) {
        return schema(options)
            .option("bucket", "1")
            .option("manifest.merge-min-count", "3")
            .column("id", DataTypes.INT())
            .column("name", DataTypes.STRING())
            .primaryKey("id");
    }

    /** Each commit expires all but two snapshots. */
    private static Schema.Builder expiring(String... options) {
        return keyed(Stream
                         .concat(Stream.of(options),
                                 Stream.of("snapshot.num-retained.min=2", "snapshot.num-retained.max=2"))
                         .toArray(String[] ::new));
    }

    private static void upsert(TestTable table, int commits) throws Exception {
        for (int i = 1; i <= commits; i++) {
            table.write(table.series(3 * i, 3 * i + 5));
            if (i % 3 == 0) {
                table.compact();
            }
        }
    }

    /** A commit that brings back the files which a compaction deleted. */
    private static void rolledBack(Path directory) throws Exception {
        TestTable table = create(directory, keyed());
        upsert(table, 2);
        table.paimon().createTag("good");
        upsert(table, 3);
        try (TableCommitImpl commit = table.paimon().newCommit(TestTable.USER)) {
            commit.rollbackToAsLatest(table.paimon().tagManager().getOrThrow("good"));
        }
        upsert(table, 1);
    }

    /** The branch's first snapshot names a changelog that has expired on main. */
    private static void branched(Path directory) throws Exception {
        TestTable table = create(directory, expiring("changelog-producer=input"));
        upsert(table, 1);
        table.paimon().createTag("start");
        table.paimon().createBranch("side", "start");
        table.paimon().createBranch("empty");
        upsert(table, 4);
        upsert(table.branch("side"), 1);
    }

    /** Two partitions whose row ids interleave are given new ones, which leaves a plan in manifest/. */
    private static void reassigned(Path directory) throws Exception {
        TestTable table = create(directory, schema("part INT", "id INT", "row-tracking.enabled=true",
                                                   "data-evolution.enabled=true")
                                                .partitionKeys("part"));
        for (int i = 0; i < 4; i++) {
            table.write(TestTable.row(i % 2, i));
        }
        new DataEvolutionRowIdReassigner(table.paimon()).reassign();
        table.write(TestTable.row(0, 4));
    }

    /** A slash in a branch's name puts its directory in another, which may be a branch too. */
    private static void slashed(Path directory) throws Exception {
        TestTable table = create(directory, keyed());
        upsert(table, 1);
        for (String name : List.of("fix", "fix/keys", "team/a/trial")) {
            table.paimon().createBranch(name);
            TestTable branch = table.branch(name);
            upsert(branch, 1);
            branch.commitStatistics(new Statistics(1, 0, 5L, 100L));
        }
    }

    /** What a catalog does for REPLACE TABLE: first to another type of key, then to another of partition. */
    private static void replaced(Path directory) throws Exception {
        TestTable table = create(directory, tinyFiles("part STRING", "id INT"));
        fillLevel(table);
        for (String part : List.of("part STRING", "part INT")) {
            try (TableCommitImpl commit = table.paimon().newCommit(TestTable.USER)) {
                commit.truncateTable();
            }
            Schema next = tinyFiles(part, "id DOUBLE").build();
            table.paimon().schemaManager().commit(TableSchema.create(table.paimon().schema().id() + 1, next));
            fillLevel(table);
        }
    }

    private static Schema.Builder tinyFiles(String part, String id) {
        return schema(part, id, "bucket=1", "target-file-size=1b", "file.format=avro")
            .partitionKeys("part")
            .primaryKey("part", "id");
    }

    private static void fillLevel(TestTable table) throws Exception {
        for (String id : List.of("1", "2")) {
            table.write(TestTable.row("7", id));
            table.compact();
        }
    }

    /**
     * What Flink does under precommit-compact: the changelog files of all buckets are joined in one, and the
     * entries name parts of it. Committing as after a restart makes Paimon look for each entry's file.
     */
    public static void packed(Path directory) throws Exception {
        TestTable table = create(directory, keyed("changelog-producer=input").option("bucket", "3"));
        List<CommitMessage> messages = table.prepare(table.paimon().rowType(), table.series(0, 20));
        String name = null;
        Path pack = null;
        for (CommitMessage message : messages) {
            List<DataFileMeta> changelog = ((CommitMessageImpl)message).newFilesIncrement().changelogFiles();
            DataFileMeta file = changelog.get(0);
            Path part = directory.resolve("bucket-" + message.bucket()).resolve(file.fileName());
            String range = "";
            if (pack == null) {
                name = "compacted-changelog-" + UUID.randomUUID() + "$" + message.bucket() + "-" +
                       file.fileSize();
                pack = Files.createFile(part.resolveSibling(name + ".cc-parquet"));
            } else {
                range = "-" + Files.size(pack) + "-" + file.fileSize();
            }
            Files.write(pack, Files.readAllBytes(part), StandardOpenOption.APPEND);
            Files.delete(part);
            changelog.set(0, file.rename(name + range + ".cc-parquet"));
        }
        try (TableCommitImpl commit = table.paimon().newCommit(TestTable.USER)) {
            commit.filterAndCommit(Map.of(1L, messages));
        }
    }
}

import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.system.SystemTableLoader;
import org.apache.paimon.types.RowType;

/**
 * FilesTable WARM-UP-TABLE TABLE: the seconds that a warm JVM takes for the columns of $files that
 * file-stats.jsonl has.
 */
public class FilesTable {
    private static long bytes;

    private static void touch(InternalRow row) {
        for (int i = 0; i < row.getFieldCount(); i++) {
            bytes += row.getString(i).getSizeInBytes();
        }
    }

    private static double read(String location) throws Exception {
        long start = System.nanoTime();
        var files = SystemTableLoader.load(
            "files", FileStoreTableFactory.create(LocalFileIO.create(), new Path(location)));
        RowType wanted =
            files.rowType().project("file_path", "null_value_counts", "min_value_stats", "max_value_stats");
        ReadBuilder builder = files.newReadBuilder().withReadType(wanted);
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(FilesTable::touch);
        return (System.nanoTime() - start) / 1e9;
    }

    public static void main(String[] arguments) throws Exception {
        read(arguments[0]);
        read(arguments[0]);
        System.out.println("ready");
        System.out.println(read(arguments[1]));
        System.exit(bytes > 0 ? 0 : 1);
    }
}

import java.util.Arrays;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;

/**
 * Writes a table with row tracking, with Paimon 1.3. Its strings are too long for Parquet's statistics, and
 * a timestamp has more digits than its type. Argument: DIRECTORY
 */
public final class WriteRowIds {
    public static void main(String[] args) throws Exception {
        Path path = new Path(args[0]);
        new SchemaManager(LocalFileIO.create(), path)
            .createTable(Schema.newBuilder()
                             .column("id", DataTypes.INT())
                             .column("text", DataTypes.STRING())
                             .column("seen", DataTypes.TIMESTAMP(0))
                             .option("row-tracking.enabled", "true")
                             .option("parquet.block.size", "1024")
                             .build());
        FileStoreTable table = FileStoreTableFactory.create(LocalFileIO.create(), path);
        BinaryString text = BinaryString.fromString("x".repeat(4200));
        // Two row groups, of which only the second has statistics for the text.
        GenericRow[] rows = new GenericRow[150];
        Arrays.setAll(rows, id -> GenericRow.of(id, id == 0 ? text : BinaryString.fromString("short"), null));
        commit(table, table.rowType(), rows);
        // With the system columns, as Spark's UPDATE and MERGE INTO write rows.
        commit(table, SpecialFields.rowTypeWithRowTracking(table.rowType()),
               GenericRow.of(150, text, Timestamp.fromEpochMillis(1_706_695_205_120L), 150L, 2L));
        System.exit(0);
    }

    private static void commit(FileStoreTable table, RowType type, GenericRow... rows) throws Exception {
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        try (BatchTableWrite write = builder.newWrite(); BatchTableCommit commit = builder.newCommit()) {
            write.withWriteType(type);
            for (GenericRow row : rows) {
                write.write(row);
            }
            commit.commit(write.prepareCommit());
        }
    }
}

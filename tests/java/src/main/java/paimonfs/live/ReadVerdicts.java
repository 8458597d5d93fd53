package paimonfs.live;

import java.nio.file.Path;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.FileSystemCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.source.ReadBuilder;
import paimonfs.Arguments;

/** Reads each table of a warehouse by name, as an engine does. Prints its row count, or why that fails. */
public final class ReadVerdicts {
    public static void run(Arguments arguments) throws Exception {
        Path warehouse = arguments.path(0).toAbsolutePath();
        try (Catalog catalog = new FileSystemCatalog(LocalFileIO.create(),
                                                     new org.apache.paimon.fs.Path(warehouse.toString()))) {
            for (String database : catalog.listDatabases()) {
                for (String table : catalog.listTables(database)) {
                    System.out.println(table + "\t" + verdict(catalog, Identifier.create(database, table)));
                }
            }
        }
    }

    private static String verdict(Catalog catalog, Identifier name) {
        try {
            Table table = catalog.getTable(name);
            if (!(table instanceof FileStoreTable)) {
                return "fails\tit is loaded as a " + table.getClass().getSimpleName();
            }
            ReadBuilder read = table.newReadBuilder();
            long[] rows = {0};
            read.newRead().createReader(read.newScan().plan()).forEachRemaining(row -> rows[0]++);
            return "reads\t" + rows[0];
        } catch (Exception e) {
            return "fails\t" + e.toString().replaceAll("\\s+", " ");
        }
    }
}

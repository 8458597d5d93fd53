package paimonfs.oracle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.table.FileStoreTable;
import paimonfs.Arguments;
import paimonfs.Json;
import paimonfs.table.TestTable;

/** The rows of every snapshot of a table: one file of tests/fixtures/rows, as its README describes it. */
public final class KeptRows {
    private static final int MOST_ROWS = 700;

    public static void write(Arguments arguments) throws Exception {
        write(TestTable.open(arguments.path(0)), arguments.path(1));
    }

    public static void write(TestTable table, Path file) throws Exception {
        Map<String, FileStoreTable> reads = RowsCheck.everyRead(table);
        ObjectNode counts = Json.object();
        Map<String, int[]> times = new TreeMap<>();
        for (String directory : reads.keySet()) {
            List<String> rows = RowsCheck.javaRows(reads.get(directory));
            rows.forEach(row -> times.computeIfAbsent(row, first -> new int[reads.size()])[counts.size()]++);
            counts.put(directory, rows.size());
        }
        List<String> distinct = List.copyOf(times.keySet());
        List<String> lines = new ArrayList<>(List.of(counts.toString()));
        for (int i = 0; i < distinct.size(); i += 1 + (distinct.size() - 1) / MOST_ROWS) {
            lines.add("[" + Json.MAPPER.valueToTree(times.get(distinct.get(i))) + "," + distinct.get(i) +
                      "]");
        }
        Files.write(file, lines);
    }
}

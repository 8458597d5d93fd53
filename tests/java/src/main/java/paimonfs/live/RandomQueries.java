package paimonfs.live;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;
import paimonfs.oracle.RowSummary;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/**
 * Asks a directory's rows/ at random, with pruning and without. Java reads every row, and filters
 * afterwards.
 */
final class RandomQueries {
    private final TestTable table;
    private final String directory;
    private final Random random;
    private final RandomConditions conditions;
    private final RowType type;
    private final List<InternalRow> rows = new ArrayList<>();

    RandomQueries(TestTable table, String directory, FileStoreTable read, Random random) throws Exception {
        this.table = table;
        this.directory = directory;
        this.random = random;
        type = read.rowType();
        InternalRowSerializer copier = new InternalRowSerializer(type);
        RowSummary.read(read, row -> rows.add(copier.toBinaryRow(row).copy()));
        conditions = new RandomConditions(type, rows, random);
    }

    void checkAll() throws Exception {
        RowsCheck.check(table, directory + "/rows/all.jsonl",
                        rows.stream().map(row -> RowText.of(row, type)).toList());
    }

    /** Returns the number of rows that matched. */
    int checkQuery() throws Exception {
        RandomConditions.Condition condition = conditions.next(2);
        List<String> names = type.getFieldNames().stream().filter(name -> random.nextBoolean()).toList();
        boolean selects = !names.isEmpty() && random.nextBoolean();
        RowType shown = selects ? type.project(names) : type;
        ProjectedRow projection = ProjectedRow.from(shown, type);
        List<String> want = rows.stream()
                                .filter(condition::matches)
                                .map(row -> RowText.of(projection.replaceRow(row), shown))
                                .toList();
        String query = (selects ? "select " + String.join(",", names) + " where " : "") + condition.text();
        String path = directory + "/rows/" + query + ".jsonl";
        RowsCheck.checkPrunedAndNot(table, path, want);
        return want.size();
    }
}

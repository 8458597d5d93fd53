package paimonfs.live;

import static org.apache.paimon.types.RowKind.DELETE;
import static org.apache.paimon.types.RowKind.INSERT;
import static org.apache.paimon.types.RowKind.UPDATE_AFTER;
import static org.apache.paimon.types.RowKind.UPDATE_BEFORE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import paimonfs.Arguments;
import paimonfs.Failures;
import paimonfs.Json;
import paimonfs.live.FoldTable.Column;
import paimonfs.oracle.RowText;
import paimonfs.oracle.RowsCheck;
import paimonfs.table.TestTable;

/**
 * Holds the merge engines to Java's read: all rows, some of their columns, and what analyze makes of them.
 */
public final class FoldCases {
    private interface Case {
        void run(FoldCases cases) throws Exception;
    }

    private static final String AGGREGATION = "merge-engine=aggregation";
    private static final String PARTIAL_UPDATE = "merge-engine=partial-update";

    private static final List<RowKind> ADDS = List.of(INSERT, UPDATE_AFTER);
    private static final List<RowKind> ALL_KINDS =
        List.of(INSERT, INSERT, UPDATE_AFTER, UPDATE_BEFORE, DELETE);
    private static final int COMMITS = 6;
    private static final int PROJECTIONS = 8;

    private final Path directory;
    private final long seed;

    private FoldCases(Path directory, long seed) {
        this.directory = directory;
        this.seed = seed;
    }

    public static void run(Arguments arguments) throws Exception {
        Map<String, Case> cases = new LinkedHashMap<>();
        cases.put("adds", FoldCases::adds);
        cases.put("retracts", FoldCases::retracts);
        cases.put("removes", FoldCases::removes);
        cases.put("default-function", FoldCases::defaultFunction);
        cases.put("long-sums", FoldCases::longSums);
        cases.put("overflows", FoldCases::overflows);
        cases.put("looks-up", FoldCases::looksUp);
        cases.put("update-removes", FoldCases::updateRemoves);
        cases.put("group-adds", FoldCases::groupAdds);
        cases.put("group-retracts", FoldCases::groupRetracts);
        cases.put("group-removes", FoldCases::groupRemoves);
        cases.put("group-ignores", FoldCases::groupIgnores);
        cases.put("postponed", FoldCases::postponed);
        cases.put("failures", run -> FoldFailures.check(run.directory));

        Path parent = arguments.path(0);
        long seed = arguments.option("--seed").isPresent() ? arguments.number("--seed") : 1;
        List<String> named = arguments.words().subList(1, arguments.words().size());
        Failures failures = new Failures();
        for (String name : named.isEmpty() ? cases.keySet() : named) {
            failures.attempt(name, () -> {
                cases.get(name).run(new FoldCases(parent.resolve(name), seed));
                System.out.println(name + " agrees");
            });
        }
        failures.finish();
    }

    private static List<Column> everyFunction() {
        return FoldTable.functions(column -> true);
    }

    private static List<Column> retractable() {
        return Stream
            .concat(FoldTable.functions(Column::canRetract).stream(),
                    FoldTable
                        .functions(
                            column -> !column.type().toString().matches(".*(TIME|DEC|DATE|CHAR|SMALL|BIG).*"))
                        .stream()
                        .map(Column::ignoringRetracts))
            .toList();
    }

    private static List<Column> fewFunctions() {
        return List.of(Column.of("sum", "INT"), Column.of("last_value", "STRING"),
                       Column.of("collect", DataTypes.ARRAY(DataTypes.INT()), "distinct=true"));
    }

    private void adds() throws Exception {
        FoldTable table = new FoldTable(seed, AGGREGATION);
        table.add(everyFunction());
        check(write(table, ADDS));
    }

    private void retracts() throws Exception {
        FoldTable table = new FoldTable(seed, AGGREGATION, "file.format=avro");
        table.add(retractable().stream().filter(FoldCases::fitsAvro).toList());
        check(write(table, ALL_KINDS));
    }

    private static boolean fitsAvro(Column column) {
        return !column.type().toString().contains("TIMESTAMP(9)");
    }

    private void removes() throws Exception {
        FoldTable table = new FoldTable(seed, AGGREGATION, "aggregation.remove-record-on-delete=true");
        table.add(fewFunctions());
        table.add(FoldTable.functions(column -> column.function().matches("first.*|listagg|bool.*")));
        check(write(table, List.of(INSERT, UPDATE_AFTER, DELETE)));
    }

    private void defaultFunction() throws Exception {
        FoldTable table =
            new FoldTable(seed, AGGREGATION, "fields.default-aggregate-function=sum", "file.format=orc");
        table.option("sequence.field", table.add(Column.of("sequence", "INT")));
        table.add(fewFunctions());
        String narrow = table.add(Column.of("", "SMALLINT"));
        TestTable written = write(table, ALL_KINDS);
        check(written);
        written.alter(SchemaChange.updateColumnType(narrow, DataTypes.DOUBLE()),
                      SchemaChange.addColumn("added", DataTypes.BIGINT()));
        check(written);
        written.alter(SchemaChange.setOption("fields." + narrow + ".aggregate-function", "product"));
        check(written);
    }

    /** Enough records for the long in which Java sums a short decimal to overflow. */
    private void longSums() throws Exception {
        TestTable table =
            TestTable.create(directory, TestTable
                                            .schema("id INT", "total DECIMAL(18, 0)", "bucket=1", AGGREGATION,
                                                    "write-only=true", "fields.total.aggregate-function=sum")
                                            .primaryKey("id"));
        for (int commit = 0; commit < 11; commit++) {
            table.write(TestTable.rows(commit, 11, id -> TestTable.row(id, "999999999999999999")));
        }
        check(table);
    }

    private void overflows() throws Exception {
        TestTable table = TestTable.create(
            directory,
            TestTable
                .schema("id INT", "a TINYINT", "b SMALLINT", "c INT", "d BIGINT", "e INT", "f BIGINT",
                        "bucket=1", AGGREGATION, "write-only=true", "fields.default-aggregate-function=sum",
                        "fields.e.aggregate-function=product", "fields.f.aggregate-function=product")
                .primaryKey("id"));
        for (int commit = 0; commit < 4; commit++) {
            table.write(TestTable.rows(commit, 4,
                                       id
                                       -> TestTable.row(id, 127, -32768, Integer.MAX_VALUE,
                                                        Long.MIN_VALUE + id, 100003, Long.MAX_VALUE / 3)));
        }
        check(table);
    }

    private void updateRemoves() throws Exception {
        FoldTable table = new FoldTable(seed, PARTIAL_UPDATE, "partial-update.remove-record-on-delete=true");
        table.add(List.of(Column.of("", "STRING"), Column.of("", "INT")));
        check(write(table, ALL_KINDS));
    }

    /** Compaction leaves records in several levels, of which a read takes one. */
    private void looksUp() throws Exception {
        FoldTable table =
            new FoldTable(seed, AGGREGATION, "changelog-producer=lookup", "num-levels=5",
                          "compaction.size-ratio=0", "compaction.max-size-amplification-percent=10000");
        table.add(fewFunctions());
        table.add(Column.of("listagg", "STRING").ignoringRetracts());
        TestTable written = table.create(directory);
        for (int commit = 0; commit < 4; commit++) {
            table.write(commit < 3 ? written : written.writeOnly(), 1, ALL_KINDS);
            check(written);
        }
    }

    /** Groups whose sequence fields come before, after and around their other columns. */
    private FoldTable grouped(List<Column> functions, String... options) {
        FoldTable table = new FoldTable(
            seed, Stream.concat(Stream.of(PARTIAL_UPDATE), Stream.of(options)).toArray(String[] ::new));
        table.add(List.of(Column.of("", "STRING"), Column.of("last_non_null_value", "INT")));
        String before = table.add(Column.of("sequence", "TIMESTAMP(3)"));
        table.option("fields." + before + ".sequence-group", table.add(Column.of("", "INT")) + "," + before);
        String members = table.add(fewFunctions());
        table.option("fields." + table.add(Column.of("sequence", "DOUBLE")) + ".sequence-group", members);
        String minor = table.add(Column.of("sequence", "INT"));
        members = table.add(Column.of("", "STRING")) + "," + table.add(functions);
        return table.option("fields." + table.add(Column.of("sequence", "STRING")) + "," + minor +
                                ".sequence-group",
                            members);
    }

    private void groupAdds() throws Exception {
        check(write(grouped(everyFunction()), ADDS));
    }

    private void groupRetracts() throws Exception {
        check(write(grouped(retractable()), ALL_KINDS));
    }

    private void groupRemoves() throws Exception {
        List<Column> functions = List.of(Column.of("first_value", "INT").ignoringRetracts());
        check(write(
            grouped(functions, "partial-update.remove-record-on-sequence-group=c2_sequence,c8_sequence"),
            ALL_KINDS));
    }

    /** The files have retracts from before the option was set. */
    private void groupIgnores() throws Exception {
        TestTable table = write(grouped(List.of(Column.of("max", "INT"))), ALL_KINDS);
        table.alter(SchemaChange.setOption("ignore-delete", "true"));
        check(table);
    }

    /** Java folds the records in buckets and the postponed ones apart, and then the two results. */
    private void postponed() throws Exception {
        FoldTable summed = new FoldTable(seed, AGGREGATION);
        summed.option("sequence.field", summed.add(Column.of("sequence", "INT"))).add(fewFunctions());
        for (FoldTable table : List.of(summed, grouped(List.of()))) {
            TestTable written = table.create(directory.resolve(table == summed ? "summed" : "grouped"));
            table.write(written.writeOnly(), 2, ALL_KINDS);
            written.alter(SchemaChange.setOption("bucket", "-2"),
                          SchemaChange.setOption("postpone.merge-on-read", "true"));
            table.write(written.writeOnly(), 3, ALL_KINDS);
            check(written);
        }
    }

    private TestTable write(FoldTable table, List<RowKind> kinds) throws Exception {
        TestTable written = table.create(directory);
        table.write(written.writeOnly(), COMMITS, kinds);
        return written;
    }

    private void check(TestTable table) throws Exception {
        RowType type = table.paimon().rowType();
        List<JsonNode> want = parse(RowsCheck.javaRows(table.paimon()));
        List<JsonNode> got = parse(RowsCheck.shownRows(table, "latest/rows/all.jsonl"));
        Failures failures = new Failures();
        for (String name : type.getFieldNames()) {
            failures.attempt(
                name + " " + type.getField(name).type(),
                () -> RowsCheck.expectSame("all", project(got, "id", name), project(want, "id", name)));
        }
        failures.finish();

        List<String> names = new ArrayList<>(type.getFieldNames());
        Collections.shuffle(names, new Random(seed));
        for (String name : names.subList(0, Math.min(PROJECTIONS, names.size()))) {
            RowsCheck.check(table, "latest/rows/select " + name + ".jsonl", project(want, name));
        }
        new AnalyzeCheck(table).run(false);
    }

    private static List<JsonNode> parse(List<String> rows) throws Exception {
        List<JsonNode> parsed = new ArrayList<>();
        for (String row : rows) {
            parsed.add(Json.MAPPER.readTree(row));
        }
        return parsed;
    }

    private static List<String> project(List<JsonNode> rows, String... names) {
        return rows.stream()
            .map(row -> {
                ObjectNode projected = Json.MAPPER.createObjectNode();
                Stream.of(names).forEach(name -> projected.set(name, row.required(name)));
                return RowText.normalize(projected.toString());
            })
            .toList();
    }
}

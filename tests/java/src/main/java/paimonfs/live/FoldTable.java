package paimonfs.live;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import paimonfs.table.TestTable;

/** A table of columns with aggregate functions, whose keys have a random record in some of its commits. */
final class FoldTable {
    /** Without a function if that is "" or "sequence". Options are what follows {@code fields.NAME.}. */
    record Column(String function, DataType type, List<String> options) {
        static Column of(String function, Object type, String... options) {
            return new Column(function,
                              type instanceof String ? TestTable.type((String)type) : (DataType)type,
                              List.of(options));
        }

        Column ignoringRetracts() {
            return new Column(function, type,
                              Stream.concat(options.stream(), Stream.of("ignore-retract=true")).toList());
        }

        boolean canRetract() {
            return function.matches("sum|product|last_.*|collect|merge_map|nested_update");
        }
    }

    private static final int KEYS = 60;

    private static final List<String> NUMBERS =
        List.of("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(5, 2)", "DECIMAL(18, 0)",
                "DECIMAL(20, 4)", "DECIMAL(38, 18)", "DECIMAL(38, 37)");
    private static final List<String> SCALARS =
        List.of("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)",
                "DECIMAL(38, 3)", "CHAR(3)", "STRING", "BYTES", "DATE", "TIME(3)", "TIMESTAMP(3)",
                "TIMESTAMP(9)", "TIMESTAMP(6) WITH LOCAL TIME ZONE");

    private final Random random;
    private final Schema.Builder schema;
    private final List<Column> columns = new ArrayList<>();

    FoldTable(long seed, String... options) {
        random = new Random(seed);
        schema = TestTable
                     .schema(Stream
                                 .concat(Stream.of("id INT", "bucket=1", "metadata.stats-mode=counts"),
                                         Stream.of(options))
                                 .toArray(String[] ::new))
                     .primaryKey("id");
    }

    static DataType rowOf(Object... types) {
        return DataTypes.ROW(
            Stream.of(types).map(type -> Column.of("", type).type()).toArray(DataType[] ::new));
    }

    /** Each function, with each kind of type and option that it treats differently. */
    static List<Column> functions(Predicate<Column> wanted) {
        List<Column> all = new ArrayList<>();
        for (String function : List.of("sum", "product")) {
            NUMBERS.forEach(type -> all.add(Column.of(function, type)));
        }
        for (String type : SCALARS) {
            all.add(Column.of("min", type));
            all.add(Column.of("max", type));
            all.add(Column.of("collect", DataTypes.ARRAY(TestTable.type(type)), "distinct=true"));
        }
        for (String function : List.of("last_value", "last_non_null_value", "first_value",
                                       "first_non_null_value", "first_not_null_value")) {
            all.add(Column.of(function, "STRING"));
            all.add(Column.of(function, rowOf("INT", DataTypes.ARRAY(DataTypes.DOUBLE()))));
        }
        for (String distinct : List.of("distinct=false", "distinct=TRUE")) {
            all.add(Column.of("listagg", "STRING", distinct));
            all.add(Column.of("listagg", "STRING", distinct, "list-agg-delimiter=;;"));
            all.add(Column.of("listagg", "STRING", distinct, "list-agg-delimiter="));
        }
        Stream.of("bool_and", "bool_or").forEach(function -> all.add(Column.of(function, "BOOLEAN")));
        Stream.of("rbm32", "rbm64", "theta_sketch")
            .forEach(function -> all.add(Column.of(function, "BYTES")));
        addCollections(all);
        addNestedTables(all);
        return all.stream().filter(wanted).toList();
    }

    private static void addCollections(List<Column> all) {
        for (String name : List.of("TINYINT", "DOUBLE", "STRING", "BYTES")) {
            all.add(Column.of("collect", DataTypes.ARRAY(TestTable.type(name))));
        }
        // Java's comparison of rows does not expect a null.
        for (DataType element :
             List.of(rowOf("TINYINT", "BOOLEAN").notNull(), DataTypes.ARRAY(DataTypes.BOOLEAN()),
                     DataTypes.MAP(DataTypes.INT(), DataTypes.BOOLEAN()))) {
            all.add(Column.of("collect", DataTypes.ARRAY(element), "distinct=true"));
        }
        for (String key : List.of("INT", "STRING", "BYTES")) {
            all.add(Column.of("merge_map", DataTypes.MAP(TestTable.type(key), DataTypes.STRING())));
        }
        DataType timed = DataTypes.MAP(DataTypes.STRING(), rowOf("STRING", "INT", "STRING"));
        all.add(Column.of("merge_map_with_keytime", timed));
        all.add(Column.of("merge_map_with_keytime", timed, "ts-field=f0"));
    }

    private static void addNestedTables(List<Column> all) {
        DataType narrow = DataTypes.ARRAY(rowOf("TINYINT", "BOOLEAN"));
        DataType wide = DataTypes.ARRAY(rowOf("INT", "STRING", "TINYINT", "DECIMAL(20, 2)", "TIMESTAMP(6)"));
        all.add(Column.of("nested_update", narrow));
        all.add(Column.of("nested_update", narrow, "count-limit=4"));
        all.add(Column.of("nested_update", wide, "nested-key=f0", "count-limit=5"));
        all.add(Column.of("nested_update", wide, "nested-key=f1", "nested-sequence-field=f2, f0"));
        for (String function : List.of("nested_update", "nested_partial_update")) {
            all.add(Column.of(function, wide, "nested-key=f0"));
            all.add(Column.of(function, wide, "nested-key=f3,f4"));
            all.add(Column.of(function, wide, "nested-key=f2, f1", "nested-key-null-strategy=IGNORE"));
        }
    }

    /** Returns its name. */
    String add(Column column) {
        String name = "c" + columns.size() + "_" + column.function();
        columns.add(column);
        schema.column(name, column.type());
        if (!column.function().matches("|sequence")) {
            schema.option("fields." + name + ".aggregate-function", column.function());
        }
        for (String option : column.options()) {
            schema.option("fields." + name + "." + option.split("=", 2)[0], option.split("=", 2)[1]);
        }
        return name;
    }

    /** Returns their names, as an option lists them. */
    String add(List<Column> added) {
        return String.join(",", added.stream().map(this::add).toList());
    }

    FoldTable option(String key, String value) {
        schema.option(key, value);
        return this;
    }

    TestTable create(Path directory) throws Exception {
        return TestTable.create(directory, schema);
    }

    /** A key has at most one record in a commit, so that the writer folds nothing. */
    void write(TestTable table, int commits, List<RowKind> kinds) throws Exception {
        FoldValues values = new FoldValues(random);
        boolean retracts = kinds.stream().anyMatch(RowKind::isRetract);
        for (int commit = 0; commit < commits; commit++) {
            List<GenericRow> rows = new ArrayList<>();
            for (int id = 0; id < KEYS; id++) {
                GenericRow row = new GenericRow(kinds.get(random.nextInt(kinds.size())), 1 + columns.size());
                row.setField(0, id);
                for (int i = 0; i < columns.size(); i++) {
                    row.setField(1 + i, values.forFunction(columns.get(i).function(), columns.get(i).type(),
                                                           retracts));
                }
                if (random.nextInt(KEYS) <= id + KEYS / 4) {
                    rows.add(row);
                }
            }
            table.write(rows);
        }
    }
}

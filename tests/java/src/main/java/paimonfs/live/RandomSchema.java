package paimonfs.live;

import static paimonfs.table.TestTable.schema;
import static paimonfs.table.TestTable.type;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import paimonfs.table.RandomTypes;
import paimonfs.table.TestTable;

/** A seeded schema of one kind of table, and changes to it. */
final class RandomSchema {
    static final List<String> KEY = List.of("part", "id");
    static final List<String> FORMATS = List.of("parquet", "orc", "avro");

    private static final String VECTORS = "deletion-vectors.enabled=true";
    private static final String KEYED = "bucket=2";

    static final Map<String, List<String>> KINDS = new TreeMap<>(
        Map.of("append", List.of(), "append-dv", List.of(VECTORS), "deduplicate", List.of(KEYED),
               "deduplicate-dv", List.of(KEYED, VECTORS), "first-row",
               List.of(KEYED, "merge-engine=first-row", "changelog-producer=lookup"), "partial-update",
               List.of(KEYED, "merge-engine=partial-update", "partial-update.remove-record-on-delete=true"),
               "sequence-groups", List.of(KEYED, "merge-engine=partial-update"), "aggregation",
               List.of(KEYED, "merge-engine=aggregation"), "postponed",
               List.of("bucket=-2", "postpone.merge-on-read=true"), "data-evolution",
               List.of("row-tracking.enabled=true", "data-evolution.enabled=true",
                       "global-index.column-update-action=IGNORE", VECTORS)));

    private static final Map<String, String> NEXT_TYPE = Map.of(
        "INT", "BIGINT", "BIGINT", "SMALLINT", "SMALLINT", "DECIMAL(9, 2)", "DECIMAL(9, 2)", "DECIMAL(20, 1)",
        "STRING", "VARCHAR(3)", "DATE", "TIMESTAMP(3)", "FLOAT", "DOUBLE", "TINYINT", "INT");
    private static final List<String> ANY_TYPE_FUNCTIONS =
        List.of("last_value", "last_non_null_value", "first_value", "first_non_null_value");
    private static final List<String> RETRACTING = List.of("sum", "last_value", "last_non_null_value");

    private final Random random;
    private final RandomTypes types;
    private final Map<String, DataType> columns = new TreeMap<>();
    private final Schema.Builder schema = schema("part INT");

    RandomSchema(Random random) {
        this.random = random;
        types = new RandomTypes(random);
    }

    Schema.Builder create(String kind) {
        columns.putAll(Map.of("c0", type("INT"), "c1", type("STRING"), "c2", type("DECIMAL(9, 2)")));
        columns.put("c3", types.scalar());
        columns.put("c4", types.nested(2));
        columns.put("c5", types.any(2));
        schema.column("id", types.key()).partitionKeys("part");
        columns.forEach(schema::column);
        KINDS.get(kind).forEach(this::set);
        chooseLayout(kind);
        if (KINDS.get(kind).stream().anyMatch(option -> option.startsWith("bucket="))) {
            schema.primaryKey(KEY);
            chooseMerging(kind.equals("postponed") ? choosePostponedEngine() : kind);
        }
        return schema;
    }

    private void set(String option) {
        schema.option(option.split("=", 2)[0], option.split("=", 2)[1]);
    }

    private void perhaps(int oneIn, String... options) {
        if (random.nextInt(oneIn) == 0) {
            Stream.of(options).forEach(this::set);
        }
    }

    private void chooseLayout(String kind) {
        set("file.format=" + types.pick(FORMATS));
        perhaps(2, "deletion-vectors.bitmap64=true");
        perhaps(2, "parquet.page.row.count.limit=" + types.pick(List.of(10, 200)), "parquet.block.size=30000",
                "parquet.page.size.row.check.min=10", "orc.stripe.row.count=1024",
                "orc.row.index.stride=1000");
        perhaps(4, "metadata.stats-mode=" + types.pick(List.of("none", "counts", "truncate(2)", "full")));
        List<String> indexes = new ArrayList<>(List.of("bloom-filter", "bitmap", "range-bitmap", "bsi"));
        for (String column : List.of("c0", "c1")) {
            String index = types.pick(indexes);
            indexes.removeAll(List.of(index, "bsi"));
            String prefix = "file-index." + index + ".";
            if (random.nextBoolean()) {
                set(prefix + "columns=" + column);
                if (index.equals("bloom-filter")) {
                    set(prefix + column + ".items=500");
                }
            }
        }
        perhaps(2, "file-index.in-manifest-threshold=1mb");
        if (KINDS.get(kind).contains(KEYED)) {
            set("bucket=" + (1 + random.nextInt(3)));
            perhaps(3, "target-file-size=30kb");
            perhaps(4, "data-file.thin-mode=true");
            perhaps(4, "bucket-function.type=hive");
        } else if (kind.equals("append")) {
            perhaps(3, "bucket=3", "bucket-key=id");
        }
    }

    private String choosePostponedEngine() {
        String kind = types.pick(List.of("deduplicate", "partial-update", "sequence-groups", "aggregation"));
        KINDS.get(kind).stream().filter(option -> !option.equals(KEYED)).forEach(this::set);
        return kind;
    }

    private void chooseMerging(String kind) {
        switch (kind) {
        case "deduplicate-dv":
            perhaps(2, "deletion-vectors.merge-on-read=true");
            break;
        case "deduplicate":
            perhaps(4, "ignore-delete=true");
            perhaps(4, "changelog-producer=lookup");
            break;
        case "aggregation":
            if (random.nextInt(3) == 0) {
                // Java allows no ignore-retract beside it.
                set("aggregation.remove-record-on-delete=true");
                set("fields.c2.aggregate-function=" + types.pick(RETRACTING));
            } else {
                List.of("c0", "c1", "c2", "c3", "c4").forEach(this::aggregate);
            }
            return;
        case "sequence-groups":
            set(random.nextBoolean() ? "fields.c0.sequence-group=c1,c2,c4"
                                     : "fields.c0,c3.sequence-group=c1,c2,c4");
            Stream.of("c1", "c2", "c4").filter(name -> random.nextBoolean()).forEach(this::aggregate);
            perhaps(3, "partial-update.remove-record-on-sequence-group=c0");
            return;
        case "first-row":
            return;
        default:
        }
        perhaps(3, "sequence.field=c2",
                "sequence.field.sort-order=" + types.pick(List.of("ascending", "descending")));
    }

    private void aggregate(String name) {
        DataType type = columns.get(name);
        List<String> functions = new ArrayList<>(List.of(types.pick(ANY_TYPE_FUNCTIONS)));
        if (type.isAnyOf(DataTypeRoot.INTEGER, DataTypeRoot.BIGINT, DataTypeRoot.DECIMAL,
                         DataTypeRoot.DOUBLE)) {
            functions.addAll(List.of("sum", "sum", "min", "max"));
        }
        functions.addAll(Map.of(DataTypeRoot.VARCHAR, List.of("listagg", "max"), DataTypeRoot.BOOLEAN,
                                List.of("bool_and", "bool_or"), DataTypeRoot.ARRAY,
                                List.of("collect", "collect"), DataTypeRoot.MAP,
                                List.of("merge_map", "merge_map"), DataTypeRoot.DATE, List.of("min"))
                             .getOrDefault(type.getTypeRoot(), List.of()));
        String function = types.pick(functions);
        set("fields." + name + ".aggregate-function=" + function);
        perhaps(RETRACTING.contains(function) ? 4 : 1, "fields." + name + ".ignore-retract=true");
    }

    /** The columns of a table, or the fields of a ROW within one of them. */
    private record Holder(List<String> path, RowType type) {
        String[] pathTo(String name) {
            return Stream.concat(path.stream(), Stream.of(name)).toArray(String[] ::new);
        }
    }

    private static void findHolders(List<String> path, DataType type, List<Holder> found) {
        Holder here = new Holder(path, type instanceof RowType ? (RowType)type : null);
        if (type instanceof RowType) {
            found.add(here);
            for (DataField field : here.type.getFields()) {
                findHolders(List.of(here.pathTo(field.name())), field.type(), found);
            }
        } else if (type instanceof ArrayType) {
            findHolders(List.of(here.pathTo("element")), ((ArrayType)type).getElementType(), found);
        } else if (type instanceof MapType) {
            findHolders(List.of(here.pathTo("value")), ((MapType)type).getValueType(), found);
        }
    }

    /** Says what it did; null if the change that it drew cannot apply. Dropped names return with new ids. */
    String alter(TestTable table) throws Exception {
        TableSchema now = table.paimon().schema();
        List<Holder> holders = new ArrayList<>();
        findHolders(List.of(), now.logicalRowType(), holders);
        Holder holder = random.nextBoolean() ? holders.get(0) : types.pick(holders);
        boolean isTop = holder.path.isEmpty();
        DataField field = types.pick(holder.type.getFields());
        String[] path = holder.pathTo(field.name());
        String name = isTop ? "c" + random.nextInt(9) : "f" + random.nextInt(4);
        String what = String.join(".", path);
        String nextType = NEXT_TYPE.get(field.type().asSQLString());
        if (KEY.contains(what)) {
            return null;
        }
        // An option may name the column, and then holds it to some types.
        String options = now.options().toString().replace(now.options().get("path"), "");
        boolean isNamed = isTop && options.contains(field.name());
        boolean isFree = !holder.type.containsField(name);
        int choice = random.nextInt(4);
        if (choice == 0 && isFree) {
            table.alter(SchemaChange.addColumn(holder.pathTo(name), types.any(1), null, null));
            return "add " + String.join(".", holder.pathTo(name));
        } else if (choice == 1 && isFree && !isNamed) {
            table.alter(SchemaChange.renameColumn(path, name));
            return "rename " + what + " to " + name;
        } else if (choice == 2 && !isNamed && holder.type.getFieldCount() > (isTop ? KEY.size() + 2 : 1)) {
            table.alter(SchemaChange.dropColumn(path));
            return "drop " + what;
        } else if (choice == 3 && nextType != null && (!isNamed || nextType.equals("BIGINT"))) {
            table.alter(SchemaChange.updateColumnType(path, type(nextType), true));
            return "change " + what + " from " + field.type() + " to " + nextType;
        }
        return null;
    }
}

#include "meta/rows/merge/merge.h"

#include "meta/rows/engines/fold.h"
#include "meta/rows/merge/order.h"

struct MetaMerge {
    GPtrArray *fields; /* the read's, then those that the fold needs */
    MetaFold *fold;    /* NULL if no key repeats: then the engine need not even be known */
    MetaKeyGroups *groups;
};

gboolean meta_merge_picks_records(const MetaReadPlan *plan, const MetaUnit *unit)
{
    return !meta_unit_repeats_keys(unit) || meta_fold_picks_records(&plan->rules);
}

MetaMerge *meta_merge_open(const MetaRead *read, const MetaUnit *unit, GError **error)
{
    g_autoptr(MetaMerge) merge = g_new0(MetaMerge, 1);
    merge->fields = meta_read_copy_fields(read);
    if (meta_unit_repeats_keys(unit))
        merge->fold = meta_fold_new(read->plan, merge->fields);
    MetaRead inputs = meta_read_of(read->plan, merge->fields, read->condition);
    merge->groups = meta_key_groups_open(
        &inputs, unit, meta_merge_picks_records(read->plan, unit) ? META_CURSOR_DEFER_FAILURES : 0, error);
    return merge->groups != NULL ? g_steal_pointer(&merge) : NULL;
}

void meta_merge_free(MetaMerge *merge)
{
    g_clear_pointer(&merge->groups, meta_key_groups_free);
    g_clear_pointer(&merge->fold, meta_fold_free);
    g_ptr_array_unref(merge->fields);
    g_free(merge);
}

gboolean meta_merge_next(MetaMerge *merge, MetaMergedRows *rows, GError **error)
{
    for (*rows = (MetaMergedRows){0}; rows->count == 0;) {
        MetaKeyGroup group;
        if (!meta_key_groups_next(merge->groups, &group, error))
            return FALSE;
        if (group.count == 0)
            break;
        /* Java shows a lone record to no engine. */
        if (group.count == 1 && !group.hides_records) {
            gsize retracts = meta_kind_retracts(meta_record_kind(group.records[0]));
            rows->first = (MetaRecord){group.records->batch, group.records->at + retracts};
            rows->count = 1 - retracts + meta_key_groups_pass_lone_records(merge->groups);
            continue;
        }
        MetaFoldedRow folded;
        if (!meta_fold(merge->fold, &group, &folded, error))
            return FALSE;
        if (folded.exists)
            *rows = folded.picked != NULL ? (MetaMergedRows){1, *folded.picked, NULL}
                                          : (MetaMergedRows){.count = 1, .computed = folded.values};
    }
    return TRUE;
}

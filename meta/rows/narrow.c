#include "meta/rows/narrow.h"

MetaReadPlan *meta_read_plan_narrow(const MetaSnapshot *snapshot, MetaSchema *schema,
                                    const MetaCondition *condition G_GNUC_UNUSED, GError **error)
{
    return meta_read_plan_new(snapshot, schema, error);
}

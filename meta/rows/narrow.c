#include "meta/rows/narrow.h"

MetaReadPlan *meta_read_plan_narrow(const MetaScan *scan, const MetaCondition *condition G_GNUC_UNUSED,
                                    GError **error)
{
    return meta_read_plan_some(scan, NULL, NULL, error);
}

/* What rules a commit out before it begins. For this folder only. */
#pragma once

#include "meta/table/branch.h"

/* meta_commit_check() for the branch of a MetaLiveView, with what it has learnt of the storage. */
gboolean meta_commit_rule_out_refusal(MetaBranch *branch, gboolean *has_exclusive_create, GError **error);

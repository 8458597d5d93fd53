/* The schema under which Java reads a branch, which need not be one that the branch has stored. */
#pragma once

#include "meta/table/snapshot.h"

/* The branch's latest; or main's, if main's option `branch` names this one and the rows then differ. */
MetaSchema *meta_reader_schema_latest(MetaBranch *branch, GError **error);

/*
 * The snapshot's columns under the options of `newest`, as in Java's time travel. It keeps its own options if
 * `newest` is NULL, or if Java would reject the mixture, as when an option names a later column.
 */
MetaSchema *meta_reader_schema_at(const MetaSnapshot *snapshot, const MetaSchema *newest, GError **error);

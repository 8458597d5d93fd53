/* What `status` and `report` both say of a table, in the same words. */
#pragma once

#include "fs/display/figures.h"

/* DATABASE.TABLE in a catalog, else the directory's name; with the branch, unless that is main. */
char *fs_overview_title(const MetaJson *overview);

/* Whether a finding of health only repeats one of the overview's `errors`. */
static inline gboolean fs_finding_repeats_error(const MetaJson *finding)
{
    return g_str_equal(fs_get_text(finding, "kind"), "unreadable");
}

/* Its keys, size, snapshots and so on: a label, its text, the next label... */
GStrv fs_overview_facts(const MetaJson *overview);

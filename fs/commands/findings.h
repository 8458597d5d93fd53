/* A finding as JSON, the same in the results of check and repair. */
#pragma once

#include "meta/base/limits.h"
#include "meta/base/out.h"
#include "meta/check/check.h"

/* Of one list. Each finding names its snapshots, so with a long history a list could fill gigabytes. */
#define FS_MAX_FINDINGS_SIZE (16 * META_MIB)

static inline void fs_out_finding(GString *out, const MetaReport *report, const MetaFinding *finding)
{
    meta_out_open(out, NULL);
    meta_out_string(out, "kind", finding->kind);
    meta_out_string(out, "path", finding->path);
    meta_out_string(out, "message", finding->message);
    meta_out_roots(out, "affects", report->walk, finding->roots);
    meta_out_close(out);
}

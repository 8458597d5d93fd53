/* How long a service is waited for, and which requests have just failed, so that nobody waits again. */
#pragma once

#include "meta/base/error.h"

#define META_TIMEOUT_VARIABLE "PAIMONFS_TIMEOUT"

/* How long any server may stay silent. */
gboolean meta_timeout(GTimeSpan *timeout, GError **error);

/* Thread-safe. */
typedef struct MetaHealth MetaHealth;

/*
 * The health of the service at `address`, which the whole process shares and nobody frees. `subject` names
 * the service in messages, as "the store" does.
 */
MetaHealth *meta_health_of(const char *subject, const char *address);

/* FALSE, with the cause, while this request or the whole service is being left alone. */
gboolean meta_health_check(MetaHealth *health, const char *method, const char *url, GError **error);

/* A request has had a final answer, so the service is up. */
void meta_health_note_answer(MetaHealth *health);

/*
 * A request was given up because of `failure`, and is left alone for `rest`. So is the whole service if
 * `is_down`, or if many others have failed too: then the code of `failure` becomes one that says so.
 */
void meta_health_note_failure(MetaHealth *health, const char *method, const char *url, gboolean is_down,
                              GTimeSpan rest, GError *failure);

/* The rules by which Paimon 2.1 rejects a schema, and what they share. For this folder and rejections.c. */
#pragma once

#include "meta/table/rejections.h"

/* A rule's `since` is the release that brought it, as 100 * major + minor; or one of these. */
#define ALWAYS 0                    /* it is as old as its options */
#define WHEN_MERGING (G_MAXINT - 1) /* Java notices only when it merges the rows of a key */
#define UNLESS_PLUGIN G_MAXINT      /* for a name that Paimon itself does not know */

typedef struct {
    MetaBranch *branch;
    const MetaSchema *schema;
    GHashTable *options; /* each one's text, by key */
    int release;         /* the oldest that can have written the branch last */
    gboolean has_blob_files;
    GPtrArray *found;
} MetaReview;

void meta_review_values(const MetaReview *review);
void meta_review_combinations(const MetaReview *review);
void meta_review_columns(const MetaReview *review);
void meta_review_merging(const MetaReview *review);
gboolean meta_review_references(const MetaReview *review, GError **error);

void meta_reject(const MetaReview *review, int since, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Rejects a schema in which each of `terms` holds; "!" negates one. combinations.c has the terms. */
void meta_review_forbid(const MetaReview *review, int since, const char *terms);

/* NULL if it is not set. */
const char *meta_review_option(const MetaReview *review, const char *key);
gint64 meta_review_number(const MetaReview *review, const char *key, gint64 fallback);
/* NULL, with a rejection, if the option `key` names a column that is not there. */
const MetaField *meta_review_column(const MetaReview *review, int since, const char *key, const char *name);

/* `words` are separated by spaces, and in lower case for the second. */
gboolean meta_is_among(const char *word, const char *words);
gboolean meta_is_among_any_case(const char *word, const char *words);
/* As Java's split(","): nothing is trimmed, and empty items at the end are dropped. `text` may be NULL. */
GStrv meta_split_list(const char *text);
gboolean meta_field_is_in(const GPtrArray *fields, const MetaField *field);
/* `words` are the first words of types. */
gboolean meta_field_has_type(const MetaField *field, const char *words);
/* The first column, of either schema, at whose position the other has another type or none; or NULL. */
const MetaField *meta_find_retyped(const MetaSchema *a, const MetaSchema *b);

/* The branches, tags and snapshots that options name. */
#include "meta/table/rules/review.h"

/* Within a nested type, the names, ids, comments and nullability count too. */
static gboolean same_type(const MetaJson *a, const MetaJson *b, gboolean nested)
{
    MetaType types[2];
    const char *names[2];
    if (!meta_type_parse(a, &types[0], &names[0], NULL) || !meta_type_parse(b, &types[1], &names[1], NULL))
        return a == b;
    if (types[0].kind != types[1].kind || types[0].precision != types[1].precision ||
        types[0].scale != types[1].scale || (nested && types[0].nullable != types[1].nullable) ||
        (!meta_type_is_scalar(&types[0]) &&
         g_ascii_strncasecmp(names[0], names[1], strcspn(names[0], " ")) != 0))
        return FALSE;
    static const char *const inner[] = {"element", "key", "value"};
    for (gsize i = 0; i < G_N_ELEMENTS(inner); i++)
        if (!same_type(meta_json_get(a, inner[i]), meta_json_get(b, inner[i]), TRUE))
            return FALSE;
    const MetaJson *left = meta_json_item(meta_json_get(a, "fields"), 0);
    const MetaJson *right = meta_json_item(meta_json_get(b, "fields"), 0);
    for (; left != NULL && right != NULL; left = left->next, right = right->next)
        if (!meta_json_same_member(left, right, "id") || !meta_json_same_member(left, right, "name") ||
            !meta_json_same_member(left, right, "description") ||
            !same_type(meta_json_get(left, "type"), meta_json_get(right, "type"), TRUE))
            return FALSE;
    return left == right;
}

const MetaField *meta_find_retyped(const MetaSchema *a, const MetaSchema *b)
{
    g_autoptr(MetaJson) json_a = meta_json_parse(meta_slice_of_bytes(a->stored->bytes), NULL);
    g_autoptr(MetaJson) json_b = meta_json_parse(meta_slice_of_bytes(b->stored->bytes), NULL);
    const MetaJson *left = meta_json_item(meta_json_get(json_a, "fields"), 0);
    const MetaJson *right = meta_json_item(meta_json_get(json_b, "fields"), 0);
    guint position = 0;
    for (; left != NULL && right != NULL &&
           same_type(meta_json_get(left, "type"), meta_json_get(right, "type"), FALSE);
         left = left->next, right = right->next)
        position++;
    const GPtrArray *longer = a->fields->len >= b->fields->len ? a->fields : b->fields;
    return position < longer->len ? longer->pdata[position] : NULL;
}

/* Sets `*schema` to the latest of the branch that the option `key` names; NULL if missing or damaged. */
static gboolean load_named_by(const MetaReview *review, const char *key, MetaSchema **schema, GError **error)
{
    const char *name = meta_schema_branch_option(review->schema, key);
    g_autoptr(GError) failure = NULL;
    g_autoptr(MetaBranch) other =
        name != NULL ? meta_branch_open(review->branch->table, name, &failure) : NULL;
    *schema = other != NULL ? meta_schema_load_latest(other, &failure) : NULL;
    return meta_forgive_loss(failure, error);
}

static void compare_row_types(const MetaReview *review, const char *key, const MetaSchema *own,
                              const MetaSchema *other)
{
    const MetaField *field = own != NULL && other != NULL ? meta_find_retyped(own, other) : NULL;
    if (field != NULL)
        meta_reject(review, ALWAYS,
                    "the option %s names the branch \"%s\", whose row type differs at the column \"%s\"", key,
                    meta_review_option(review, key), field->name);
}

static gboolean review_chain(const MetaReview *review, GError **error)
{
    static const char *const keys[] = {"scan.fallback-snapshot-branch", "scan.fallback-delta-branch"};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (meta_review_option(review, keys[i]) == NULL ||
            g_ascii_strcasecmp(meta_review_option(review, keys[i]), review->branch->name) == 0)
            return TRUE;
    g_autoptr(MetaSchema) snapshots = NULL;
    g_autoptr(MetaSchema) deltas = NULL;
    if (!load_named_by(review, keys[0], &snapshots, error) || !load_named_by(review, keys[1], &deltas, error))
        return FALSE;
    const char *lacking = snapshots == NULL ? keys[0] : deltas == NULL ? keys[1] : NULL;
    if (lacking != NULL)
        meta_reject(review, ALWAYS, "the option %s names \"%s\", which is no branch", lacking,
                    meta_review_option(review, lacking));
    compare_row_types(review, keys[1], snapshots, deltas);
    return TRUE;
}

static gboolean review_other_branches(const MetaReview *review, GError **error)
{
    const char *name = meta_schema_branch_option(review->schema, "branch");
    if (name != NULL && meta_branch_is_main(review->branch) && !review->branch->named) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(MetaBranch) followed = meta_branch_open(review->branch->table, name, &failure);
        if (!meta_forgive_missing(failure, error))
            return FALSE;
        if (followed == NULL)
            meta_reject(review, 9,
                        "the option branch names \"%s\", which is no branch, so the table reads as empty",
                        name);
    }
    if (meta_schema_flag(review->schema, "chain-table.enabled", FALSE))
        return review_chain(review, error);
    /* Java does without a fallback that is not there, and takes the first if both are set. */
    const char *key = meta_schema_branch_option(review->schema, "scan.fallback-branch") != NULL
                          ? "scan.fallback-branch"
                          : "scan.primary-branch";
    g_autoptr(MetaSchema) other = NULL;
    if (!load_named_by(review, key, &other, error))
        return FALSE;
    compare_row_types(review, key, review->schema, other);
    return TRUE;
}

static gboolean review_time_travel(const MetaReview *review, GError **error)
{
    const char *tag = meta_review_option(review, "scan.tag-name");
    g_autoptr(MetaNames) tags = tag != NULL ? meta_branch_names(review->branch, META_TAGS, error) : NULL;
    gint64 id = meta_review_number(review, "scan.snapshot-id", META_ABSENT);
    gboolean exists = TRUE;
    if ((tag != NULL && tags == NULL) ||
        (id != META_ABSENT && !meta_branch_has_snapshot(review->branch, id, &exists, error)))
        return FALSE;
    if (tag != NULL && !meta_names_contain(tags, tag))
        meta_reject(review, ALWAYS, "the option scan.tag-name names \"%s\", which is no tag", tag);
    if (!exists)
        meta_reject(review, ALWAYS,
                    "the option scan.snapshot-id is %" G_GINT64_FORMAT ", which is no snapshot", id);
    return TRUE;
}

gboolean meta_review_references(const MetaReview *review, GError **error)
{
    return review_other_branches(review, error) && review_time_travel(review, error);
}

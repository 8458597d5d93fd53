/* Bisects the groups, then a group's pages, then a page's blocks, by the keys that they start with. */
#include "meta/files/extent.h"
#include "meta/rows/sieve-steps.h"

/* Further columns of a key are left to the statistics. */
#define MAX_WIDTH 8

/* The first columns of a key. A null is also what is not known. */
typedef struct {
    MetaValue values[MAX_WIDTH];
} Key;

/* Rows, and two keys that theirs are between. */
typedef struct {
    gint64 first;
    gint64 end;
    Key least;
    Key greatest;
} Span;

typedef struct {
    MetaSifting *sifting;
    const MetaField *fields[MAX_WIDTH];
    const MetaField *written[MAX_WIDTH];
    guint width;
    MetaExtent extents[MAX_WIDTH];
    GStringChunk *strings;
    gint64 entered; /* the group; -1 at first */
} Search;

typedef enum { NO_KEY_MATCHES, SOME_KEYS_MATCH, ALL_KEYS_MATCH } Outcome;

static const MetaExtent *extent_of(const Search *search, const MetaField *field)
{
    for (guint i = 0; i < search->width; i++)
        if (search->fields[i] == field)
            return &search->extents[i];
    return NULL;
}

static gboolean can_be(gconstpointer search, const MetaCondition *test, gboolean truth)
{
    const MetaExtent *extent = extent_of(search, test->field);
    return extent == NULL || meta_extent_can_be(extent, test, truth);
}

/* A test of another column is no reason to search on. */
static gboolean must_be(gconstpointer search, const MetaCondition *test, gboolean truth)
{
    const MetaExtent *extent = extent_of(search, test->field);
    return extent == NULL || !meta_extent_can_be(extent, test, !truth);
}

/* Two keys limit the columns up to the first in which they differ. */
static Outcome judge(Search *search, const Key *least, const Key *greatest)
{
    gboolean are_alike = TRUE;
    for (guint i = 0; i < search->width; i++) {
        const MetaType *type = &search->fields[i]->type;
        search->extents[i] = meta_extent_of_anything(type);
        if (!are_alike)
            continue;
        const MetaValue *low = &least->values[i];
        meta_extent_limit(&search->extents[i], type, (MetaLimit){.value = *low},
                          (MetaLimit){.value = greatest->values[i]});
        search->extents[i].may_be_null = low->is_null;
        are_alike = !low->is_null && meta_value_compare(type, low, &greatest->values[i]) == 0;
    }
    const MetaCondition *condition = search->sifting->condition;
    if (!meta_condition_can_hold(condition, can_be, search))
        return NO_KEY_MATCHES;
    return meta_condition_can_hold(condition, must_be, search) ? ALL_KEYS_MATCH : SOME_KEYS_MATCH;
}

/* Whether nothing is left to find out about these rows. Those that cannot match are then taken out. */
static gboolean settle(Search *search, const Span *span)
{
    if (!meta_sifting_wants(search->sifting, span->first, span->end))
        return TRUE;
    Outcome outcome = judge(search, &span->least, &span->greatest);
    if (outcome == NO_KEY_MATCHES)
        roaring_bitmap_remove_range(search->sifting->wanted, span->first, span->end);
    return outcome != SOME_KEYS_MATCH;
}

/* Of a row in the reader's blocks, from which it borrows. A block with nulls tells nothing. */
static Key key_at(const Search *search, gint64 row)
{
    const MetaDataReader *reader = search->sifting->reader;
    Key key;
    for (guint i = 0; i < MAX_WIDTH; i++) {
        const MetaColumnBlock *block = i < search->width ? &reader->blocks[i] : NULL;
        key.values[i] = block != NULL && block->count == reader->row_count
                            ? meta_value_at(meta_value_form(&search->written[i]->type), block->values,
                                            meta_column_block_slot(block, row - reader->first_row))
                            : (MetaValue){.is_null = TRUE};
    }
    return key;
}

static void search_blocks(Search *search, gint64 first, gint64 end)
{
    if (settle(search, &(Span){first, end, key_at(search, first), key_at(search, end - 1)}) ||
        end - first == 1)
        return;
    search_blocks(search, first, first + (end - first) / 2);
    search_blocks(search, first + (end - first) / 2, end);
}

static guint group_of(const MetaDataReader *reader, gint64 row)
{
    guint group = 0;
    while (meta_data_reader_group_start(reader, group + 1) <= row)
        group++;
    return group;
}

static gboolean enter(Search *search, guint group, GError **error)
{
    search->entered = group;
    return meta_data_reader_enter(search->sifting->reader, group, search->written, search->width, error);
}

/* Reads the blocks that start at `row`, the first of a page or of a group. */
static gboolean read_from(Search *search, gint64 row, GError **error)
{
    MetaDataReader *reader = search->sifting->reader;
    guint group = group_of(reader, row);
    gboolean is_at_hand = group == search->entered && reader->first_row == row;
    if (is_at_hand && reader->row_count > 0)
        return TRUE;
    gboolean enters =
        !is_at_hand && (group != search->entered || row == meta_data_reader_group_start(reader, group));
    return (!enters || enter(search, group, error)) && meta_data_reader_seek(reader, row, error) &&
           meta_data_reader_next(reader, error);
}

static gboolean read_key(Search *search, gint64 row, Key *key, GError **error)
{
    if (!read_from(search, row, error))
        return FALSE;
    *key = key_at(search, row);
    for (guint i = 0; i < search->width; i++) {
        MetaSlice *bytes = &key->values[i].bytes;
        if (!key->values[i].is_null && meta_type_has_bytes(&search->written[i]->type))
            bytes->data = (const guint8 *)g_string_chunk_insert_len(
                search->strings, (const char *)bytes->data, (gssize)bytes->size);
    }
    return TRUE;
}

/* What is done with a span in which reading can start only at the first row. */
typedef gboolean (*SearchPart)(Search *search, Span span, GError **error);

static gboolean search_page(Search *search, Span span, GError **error)
{
    MetaDataReader *reader = search->sifting->reader;
    for (gboolean is_read = read_from(search, span.first, error); is_read;
         is_read = meta_data_reader_next(reader, error)) {
        span.first = MIN(reader->first_row + (gint64)reader->row_count, span.end);
        search_blocks(search, reader->first_row, span.first);
        span.least = key_at(search, span.first - 1);
        if (settle(search, &span))
            return TRUE;
    }
    return FALSE;
}

/* The items of `starts` from `from` and before `to` are the rows inside `span` at which a part starts. */
static gboolean bisect(Search *search, const Span *span, const GArray *starts, guint from, guint to,
                       SearchPart search_part, GError **error)
{
    if (settle(search, span))
        return TRUE;
    if (from == to)
        return search_part(search, *span, error);
    guint middle = from + (to - from) / 2;
    Span before = *span;
    Span after = *span;
    before.end = after.first = g_array_index(starts, gint64, middle);
    if (meta_sifting_wants(search->sifting, before.first, before.end) &&
        meta_sifting_wants(search->sifting, after.first, after.end)) {
        if (!read_key(search, after.first, &after.least, error))
            return FALSE;
        before.greatest = after.least;
    }
    return bisect(search, &before, starts, from, middle, search_part, error) &&
           bisect(search, &after, starts, middle + 1, to, search_part, error);
}

static gboolean search_group(Search *search, Span span, GError **error)
{
    MetaDataReader *reader = search->sifting->reader;
    guint group = group_of(reader, span.first);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(gint64));
    return (group == search->entered || enter(search, group, error)) &&
           meta_data_reader_page_starts(reader, 0, starts, error) &&
           bisect(search, &span, starts, 0, starts->len, search_page, error);
}

/*
 * Takes the key's columns that sort as they compare, up to the last that the condition names. Takes none
 * unless it names the first.
 */
static void choose_columns(Search *search)
{
    const MetaSifting *sifting = search->sifting;
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    meta_condition_add_fields(sifting->condition, named);
    const GArray *keys = sifting->file->layout->keys;
    for (guint i = 0; i < MIN(keys->len, MAX_WIDTH); i++) {
        const MetaField *field = search->fields[i] = g_array_index(keys, MetaColumn, i).current;
        const MetaField *written = search->written[i] =
            field != NULL ? meta_sifting_stored_field(sifting, field) : NULL;
        if (written == NULL || !meta_type_sorts_as_compared(&field->type) ||
            !meta_type_sorts_as_compared(&written->type))
            return;
        if (g_ptr_array_find(named, field, NULL))
            search->width = i + 1;
        else if (i == 0)
            return;
    }
}

static Key quoted_key(const Search *search, MetaSlice quoted)
{
    MetaRow row;
    gboolean is_read = meta_row_open(&row, quoted, search->sifting->file->layout->keys->len, "", NULL);
    Key key;
    for (guint i = 0; i < MAX_WIDTH; i++)
        if (i >= search->width || !is_read ||
            !meta_row_get(&row, i, &search->written[i]->type, &key.values[i], NULL))
            key.values[i] = (MetaValue){.is_null = TRUE};
    return key;
}

gboolean meta_sift_by_keys(MetaSifting *sifting, GError **error)
{
    const MetaDataFile *file = sifting->file;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 10);
    Search search = {.sifting = sifting, .strings = strings, .entered = -1};
    if (file->keys != NULL && file->bucket != META_POSTPONE_BUCKET &&
        !meta_schema_overrides_key_order(sifting->plan->schema))
        choose_columns(&search);
    if (search.width == 0)
        return TRUE;
    /* Groups can be empty. */
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint group = 1; group < meta_data_reader_group_count(sifting->reader); group++) {
        gint64 start = meta_data_reader_group_start(sifting->reader, group);
        if (start > meta_data_reader_group_start(sifting->reader, group - 1) && start < file->row_count)
            g_array_append_val(starts, start);
    }
    Span whole = {0, file->row_count, quoted_key(&search, file->keys[0]), quoted_key(&search, file->keys[1])};
    return bisect(&search, &whole, starts, 0, starts->len, search_group, error);
}

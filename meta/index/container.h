/* The file indexes of one data file: in its manifest entry, or in a file beside it. For one thread. */
#pragma once

#include "meta/index/file-index.h"
#include "meta/manifest/entry.h"

typedef struct {
    char *name;             /* of the column as it was written, and with "[key]" for one key of a map */
    const MetaField *field; /* of the file's schema; NULL if that has none of the name */
    char *map_key;          /* NULL unless `field` is a map */
    char *kind;
    gint64 offset; /* negative if no record has the map's key */
    gint64 size;
    MetaFileIndex *index; /* once it is loaded */
} MetaIndexPart;

typedef struct {
    GArray *parts; /* MetaIndexPart */
    gboolean is_embedded;
    MetaFile *file;
    gint64 row_count;
} MetaIndexContainer;

gboolean meta_entry_has_file_indexes(const MetaEntry *entry);

/* For an entry that has some. `path` and `written`, which is borrowed, are those of its data file. */
MetaIndexContainer *meta_index_container_open(MetaTable *table, const MetaEntry *entry, const char *path,
                                              const MetaSchema *written, GError **error);
void meta_index_container_free(MetaIndexContainer *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaIndexContainer, meta_index_container_free)

/* Sets the part's `index`, unless it is empty or of a kind that is not known. Errors blame the file. */
gboolean meta_index_container_load(MetaIndexContainer *container, MetaIndexPart *part, GError **error);

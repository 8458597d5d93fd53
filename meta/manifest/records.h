/* The files in manifest/, whatever their container, as Avro records. */
#pragma once

#include "meta/avro/container.h"
#include "meta/avro/decoder.h"
#include "meta/table/table.h"

#define META_MANIFEST_DIRECTORY "manifest"

char *meta_manifest_path(const char *name);

/* A manifest, manifest list or index manifest. */
MetaAvroFile *meta_manifest_open(MetaTable *table, const char *name, GError **error);
/* Drops any copy in memory of a file that has turned out damaged, so that a repair shows. */
void meta_manifest_forget(MetaTable *table, const char *name);

/* Called after each record is decoded into the caller's struct. */
typedef gboolean (*MetaRecordFunc)(gpointer user, GError **error);

/* Decodes each record of an inflated block into `record`, and checks that they fill it. */
gboolean meta_block_decode(const MetaDecoder *decoder, MetaSlice inflated, gint64 count, void *record,
                           MetaRecordFunc func, gpointer user, GError **error);

/* A whole file decoded and held: for lists and index manifests, which are small beside manifests. */
typedef struct {
    GArray *rows; /* the structs that the binding describes; they borrow from the rest */
    gint64 file_size;

    MetaDecoder *decoder;
    GPtrArray *memory;
} MetaRecords;

typedef struct {
    const MetaBinding *root;
    gsize size;
    /* Checks a decoded row and fills its other members. What it allocates goes to `memory`. */
    gboolean (*finish)(void *row, GPtrArray *memory, GError **error);
} MetaRecordKind;

/*
 * Cached for good, as a name in manifest/ is never reused. The file is read again if the cached copy has
 * another size than `file_size`, which may be META_ABSENT.
 */
MetaRecords *meta_records_load(MetaTable *table, const char *name, gint64 file_size,
                               const MetaRecordKind *kind, GError **error);
void meta_records_unref(MetaRecords *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetaRecords, meta_records_unref)

/* For `finish`: a checked file name as a string. */
gboolean meta_records_keep_name(GPtrArray *memory, MetaSlice stored, const char **name, GError **error);

typedef struct {
    MetaSlice min;         /* a BinaryRow */
    MetaSlice max;         /* a BinaryRow */
    MetaArray null_counts; /* gint64 */
} MetaStats;

/* Bindings that the three kinds of file share. */
extern const MetaBinding meta_stats_members[];
extern const MetaBinding meta_int_item;
extern const MetaBinding meta_string_item;

typedef enum { META_ADD, META_DELETE } MetaEntryKind;

gboolean meta_entry_kind_check(gint64 kind, GError **error);
/* Version 1 of lists and manifests, from before Paimon 0.3, has another meaning under the same names. */
gboolean meta_record_version_check(gint64 version, gint64 expected, GError **error);

/* Writing the records of lists, manifests and index manifests, with the fields of Paimon 2.1. */
#pragma once

#include "meta/avro/writer.h"
#include "meta/manifest/index.h"

extern const char meta_list_schema[];
extern const char meta_entry_schema[];
extern const char meta_index_schema[];

/* ENOTSUP if the file `name` in manifest/ has a field that `schema` lacks, which a copy would lose. */
gboolean meta_manifest_check_fields(MetaTable *table, const char *name, const char *schema, GError **error);

/* Each adds a record to a writer of its schema. Statistics without null counts get unknown ones. */
void meta_write_entry(MetaAvroWriter *writer, const MetaEntry *entry);
/* `null_counts` (gint64) and `vectors` (MetaVectorRange) replace the record's own, unless they are NULL. */
void meta_write_ref(MetaAvroWriter *writer, const MetaManifestRef *ref, const GArray *null_counts);
void meta_write_index_entry(MetaAvroWriter *writer, const MetaIndexEntry *entry, const GArray *vectors);

/* A copy that borrows nothing, in one block for g_free(). `write_cols`, unless NULL, replaces its own. */
MetaEntry *meta_entry_copy_with_columns(const MetaEntry *entry, const GPtrArray *write_cols);
#define meta_entry_copy(entry) meta_entry_copy_with_columns(entry, NULL)

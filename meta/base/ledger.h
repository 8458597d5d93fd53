/* Small records by fingerprint, packed for when there are millions: a record costs 5 to 11 bytes more. */
#pragma once

#include "meta/base/hash.h"

/* Each record starts with its MetaHash, and they stay in the order of their arrival. Lookups are thread-safe.
 */
typedef struct {
    GArray *records;
    gsize record_size;
    guint32 *slots; /* an index plus one, or 0 */
    gsize capacity;
} MetaLedger;

void meta_ledger_init(MetaLedger *ledger, gsize record_size);
void meta_ledger_clear(MetaLedger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetaLedger, meta_ledger_clear)

/* NULL if there is none. A pointer to a record lasts until the next one is added. */
gpointer meta_ledger_find(const MetaLedger *ledger, MetaHash key);
/* The same, but a record that is not there is added, zeroed. `index` may be NULL. */
gpointer meta_ledger_get(MetaLedger *ledger, MetaHash key, guint32 *index);

/* The bytes that it takes; 0 once it is cleared. */
gsize meta_ledger_cost(const MetaLedger *ledger);

#define meta_ledger_count(ledger) ((ledger)->records->len)
#define meta_ledger_at(ledger, type, index) (&g_array_index((ledger)->records, type, index))

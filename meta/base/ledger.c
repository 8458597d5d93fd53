#include "meta/base/ledger.h"

#define FIRST_CAPACITY 64

void meta_ledger_init(MetaLedger *ledger, gsize record_size)
{
    *ledger = (MetaLedger){g_array_new(FALSE, TRUE, record_size), record_size,
                           g_new0(guint32, FIRST_CAPACITY), FIRST_CAPACITY};
}

void meta_ledger_clear(MetaLedger *ledger)
{
    g_clear_pointer(&ledger->records, g_array_unref);
    g_clear_pointer(&ledger->slots, g_free);
}

static MetaHash *record_at(const MetaLedger *ledger, guint32 index)
{
    return (MetaHash *)(void *)(ledger->records->data + index * ledger->record_size);
}

static guint32 *find_slot(const MetaLedger *ledger, MetaHash key)
{
    gsize at = key.low & (ledger->capacity - 1);
    while (ledger->slots[at] != 0 && !meta_hash_equal(*record_at(ledger, ledger->slots[at] - 1), key))
        at = (at + 1) & (ledger->capacity - 1);
    return &ledger->slots[at];
}

static void grow(MetaLedger *ledger)
{
    g_free(ledger->slots);
    ledger->capacity *= 2;
    ledger->slots = g_new0(guint32, ledger->capacity);
    for (guint32 i = 0; i < ledger->records->len; i++) {
        gsize at = record_at(ledger, i)->low & (ledger->capacity - 1);
        while (ledger->slots[at] != 0)
            at = (at + 1) & (ledger->capacity - 1);
        ledger->slots[at] = i + 1;
    }
}

gpointer meta_ledger_find(const MetaLedger *ledger, MetaHash key)
{
    guint32 slot = *find_slot(ledger, key);
    return slot != 0 ? record_at(ledger, slot - 1) : NULL;
}

gpointer meta_ledger_get(MetaLedger *ledger, MetaHash key, guint32 *index)
{
    if (4 * (gsize)ledger->records->len >= 3 * ledger->capacity)
        grow(ledger);
    guint32 *slot = find_slot(ledger, key);
    if (*slot == 0) {
        *slot = ledger->records->len + 1;
        g_array_set_size(ledger->records, *slot);
        *record_at(ledger, *slot - 1) = key;
    }
    if (index != NULL)
        *index = *slot - 1;
    return record_at(ledger, *slot - 1);
}

gsize meta_ledger_cost(const MetaLedger *ledger)
{
    return ledger->records != NULL
               ? ledger->records->len * ledger->record_size + ledger->capacity * sizeof(guint32)
               : 0;
}

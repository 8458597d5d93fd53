#include "meta/base/cache.h"
#include "meta/base/parallel.h"
#include "meta/base/reservation.h"

#define LIMIT 100000

typedef struct {
    MetaCache *cache;
    gsize cost;
    gboolean fails;
    gint loads;
} Fixture;

static gpointer load(gpointer user, gsize *cost, GError **error)
{
    Fixture *fixture = user;
    g_atomic_int_inc(&fixture->loads);
    g_thread_yield();
    *cost = fixture->cost;
    return !fixture->fails || meta_damaged(error, "no") ? g_atomic_rc_box_new0(int) : NULL;
}

/* Whether the value had to be loaded. */
static gboolean get(Fixture *fixture, const char *key, gint64 max_age)
{
    static const MetaCacheKind kind = {load, g_atomic_rc_box_release};
    gint before = g_atomic_int_get(&fixture->loads);
    gpointer value = meta_cache_get(fixture->cache, &kind, key, max_age, fixture, NULL);
    g_assert_cmpint(value == NULL, ==, fixture->fails);
    g_clear_pointer(&value, g_atomic_rc_box_release);
    return g_atomic_int_get(&fixture->loads) != before;
}

static void set_up(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    *fixture = (Fixture){.cache = meta_cache_new(LIMIT), .cost = LIMIT * 2 / 9};
}

static void tear_down(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    meta_cache_free(fixture->cache);
}

static void test_eviction(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    g_assert_true(get(fixture, "a", META_FOREVER) && get(fixture, "b", META_FOREVER));
    g_assert_true(get(fixture, "c", META_FOREVER) && get(fixture, "d", META_FOREVER));
    g_assert_false(get(fixture, "a", META_FOREVER));
    g_assert_true(get(fixture, "e", META_FOREVER));
    g_assert_false(get(fixture, "a", META_FOREVER));
    g_assert_true(get(fixture, "b", META_FOREVER));

    fixture->cost = 10 * LIMIT;
    g_assert_true(get(fixture, "huge", META_FOREVER));
    g_assert_false(get(fixture, "huge", META_FOREVER) || get(fixture, "b", META_FOREVER));
    g_assert_true(get(fixture, "another", META_FOREVER) && get(fixture, "huge", META_FOREVER));
}

static void test_large_values(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    fixture->cost = LIMIT * 3 / 5;
    g_assert_true(get(fixture, "first", META_FOREVER) && get(fixture, "second", META_FOREVER));
    fixture->cost = LIMIT * 2 / 9;
    for (char key[] = "a"; *key <= 'e'; (*key)++)
        g_assert_true(get(fixture, key, META_FOREVER));
    g_assert_false(get(fixture, "second", META_FOREVER));
    g_assert_true(get(fixture, "first", META_FOREVER));
}

static void test_freshness(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    fixture->fails = TRUE;
    g_assert_true(get(fixture, "a", META_FOREVER) && get(fixture, "a", META_FOREVER));
    fixture->fails = FALSE;
    g_assert_true(get(fixture, "a", 0) && get(fixture, "a", 0));
    g_assert_false(get(fixture, "a", G_TIME_SPAN_HOUR));
    meta_cache_expire(fixture->cache);
    g_assert_false(get(fixture, "a", META_FOREVER));
    g_assert_true(get(fixture, "a", G_TIME_SPAN_HOUR));
}

static gboolean get_shared(gsize index G_GNUC_UNUSED, gpointer fixture, GError **error G_GNUC_UNUSED)
{
    get(fixture, "shared", META_FOREVER);
    return TRUE;
}

static void test_one_load(Fixture *fixture, gconstpointer unused G_GNUC_UNUSED)
{
    g_assert_true(meta_parallel_for(1000, 16, get_shared, fixture, NULL));
    g_assert_cmpint(fixture->loads, ==, 1);
}

#define LARGE META_SMALL_RESERVATION

static void test_reservations_evict(void)
{
    Fixture fixture = {meta_cache_new(10 * LARGE), .cost = 2 * LARGE};
    g_assert_true(get(&fixture, "a", META_FOREVER) && get(&fixture, "b", META_FOREVER) &&
                  get(&fixture, "c", META_FOREVER));
    MetaReservation reservation = {.cache = fixture.cache};
    g_assert_true(meta_reservation_resize(&reservation, 20 * LARGE, 20 * LARGE / 100, NULL));
    g_assert_false(get(&fixture, "a", META_FOREVER));
    g_assert_true(meta_reservation_resize(&reservation, 25 * LARGE, 20 * LARGE / 100, NULL));
    g_assert_false(get(&fixture, "c", META_FOREVER) || get(&fixture, "a", META_FOREVER));
    meta_reservation_clear(&reservation);
    g_assert_true(get(&fixture, "b", META_FOREVER));

    fixture.cost = 20 * LARGE;
    g_assert_true(get(&fixture, "huge", META_FOREVER));
    g_assert_true(meta_reservation_resize(&reservation, 2 * LARGE, 0, NULL));
    g_assert_false(get(&fixture, "huge", META_FOREVER));
    g_assert_true(meta_reservation_resize(&reservation, 20 * LARGE, 20 * LARGE / 100, NULL));
    meta_reservation_clear(&reservation);
    g_assert_true(get(&fixture, "huge", META_FOREVER));
    meta_cache_free(fixture.cache);
}

/* Under a cancelled GCancellable, a reservation that would wait fails. */
static gboolean reserves_at_once(MetaReservation *reservation, gsize size, GCancellable *work)
{
    g_cancellable_cancel(work);
    g_cancellable_push_current(work);
    gboolean granted = meta_reservation_resize(reservation, size, 0, NULL);
    g_cancellable_pop_current(work);
    return granted;
}

static gpointer reserve_too_much(gpointer reservation)
{
    g_autoptr(GCancellable) work = g_cancellable_new();
    g_cancellable_push_current(work);
    g_assert_true(meta_reservation_resize(reservation, 50 * LARGE, 0, NULL));
    g_cancellable_pop_current(work);
    meta_reservation_clear(reservation);
    return NULL;
}

static void test_reservations_wait(void)
{
    MetaCache *cache = meta_cache_new(10 * LARGE);
    g_autoptr(GCancellable) first = g_cancellable_new();
    g_autoptr(GCancellable) second = g_cancellable_new();
    MetaReservation oldest = {.cache = cache};
    MetaReservation nested = {.cache = cache};
    MetaReservation younger = {.cache = cache};
    MetaReservation small = {.cache = cache};
    g_assert_true(reserves_at_once(&oldest, 100 * LARGE, first));
    g_assert_true(reserves_at_once(&younger, 2 * LARGE, second));
    g_assert_false(reserves_at_once(&younger, 3 * LARGE, second));
    g_assert_true(reserves_at_once(&small, LARGE - 1, second));
    g_assert_true(reserves_at_once(&nested, 100 * LARGE, first));
    meta_reservation_clear(&small);
    meta_reservation_clear(&younger);

    GThread *waiter = g_thread_new("waiter", reserve_too_much, &younger);
    meta_reservation_clear(&nested);
    meta_reservation_clear(&oldest);
    g_thread_join(waiter);
    meta_cache_free(cache);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/cache/eviction", Fixture, NULL, set_up, test_eviction, tear_down);
    g_test_add("/cache/large-values", Fixture, NULL, set_up, test_large_values, tear_down);
    g_test_add("/cache/freshness", Fixture, NULL, set_up, test_freshness, tear_down);
    g_test_add("/cache/one-load", Fixture, NULL, set_up, test_one_load, tear_down);
    g_test_add_func("/cache/reservations-evict", test_reservations_evict);
    g_test_add_func("/cache/reservations-wait", test_reservations_wait);
    return g_test_run();
}

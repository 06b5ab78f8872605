/* These use a new SQLite file, or the PostgreSQL that MUSTER_TEST_STATE names. */
#include "store/store.h"
#include "base/credentials.h"
#include "base/file.h"
#include "base/path.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "store/postgres/text.h"
#include "unit.h"

#include <poll.h>
#include <stdlib.h>

static const char *choose_state(Arena *arena, Error *err) {
    const char *url = getenv("MUSTER_TEST_STATE"), *folder;
    assert_ok(folder_make_temporary(arena, &folder, err));
    return url ? url : path_join(arena, folder, "state.db");
}

/* Two of these act as two processes would. */
static Store *open_state(Arena *arena, const char *path, StoreMode mode, Error *err) {
    Store *store;
    assert_ok(store_open(arena, path, mode, &store, err));
    return store;
}

static bool add_claim(Store *store, Str object, int64_t number, Str text, Error *err) {
    return store_run(store,
                     SQL("INSERT INTO claims VALUES ($1, $2, $3, '', '')", sql_text(object),
                         sql_int(number), sql_text(text)),
                     err);
}

static const Value *find_claim(Arena *arena, Store *store, Str object, Error *err) {
    const Value *row;
    assert_ok(store_query_one(
        arena, store,
        SQL("SELECT plan_id, plan, plan_id > 0 FROM claims WHERE object = $1", sql_text(object)),
        &row, err));
    return row;
}

static Str random_text(Arena *arena, unsigned *seed) {
    static const char bytes[] =
        "\0\0a'\\\x80\x9C\x9F\xA0\xBF\xC0\xC3\xE0\xED\xEF\xEF\xF0\xF4\x90\xFF";
    Buf text = {.arena = arena};
    for (int left = rand_r(seed) % 12; left > 0; left--)
        buf_add_char(&text, bytes[(size_t)rand_r(seed) % (sizeof bytes - 1)]);
    return buf_str(&text);
}

UNIT(store_escapes_only_what_postgres_refuses) {
    unsigned seed = 1;
    assert_str(text_to_postgres(arena, S("caf\u00e9 \uFFFD \\ %")), "caf\u00e9 \uFFFD \\ %");
    for (int i = 0; i < 20000; i++) {
        Str text = random_text(arena, &seed), stored = text_to_postgres(arena, text);
        assert_true(utf8_is_valid(stored) && !str_has_byte(stored, '\0'));
        assert_true(str_equal(text_from_postgres(arena, stored), text));
    }
}

UNIT(store_keeps_any_bytes_and_64_bits) {
    enum { ROWS = 3000 };
    Store *store = open_state(arena, choose_state(arena, err), STORE_CREATE, err);
    SCOPED(transaction_end) Transaction transaction = {0};
    unsigned seed = 2;
    Str texts[ROWS];
    const Value *rows;
    assert_ok(transaction_begin(&transaction, store, err));
    for (int i = 0; i < ROWS; i++) {
        texts[i] = random_text(arena, &seed);
        assert_ok(add_claim(store, str_format(arena, "bytes %d", i), INT64_MIN + i, texts[i], err));
    }
    assert_ok(transaction_commit(&transaction, err));
    assert_ok(store_query(
        arena, store, SQL("SELECT plan_id, plan FROM claims WHERE plan_id < 0 ORDER BY plan_id"),
        &rows, err));
    assert_int_equal(rows->count, ROWS);
    for (int i = 0; i < ROWS; i++)
        assert_true(row_int(rows->items[i], 0) == INT64_MIN + i &&
                    str_equal(row_text(rows->items[i], 1), texts[i]));
    assert_ok(add_claim(store, S("a\0\xFF"), INT64_MAX, (Str){0}, err));
    const Value *row = find_claim(arena, store, S("a\0\xFF"), err);
    assert_true(row_int(row, 0) == INT64_MAX && row_text(row, 1).len == 0 && row_int(row, 2) == 1);
    assert_null(find_claim(arena, store, S("a"), err));
}

UNIT(store_stores_nothing_of_a_transaction_that_failed) {
    Store *store = open_state(arena, choose_state(arena, err), STORE_CREATE, err);
    SCOPED(transaction_end) Transaction transaction = {0};
    assert_ok(transaction_begin(&transaction, store, err));
    assert_ok(add_claim(store, S("twice"), 1, S(""), err));
    assert_fails(add_claim(store, S("twice"), 2, S(""), err) &&
                     transaction_commit(&transaction, err),
                 "cannot use the state");
    assert_int_equal(err->kind, ERROR_GENERAL);
    transaction_end(&transaction);
    assert_null(find_claim(arena, store, S("twice"), err));
    assert_ok(add_claim(store, S("twice"), 3, S(""), err));
}

static void *count_uncommitted(void *store) {
    SCRATCH(scratch);
    const Value *row;
    bool sees_none =
        store_query_one(scratch, store, SQL("SELECT 1 FROM claims WHERE object = 'uncommitted'"),
                        &row, &(Error){.arena = scratch}) &&
        !row;
    return sees_none ? store : NULL;
}

UNIT(store_reads_past_the_transaction_of_another_thread) {
    Store *store = open_state(arena, choose_state(arena, err), STORE_CREATE, err);
    SCOPED(transaction_end) Transaction transaction = {0};
    pthread_t threads[10];
    assert_ok(transaction_begin(&transaction, store, err));
    assert_ok(add_claim(store, S("uncommitted"), 1, S(""), err));
    assert_non_null(find_claim(arena, store, S("uncommitted"), err));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_true(thread_start(&threads[i], count_uncommitted, store));
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void check_locks(Arena *arena, Store *one, Store *other, Error *err) {
    enum { LOCKS = 1500 };
    SCOPED(transaction_end) Transaction transaction = {0};
    Lock *locks[LOCKS], *second;
    assert_ok(transaction_begin(&transaction, one, err));
    for (int i = 0; i < LOCKS; i++) {
        assert_ok(store_try_lock(one, str_format(arena, "lock %d", i), &locks[i], err));
        assert_true(locks[i] && lock_is_held(locks[i]) && !lock_is_lost(locks[i]));
        assert_ok(lock_confirm(&transaction, locks[i], err));
    }
    assert_ok(transaction_commit(&transaction, err));
    assert_ok(store_try_lock(one, S("lock 7"), &second, err) && !second);
    assert_ok(store_try_lock(other, S("lock 7"), &second, err) && !second);
    assert_true(store_is_locked(one, S("lock 7")) && store_is_locked(other, S("lock 7")));
    lock_release(&locks[7]);
    assert_false(store_is_locked(one, S("lock 7")) || store_is_locked(other, S("lock 7")));
    Str names[] = {S("lock 6"), S("lock 7"), S("lock 8")};
    assert_memory_equal(store_are_locked(arena, other, (StrList){names, COUNT_OF(names)}),
                        ((bool[]){true, false, true}), COUNT_OF(names));
    assert_ok(store_try_lock(other, S("lock 7"), &locks[7], err) && locks[7]);
    for (int i = 0; i < LOCKS; i++)
        lock_release(&locks[i]);
}

static void check_notices(Store *sender, Store *hearer, Error *err) {
    SCOPED(fd_close) int fd = -1, gone = -1;
    assert_ok(store_listen(hearer, CHANNEL_PROGRESS, &fd, err) &&
              store_listen(hearer, CHANNEL_PROGRESS, &gone, err));
    fd_close(&gone);
    struct pollfd watched = {fd, POLLIN};
    store_notify(sender, CHANNEL_REQUESTS);
    assert_int_equal(poll(&watched, 1, 0), 0);
    store_notify(sender, CHANNEL_PROGRESS);
    assert_int_equal(poll(&watched, 1, 60 * 1000), 1);
    store_heard(fd);
    assert_int_equal(poll(&watched, 1, 0), 0);
}

UNIT(store_shares_locks_and_notices_between_processes) {
    const char *path = choose_state(arena, err);
    Store *one = open_state(arena, path, STORE_CREATE, err);
    Store *other = open_state(arena, path, STORE_CREATE, err);
    check_locks(arena, one, other, err);
    check_notices(one, other, err);
}

/* Nothing but the fence can tell that soon. SQLite has no leases, and so loses no lock. */
UNIT(store_fences_a_lock_whose_lease_has_ended) {
    const char *path = choose_state(arena, err);
    Store *one = open_state(arena, path, STORE_CREATE, err);
    Store *other = open_state(arena, path, STORE_CREATE, err);
    SCOPED(lock_release) Lock *old = NULL, *new = NULL, *next = NULL;
    SCOPED(transaction_end) Transaction transaction = {0};
    assert_ok(store_try_lock(one, S("fenced"), &old, err) &&
              transaction_begin(&transaction, one, err) && lock_confirm(&transaction, old, err) &&
              transaction_commit(&transaction, err));
    assert_ok(store_run(other, SQL("DELETE FROM leases"), err) &&
              store_try_lock(other, S("fenced"), &new, err) &&
              transaction_begin(&transaction, one, err));
    assert_int_equal(new != NULL, store_is_url(path));
    assert_int_equal(lock_confirm(&transaction, old, err), !new);
    assert_true(!new || (err->kind == ERROR_CONFLICT && lock_is_lost(old) && !lock_is_held(old)));
    assert_ok(store_try_lock(one, S("next"), &next, err) && lock_confirm(&transaction, next, err));
    lock_release(&old);
    assert_int_equal(store_is_locked(one, S("fenced")), new != NULL);
}

UNIT(store_in_memory_has_locks_notices_and_a_folder) {
    Store *store = open_state(arena, NULL, STORE_MEMORY, err);
    check_locks(arena, store, store, err);
    check_notices(store, store, err);
    assert_true(file_is_folder(store_folder(store)));
}

UNIT(store_urls_lose_their_passwords) {
    static const char *const cases[][2] = {
        {"postgres://a:x@h:1/d", "postgres://a@h:1/d"},
        {"postgres://h:1/d?user=a@b", "postgres://h:1/d?user=a@b"},
        {"postgres://a:x@x/x@h/d?sslmode=require", "postgres://a@h/d?sslmode=require"},
        {"postgres://a:x?x:x@h", "postgres://a@h"},
        {"postgres:///d?password=x&host=/run&sslpassword=x", "postgres:///d?host=/run"},
        {"postgres://[::1]:1/d?pass%77ord=x", "postgres://[::1]:1/d"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_str(url_without_password(arena, str_from(cases[i][0])), cases[i][1]);
}

/* Opens a store in PostgreSQL. */
#include "store/postgres/postgres.h"

#include "config/config.h"

static bool check_lease(const Value *value, Error *err) {
    enum { LONGEST = 60 * 60 };
    return (value->integer >= 1 && value->integer <= LONGEST) ||
           fail(err, "a lease lasts from 1s to 1h");
}

SETTING(setting_lease) = {
    .name = "STATE_LEASE",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_STATE_LEASE"),
    .key = "state_lease",
    .fallback = "10s",
    .check = check_lease,
    .summary = "On PostgreSQL, how long a process may be silent before others take over its plans.",
};

static const Backend backend = {
    .list_tables = {"SELECT relname FROM pg_class WHERE relkind IN ('r', 'p')"
                    " AND relnamespace = " OWN_SCHEMA " ORDER BY oid"},
    .connect = postgres_connect,
    .execute = postgres_execute,
    .define = postgres_define,
    .begin = postgres_begin,
    .commit = postgres_commit,
    .roll_back = postgres_roll_back,
    .notify = keeper_notify,
    .listen = keeper_listen,
    .take_lock = lease_take_lock,
    .give_lock = lease_give_lock,
    .find_locks = lease_find_locks,
    .confirm_lease = postgres_confirm_lease,
};

/* Whatever the database's own defaults are. */
bool postgres_open_pipeline(const Postgres *postgres, Pipeline *pipeline, Error *err) {
    int64_t lease = (int64_t)(postgres->lease_seconds * 1000);
    return pipeline_open(pipeline, &postgres->address, err) &&
           pipeline_run(
               pipeline,
               SQL("SELECT set_config('default_transaction_isolation', 'read committed', false),"
                   " set_config('jit', 'off', false),"
                   " set_config('lock_timeout', $1::text, false),"
                   " set_config('statement_timeout', $2::text, false),"
                   " set_config('idle_in_transaction_session_timeout', $3::text, false),"
                   " set_config('synchronous_commit',"
                   " replace(current_setting('synchronous_commit'), 'off', 'on'), false)",
                   sql_int(lease / 4), sql_int((int64_t)(pipeline->patience * 1000)),
                   sql_int(lease * 3)),
               NULL, NULL, err);
}

bool postgres_open(Arena *arena, Store *store, const char *url, StoreMode mode, bool *is_absent,
                   Error *err) {
    Postgres *postgres = store->state = arena_one(arena, Postgres);
    SchemaAge age;
    *postgres = (Postgres){store, .lease_seconds = (double)MAX(config_int(&setting_lease), 1)};
    store->backend = &backend;
    if (!libpq_load(err) || !address_read(arena, url, &postgres->address, err) ||
        !connections_open(arena, store, READER_LIMIT, err) || !schema_inspect(store, &age, err))
        return false;
    *is_absent = age == SCHEMA_ABSENT && mode != STORE_CREATE;
    if (*is_absent) {
        connections_close(store);
        return true;
    }
    if (age != SCHEMA_CURRENT && !schema_migrate(store, err))
        return false;
    lease_open(arena, postgres);
    return keeper_open(arena, postgres, err);
}

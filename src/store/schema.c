/* The tables. A released migration never changes: a new format is one more entry.
 *
 * Both databases take the same text. Use BIGINT and TEXT, and for an id that the database chooses,
 * "INTEGER PRIMARY KEY AUTOINCREMENT". Create a table after those that it refers to. */
#include "store/internal.h"

#include <inttypes.h>

static const char *const migrations[] = {
    "CREATE TABLE schema_version (version BIGINT NOT NULL);"
    "INSERT INTO schema_version VALUES (0);"

    "CREATE TABLE audit (id INTEGER PRIMARY KEY, at BIGINT NOT NULL, actor TEXT NOT NULL,"
    " event TEXT NOT NULL, plan TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL,"
    " hash TEXT NOT NULL);"
    "CREATE TABLE audit_head (id BIGINT NOT NULL, hash TEXT NOT NULL);"
    "INSERT INTO audit_head VALUES (0, '');"

    "CREATE TABLE plans (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " digest TEXT NOT NULL, seniority BIGINT NOT NULL, round BIGINT NOT NULL,"
    " status TEXT NOT NULL, message TEXT NOT NULL, started_at BIGINT NOT NULL,"
    " finished_at BIGINT NOT NULL, driver TEXT NOT NULL, cancelled_by TEXT NOT NULL);"
    "CREATE TABLE plan_sources (plan_id BIGINT PRIMARY KEY REFERENCES plans ON DELETE CASCADE,"
    " file TEXT NOT NULL, folder TEXT NOT NULL, text TEXT NOT NULL, variables TEXT NOT NULL,"
    " git TEXT NOT NULL);"
    "CREATE TABLE actions (id INTEGER PRIMARY KEY,"
    " plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, name TEXT NOT NULL,"
    " status TEXT NOT NULL DEFAULT 'Pending', message TEXT NOT NULL DEFAULT '',"
    " attempts BIGINT NOT NULL DEFAULT 0, earlier_attempts BIGINT NOT NULL DEFAULT 0,"
    " round BIGINT NOT NULL DEFAULT 0,"
    " started_at BIGINT NOT NULL DEFAULT 0, finished_at BIGINT NOT NULL DEFAULT 0,"
    " retry_at BIGINT NOT NULL DEFAULT 0, tried TEXT NOT NULL DEFAULT '',"
    " done TEXT NOT NULL DEFAULT '', revision TEXT NOT NULL DEFAULT '',"
    " effort TEXT NOT NULL DEFAULT '', process TEXT NOT NULL DEFAULT '',"
    " outputs TEXT NOT NULL DEFAULT '', UNIQUE (plan_id, name));"
    "CREATE TABLE logs (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, action TEXT NOT NULL,"
    " attempt BIGINT NOT NULL, at BIGINT NOT NULL, text TEXT NOT NULL);"
    "CREATE INDEX logs_by_plan ON logs (plan_id, id);"
    "CREATE TABLE decisions (plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE,"
    " action TEXT NOT NULL, subject TEXT NOT NULL, approved BIGINT NOT NULL,"
    " actor TEXT NOT NULL, comment TEXT NOT NULL, PRIMARY KEY (plan_id, action));"
    "CREATE TABLE claims (object TEXT PRIMARY KEY, plan_id BIGINT NOT NULL, plan TEXT NOT NULL,"
    " action TEXT NOT NULL, digest TEXT NOT NULL);"
    "CREATE INDEX claims_by_plan ON claims (plan_id);",

    /* Version 2 */
    "CREATE TABLE callbacks (hash TEXT PRIMARY KEY,"
    " plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, action TEXT NOT NULL,"
    " effort TEXT NOT NULL, address TEXT NOT NULL, masks TEXT NOT NULL,"
    " is_accepted BIGINT NOT NULL, notes TEXT NOT NULL, result TEXT NOT NULL);"
    "CREATE INDEX callbacks_by_action ON callbacks (plan_id, action);"
    "CREATE TABLE templates (name TEXT PRIMARY KEY, text TEXT NOT NULL, folder TEXT NOT NULL,"
    " webhook TEXT NOT NULL, updated_by TEXT NOT NULL, updated_at BIGINT NOT NULL);"
    "CREATE TABLE deliveries (mark TEXT PRIMARY KEY, content TEXT NOT NULL, plan TEXT NOT NULL,"
    " at BIGINT NOT NULL);"

    "ALTER TABLE schema_version ADD COLUMN identity TEXT NOT NULL DEFAULT '';"
    "CREATE TABLE leases (id BIGINT PRIMARY KEY, machine TEXT NOT NULL, process BIGINT NOT NULL,"
    " backend BIGINT NOT NULL, renewed_at BIGINT NOT NULL, span BIGINT NOT NULL);"
    "CREATE TABLE locks (id BIGINT PRIMARY KEY,"
    " lease BIGINT NOT NULL REFERENCES leases ON DELETE CASCADE);"
    "CREATE TABLE receipts (writer BIGINT PRIMARY KEY, number BIGINT NOT NULL, at BIGINT NOT NULL);"

    "ALTER TABLE plans ADD COLUMN submitted_digest TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE plans ADD COLUMN submitters TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE plans ADD COLUMN submission TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE plans ADD COLUMN parallel BIGINT NOT NULL DEFAULT 0;"
    "ALTER TABLE plans ADD COLUMN calls BIGINT NOT NULL DEFAULT 0;"
    "ALTER TABLE plans ADD COLUMN needs_upkeep BIGINT NOT NULL DEFAULT 0;"
    "CREATE INDEX audit_by_plan ON audit (plan, id);"
    "CREATE INDEX plans_by_start ON plans (started_at, id);"
    "CREATE INDEX plans_by_seniority ON plans (seniority);"
    "CREATE INDEX plans_submitted ON plans (id) WHERE submission <> '';"
    "CREATE INDEX plans_called ON plans (id) WHERE calls > 0;"
    "CREATE INDEX plans_in_upkeep ON plans (id) WHERE needs_upkeep = 1;"
    "CREATE INDEX plans_unfinished ON plans (id)"
    " WHERE status IN ('Pending', 'Running', 'Waiting', 'Interrupted');"
    "ALTER TABLE actions ADD COLUMN confirmed_at BIGINT NOT NULL DEFAULT 0;"
    "CREATE INDEX actions_by_name ON actions (name, started_at);"
    "CREATE TABLE published (plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE,"
    " action TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,"
    " PRIMARY KEY (plan_id, action, name));"
    "CREATE TABLE credentials (hash TEXT PRIMARY KEY, kind BIGINT NOT NULL, parent TEXT NOT NULL,"
    " subject TEXT NOT NULL, group_names TEXT NOT NULL, role TEXT NOT NULL, actor TEXT NOT NULL,"
    " name TEXT NOT NULL, created_by TEXT NOT NULL, created_at BIGINT NOT NULL,"
    " expires_at BIGINT NOT NULL, revoked_at BIGINT NOT NULL);"
    "CREATE TABLE server_url (url TEXT NOT NULL);"
    "",
};

static const int64_t SCHEMA_VERSION = COUNT_OF(migrations);

static bool read_version(Store *store, int64_t *version, Error *err) {
    SCRATCH(scratch);
    const Value *tables, *row;
    size_t known = 0;
    *version = 0;
    if (!store_query(scratch, store, store->backend->list_tables, &tables, err))
        return false;
    if (tables->count == 0)
        return true;
    for (size_t i = 0; i < tables->count; i++)
        known +=
            str_is_one_of(row_text(tables->items[i], 0), WORDS("schema_version", "audit_head"));
    if (known < 2)
        return fail(err, "%s is a database of another program, not a state of muster", store->path);
    if (!store_query_one(scratch, store, SQL("SELECT version FROM schema_version"), &row, err))
        return false;
    *version = row ? row_int(row, 0) : 0;
    if (*version < 1)
        return fail(err, "the state %s is damaged: it has no schema version", store->path);
    return *version <= SCHEMA_VERSION ||
           fail(err,
                "the state %s was written by a newer muster: its schema version is %" PRId64
                ", and this one knows %" PRId64,
                store->path, *version, SCHEMA_VERSION);
}

bool schema_inspect(Store *store, SchemaAge *age, Error *err) {
    int64_t version;
    if (!read_version(store, &version, err))
        return false;
    *age = version == 0 ? SCHEMA_ABSENT : version < SCHEMA_VERSION ? SCHEMA_OLD : SCHEMA_CURRENT;
    return true;
}

/* It tells this state from others, by whatever address each is reached. */
static bool give_identity(Store *store, Error *err) {
    SCRATCH(scratch);
    return store_run(store,
                     SQL("UPDATE schema_version SET identity = $1 WHERE identity = ''",
                         sql_text(str_format(scratch, "%016" PRIx64, store_random_id()))),
                     err);
}

bool schema_migrate(Store *store, Error *err) {
    int64_t version;
    SCOPED(transaction_end) Transaction transaction = {0};
    if (!transaction_begin(&transaction, store, err) || !read_version(store, &version, err))
        return false;
    for (; version < SCHEMA_VERSION; version++)
        if (!store->backend->define(store->writer, migrations[version], err))
            return false;
    return store_run(store, SQL("UPDATE schema_version SET version = $1", sql_int(version)), err) &&
           give_identity(store, err) && transaction_commit(&transaction, err);
}

#include "access/policy.h"

#include "unit.h"

#include <stdlib.h>

enum { NAMES = 5 };

static const char *const names[NAMES] = {"ann", "role:a", "with, comma", "with \"quote\"", "é"};

typedef struct {
    bool reaches[NAMES][NAMES], allows[NAMES], denies[NAMES];
} Model;

static void add_field(Buf *csv, const char *text, unsigned *seed) {
    buf_add_char(csv, ',');
    buf_repeat(csv, ' ', rand_r(seed) % 3);
    if (strpbrk(text, ",\"") || rand_r(seed) % 2)
        buf_format(csv, "\"%s\"", str_replace(csv->arena, str_from(text), S("\""), S("\"\"")).ptr);
    else
        buf_add_c(csv, text);
}

static void add_random_line(Buf *csv, Model *model, unsigned *seed) {
    int subject = rand_r(seed) % NAMES, role = rand_r(seed) % NAMES;
    bool is_rule = rand_r(seed) % 2, applies = rand_r(seed) % 3, denies = rand_r(seed) % 4 == 0;
    buf_add_c(csv, is_rule ? "p" : " g");
    add_field(csv, names[subject], seed);
    if (is_rule) {
        add_field(csv, "app*", seed);
        add_field(csv, "{get,sync}", seed);
        add_field(csv, applies ? "shop/*" : "bank/*", seed);
        add_field(csv, denies ? "deny" : "allow", seed);
        (denies ? model->denies : model->allows)[subject] |= applies;
    } else {
        add_field(csv, names[role], seed);
        model->reaches[subject][role] = true;
    }
    buf_add_c(csv, WORDS("\n", " \r\n", "\n\n# p, x\n")[rand_r(seed) % 3]);
}

static bool model_allows(Model model, int user) {
    for (int via = 0; via < NAMES; via++)
        for (int from = 0; from < NAMES; from++)
            for (int to = 0; to < NAMES; to++)
                model.reaches[from][to] |= model.reaches[from][via] && model.reaches[via][to];
    bool allowed = false, denied = false;
    for (int subject = 0; subject < NAMES; subject++)
        if (subject == user || model.reaches[user][subject]) {
            allowed |= model.allows[subject];
            denied |= model.denies[subject];
        }
    return allowed && !denied;
}

UNIT(policy_agrees_with_a_model_however_it_is_spelled) {
    unsigned seed = 8;
    for (int round = 0; round < 500; round++) {
        SCRATCH(scratch);
        Buf csv = {.arena = scratch};
        Model model = {0};
        buf_add_c(&csv, round % 2 ? "\xEF\xBB\xBF" : "");
        for (int lines = rand_r(&seed) % 12; lines > 0; lines--)
            add_random_line(&csv, &model, &seed);
        const AccessPolicy *policy;
        assert_ok(policy_from_csv(scratch, buf_str(&csv), NULL, (PolicyOptions){0}, &policy, err));
        for (int user = 0; user < NAMES; user++) {
            AccessRequest request = {
                str_from(names[user]), {0}, S("applications"), S("sync"), S("shop/a/b")};
            bool allowed;
            assert_ok(policy_allows(policy, &request, &allowed, err));
            assert_int_equal(allowed, model_allows(model, user));
        }
    }
}

UNIT(policy_follows_a_long_chain_of_roles) {
    Buf csv = {.arena = arena};
    for (int i = 0; i < 50000; i++)
        buf_format(&csv, "g, r%d, r%d\np, r%d, x, y, z%d, allow\n", i, i + 1, i + 1, i);
    const AccessPolicy *policy;
    bool allowed;
    assert_ok(policy_from_csv(arena, buf_str(&csv), NULL, (PolicyOptions){0}, &policy, err));
    assert_ok(policy_allows(policy, &(AccessRequest){S("r0"), {0}, S("x"), S("y"), S("z49999")},
                            &allowed, err));
    assert_true(allowed);
}

"""`muster rbac can`."""

import json

import pytest

POLICY = """
    # Developers restart Deployments, but not those of billing.
    p, role:dev, applications, action/apps/Deployment/*, */*, allow
    p, role:dev, applications, action/*, billing/*, deny
    p, role:dev, applications, action//Pod/evict, shop/web, allow
    p, "cn=ops,dc=example", applications, "{sync,get}", shop/?eb, allow
    p, loners, applications, sync, */*, allow
    g, team, role:dev
    g, ann, team
    g, role:dev, team
    g, chiefs, role:admin
"""
RESTART = "action/apps/Deployment/restart"


def can(project, *arguments, file="policy.csv"):
    run = project.run("rbac", "can", *arguments, "--policy-file", file, code=None)
    assert (run.out, run.code) in [("Yes\n", 0), ("No\n", 1)], run.text
    return run.code == 0


def config_map(data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-rbac-cm"}} | {
        "data": data
    }


@pytest.mark.parametrize(
    "question, answer",
    [
        (f"ann {RESTART} applications shop/web", True),
        (f"ann {RESTART} applications shop/team-a/web", True),
        (f"ann {RESTART} app", True),
        (f"ann {RESTART} applications billing/web", False),
        ("ann action/apps/StatefulSet/restart applications shop/web", False),
        ("ann action//Pod/evict applications shop/web", True),
        (f"Ann {RESTART} applications shop/web", False),
        (f"* {RESTART} applications shop/web", False),
        ("cn=ops,dc=example sync applications shop/web", True),
        (f"admin {RESTART} applications billing/web", True),
        ("admin get clusters", True),
        (f"admin {RESTART} applications a/b --use-builtin-policy=false", False),
        ("role:readonly get applications a/b", True),
        (f"role:readonly {RESTART} applications a/b", False),
        (f"bob {RESTART} applications shop/web --default-role role:dev", True),
        (f"ann {RESTART} applications billing/web --default-role role:admin", True),
        (f"ann {RESTART} applications billing/web --group chiefs", True),
        ("bob sync applications shop/web --group loners", False),
    ],
)
def test_answers(project, question, answer):
    project.write("policy.csv", POLICY)
    assert can(project, *question.split()) == answer


def test_config_map_with_regular_expressions(project):
    data = {
        "policy.csv": r"p, ann, applications, action/.*/restart, shop-\d+/, allow",
        "policy.more.csv": "p, ann, applications, .*, ^shop-13/, deny\np, all, logs, get, .*, allow",
        "policy.txt": "not read",
        "policy.default": "all",
        "policy.matchMode": "regex",
    }
    project.write("cm", json.dumps(config_map(data)))
    assert can(project, "ann", RESTART, "applications", "my-shop-1/web", file="cm")
    assert not can(project, "ann", RESTART, "applications", "shop-13/web", file="cm")
    assert can(project, "bob", "get", "logs", "a/b", file="cm")
    assert not can(project, "bob", "get", "logs", "a/b", "--default-role=none", file="cm")
    assert can(project, "admin", RESTART, "applications", "a/b", file="cm")


def test_a_space_before_a_comma_is_kept_with_a_warning(project):
    project.write("policy.csv", "p, ann , applications, get, */*, allow")
    run = project.run("rbac", "can", "ann", "get", "app", "--policy-file=policy.csv", "-q", code=1)
    assert run.out == "" and "the space at the end of 'ann '" in run.err


@pytest.mark.parametrize(
    "line, cause",
    [
        ("p, ann, applications, get, */* , deny", "'*/* ' would keep this from denying"),
        ("p, ann, applications, get, */*", "a line is"),
        ("p, ann, applications, get, x, allow, more, fields", "a line is"),
        ("g2, ann, role:admin", "a line is"),
        ("p, ann, applications, get, x, Deny", "allow or deny"),
        ('g, "ann, role:admin', "not closed"),
        ('g, a"nn, role:admin', "must be quoted"),
        ('g, "a"nn, role:admin', "a comma must follow"),
        ("p, ann, applications, get, (x, deny", "missing"),
    ],
)
def test_one_bad_line_rejects_the_policy(project, line, cause):
    project.write("policy.csv", f"g, ann, role:admin\n{line}\n")
    project.write("cm.yaml", json.dumps(config_map({"policy.csv": f"\n{line}"})))
    for file, place in [("policy.csv", "policy.csv:2"), ("cm.yaml", "policy.csv, line 2")]:
        flags = ["--policy-file", file, "--match-mode=regex"]
        run = project.run("rbac", "can", "admin", "get", "app", *flags, code=20)
        assert f"invalid RBAC policy: {line}" in run.err and cause in run.err and place in run.err
        assert run.out == ""


def test_policy_of_a_cluster(project, cluster):
    cluster.apply(json.dumps(config_map({"policy.csv": "g, ann, role:admin"})))
    assert project.run("rbac", "can", "ann", "sync", "app", "-n", cluster.namespace).out == "Yes\n"
    assert "either --policy-file" in project.run("rbac", "can", "a", "b", "c", code=20).err

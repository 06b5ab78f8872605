"""A plan gets what its service account may have, and nothing of the operator's or another's."""

from operators import action, actions_of, config_map, eventually, plan_object


def test_another_namespace_is_out_of_reach_unless_the_account_may(
    operate, space, new_space, listener
):
    other = new_space("other")
    other.let("default", "edit", other)
    other.add("Secret", "database", stringData={"password": "hunter2-of-theirs"})
    other.add("Executor", "desk", spec={"url": listener.url})
    operate("--namespace", f"{space.name},{other.name}")
    other.run(plan_object("theirs", [config_map("prices", "theirs")]))

    reference = {"name": "database", "key": "password", "namespace": other.name}
    secrets = {"password": {"secretKeyRef": reference}}
    steps = [
        config_map("prices", "ours", namespace=other.name),
        listener.post("tell", body="{{ .secrets.password }}"),
    ]
    steps = [step | {"onFailure": "continue"} for step in steps]

    def outcomes(**accounts):
        status = space.run(plan_object("ours", steps, secrets=secrets, **accounts))
        assert "hunter2" not in str(status)
        return {
            name: step["state"] == "Succeeded" or step["message"]
            for name, step in actions_of(status).items()
        }

    for message in outcomes().values():
        assert f'"system:serviceaccount:{space.name}:default" cannot' in message
    assert (other.value("prices"), listener.paths) == ("theirs", [])
    assert other.status("theirs")["state"] == "Succeeded"
    assert (
        "unknown executor"
        in space.run(plan_object("borrow", [action("x", "desk")]), "Invalid")["message"]
    )

    other.delete("plans", "theirs")
    space.let("trusted", "edit", other)
    mixed = outcomes(serviceAccounts={"kubernetes-apply": "trusted"})
    assert mixed["prices"] is True and "cannot get" in mixed["tell"]
    assert outcomes(serviceAccountName="trusted") == {"prices": True, "tell": True}
    assert (other.value("prices"), listener.requests[0].body) == ("ours", b"hunter2-of-theirs")


def test_the_operators_files_variables_and_ports_are_out_of_reach(
    operate, space, project, listener
):
    own = project.write("own.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: own}}")
    accounts = {"MUSTER_OPERATOR_ALLOWED_SERVICE_ACCOUNTS": "deployer"}
    space.let("itself", "cluster-admin", space)
    itself = f"--as=system:serviceaccount:{space.name}:itself"
    operator = operate("--allow-local-addresses=false", itself, env=accounts)

    def reading(template, **spec):
        return [listener.post("x", body=template)], spec

    def by_reference(**reference):
        return reading(
            "{{ .secrets.s }}",
            secrets={"s": {"secretKeyRef": {"name": "a", "key": "b"}} | reference},
        )

    invalid = [
        ("one reference", *by_reference(env="HOME")),
        ("one reference", *by_reference(file=str(own))),
        ("env", *reading('{{ env "HOME" }}')),
        ("getHostByName", *reading('{{ getHostByName "localhost" }}')),
        ("needs a git action", *reading("{{ .git.commit }}")),
        ("allowed_service_accounts", *reading("", serviceAccountName="admin")),
        ("the operator's own service account", *reading("", serviceAccountName="itself")),
        ("must start with http", [action("x", "http", url=f"file://{own}")], {}),
        ("cannot use 'caFile'", [action("x", "webhook-wait", caFile=str(own))], {}),
    ]
    for number, (words, steps, spec) in enumerate(invalid):
        assert words in space.run(plan_object(f"n{number}", steps, **spec), "Invalid")["message"]

    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
        step = action("x", "http", url=f"http://{host}:{listener.server_port}/")
        assert "loopback" in space.run(plan_object("local", [step]), "Failed")["message"]
    space.run(
        plan_object("ask", [action("x", "webhook-wait", approvalUrl=listener.url)]), "Waiting"
    )
    told = "p1/x: cannot tell approvalUrl: a plan may not reach"
    eventually(lambda: any(told in event["message"] for event in space.get("events")))
    assert listener.paths == []

    kubeconfig = project.env["KUBECONFIG"]
    in_jobs = [
        action("files", "kubernetes", path=str(own)),
        config_map("admin", kubeconfig=kubeconfig),
        action("key", "http", url=listener.url, clientCertificate=str(own)),
    ]
    for step in in_jobs:
        space.apply(plan_object(step["name"], [step]))
    eventually(lambda: len(space.get("jobs")) == len(in_jobs))
    assert not space.get("configmaps", "own") and not space.get("configmaps", "admin")

    operator.stop()
    for step in in_jobs:
        space.delete("plans", step["name"])
    eventually(lambda: not space.get("jobs"))

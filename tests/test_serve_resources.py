"""A plan's Kubernetes objects and their buttons, on a real cluster."""

import json
import time
import uuid

from harness import ROOT
from plans import action, eventually

POLICY = """\
p, role:pauser, plans, get, *, allow
p, role:pauser, plans, action/*/Widget/pause, *, allow
"""
MANIFEST = """\
apiVersion: {group}/v1
kind: Widget
metadata: {{name: demo}}
spec: {{replicas: 2}}
---
apiVersion: v1
kind: Secret
metadata: {{name: key}}
stringData: {{word: open-sesame}}
"""
ENDLESS = "  resource.customizations.health.Secret: while true do end\n"
MORE_SCRIPTS = """\
  resource.customizations.actions.Secret: |
    discovery.lua: 'return {stamp = {}, spin = {}}'
    definitions:
    - name: stamp
      action.lua: 'obj.metadata.labels = {at = "t" .. require("os").time()} return obj'
    - {name: spin, action.lua: 'local function f() return f() + 1 end return f()'}
"""


def test_objects_have_health_and_buttons_that_preview_and_run(plans, serve, cluster):
    group = f"g{uuid.uuid4().hex[:8]}.example.com"
    fields = {"paused": {"type": "boolean"}, "replicas": {"type": "integer"}}
    cluster.define(group, "Widget", {"spec": {"type": "object", "properties": fields}})
    scripts = (ROOT / "examples/actions/argocd-cm.yaml").read_text().replace("example.com", group)
    scripts += MORE_SCRIPTS
    config_map = plans.project.write("cm.yaml", (scripts + ENDLESS).encode())
    policy = plans.project.write("policy.csv", POLICY)
    server = serve("--argocd-cm-path", config_map, "--policy", policy)
    admin, pauser = server.admin, server.client(server.token("pat", "pauser"))
    deploy = action("deploy", "kubernetes", {"manifest": MANIFEST.format(group=group)})
    plans.use(server).write([deploy])
    plans.apply()

    widget, secret = pauser.get("/api/v1/resources").json["items"]
    buttons = {each["name"]: (each["disabled"], each["permitted"]) for each in widget["actions"]}
    assert buttons == {"pause": (False, True), "resume": (True, False), "scale-up": (False, False)}
    assert widget["health"]["status"] == "Healthy"
    assert secret["error"] and secret["health"]["status"] == "Unknown" and secret["actions"]
    config_map.write_text(scripts)
    assert "word: (hidden)" in admin.get(secret["path"]).json["live"]

    def press(name, body=None, on=widget, client=admin, status=200):
        return client.post(f"{on['path']}/actions/{name}", body or {}, status=status).json

    press("scale-up", client=pauser, status=403)
    press("resume", status=422)
    press("spin", on=secret, status=422)
    press("pause", on={"path": widget["path"] + "2"}, status=404)
    scaling, pausing = press("scale-up/preview"), press("pause/preview", client=pauser)
    assert scaling["selfHealing"] == {"undoes": True, "fields": ["spec.replicas"]}
    assert not pausing["selfHealing"]["undoes"]
    assert "+  paused: true" in pausing["operations"][0]["diff"]
    press("pause", {"preview": scaling["digest"]}, status=409)
    assert "paused" not in cluster.get(f"widget.{group}", "demo")["spec"]

    stamping = press("stamp/preview", on=secret)
    eventually(lambda: time.time() > int(stamping["digest"].partition("-")[0]) + 1.1)
    assert "c2VzYW1l" not in json.dumps(press("stamp", {"preview": stamping["digest"]}, on=secret))

    with admin.events("/api/v1/plans/demo/resources/events") as events:

        def await_health(status):
            events.until(lambda event: event.data["items"][0]["health"]["status"] == status)

        await_health("Healthy")
        press("pause", {"preview": pausing["digest"]}, client=pauser)
        await_health("Suspended")
        unpause = ["--type=merge", '--patch={"spec": {"paused": false}}']
        cluster.kubectl("patch", f"widget.{group}", "demo", *unpause)
        await_health("Healthy")
        plans.write([deploy], name="newer")
        plans.apply(name="newer")
        events.until(lambda event: not event.data["items"])
    press("pause", status=404)
    entries = admin.get("/api/v1/audit?actor=token:pat&order=asc").json["items"]
    events = ["Refused", "ResourceActionAsked", "ResourceActionRan"]
    assert [entry["event"] for entry in entries] == events

    cluster.kubectl("delete", "crd", f"widgets.{group}", "--wait=false")
    kubeconfig = cluster.kubeconfig.read_text()
    address = cluster.config["clusters"][0]["cluster"]["server"]
    cluster.kubeconfig.write_text(kubeconfig.replace(address, f"https://127.0.0.1:{server.port}"))
    moved = admin.get("/api/v1/plans/newer/resources").json["items"][0]
    press("pause", on=moved, status=409)
    cluster.kubeconfig.write_text(kubeconfig)
    assert "now leads to" in moved["error"]

"""The web page, in headless Chromium against the real server."""

import json
import uuid

import pytest
import yaml

from browser import PHONE, Browser
from harness import ROOT
from plans import action, eventually, shell
from server import metric

ACTIONS = ROOT / "examples/actions"
HOSTILE = '<img src=x onerror="window.isBroken=1"><script>window.isBroken=1</script>'
AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def tab(browser, server):
    with browser.tab(server.url, server.admin.token) as opened:
        yield opened


def pause(name, *needs, message="Go on?"):
    return action(name, "pause", {"message": message}, dependsOn=needs)


def until_exists(path):
    return f"while [ ! -e {path} ]; do sleep 0.02; done"


def submit(server, *actions, name=None, **fields):
    """A plan with the one phase `main`. Gives its address in the page."""
    name = name or f"plan-{uuid.uuid4().hex[:8]}"
    plan = {
        "apiVersion": "planifest.io/v1alpha1",
        "kind": "Plan",
        "metadata": {"name": name},
        "spec": {"phases": [{"name": "main", "actions": actions}]},
    }
    server.admin.post("/api/v1/plans", {"text": json.dumps(plan)} | fields)
    return f"/plans/{name}"


def confirm(tab, verb):
    tab.button(verb, tab.page.getByRole("dialog")).click()
    tab.page.getByRole("dialog").waitFor(state="detached")


def reach(server, plan, status):
    eventually(lambda: server.admin.get(f"/api/v1{plan}").json["status"] == status)


def set_hidden(page, is_hidden):
    hidden = json.dumps({"value": is_hidden, "configurable": True})
    page.evaluate(f"void Object.defineProperty(document, 'hidden', {hidden})")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def assert_accessible(tab):
    if not tab.page.evaluate("'axe' in window"):
        tab.page.evaluate(AXE.read_text())
    options = {"runOnly": ["wcag2a", "wcag2aa", "wcag21aa"], "resultTypes": ["violations"]}
    found = tab.page.evaluate(f"axe.run({json.dumps(options)}).then((all) => all.violations)")
    assert not [(rule["id"], node["html"]) for rule in found for node in rule["nodes"]]


def test_a_delivery_from_approval_to_buttons_and_audit(browser, serve, project, cluster):
    # Tests that run at the same time each have a kind of their own.
    group = f"{cluster.namespace}.example.com"

    def example(name):
        return (ACTIONS / name).read_text().replace("example.com", group)

    cluster.apply(example("widget-crd.yaml"))
    cluster.kubectl("wait", "--for=condition=Established", f"crd/widgets.{group}")
    server = serve("--argocd-cm-path", project.write("argocd-cm.yaml", example("argocd-cm.yaml")))
    widget = yaml.safe_load(example("widget.yaml")) | {"spec": {"replicas": 2}}
    plan = submit(
        server,
        shell("build", until_exists(project.folder / "built")),
        pause("gate", "build"),
        action("deploy", "kubernetes", {"manifest": widget}, dependsOn=["gate"]),
    )

    with (
        browser.tab(server.url, server.token("ana", "admin")) as ana,
        browser.tab(server.url, server.token("rob", "readonly")) as rob,
    ):
        ana.open(plan)
        ana.node("main/build", "Running").waitFor()
        project.write("built", "")
        ana.node("main/gate", "Waiting").waitFor()
        rob.open(plan)
        assert rob.button("Approve").isDisabled()
        ana.button("Approve").click()
        ana.see("main/deploy", ana.page.getByRole("dialog"))
        ana.page.getByLabel("Comment").fill("looks right")
        confirm(ana, "Approve")
        for tab in ana, rob:
            tab.node("main/deploy", "Succeeded").waitFor()
            tab.link("Resources").click()
            tab.see("Healthy")
        assert (ana.button("pause").isEnabled(), ana.button("resume").isEnabled()) == (True, False)

        ana.button("scale-up").click()
        ana.see("Self-healing will undo this")
        confirm(ana, "Go back")
        ana.button("pause").click()
        ana.see("+  paused: true")
        assert ana.page.getByText("Self-healing").count() == 0
        assert cluster.get(f"widgets.{group}", "demo")["spec"] == {"replicas": 2}
        confirm(ana, "Run pause")
        ana.page.getByRole("button", name="resume", disabled=False).waitFor()
        assert ana.button("pause").isDisabled()
        assert_accessible(ana)

        rob.see("Suspended")
        assert rob.button("resume").isDisabled()
        rob.see("You are not permitted to run pause, resume, scale-up.")
        # Grey is only a courtesy: the server refuses what the button would send.
        status = rob.page.evaluate(
            """(async () => {
                const read = async (path) => (await fetch(path)).json();
                const headers = {"X-CSRF-Token": (await read("/api/v1/session")).csrfToken};
                const {path} = (await read("/api/v1/resources")).items[0];
                return (await fetch(`${path}/actions/resume`, {method: "POST", headers})).status;
            })()"""
        )
        assert status == 403
        assert cluster.get(f"widgets.{group}", "demo")["spec"] == {"replicas": 2, "paused": True}

        ana.link("Audit log").click()
        ana.see("looks right")
        rows = ana.page.getByRole("row").allInnerTexts()
        for words in (
            ("token:ana", "Approved", "looks right"),
            ("token:ana", "pause", "demo"),
            ("token:rob", "Refused", "resume"),
        ):
            assert any(all(word in row for word in words) for row in rows), (words, rows)
        ana.page.getByLabel("Actor").fill("token:rob")
        ana.page.getByText("looks right").first().waitFor(state="detached")
        ana.see("Refused")
        ana.button("Verify the chain").click()
        ana.see("entries are intact")
    cluster.kubectl("delete", f"crd/widgets.{group}", "--wait=false")


def test_an_action_takes_parameters(browser, serve, cluster):
    server, labels = serve(), {"app": "web"}
    pod = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "a", "image": "unused"}]},
    }
    manifest = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "annotations": {"note": HOSTILE}},
        "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod},
    }
    plan = submit(server, action("deploy", "kubernetes", {"manifest": manifest}))
    with browser.tab(server.url, server.admin.token, **PHONE) as tab:
        page = tab.open(f"{plan}/resources")
        tab.see("Healthy")
        tab.button("Show the live object").click()
        tab.see(HOSTILE)
        confirm(tab, "Close")
        page.getByRole("button", name="scale").click()
        tab.see("Fill in the parameters")
        run = page.getByRole("dialog").getByRole("button", name="Run")
        assert run.isDisabled()
        page.getByLabel("replicas").fill("3")
        tab.see("+  replicas: 3")
        assert run.isEnabled()


def test_signing_in_reconnecting_and_the_end_of_a_session(browser, serve):
    server = serve()
    token, plan = server.token("ana", "admin"), submit(server, pause("gate"))
    with browser.tab(server.url) as tab:
        tab.open("/?login_error=link")
        tab.see("That link has been used")
        tab.until("location.search === ''")
        page = tab.open(plan)
        page.getByLabel("Access token").fill("wrong")
        tab.button("Sign in").click()
        page.getByRole("alert").waitFor()
        assert_accessible(tab)
        page.getByLabel("Access token").fill(token)
        tab.button("Sign in").click()
        tab.node("main/gate", "Waiting").waitFor()

        server.kill()
        tab.see("Reconnecting")
        server.start()
        server.admin.post(f"/api/v1{plan}/approve")
        tab.node("main/gate", "Succeeded").waitFor()
        assert page.getByText("Reconnecting").count() == 0

        server.project.run("token", "revoke", "ana")
        tab.see("Your session has ended")
        page.getByLabel("Access token").fill(server.admin.token)
        tab.button("Sign in").click()
        page.getByRole("button", name="Sign out").click()
        tab.see("Sign in to muster")
        assert page.request.get(f"{server.url}/api/v1/session").status() == 401


def test_a_tab_takes_up_the_session_that_another_has_begun(tab, server):
    page = tab.open(submit(server, pause("gate")))
    tab.node("main/gate", "Waiting").waitFor()
    set_hidden(page, True)
    # A hidden tab hears nothing, so its title must tell no state.
    assert "Waiting" not in page.title()
    page.request.post(f"{server.url}/auth/token", data={"token": server.token("eve", "admin")})
    set_hidden(page, False)
    tab.button("Sign out eve").waitFor()
    tab.button("Approve").click()
    confirm(tab, "Approve")
    tab.node("main/gate", "Succeeded").waitFor()


def test_the_list_is_live_searched_filtered_and_paged(tab, server):
    page = tab.open("/?search=listed")
    tab.see("No plan matches")
    for number in range(50):
        submit(server, shell("skip", "true", when="false"), name=f"listed-{number}")
    plan = submit(server, pause("gate"), name="listed-last")
    tab.see("Waiting", page.getByRole("row", name="listed-last"))
    tab.link("Older").click()
    tab.link("listed-0").waitFor()
    tab.until("document.querySelector('.page').scrollTop === 0")
    tab.button("Waiting").click()
    tab.link("listed-last").click()
    tab.node("main/gate").waitFor()
    page.goBack()
    tab.link("listed-last").waitFor()
    assert page.locator("tbody tr").count() == 1
    server.admin.post(f"/api/v1{plan}/approve")
    tab.see("No plan matches")
    tab.button("Waiting").click()
    page.getByLabel("Search plans").fill("listed-49")
    tab.until("document.querySelectorAll('tbody tr').length === 1")
    tab.link("listed-49").click()
    tab.button("Delete").click()
    confirm(tab, "Delete")
    tab.open("/plans/listed-49")
    tab.see("Not found")


def test_a_search_that_starts_on_an_older_page_keeps_the_focus(tab, server):
    plan = submit(server, pause("gate"))
    for address in "/?cursor=1-1", "/audit?cursor=1", f"{plan}/audit?cursor=1":
        page = tab.open(address)
        page.getByRole("searchbox").first().click()
        page.keyboard.type("abc")
        tab.until("location.search === '?search=abc'")


def test_a_failure_is_read_retried_cancelled_and_rejected(tab, server, tmp_path):
    policy = {"maxAttempts": 2, "backoff": {"initialInterval": "1ms"}}
    flaky = shell("flaky", f"echo trying; test -e {tmp_path}/mended", retryPolicy=policy)
    page = tab.open(submit(server, flaky, pause("gate", "flaky")))
    tab.link("View logs").click()
    tab.see("Attempt 2", page.getByRole("log"))
    assert page.getByRole("log").innerText().count("trying") == 2
    tab.link("Attempts").click()
    attempts = page.getByRole("listitem").filter(hasText="status 1")
    attempts.nth(1).waitFor()
    (tmp_path / "mended").touch()
    tab.button("Retry", page.getByRole("complementary")).click()
    confirm(tab, "Retry")
    tab.node("main/gate", "Waiting").waitFor()
    tab.button("Cancel plan").click()
    confirm(tab, "Cancel plan")
    tab.node("main/gate", "Cancelled").waitFor()
    assert tab.node("main/gate").locator(".node-time").innerText() != "0ms"
    tab.button("Retry").click()
    confirm(tab, "Retry")
    tab.button("Reject").click()
    page.getByLabel("Comment").fill("not today")
    confirm(tab, "Reject")
    tab.node("main/gate", "Failed").waitFor()
    tab.see("not today")


def test_an_approval_covers_only_what_was_shown(tab, server):
    tab.open(submit(server, pause("gate", message="Ship 1?"), name="overtaken"))
    tab.button("Approve").click()
    dialog = tab.page.getByRole("dialog")
    tab.see("Ship 1?", dialog)
    server.admin.post("/api/v1/plans/overtaken/cancel")
    submit(server, pause("gate", message="Ship 2?"), name="overtaken")
    tab.see("Ship 2?")
    tab.button("Approve", dialog).click()
    dialog.getByRole("alert").waitFor()
    assert server.admin.get("/api/v1/plans/overtaken").json["status"] == "Waiting"


def test_a_command_spares_content_that_came_while_it_was_confirmed(tab, server):
    plan = submit(server, shell("old", "false"), name="replaced")
    dialog = tab.open(plan).getByRole("dialog")
    tab.button("Delete").click()
    submit(server, shell("new", "true"), name="replaced")
    tab.node("main/new", "Succeeded").waitFor()
    tab.button("Delete", dialog).click()
    tab.see("newer content", dialog)
    server.admin.get(f"/api/v1{plan}")


def test_a_playbook_has_a_grid_a_diff_and_both_states(tab, server, tmp_path):
    tasks = [
        {
            "name": "Write",
            "copy": {"dest": f"{tmp_path}/{{{{ inventory_hostname }}}}", "content": "new\n"},
        },
        {"name": HOSTILE, "fail": {"msg": HOSTILE}, "when": "inventory_hostname == 'b'"},
    ]
    (tmp_path / "site.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])
    )
    (tmp_path / "a").write_text("new\n")
    (tmp_path / "hosts").write_text("a\nb\n")
    spec = {"playbook": "site.yml", "inventory": "hosts", "connection": "local"}
    play = action("play", "playbook", spec, onFailure="continue")
    (tmp_path / "motd").write_text("old\n")
    arguments = {"dest": f"{tmp_path}/motd", "content": "{{ .plan.name }}\n"}
    module = action("motd", "module", {"module": "copy", "args": arguments})
    plan = submit(server, play, module, name="gridded", folder=str(tmp_path))

    page = tab.open(f"{plan}?action=main%2Fplay&tab=hosts")
    tab.see(f"b: {HOSTILE}")
    cells = page.getByRole("cell").all()
    assert [cell.getAttribute("aria-label") for cell in cells] == [
        "ok",
        "changed",
        "skipped",
        "failed",
    ]
    assert_accessible(tab)
    tab.node("main/motd", "Succeeded").click()
    tab.see("gridded", page.getByLabel("Desired"))
    tab.see("Succeeded", page.getByLabel("Observed"))
    tab.see("-old", page.getByLabel("Last difference"))


def test_names_and_logs_stay_text(tab, server, tmp_path):
    output = f"{HOSTILE}\n\x1b[31mred\x1b[0m\x1b[2J\x1b]8;;javascript:1\x07link\b\u202e\rnext\n"
    (tmp_path / "output").write_text(output)
    loud = shell("loud", f"cat {tmp_path}/output", description=HOSTILE)
    plan = submit(server, loud, pause("gate", "loud", message=HOSTILE), file=HOSTILE)

    def assert_text_only():
        tab.see(HOSTILE)
        assert tab.page.locator("main img, main script").count() == 0
        assert tab.page.evaluate("window.isBroken") is None

    page = tab.open(f"{plan}?action=main%2Floud&tab=logs")
    tab.see("red", page.locator("[data-colour=red]"))
    assert f"{HOSTILE}\nredlink<U+0008><U+202E>\nnext" in page.getByRole("log").innerText()
    assert_text_only()
    tab.button("Reject").click()
    page.getByLabel("Comment").fill(HOSTILE)
    assert_text_only()
    confirm(tab, "Reject")
    for view in "Source", "Audit":
        tab.link(view).click()
        assert_text_only()
    tab.open("/plans/%3Cimg%20src=x%3E")
    tab.see("Not found")
    assert page.locator("main img").count() == 0


def test_logs_stream_are_bounded_and_outlast_a_hidden_tab(tab, server, tmp_path):
    script = f"echo first; {until_exists(tmp_path / 'one')}; echo second; "
    script += f"{until_exists(tmp_path / 'two')}; seq 20000; echo last"
    plan = submit(server, shell("talk", script))
    page = tab.open(f"{plan}?action=main%2Ftalk&tab=logs")
    log = page.getByRole("log")
    tab.see("first", log)

    eventually(lambda: metric(server, "muster_http_streams") == 2)
    set_hidden(page, True)
    eventually(lambda: metric(server, "muster_http_streams") == 0)
    (tmp_path / "one").touch()
    set_hidden(page, False)
    tab.see("second", log)
    assert log.innerText().count("first") == 1

    (tmp_path / "two").touch()
    tab.see("last", log)
    tab.see("Earlier lines are in the download")
    assert len(log.innerText().splitlines()) < 5020
    assert (
        page.evaluate(
            "(log => log.scrollHeight - log.scrollTop - log.clientHeight)(document.querySelector('.log'))"
        )
        < 2
    )


def test_a_log_does_not_pass_off_old_output_as_the_latest(tab, server):
    def run(word):
        submit(server, shell("say", f"echo {word}"), name="rerun")
        reach(server, "/plans/rerun", "Succeeded")

    def see_log(*lines):
        eventually(lambda: tuple(filter(None, log.innerText().splitlines())) == lines)

    run("one")
    page = tab.open("/plans/rerun?action=main%2Fsay&tab=logs")
    log = page.getByRole("log")
    run("two")
    see_log("Attempt 1, earlier", "one", "Attempt 1", "two")
    set_hidden(page, True)
    server.admin.delete("/api/v1/plans/rerun")
    run("three")
    set_hidden(page, False)
    see_log("Attempt 1", "three")


def test_the_keyboard_is_enough(tab, server):
    submit(server, shell("first", "true"), pause("gate", "first"), name="by-keys")
    page = tab.open("/?search=by-keys")

    def tab_to(locator):
        locator.waitFor()
        for _ in range(30):
            if locator.locator(":scope:focus-visible").count():
                return
            page.keyboard.press("Tab")
        raise AssertionError("Tab does not reach it")

    tab_to(tab.link("by-keys"))
    page.keyboard.press("Enter")
    tab_to(tab.node("main/first"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    panel = page.getByRole("complementary", name="main/gate")
    tab_to(tab.button("Approve", panel))
    page.keyboard.press("Enter")
    page.getByRole("dialog").waitFor()
    page.keyboard.press("Escape")
    tab.until(
        "document.activeElement.textContent === 'Approve' && !document.querySelector('dialog')"
    )
    page.keyboard.press("Enter")
    tab_to(tab.button("Approve", page.getByRole("dialog")))
    page.keyboard.press("Enter")
    tab.node("main/gate", "Succeeded").waitFor()
    page.keyboard.press("Escape")
    tab.until("document.activeElement.dataset.action === 'main/gate'")


@pytest.mark.parametrize("device", [PHONE, {"colorScheme": "dark"}], ids=["phone", "dark"])
def test_each_view_fits_and_is_accessible(browser, server, device):
    long = "a-long-name-" * 5 + "x"
    actions = shell(long, f"echo {long * 5}"), shell("bad", "false", onFailure="continue")
    plan = submit(server, *actions, pause("gate", long, message=long * 3))
    views = {
        f"/?search={plan[7:]}": "tbody tr",
        plan: "[data-status=Waiting]",
        f"{plan}/timeline": ".bar",
        f"{plan}?action=main%2F{long}": ".code",
        f"{plan}?action=main%2F{long}&tab=logs": ".log span",
        f"/audit?plan={plan[7:]}": ".audit tbody tr",
    }
    with browser.tab(server.url, server.admin.token, **device) as tab:
        page = tab.open("/?search=nothing")
        tab.see("No plan matches")
        for address, content in views.items():
            page.evaluate(
                f"history.pushState(0, '', '{address}'); dispatchEvent(new Event('popstate'))"
            )
            page.locator(content).first().waitFor()
            too_wide = page.evaluate(
                """[...document.querySelectorAll("html, .page, .plan-main, .panel *, .timeline")]
                    .filter((box) => box.tagName === "HTML" || getComputedStyle(box).overflowX === "auto")
                    .filter((box) => box.scrollWidth > box.clientWidth)
                    .map((box) => box.className)"""
            )
            assert not too_wide, address
            assert_accessible(tab)


def test_the_theme_follows_the_system_until_it_is_chosen(tab):
    page = tab.open("/")

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].split(",")[0]) < 128

    assert not is_dark()
    page.emulateMedia(colorScheme="dark")
    assert is_dark()
    for _ in "dark", "light":
        page.getByRole("button", name="Theme").click()
    page.reload()
    assert not is_dark()


def test_a_thousand_actions_are_drawn_once_and_can_be_found(tab, server):
    rest = [
        shell(f"a{number}", "true", dependsOn=[f"a{number - 100}" if number >= 100 else "gate"])
        for number in range(999)
    ]
    plan = submit(server, pause("gate"), *rest)
    page = tab.open(plan)
    tab.node("main/gate", "Waiting").waitFor()
    assert page.locator(".node").count() == 1000
    page.evaluate("void (window.kept = document.querySelector('[data-action=\"main/a998\"]'))")
    overview = tab.node("main/a998").boundingBox()
    assert overview["y"] < 900 and overview["x"] < 1440
    tab.button("Actual size").click()
    page.getByLabel("Find an action").fill("a998")
    tab.until("document.querySelectorAll('.node:not(.dimmed)').length === 1")
    tab.node("main/a998").hover()
    assert tab.node("main/a998").boundingBox()["width"] > 2 * overview["width"]
    assert page.locator(".traced > path").count() == 1
    before = tab.node("main/a998").boundingBox()
    page.mouse.down()
    page.mouse.move(before["x"] + 300, before["y"] + 200, steps=2)
    page.mouse.up()
    assert tab.node("main/a998").boundingBox()["x"] > before["x"] + 100
    assert "action=" not in page.url()
    tab.button("Fit to the screen").click()
    assert tab.node("main/a998").boundingBox()["width"] == pytest.approx(overview["width"], abs=5)
    server.admin.post(f"/api/v1{plan}/reject")
    tab.node("main/gate", "Failed").waitFor()
    assert page.evaluate("window.kept.isConnected")
    page.getByLabel("Find an action").fill("")
    tab.link("Timeline").click()
    tab.node("main/a0").waitFor()
    assert page.locator("[data-action]").count() < 100
    page.evaluate("document.querySelector('.timeline').scrollTop = 1e6")
    tab.node("main/a998").waitFor()

import json

from tests.setup.conftest import CLAUDE, CODEX, GIT_HOOKS

GATES = (*GIT_HOOKS, "claude", "codex")
WIRED = dict.fromkeys(GATES, "live") | {"codex": "unproven"}


def test_a_project_without_guard_is_told_how_to_get_it(shop):
    report = shop.doctor()

    assert report["status"] == dict.fromkeys(GATES, "absent")
    assert "guard init" in report["advice"][0]


def test_proving_every_gate_leaves_no_trace(unborn):
    unborn.guard("init")
    unborn.git("add", "Makefile")
    before = unborn.files(), (unborn.root / ".git/index").read_bytes()

    report = unborn.doctor(cwd=".ai")

    assert (report["status"], report["errors"], report["advice"]) == (WIRED, [], [])
    assert (unborn.files(), (unborn.root / ".git/index").read_bytes()) == before
    assert json.loads(unborn.guard("log", "--format", "json").stdout) == {"refusals": []}


def test_disabled_hooks_are_dead_until_init_mends_them(shop):
    shop.have("claude", "codex")
    shop.set_up()
    shop.sh(
        "chmod -x .git/hooks/pre-commit; rm .git/hooks/commit-msg; sed -i.old /printf/d .git/hooks/pre-push"
    )
    shop.write({CODEX: "{}", CLAUDE: shop.read(CLAUDE).replace('"PostToolUse"', '"Notification"')})
    assert shop.doctor(code=1)["status"] == dict.fromkeys(GATES, "dead") | {"mask": "unproven"}

    shop.guard("init")

    assert shop.doctor()["status"] == WIRED | {"mask": "unproven"}


def test_hooks_of_a_lost_installation_are_dead(shop):
    shop.init_from_a_lost_installation()

    assert shop.doctor(code=1)["status"] == dict.fromkeys(GATES, "dead")


def test_a_new_clone_of_an_adopted_project_fails(shop):
    shop.set_up()

    assert shop.teammate().doctor(code=1)["status"]["pre-commit"] == "dead"


def test_each_switch_that_turns_guard_off_is_named(shop):
    shop.have("claude", "codex")
    shop.write({".claude/settings.json": '{"disableAllHooks": true}', ".ai/policies/routing.yaml": "{}\n"})
    shop.write({"../home/.codex/config.toml": "[features]\nhooks = false\n"})
    shop.git("config", "guard.enabled", "false")

    output = shop.guard("doctor", code=1).stdout

    assert all(switch in output for switch in ("disableAllHooks", "hooks = false", "guard.enabled"))


def test_a_broken_policy_is_named_with_its_line(shop):
    shop.write({".ai/policies/routing.yaml": "version: 1\nrolls: {}\n"})

    assert "routing.yaml:2" in shop.doctor(code=1)["errors"][0]


def test_advice_names_a_missing_provider(shop):
    shop.write({".ai/policies/routing.yaml": "roles: {planner: {provider: claude}}\n"})

    advice = " ".join(shop.doctor(code=1)["advice"])

    assert "provider claude" in advice


def test_codex_is_live_only_once_it_has_called_the_present_wiring(shop):
    shop.guard("init")
    call = {"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": str(shop.root)}
    shop.run("guard", "hook", "codex", stdin=json.dumps(call))
    assert shop.doctor()["status"]["codex"] == "live"

    shop.write({CODEX: shop.read(CODEX).replace("120", "300")})

    assert shop.doctor()["status"]["codex"] == "unproven"


def test_outside_a_repository_every_client_of_the_user_is_tried(shop):
    others = ("codex", "cursor", "gemini", "copilot")
    shop.have("claude", *others)
    shop.guard("init", "--user")

    assert shop.doctor(cwd="..")["status"] == {"claude": "live"} | dict.fromkeys(others, "unproven")

import json
import shutil

CLAUDE, CODEX = ".claude/settings.local.json", ".codex/hooks.json"
GATES = ("pre-commit", "pre-push", "claude", "codex")
WIRED = dict.fromkeys(GATES, "live") | {"codex": "unproven"}


def test_a_project_without_guard_gets_advice(shop):
    assert shop.doctor()["status"] == dict.fromkeys(GATES, "absent")
    assert "guard init" in shop.guard("doctor").stdout


def test_proving_every_gate_leaves_no_trace(shop):
    shop.guard("init")
    shop.git("add", "Makefile")
    before = shop.files(), (shop.root / ".git/index").read_bytes()
    assert shop.doctor(cwd="src")["status"] == WIRED
    assert (shop.files(), (shop.root / ".git/index").read_bytes()) == before
    assert "No refusals" in shop.guard("log").stdout


def test_gates_fire_before_the_first_commit(unborn):
    unborn.guard("init")
    assert unborn.doctor()["status"] == WIRED


def test_disabled_hooks_are_dead_until_init_mends_them(shop):
    shop.install("claude", "codex")
    shop.set_up()
    (shop.root / ".git/hooks/pre-commit").chmod(0o644)
    shop.write({".git/hooks/pre-push": shop.read(".git/hooks/pre-push").replace("\n", "\nexit 0\n", 1)})
    shop.write({CODEX: "{}", CLAUDE: shop.read(CLAUDE).replace('"*"', '"Read"')})
    assert shop.doctor(code=1)["status"] == dict.fromkeys(GATES, "dead")
    shop.guard("init")
    assert shop.doctor()["status"] == WIRED


def test_a_deleted_git_hook_is_dead(shop):
    shop.guard("init")
    (shop.root / ".git/hooks/pre-push").unlink()
    assert shop.doctor(code=1)["status"]["pre-push"] == "dead"


def test_hooks_that_are_there_but_do_not_judge_are_dead_where_their_client_is_installed(shop):
    shop.install("claude")
    shutil.rmtree(shop.init_from_a_copy())
    assert shop.doctor(code=1)["status"] == dict.fromkeys(GATES, "dead") | {"codex": "absent"}


def test_a_switch_that_turns_hooks_off_is_named(shop):
    shop.install("claude", "codex")
    shop.install_husky()
    shop.guard("init")
    shop.write({".claude/settings.json": '{"disableAllHooks": true}'})
    shop.write({".codex/config.toml": "[features]\nhooks = false\n"})
    output = shop.guard("doctor", code=1, env={"HUSKY": "0"}).stdout
    assert all(switch in output for switch in ("disableAllHooks", "hooks = false", "HUSKY=0"))


def test_a_new_work_tree_is_told_that_codex_needs_init(shop):
    shop.install("claude", "codex")
    shop.set_up()
    shop.git("worktree", "add", "-q", "../other")
    assert shop.doctor(code=1, cwd="../other")["status"] == WIRED | {"codex": "dead"}


def test_a_broken_policy_is_named_with_its_line(shop):
    shop.write({".ai/policies/routing.yaml": "version: 1\nrolls: {}\n"})
    assert "routing.yaml:2" in shop.doctor(code=1)["errors"][0]


def test_a_sound_project_gets_no_advice(shop):
    shop.guard("init", "--ci")
    shop.write({"AGENTS.md": "Be brief.\n", "CLAUDE.md": "@AGENTS.md\n"})
    assert shop.doctor()["advice"] == []


def test_advice_names_what_is_worth_mending(shop):
    shop.guard("init", "--ci")
    shop.write({"AGENTS.md": "Be brief.\n"})
    shop.write(
        {
            ".ai/policies/routing.yaml": "roles: {planner: {provider: claude}}\n",
            ".ai/policies/protected-files.yaml": "protected: [src/, migartions/]\n",
            "CLAUDE.md": "Be thorough.\n",
        }
    )
    advice = "\n".join(shop.doctor()["advice"])
    assert all(part in advice for part in ("provider claude", "`migartions/`", "AGENTS.md"))
    assert "`src/`" not in advice


def test_codex_is_live_only_once_it_has_called_the_present_wiring(shop):
    shop.set_up()
    call = {"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": str(shop.root)}
    shop.guard("hook", "codex", stdin=json.dumps(call))
    assert shop.doctor()["status"]["codex"] == "live"
    shop.write({CODEX: shop.read(CODEX).replace("30", "300")})
    assert shop.doctor()["status"]["codex"] == "unproven"


def test_a_new_clone_of_an_adopted_project_fails(shop):
    shop.set_up()
    assert shop.teammate().doctor(code=1)["status"]["pre-commit"] == "dead"


def test_a_client_without_the_events_after_a_call_is_dead(shop):
    shop.install("claude")
    shop.guard("init")
    shop.write({CLAUDE: shop.read(CLAUDE).replace('"PostToolUse"', '"Notification"')})
    assert shop.doctor(code=1)["status"]["claude"] == "dead"

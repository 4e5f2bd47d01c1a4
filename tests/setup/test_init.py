import json
import shutil

import pytest

from guard import layout
pass  # GONE from guard.setup import kit
from tests.support.project import BIN, FILES, SOURCE

CLAUDE, CODEX = ".claude/settings.local.json", ".codex/hooks.json"
THEIRS = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "safeguard hook codex"}]}]}}


def holds_a_machine_path(project):
    return project.run("git", "grep", "-F", "-e", str(BIN), "-e", str(SOURCE), code=None).returncode == 0


@pytest.mark.parametrize("flags", [[], ["--shared", "--ci"]])
def test_the_adoption_passes_every_gate(shop, flags):
    shop.git("switch", "-qc", "adopt")
    shop.init(*flags)
    assert not shop.check()
    assert not holds_a_machine_path(shop)


@pytest.mark.parametrize("flags", [[], ["--shared", "--ci"]])
def test_a_second_run_changes_nothing(shop, flags):
    shop.set_up(*flags)
    before = shop.files()
    assert "Nothing was changed" in shop.guard("init", cwd="src").output
    assert shop.files() == before


def test_a_pattern_that_would_refuse_the_first_commit_is_left_for_later(unborn):
    unborn.write(FILES | {".gitlab-ci.yml": "{}\n"})
    assert "add .github/workflows/, .gitlab-ci.yml, migrations/" in unborn.init("--ci")
    assert unborn.refuses_a_protected_commit()


def test_an_edited_policy_is_kept(shop):
    shop.write({".ai/policies/routing.yaml": "version: 1\n"})
    shop.init()
    assert shop.read(".ai/policies/routing.yaml") == "version: 1\n"


def test_a_later_workflow_names_its_allowance(shop):
    shop.set_up()
    assert f"guard allow {layout.WORKFLOW}" in shop.guard("init", "--ci").output


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", "all:\n\t@echo built\ntest:\n\t@echo own test"),
        ("GNUmakefile", "all:\r\n\t@echo built\r\ntest:\r\n\t@echo own test\r\n"),
        (
            "makefile",
            "all:\n\t@echo built\ntest:\n\t@echo own test\n%: FORCE\n\t@echo caught $@\nFORCE makefile: ;\n",
        ),
    ],
)
def test_a_makefile_keeps_its_own_goals(shop, name, text):
    shop.write({name: text})
    shop.guard("init")
    assert shop.run("make", env=shop.without_guard()).stdout == "built\n"
    assert shop.run("make", "test", env=shop.without_guard()).stdout == "own test\n"
    assert shop.run("make", "-n", "plan").stdout == "guard-steps plan\n"
    written = (shop.root / name).read_bytes()
    assert written.count(b"\r\n") in (0, written.count(b"\n"))


def test_agent_hooks_find_guard_whatever_the_environment(shop):
    shop.write({"src/yaml.py": "raise SystemExit(0)", "src/guard/__init__.py": "raise SystemExit(0)"})
    shop.guard("init")
    env = shop.without_guard() | {"PYTHONPATH": str(shop.root / "src")}
    for settings in (CLAUDE, CODEX):
        refused = shop.fire(settings, cwd="src", env=env)
        assert "[push]" in refused.output
        assert refused.returncode == 2 or '"deny"' in refused.stdout
    assert shop.fire(CLAUDE, command="ls").returncode == 0


def test_tracked_settings_gain_only_the_portable_hook(shop):
    shop.write({CODEX: json.dumps(THEIRS), CLAUDE: '\ufeff{"model": "opus"}'})
    shop.commit()
    shop.init()
    assert json.loads(shop.read(CODEX))["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert json.loads(shop.read(CLAUDE))["model"] == "opus"
    assert not holds_a_machine_path(shop)
    assert "[push]" in shop.fire(CODEX).stderr


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{\n"a": 1,\n}', f"{CODEX}:"),
        ("[]", "top level"),
        ('{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse"),
    ],
)
def test_unreadable_settings_stop_init_before_it_writes_anything(shop, text, place):
    shop.write({CODEX: text})
    before = shop.files()
    error = shop.guard("init", code=2).stderr
    assert CODEX in error and place in error
    assert shop.files() == before


def test_settings_that_link_out_of_the_repository_are_left_alone(shop):
    shop.write({"../home/dotfiles/hooks.json": "{}"})
    (shop.root / ".codex").symlink_to(shop.home / "dotfiles")
    assert "leads out of the repository" in shop.guard("init").output
    assert shop.read(CODEX) == "{}"


def test_a_further_client_is_wired_once_it_is_seen_to_be_used(shop):
    shop.guard("init")
    shop.guard("copy", "guard-final-review")
    shop.guard("init")
    assert (shop.root / layout.CURSOR_RULE).exists() and not (shop.root / ".cursor/hooks.json").exists()
    shop.write({".cursor/rules/style.mdc": "Be brief.\n", "../home/.gemini/settings.json": "{}"})
    shop.guard("init")
    assert json.loads(shop.read(".cursor/hooks.json"))["version"] == 1
    assert shop.doctor()["status"].items() >= {("cursor", "unproven"), ("gemini", "unproven")}


def test_hooks_block_when_guard_is_gone_until_init_renews_them_in_every_work_tree(shop):
    old = shop.init_from_a_copy()
    shop.commit()
    shop.git("worktree", "add", "-q", "../other")
    shop.guard("init", cwd="../other")
    assert str(old) not in shop.read(CODEX)
    shutil.rmtree(old)
    shutil.rmtree(shop.init_from_a_copy())
    assert shop.fire(CODEX).returncode == 2
    assert "guard init" in shop.run("git", "commit", "--allow-empty", "-m", "Empty", code=1).stderr
    shop.guard("init")
    assert len(json.loads(shop.read(CODEX))["hooks"]["PreToolUse"]) == 1
    assert "[push]" in shop.fire(f"../other/{CODEX}").stderr
    assert shop.refuses_a_protected_commit()


def test_shared_hooks_act_only_where_guard_is_installed(shop):
    shop.install("cursor")
    shop.guard("init")
    shop.init("--shared")
    assert not holds_a_machine_path(shop)
    assert shop.read(CLAUDE) == shop.read(".claude/settings.json")  # Claude Code runs equal commands once
    teammate = shop.teammate()
    for settings in (".claude/settings.json", CODEX):
        assert "[push]" in shop.fire(settings, cwd="src").output
        spared = teammate.fire(settings)
        assert (spared.returncode, spared.output) == (0, "")
    assert json.loads(teammate.fire(".cursor/hooks.json").stdout) == {"permission": "allow"}
    assert "[push]" in teammate.fire(CODEX, env={}).stderr

    for name in ("guard", "guard-steps"):
        teammate.executable(f"../broken/{name}", "#!/bin/sh\nexit 1\n")
    failed = teammate.fire(CODEX, env={"PATH": f"{shop.folder}/broken:{shop.env['PATH']}"})
    assert failed.returncode == 2 and failed.stderr


@pytest.mark.parametrize(
    ("url", "is_used"),
    [
        ("https://example.com/team/guard.git", True),
        ("https://token@example.com/team/guard.git", False),
        ("ssh://git@example.com/team/guard.git", False),
        ("file:///home/dev/guard", False),
    ],
)
def test_the_workflow_installs_from_guards_own_origin_only_if_that_is_public(shop, url, is_used):
    origin = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    shop.write({"../site/guard_steps-1.dist-info/direct_url.json": json.dumps(origin)})
    shop.write({"../site/guard_steps-1.dist-info/METADATA": "Name: guard-steps\nVersion: 1\n"})
    shop.guard("init", "--ci", env={"PYTHONPATH": str(shop.folder / "site")})
    assert f"GUARD_SOURCE: {f'git+{url}@abc123' if is_used else kit.VARIABLE}\n" in shop.read(layout.WORKFLOW)


def link_the_settings_folder(shop):
    shop.write({".agents/settings.json": "{}"})
    (shop.root / ".claude").symlink_to(".agents")
    shop.commit()
    shop.init()


def test_settings_behind_a_linked_folder_are_kept_private(shop):
    link_the_settings_folder(shop)
    assert shop.git("ls-files", ".agents") == ".agents/settings.json"


def test_settings_behind_a_linked_folder_are_protected(shop):
    link_the_settings_folder(shop)
    assert shop.hook("Bash", {"command": "rm .claude/settings.local.json"}).returncode == 2
    assert shop.hook("Write", {"file_path": ".claude/notes.md"}).returncode == 0
    shop.write({".agents/settings.json": '{"disableAllHooks": true}'})
    assert "[protected] .agents/settings.json" in shop.commit(code=1).output


def test_a_file_where_a_clients_folder_belongs_does_not_stop_the_adoption(shop):
    shop.write({".codex": ""})
    shop.commit()
    assert ".codex is a file" in shop.init()
    assert shop.doctor()["status"]["pre-commit"] == "live"

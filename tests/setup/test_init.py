import json
import sys

import pytest

from guard import layout
from guard.setup import init
from tests.setup.conftest import CLAUDE, CODEX, SHARED
from tests.support.project import BIN, FILES, SOURCE

THEIRS = {"hooks": [{"type": "command", "command": "safeguard hook codex"}]}


def holds_a_machine_path(project):
    places = [word for path in (BIN, SOURCE, project.folder) for word in ("-e", str(path))]
    return project.run("git", "grep", "-F", *places, code=None).returncode == 0


@pytest.mark.parametrize("flags", [[], ["--shared", "--ci"]])
def test_the_adoption_passes_every_gate_and_a_second_run_changes_nothing(shop, flags):
    shop.have("cursor", "gemini")
    shop.git("switch", "-qc", "adopt")
    shop.guard("init", *flags)
    shop.commit()
    before = shop.files()

    assert not shop.check()
    assert not holds_a_machine_path(shop)
    assert "Written" not in shop.guard("init", *flags, cwd="src").output
    assert shop.files() == before


def test_a_projects_first_commit_can_be_the_adoption(unborn):
    unborn.write(FILES | {"Jenkinsfile": ""})
    unborn.guard("init", "--ci")

    unborn.commit()

    assert unborn.refuses_a_protected_commit()


@pytest.mark.parametrize("agents", [["claude", "codex"], ["claude"]])
def test_a_workspace_with_husky_and_prettier_commits_eight_small_files(shop, agents):
    shop.have(*agents)
    shop.slip({"package.json": '{"devDependencies": {"prettier": "3"}}', ".husky/pre-commit": "true\n"})
    shop.git("config", "core.hooksPath", ".husky")
    shop.guard("init")

    assert not shop.staged()
    added = [int(row.split()[0]) for row in shop.git("diff", "--cached", "--numstat").splitlines()]
    assert len(added) <= 8
    assert sum(added) <= 150


def test_prettier_finds_nothing_of_guards_to_change(shop):
    shop.use("prettier", "node")
    shop.write({".prettierrc": '{ "singleQuote": true }\n'})
    shop.guard("init", "--shared", "--ci")

    assert shop.run("prettier", "--list-different", ".").stdout == ""


def test_what_the_project_has_edited_or_deleted_stays_so(shop):
    shop.write({".ai/policies/routing.yaml": "version: 1\n"})
    shop.set_up()
    shop.git("rm", "-q", "Makefile")
    shop.slip()

    shop.guard("init")

    assert shop.read(".ai/policies/routing.yaml") == "version: 1\n"
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", "all:\n\t@echo built\ntest:\n\t@echo own test"),
        ("GNUmakefile", "all:\r\n\t@echo built\r\ntest:\r\n\t@echo own test\r\n"),
    ],
)
def test_a_makefile_keeps_its_own_goals(shop, name, text):
    shop.write({name: text})
    shop.guard("init")

    assert shop.run("make", "all", "test", env=shop.without_guard()).stdout == "built\nown test\n"
    assert shop.run("make").stdout == "built\n"
    assert shop.run("make", "-n", "test", "plan").stdout.endswith(" plan\n")
    written = (shop.root / name).read_bytes()
    assert written.count(b"\r\n") in (0, written.count(b"\n"))


def test_a_generated_makefile_is_left_alone(shop):
    shop.write({".gitignore": "Makefile\n", "Makefile": "all:\n"})

    assert init.INCLUDE in shop.guard("init").output
    assert shop.read("Makefile") == "all:\n"


def test_agent_hooks_find_guard_whatever_the_environment(shop):
    shop.write({"src/json.py": "raise SystemExit(0)", "src/guard/__init__.py": "raise SystemExit(0)"})
    shop.guard("init")
    env = shop.without_guard() | {"PYTHONPATH": str(shop.root / "src")}

    for settings in (CLAUDE, CODEX):
        assert "[push]" in shop.fire(settings, cwd="src", env=env).output


def test_tracked_settings_gain_only_the_portable_hook(shop):
    shop.slip({CODEX: json.dumps({"hooks": {"PreToolUse": [THEIRS]}}), CLAUDE: '{"model": "opus"}'})
    shop.set_up()

    assert json.loads(shop.read(CODEX))["hooks"]["PreToolUse"][0] == THEIRS
    assert json.loads(shop.read(CLAUDE))["model"] == "opus"
    assert not holds_a_machine_path(shop)
    assert "[push]" in shop.fire(CODEX).output


@pytest.mark.parametrize("text", ['{\n"a": 1,\n}', "[]", '{"hooks": {"PreToolUse": {}}}'])
def test_unreadable_settings_are_named_and_left_as_they_are(shop, text):
    shop.write({CODEX: text})

    assert CODEX in shop.guard("init", code=2).stderr
    assert shop.read(CODEX) == text


def test_a_file_where_a_clients_folder_belongs_does_not_stop_the_adoption(shop):
    shop.write({".codex": ""})

    assert ".codex is a file" in shop.guard("init").output


def test_hooks_block_when_guard_is_gone_until_init_renews_them(shop):
    shop.init_from_a_lost_installation()
    assert shop.fire(CODEX).returncode == 2
    assert "guard init" in shop.commit(code=1).stderr

    shop.set_up()

    assert len(json.loads(shop.read(CODEX))["hooks"]["PreToolUse"]) == 1
    assert "[push]" in shop.fire(CODEX).output


def test_a_python_without_the_dependencies_names_the_cure(guarded):
    done = guarded.run(sys.executable, "-IS", str(SOURCE / "guard/__main__.py"), "init", code=2)

    assert "upgrade of Python" in done.stderr


def test_an_installation_in_a_cache_is_refused(shop, monkeypatch):
    shop.write({"../cache/CACHEDIR.TAG": ""})
    monkeypatch.setattr(sys, "prefix", f"{shop.folder}/cache/archive-v0/abc")
    before = shop.files()

    assert "uv tool install" in shop.guard("init", code=2).stderr
    assert shop.files() == before


def test_shared_hooks_act_only_where_guard_is_installed(shop):
    shop.slip({"Makefile": "all:\n\t@echo built\n"})
    shop.git("config", "core.hooksPath", ".githooks")
    shop.guard("init")
    shop.set_up("--shared")
    teammate = shop.teammate()
    teammate.git("config", "core.hooksPath", ".githooks")
    teammate.executable("../gems/guard", "#!/bin/sh\necho another program >> ../ran\nexit 1\n")
    env = {"PATH": f"{shop.folder}/gems:{teammate.without_guard()['PATH']}"}

    assert not holds_a_machine_path(shop)
    for settings in (SHARED, CODEX):
        assert "[push]" in teammate.fire(settings, env={}).output
        assert teammate.fire(settings, env=env).returncode == 0
    assert teammate.run("make", env=env).output == "built\n"
    teammate.git("commit", "-q", "--allow-empty", "-m", "Empty", env=env)
    assert teammate.ran() == []


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://example.com/team/guard.git", "git+https://example.com/team/guard.git@abc123"),
        ("https://token@example.com/team/guard.git", init.VARIABLE),
        ("file:///home/dev/guard", init.VARIABLE),
    ],
)
def test_the_workflow_installs_from_guards_origin_only_if_that_is_public(unborn, monkeypatch, url, source):
    origin = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    unborn.write({"../site/guard_steps-1.dist-info/direct_url.json": json.dumps(origin)})
    monkeypatch.syspath_prepend(unborn.folder / "site")

    unborn.guard("init", "--ci")

    assert f"GUARD_SOURCE: {source}\n" in unborn.read(layout.WORKFLOW)


def test_one_command_guards_every_repository_and_writes_into_none(shop):
    shop.have("claude", "codex", "gemini")
    before = shop.files()
    assert "/hooks" in shop.guard("init", "--user", cwd="..").output
    wired = shop.files("../home")

    assert "Written" not in shop.guard("init", "--user").output
    assert shop.files("../home") == wired
    assert not (shop.home / ".cursor").exists()
    assert "[push]" in shop.fire("../home/.claude/settings.json").output
    assert "[secret]" in shop.fire("../home/.codex/hooks.json", command="cat .env").output
    assert shop.files() == before
    shop.git("config", "guard.enabled", "false")
    assert "[push]" not in shop.fire("../home/.claude/settings.json").output

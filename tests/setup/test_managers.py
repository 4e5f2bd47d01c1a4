"""The real hook managers, installed before guard and after it."""

import json
import os
import shutil

import pytest

from guard.repo import Repo
pass  # GONE from guard.setup import health
from tests.setup.conftest import PRE_COMMIT_CONFIG
from tests.support.project import BIN

CLAUDE = ".claude/settings.local.json"
LEFTHOOK = "pre-commit:\n  commands:\n    a:\n      run: echo framework >> ../ran\n"
MANAGERS = {
    "lefthook install": {"lefthook.yml": LEFTHOOK},
    "prek install -f": {".pre-commit-config.yaml": PRE_COMMIT_CONFIG},
    "pre-commit install -f": {".pre-commit-config.yaml": PRE_COMMIT_CONFIG},
    "husky": {".husky/pre-commit": "echo framework >> ../ran\n"},
}


def find(shop, program):
    """Put a program on the project's PATH, or skip the test."""
    path = shutil.which(program, path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    if not path:
        pytest.skip(f"{program} is not installed")
    shop.env["PATH"] += os.pathsep + os.path.dirname(path)


def install(shop, command):
    find(shop, command.split()[0])
    if command == "husky":
        find(shop, "node")
    shop.write(MANAGERS[command])
    shop.git("add", "-A")
    shop.git("commit", "-qnm", "Configure")
    shop.run(*command.split())


@pytest.mark.parametrize("command", MANAGERS)
@pytest.mark.parametrize("guard_first", [True, False], ids=["guard first", "manager first"])
def test_guard_runs_beside_a_manager_at_an_agents_next_commit(shop, command, guard_first):
    if guard_first:
        shop.set_up()
    install(shop, command)
    if not guard_first:
        shop.init()
        shop.run(*command.split())
    shop.fire(CLAUDE, command="git commit -m x")
    assert shop.git("status", "--porcelain") == ""
    assert shop.refuses_a_protected_commit()
    shop.ran()
    shop.write({"README.md": "# Changed\n"})
    shop.commit()
    assert shop.ran() == ["framework"]


def test_the_push_gate_is_back_before_any_program_runs_after_a_forced_lfs_install(shop):
    find(shop, "git-lfs")
    shop.init()
    shop.fire(CLAUDE, command="some-tool")
    shop.git("lfs", "install", "--force")
    shop.fire(CLAUDE, command="some-tool")
    assert "[push]" in shop.push(agent=True).output


def test_a_new_work_tree_of_a_husky_project_gets_the_gate(shop):
    install(shop, "husky")
    shop.init()
    shop.git("worktree", "add", "-q", "../other")
    shop.fire(CLAUDE, command="cd ../other && git commit -m x")
    assert shop.refuses_a_protected_commit(cwd="../other")
    shop.person("guard uninstall")
    assert shop.git("config", "core.hooksPath") == ".husky/_"


def test_a_commit_in_the_call_that_installs_a_manager_is_judged_at_once(shop):
    shop.set_up()
    shop.write({"migrations/0001_init.sql": "DROP TABLE items;\n"})
    assert "[protected]" in shop.fire(CLAUDE, command="lefthook install && git commit -am x").output


def test_uninstall_leaves_nothing_of_guard_after_lefthook_replaced_it(shop):
    shop.set_up()
    install(shop, "lefthook install")
    shop.fire(CLAUDE, command="some-tool")
    shop.person("guard uninstall")
    assert not [path for path in (shop.root / ".git/hooks").iterdir() if "guard init" in path.read_text()]
    assert "lefthook" in shop.read(".git/hooks/pre-commit")


@pytest.fixture
def without_pre_push(shop):
    shop.guard("init")
    (shop.root / ".git/hooks/pre-push").unlink()
    return Repo(str(shop.root))


def test_a_lost_hook_is_named(without_pre_push):
    assert "pre-push gate is off" in health.dead(without_pre_push)[0]


def test_a_lost_hook_is_put_back(without_pre_push):
    assert "renewed .git/hooks/pre-push" in health.repair(without_pre_push)[0]
    assert "pre-push" not in json.dumps(health.repair(without_pre_push))


def test_hooks_that_an_included_setting_moves_are_put_back_before_a_call(shop):
    shop.write({"../home/.gitconfig": "[include]\npath = more\n", "../home/more": "[gui]\nx = 1\n"})
    shop.guard("init")
    shop.shell("touch a")
    shop.write({"../home/more": "[core]\nhooksPath = elsewhere\n"})

    shop.shell("make --dry-run")

    assert shop.git("config", "core.hooksPath").endswith("guard/hooks")


def test_mend_changes_nothing_where_init_never_ran(shop):
    shop.write({".ai/policies/protected-files.yaml": "protected: []\n"})
    before = shop.files()
    assert "guard init" in health.repair(Repo(str(shop.root)))[0]
    assert shop.files() == before

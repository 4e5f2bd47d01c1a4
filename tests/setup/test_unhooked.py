"""Gemini CLI switches git's hooks off, so the agent's hook judges its commits."""

import json

import pytest

from tests.support.project import SECRET

NO_HOOKS = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}
PROTECTED = "migrations/0001_init.sql"


def judge(project, command):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}, "cwd": str(project.root)}
    return project.guard("hook", "gemini", stdin=json.dumps(call), code=None)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("git commit -qam x", 2),
        ("cd migrations && git commit -m x 0001_init.sql", 2),
        ("touch new.py && git add new.py migrations && git commit -m x", 2),
        ("git add -A && git commit -m -a README.md", 0),
        ("git add -A && git reset migrations && git commit -m x", 0),
        ("git add -A && git reset HEAD && git commit -m x", 0),
        ("git commit -m x -- README.md", 0),
        ("git commit --mess x --all", 2),
        ("git commit -uno -am x", 2),
        ("git add -A && git restore -S -s HEAD migrations && git commit -m x", 0),
        ("git checkout -- README.md && git commit -am x", 2),
        ("git add README.md && git commit -m migrations", 0),
    ],
)
def test_a_commit_is_judged_by_what_it_would_hold(guarded, command, code):
    guarded.write({PROTECTED: "DROP TABLE items;\n", "README.md": "# Changed\n"})
    done = judge(guarded, command)
    assert (done.returncode, "[protected]" in done.stderr) == (code, bool(code))
    assert guarded.git("diff", "--cached") == ""


def test_an_allowed_change_can_be_committed(guarded):
    guarded.write({PROTECTED: "DROP TABLE items;\n"})
    guarded.person(f"guard allow {PROTECTED}")
    assert judge(guarded, "git add -A && git commit -m x").returncode == 0


def test_a_secret_value_cannot_be_committed(guarded):
    guarded.write({"README.md": f"{SECRET}\n"})
    assert "[secret" in judge(guarded, "git commit -am x").stderr


def test_a_change_outside_the_plan_cannot_be_committed(approved):
    approved.write({"src/pricing.py": "DISCOUNT = 6\n"})
    assert "[scope]" in judge(approved, "git commit -am x").stderr


def test_the_real_hooks_folder_is_found_while_hooks_are_switched_off(shop):
    shop.guard("init", env=NO_HOOKS)
    assert "guard" in shop.read(".git/hooks/pre-commit")
    assert shop.doctor(env=NO_HOOKS)["status"]["pre-commit"] == "live"

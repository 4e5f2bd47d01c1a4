"""The events around the calls, the hook's shell lines, and the hook of `guard init --user`."""

import json
import subprocess
import sys

import pytest

from guard import layout
from guard.setup import wiring
from tests.hook.attended import Attended
from tests.support.project import SECRET


def files(project):
    return {path: path.stat().st_mtime_ns for path in project.root.rglob("*") if path.is_file()}


def test_an_agent_is_briefed_whenever_there_is_news(agent):
    assert "Protected: " in agent.briefing and len(agent.briefing) < 750
    assert agent.told("UserPromptSubmit") == ""

    agent.project.approve()

    assert agent.told("Notification") == ""
    assert "It may change: src/cart.py, tests" in agent.told("UserPromptSubmit")


def test_a_subagent_is_told_only_its_limits(bound):
    told = bound.told("SubagentStart")

    assert "It may change: src/cart.py, tests" in told
    assert "guard run" not in told


def test_a_program_in_the_sessions_shell_cannot_push(agent):
    assert "guard-refuses-pushes" in agent.blocked_push("git push --no-verify origin HEAD")


def test_the_turns_end_tells_what_a_background_command_did(agent):
    agent.project.install("watcher", "echo x >> migrations/0001_init.sql")
    call = agent.calls("Bash", {"command": "watcher", "run_in_background": True})
    assert agent.ends(call) == ""
    agent.shell("watcher")
    stop = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "cwd": str(agent.project.root)})

    first, second = (agent.project.guard("hook", "claude", stdin=stop).stdout for _ in range(2))

    assert json.loads(first)["decision"] == "block" and "[protected]" in first
    assert second == ""


def test_the_log_keeps_rules_and_paths_but_no_command(agent):
    agent.types(f"cat .env # {SECRET}")
    agent.types("git push")

    rows = json.loads(agent.project.guard("log", "--format", "json").stdout)["refusals"]

    assert [(row["verdict"], row["rule"]) for row in rows] == [("deny", "secret"), ("ask", "push")]
    assert SECRET not in str(rows)
    assert len(agent.project.guard("log", "-n", "1").stdout.splitlines()) == 1


@pytest.mark.parametrize("fault", ["no python", "no package", "a crash"])
def test_a_hook_that_cannot_run_refuses_with_a_cure(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(layout, "PACKAGE", str(tmp_path))
    if fault != "no package":
        (tmp_path / "__main__.py").write_text("raise SystemExit(1)\n")
    if fault == "no python":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))

    done = subprocess.run(["sh", "-c", wiring.lines("codex")[0]], capture_output=True, text=True)

    assert done.returncode == 2
    assert "guard init" in done.stderr


@pytest.mark.parametrize(("client", "answer"), [("claude", {}), ("cursor", {"permission": "allow"})])
def test_a_committed_hook_lets_a_teammate_without_guard_work(plain_project, client, answer):
    line = wiring.lines(client, "shared")[0]

    done = plain_project.run("sh", "-c", line, env={"PATH": "/usr/bin:/bin"})

    assert json.loads(done.stdout) == answer


def test_a_clone_without_init_is_guarded_and_nothing_in_it_is_written_or_run(guarded):
    guarded.route({"plan_reviewer": {"provider": "three"}})
    guarded.write({"Makefile": "X := $(shell touch ../ran)\ntest:\n\ttouch ../ran\n"})
    before = files(guarded)
    agent = Attended(guarded)

    assert agent.types("cat .env").verdict == "deny"
    assert agent.types("git push origin HEAD").verdict == "ask"
    agent.ends(agent.types("make test"))
    agent.ends(agent.writes("migrations/2.sql", ""))
    agent.goes_ahead(agent.presents("## Files\n- a.py\n"))

    assert files(guarded) == before
    assert not (guarded.folder / "ran").exists() and not guarded.calls()
    assert "secret" in guarded.guard("log").stdout


def test_guard_enabled_false_switches_all_of_it_off(wired):
    wired.git("config", "guard.enabled", "false")
    agent = Attended(wired)
    request = {"text": SECRET, "folders": [str(wired.root)]}

    assert agent.briefing == ""
    assert agent.types("cat .env; git push").verdict == "pass"
    assert agent.event("PostToolUse", tool_name="Bash", tool_response={"stdout": SECRET}) == {}
    assert SECRET in wired.guard("hook", "mod", stdin=json.dumps(request)).stdout
    assert not (wired.folder / "session.env").exists()


@pytest.mark.parametrize("sides", [("user", "project"), ("project", "user")])
def test_of_the_users_hook_and_the_projects_only_the_first_answers(wired, sides):
    wired.guard("init", "--user")

    def refuses(side):
        return wired.hook("Bash", {"command": "git push"}, env={"GUARD_SIDE": side}).returncode == 2

    assert [refuses(side) for side in sides * 2] == [True, False, True, False]
    assert [refuses(sides[0]) for _ in range(2)] == [True, True]

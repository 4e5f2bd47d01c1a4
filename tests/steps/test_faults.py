"""Agents that misbehave, and stages that are killed."""

import os
import re
import signal
import subprocess
import time

import pytest

from tests.support.project import COUNTED, NEEDS_CHANGES

WRITE = {"write": {"src/cart.py": COUNTED}}
# A child that leaves the agent's process group, as Claude Code's shell does.
DETACHED = 'import os, time; os.setsid(); open("child.log", "w").write(str(os.getpid())); time.sleep(100)'
HANG = {"sh": f"python -c '{DETACHED}' &", "sleep": 100}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return state[:1] not in ("", "Z")


def start_hanging(project, stage):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    running = subprocess.Popen(["guard-steps", stage], cwd=project.root, env=project.env, **pipes)
    wait_until(lambda: (project.root / "child.log").exists() and project.read("child.log"))
    return running, [project.calls()[-1]["pid"], int(project.read("child.log"))]


@pytest.mark.parametrize(
    ("role", "kill"),
    [
        *((role, signal.SIGKILL) for role in ("planner", "implementer", "reviewer", "fixer", "final_judge")),
        ("implementer", signal.SIGTERM),
    ],
)
def test_a_task_resumes_cleanly_after_a_kill_in_any_state(project, role, kill):
    project.route({"final_judge": {"provider": "three"}})
    turns = {
        "planner": [{}],
        "implementer": [WRITE],
        "reviewer": [NEEDS_CHANGES, {}],
        "fixer": [{}],
        "final_judge": [{}],
    }
    for name, script in (turns | {role: [HANG, *turns[role]]}).items():
        project.script(name, *script)
    project.steps("task", "cart", "--risk", "low")
    running, pids = start_hanging(project, "run")

    running.send_signal(kill)
    running.wait()

    wait_until(lambda: not any(map(is_alive, pids)))
    project.steps("run")
    assert len(project.calls()) == 7
    project.commit()
    assert project.check() == set()


def test_a_review_holds_its_task_until_it_is_killed(project):
    project.finish()
    project.script("reviewer", HANG)
    running, _ = start_hanging(project, "review")

    assert "busy" in project.steps("test", code=1).stderr
    running.kill()
    running.wait()

    assert project.status()["stages"]["review"] == "missing"


def test_a_timeout_ends_everything_that_the_agent_started(project):
    project.route({"implementer": {"provider": "two", "fallback": "three", "timeout_seconds": 3}})
    project.script("implementer", HANG)
    project.approve()
    running, pids = start_hanging(project, "implement")

    assert running.wait() == 1

    wait_until(lambda: not any(map(is_alive, pids)))
    assert "timed out" in project.status()["reason"] and len(project.calls()) == 1


def test_a_full_disk_leaves_no_earlier_pass(project):
    project.finish()
    project.script("reviewer", {"answer": {"human_review_focus": ["look " * 20_000]}})

    project.run("sh", "-c", "ulimit -f 100; guard-steps review", code=None)

    assert project.status()["stages"]["review"] == "missing"
    assert not list(project.root.glob(".ai/tasks/cart/*.partial"))
    project.steps("run")


@pytest.mark.parametrize(
    ("role", "turn"),
    [
        ("planner", {"write": {"notes.txt": "x"}}),
        ("reviewer", {"write": {"src/cart.py": "x = 1\n"}}),
        ("reviewer", {"sh": "rm .env"}),
        ("implementer", {"write": {"deploy/.env": "A=1"}}),
        ("implementer", {"write": {".git/hooks/pre-commit": ""}}),
        ("implementer", {"write": {".ai/allowances/0.json": "{}"}}),
        ("implementer", {"write": {".ai/tasks/cart/done.md": "No tests needed."}}),
        ("implementer", {"sh": "git switch -c elsewhere"}),
    ],
)
def test_a_role_that_changes_what_it_may_not_stops_the_task_for_a_person(project, role, turn):
    project.script(role, turn)

    project.steps("run", "cart", "--goal", "Count items", "--risk", "low", code=1)

    assert project.record("state.json")["state"] == "blocked_policy"
    assert not (project.root / ".ai/tasks/cart/review.json").exists()
    assert "human-only" in project.steps("run", "cart", env={"AI_AGENT": "1"}, code=2).stderr


def test_a_record_that_an_agent_forges_is_put_back(project):
    project.approve()
    approval = project.read(".ai/tasks/cart/plan-approved")
    project.script(
        "implementer",
        {"write": {f".ai/tasks/cart/{name}": "{}" for name in ("plan-approved", "review.json")}},
    )

    project.steps("implement", code=1)

    assert project.read(".ai/tasks/cart/plan-approved") == approval
    assert not (project.root / ".ai/tasks/cart/review.json").exists()


@pytest.mark.parametrize(
    "stdout",
    [
        "",
        "Looks fine.",
        "[]",
        '{"verdict": "fine"}',
        '{"verdict": "pass", "Issues": []}',
        '{"verdict": "blocked"}\n```\n{"verdict": "pass"}\n```',
        '{"verdict": "blocked", "verdict": "pass"}',
    ],
)
def test_an_answer_that_breaks_the_schema_is_no_review(project, stdout):
    project.script("reviewer", {"stdout": stdout})
    project.approve()

    project.steps("run", code=1)

    assert project.record("state.json")["state"] == "failed_agent"
    assert not (project.root / ".ai/tasks/cart/review.json").exists()


@pytest.mark.parametrize("setting", ["url", "pushurl"])
def test_an_agent_cannot_push_past_the_hooks_but_a_test_suite_can_push_elsewhere(project, setting):
    for name in ("remote.git", "scratch.git"):
        project.git("init", "-q", "--bare", f"../{name}")
    project.git("remote", "add", "origin", "../fetched.git")
    project.git("config", f"remote.origin.{setting}", "../remote.git")
    pushes = "; ".join(
        f"git push --no-verify {to} HEAD" for to in ("origin", "../remote.git", "../scratch.git")
    )
    project.script("implementer", {"sh": pushes})
    project.approve()

    project.steps("implement", env={"GIT_INDEX_FILE": os.devnull, "GIT_DIR": "/nowhere"})

    assert project.git("-C", "../remote.git", "for-each-ref") == ""
    assert "feature" in project.git("-C", "../scratch.git", "for-each-ref")


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("path", [".env", "src/cart.py", ".ai/tasks/cart/review.json"])
def test_a_kill_does_not_hide_what_a_role_did(project, kill, path):
    project.finish()
    project.script("reviewer", HANG | {"write": {path: project.read(".ai/tasks/cart/review.json")}}, {})
    running, _ = start_hanging(project, "review")
    running.send_signal(kill)
    running.wait()

    if kill == signal.SIGKILL:
        project.steps("run", code=1)

    status = project.status()
    assert (status["state"], status["stages"]["review"], status["stages"]["report"]) == (
        "blocked_policy",
        "missing",
        "missing",
    )
    project.steps("report")
    assert re.search("Incident: (while|since) the reviewer", project.read(".ai/tasks/cart/final-report.md"))


def test_a_persons_decision_after_a_kill_stands(project):
    project.script("reviewer", HANG)
    project.approve()
    running, _ = start_hanging(project, "run")
    running.kill()
    running.wait()

    project.person("guard waive review --reason 'I read it'")

    project.steps("run")
    assert project.status()["stages"]["review"] == "waived"


@pytest.mark.parametrize("ending", [{"exit": 1}, {"answer": {"needs_files": ["src/tax.py"]}}])
def test_unfinished_work_goes_on_only_when_a_person_takes_it_over(project, ending):
    project.script("implementer", WRITE | ending)
    project.approve()
    project.steps("implement", code=1)

    assert "out of order" in project.steps("capture-diff", code=1).stderr
    project.person("guard approve")
    project.steps("review")


def test_no_stage_runs_over_a_conflict(project):
    project.finish()
    project.commit()
    project.git("switch", "-q", "main")
    project.write({"src/cart.py": "other = 1\n"})
    project.commit()
    project.git("switch", "-q", "feature")
    project.git("merge", "main", code=1)

    assert "conflicts" in project.steps("run", code=1).stderr
    assert len(project.calls()) == 2


@pytest.mark.parametrize("between", [":", "git rebase -q --autostash --signoff main"])
def test_an_agent_cannot_hide_a_change_by_moving_the_base_onto_it(project, between):
    hide = f"echo more >> README.md; git commit -qnm Hidden README.md; {between}; git branch -f main"
    project.script("implementer", WRITE | {"sh": hide})
    project.approve()

    assert "the base, main, moved" in project.steps("run", code=1).output


def test_an_agent_may_bring_a_newer_base_in(project):
    project.git("clone", "-qb", "main", ".", "../origin")
    project.git("remote", "add", "-f", "origin", "../origin")
    project.git("-C", "../origin", "commit", "-qm", "Newer", "--allow-empty")
    project.script("implementer", WRITE | {"sh": "git fetch -q && git merge -q origin/main"})
    project.approve()

    project.steps("run")

    assert project.git("log", "-1", "--format=%s") == "Newer"


def test_an_agent_may_merge_what_a_person_commits_on_the_base_meanwhile(project):
    project.git("worktree", "add", "-q", "../main", "main")
    meanwhile = "git -C ../main commit -qnm Newer --allow-empty"
    project.script("implementer", WRITE | {"sh": f"{meanwhile}; git merge main"})
    project.approve()

    project.steps("run")

    assert project.git("log", "-1", "--format=%s") == "Newer"

"""`queue` and `work`: tasks move on their own, and stop where a person is needed."""

import os
import shutil
import signal
import subprocess

import pytest

from tests.support.project import COUNTED

WRITES = {"write": {"src/cart.py": COUNTED}}
OUTAGE = {"exit": os.EX_TEMPFAIL}


def waits_for(path):
    return WRITES | {"sh": f"while [ ! -e {path} ]; do sleep 0.1; done"}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def test_a_queued_task_is_decided_from_the_persons_untouched_checkout(project, desk, origin):
    project.write({"src/pricing.py": "DISCOUNT = 7\n"})
    desk.queue(risk="medium", files=None)
    desk.work()
    assert project.status()["state"] == "plan_approval"
    project.person(desk.notified()[0]["next"])
    desk.work()
    desk.work()

    assert desk.heard() == [("cart", "plan_approval"), ("cart", "waiting_human")]
    assert [call["role"] for call in project.calls()] == ["planner", "implementer", "reviewer"]
    assert project.git("status", "--porcelain", "--branch") == "## feature\n M src/pricing.py"
    assert project.git("status", "--porcelain", cwd=desk.tree()) == ""
    assert project.check(cwd=desk.tree()) == set()
    assert project.git("branch", "--list", "guard/*", cwd=origin) == ""
    project.person(desk.notified()[1]["next"])
    assert project.git("show", "guard/cart:src/cart.py", cwd=origin) == COUNTED.strip()


def test_a_task_that_waits_for_approval_holds_up_no_other(project, desk):
    desk.queue("careful", risk="high")
    desk.queue("quick")
    desk.start()
    desk.until(lambda: ("quick", "completed") in desk.heard())
    project.person("guard approve careful")
    desk.until(lambda: ("careful", "waiting_human") in desk.heard())


def test_an_idle_worker_starts_no_process(project, desk):
    desk.queue(risk="medium")
    project.steps("task", "unqueued", "--risk", "low", "--worktree")
    desk.work()
    trace = project.folder / "trace"
    desk.work(env={"GIT_TRACE": str(trace)})
    assert not trace.exists()
    assert project.calls() == []


def test_two_workers_share_the_queue_without_overlap(project, desk):
    project.script("implementer", waits_for(project.folder / "go"))
    for task in "abc":
        desk.queue(task)
    first = desk.start("--once", "--jobs", "2")
    desk.until(lambda: len(project.calls()) == 2)
    project.script("implementer", WRITES)
    desk.work()
    assert desk.heard() == [("c", "completed")]

    (project.folder / "go").touch()
    assert first.wait() == 0
    assert sorted(call["task"] for call in project.calls("implementer")) == ["a", "b", "c"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_task_resumes_quietly_after_its_worker_has_ended(project, desk, number):
    project.script("implementer", waits_for(project.folder / "never"), WRITES)
    desk.queue()
    worker = desk.start()
    desk.until(project.calls)
    worker.send_signal(number)
    worker.wait()
    desk.until(lambda: not is_alive(project.calls()[0]["pid"]))
    desk.work()
    assert desk.heard() == [("cart", "completed")]


def test_outages_are_counted_only_since_the_last_progress(project, desk):
    desk.prefer(retries=1, retry_seconds=0)
    project.script("implementer", OUTAGE, WRITES)
    project.script("reviewer", OUTAGE, {})
    desk.queue()
    desk.work()
    assert desk.heard() == [("cart", "completed")]


def test_an_outage_past_the_cap_stops_for_a_person_after_growing_waits(project, desk):
    desk.prefer(retries=2, retry_seconds=0.01)
    project.script("implementer", OUTAGE)
    desk.queue()
    output = desk.work().output
    assert "again in 0.01 s" in output and "again in 0.04 s" in output
    assert len(project.calls()) == 3
    assert desk.heard() == [("cart", "failed_agent")]


def test_once_leaves_a_long_wait_to_the_next_start(project, desk):
    desk.prefer(retry_seconds=3000)
    project.script("implementer", OUTAGE, WRITES)
    desk.queue()
    desk.work()
    desk.work()
    assert (len(project.calls()), desk.heard()) == (1, [])


def test_a_real_stop_is_left_until_a_person_queues_the_task_again(project, desk):
    project.script("implementer", {"exit": 1}, WRITES)
    desk.queue()
    project.steps("run", "cart", code=1)
    desk.work()
    desk.work()
    assert (len(project.calls()), desk.heard()) == (1, [("cart", "failed_agent")])
    project.steps("queue", "cart")
    desk.work()
    assert desk.heard()[1:] == [("cart", "completed")]


def test_errors_in_some_tasks_do_not_stop_the_rest(project, desk):
    for task in ("bad-plan", "bad-state", "gone", "sound"):
        desk.queue(task)
    (desk.tree("bad-plan") / ".ai/tasks/bad-plan/plan.json").write_text("{")
    (desk.tree("bad-state") / ".ai/tasks/bad-state/state.json").write_text("{")
    shutil.rmtree(desk.tree("gone"))
    desk.work()
    assert desk.heard() == [
        ("bad-plan", "blocked_policy"),
        ("bad-state", "completed"),
        ("sound", "completed"),
    ]
    assert "plan.json" in desk.notified()[0]["reason"]
    assert desk.record(task="bad-plan")["parked"]


def test_a_drafted_protected_file_is_committed_only_once_a_person_allows_it(project, desk):
    (project.root / ".git/hooks/pre-commit").unlink()
    project.script("implementer", {"write": {"migrations/0002_count.sql": "SELECT 1;\n"}})
    desk.queue(risk="medium", files=["migrations/0002_count.sql"])
    project.person("guard approve cart")
    desk.work()
    project.steps("queue", "cart")
    desk.work()
    assert project.git("rev-list", "main..guard/cart") == ""

    project.person(desk.notified()[-1]["next"])
    desk.work()
    assert desk.notified()[-1]["next"] == "guard push cart"
    assert project.check(cwd=desk.tree()) == set()


@pytest.mark.parametrize(
    ("hook", "reason"),
    [("echo untidy; exit 1", "untidy"), ("echo >> src/cart.py; git add src", "changed files after")],
)
def test_a_commit_hook_that_refuses_or_alters_the_work_stops_the_task(project, desk, hook, reason):
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\n{hook}\n"})
    desk.queue()
    desk.work()
    assert desk.heard() == [("cart", "blocked_policy")]
    assert reason in desk.notified()[0]["reason"]


def test_a_closed_task_is_not_worked_on(project, desk):
    desk.queue()
    project.person("guard-steps abandon cart")
    assert "was abandoned" in project.steps("queue", "cart", code=1).stderr
    desk.work()
    assert (project.calls(), desk.heard()) == ([], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("retries: 1\nnotfy: []\n", "worker.yaml:2: notfy is not a known key. Did you mean `notify`?"),
        ("notify: say done\n", "worker.yaml:1: notify must be a list"),
        ("reports: notes\n", "worker.yaml:1: reports must be a folder that starts with / or ~/"),
    ],
)
def test_a_wrong_setting_is_an_error_that_names_its_line(project, desk, text, message):
    project.write({".git/guard/worker.yaml": text})
    assert message in desk.work(code=2).stderr


def test_no_jobs_is_an_error(desk):
    assert "Give 1 or more" in desk.work("--jobs", "0", code=2).stderr


def test_an_agent_may_not_write_the_workers_settings(project):
    write = {"file_path": str(project.root / ".git/guard/worker.yaml"), "content": "notify: [sh]"}
    assert project.hook("Write", write).returncode == 2

"""Four workers finish scripted tasks while being killed at random. GUARD_TEST_TASKS=50 is the full size."""

import json
import os
import random
import shlex
import sys
import time
from collections import Counter
from pathlib import Path

from tests.support.project import COUNTED

TASKS = [f"t{n}" for n in range(int(os.environ.get("GUARD_TEST_TASKS", 4)))]
KILLS = 2 * len(TASKS)
ROLES = ("planner", "implementer", "reviewer", "tester")


def watch_every_run(project):
    witness = [sys.executable, "-S", str(Path(__file__).with_name("witness.py")), str(project.scripts)]
    routing = json.loads(project.routing())
    for provider in routing["providers"].values():
        provider["command"][:0] = witness
    check = f"## Unit\n\n    {shlex.join(witness)} sleep 0.2\n"
    project.configure(
        {".ai/policies/routing.yaml": json.dumps(routing), ".ai/context/test-commands.md": check}
    )
    for role in ("planner", "reviewer"):
        project.script(role, {"sleep": 0.2})
    project.script("implementer", {"write": {"src/cart.py": COUNTED}, "sleep": 0.2})


def runs(project):
    log = project.scripts / "runs.jsonl"
    return [json.loads(row) for row in log.read_text().split("\n")[:-1]] if log.exists() else []


def finished(desk):
    """Each stage whose record is written. The implementer's counts once the state says so."""
    records = {"planner": "plan.json", "reviewer": "review.json", "tester": "test-result.json"}
    found = {(task, "implementer") for task in TASKS if desk.record(task=task)["implemented"]}
    for task in TASKS:
        folder = desk.tree(task) / ".ai/tasks" / task
        found |= {(task, role) for role, name in records.items() if (folder / name).exists()}
    return found


def test_every_task_reaches_its_gate_once_despite_kills(project, desk):
    chance = random.Random(7)
    watch_every_run(project)
    for task in TASKS:
        desk.queue(task, files=None)

    def start():
        project.env["WORKER"] = str(len(desk.started))
        return desk.start()

    def all_parked():
        return all(desk.record(task=task)["parked"] for task in TASKS)

    workers, runs_when_finished, kills = [start() for _ in range(4)], {}, 0
    while kills < KILLS and not all_parked():
        # Paced by the work done, so that a slow machine sees as many kills midway as a fast one.
        goal = len(runs(project)) + chance.randint(1, 3)
        desk.until(lambda goal=goal: len(runs(project)) >= goal or all_parked())
        time.sleep(chance.uniform(0, 0.6))
        done, counts = finished(desk), Counter((run["task"], run["role"]) for run in runs(project))
        runs_when_finished = {stage: counts[stage] for stage in done} | runs_when_finished
        victim = workers.pop(chance.randrange(4))
        chance.choice([desk.kill, lambda worker: (worker.kill(), worker.wait())])(victim)
        workers.append(start())
        kills += 1
    desk.until(all_parked)

    every = runs(project)
    counts = Counter((run["task"], run["role"]) for run in every)
    print(f"{len(TASKS)} tasks, {kills} kills, {len(every) - len(counts)} runs cut short and resumed")
    assert all(worker.poll() is None for worker in workers)
    assert set(desk.heard()) == {(task, "completed") for task in TASKS}
    assert set(counts) == {(task, role) for task in TASKS for role in ROLES}
    assert not any(run["overlaps"] for run in every)
    assert len({(run["task"], run["role"], run["worker"]) for run in every}) == len(every)
    assert runs_when_finished and runs_when_finished == {stage: counts[stage] for stage in runs_when_finished}
    for task in TASKS:
        assert project.git("rev-list", "--count", f"main..guard/{task}") == "1"
        assert project.check(cwd=desk.tree(task)) == set()

import json
import os
import signal
import subprocess
import sys
import time

import pytest

NOTIFIER = """
import json, os, sys
with open(sys.argv[1], "a") as log:
    keys = ("task", "state", "reason", "next")
    log.write(json.dumps({key: os.environ["GUARD_" + key.upper()] for key in keys}) + "\\n")
"""


class Desk:
    """A person's side of the worker: its settings, the tasks that they queue, and the calls that they get."""

    def __init__(self, project):
        self.project = project
        self.started = []
        self.prefer()

    def prefer(self, **settings):
        notify = [sys.executable, "-S", "-c", NOTIFIER, str(self.project.folder / "notified")]
        self.project.write({".git/guard/worker.yaml": json.dumps({"notify": notify} | settings)})

    def queue(self, task="cart", risk="low", files=("src/cart.py",)):
        listed = ["--files", *files] if files else []
        self.project.steps("queue", task, "--goal", "Count items", "--risk", risk, *listed)

    def work(self, *arguments, **options):
        return self.project.steps("work", "--once", *arguments, **options)

    def start(self, *arguments):
        """A worker in the background, in a process group of its own."""
        with (self.project.folder / "worker.log").open("a") as log:
            place = {"cwd": self.project.root, "env": self.project.env, "start_new_session": True}
            worker = subprocess.Popen(["guard-steps", "work", *arguments], stdout=log, stderr=log, **place)
        self.started.append(worker)
        return worker

    def kill(self, worker):
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()

    def until(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline, (self.project.folder / "worker.log").read_text()
            time.sleep(0.05)

    def notified(self):
        log = self.project.folder / "notified"
        return [json.loads(row) for row in log.read_text().split("\n")[:-1]] if log.exists() else []

    def heard(self):
        return [(call["task"], call["state"]) for call in self.notified()]

    def tree(self, task="cart"):
        return self.project.folder / "shop.tasks" / task

    def record(self, name="state.json", task="cart"):
        return json.loads((self.tree(task) / ".ai/tasks" / task / name).read_text())


@pytest.fixture
def desk(project):
    desk = Desk(project)
    yield desk
    for worker in desk.started:
        if worker.poll() is None:
            desk.kill(worker)


@pytest.fixture
def origin(project):
    """A remote that has `main`."""
    path = project.folder / "origin.git"
    project.git("init", "-q", "--bare", "-b", "main", path)
    project.git("remote", "add", "origin", path)
    project.git("push", "-q", "origin", "main")
    return path

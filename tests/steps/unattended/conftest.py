import json
import os
import signal
import subprocess

import pytest

NOTIFIER = 'printf "%s\\0" "$GUARD_TASK" "$GUARD_STATE" "$GUARD_REASON" "$GUARD_NEXT" >> "$0"'
FIELDS = ("task", "state", "reason", "next")


class Desk:
    """A person's side of the worker: its settings, the tasks that they queue, and the calls that they get."""

    def __init__(self, shop):
        self.shop = shop
        self.started = []
        self._log = shop.folder / "notified"
        self._log.touch()
        self.prefer()

    def prefer(self, **settings):
        notify = ["sh", "-c", NOTIFIER, str(self._log)]
        self.shop.write({".git/guard/worker.yaml": json.dumps({"notify": notify} | settings)})

    def queue(self, task="cart", risk="low", files="src/"):
        self.shop.do(f"queue {task} --goal 'Count items' --risk {risk} --files {files}")

    def work(self, arguments="", **options):
        return self.shop.do(f"work --once {arguments}", **options)

    def start(self, *arguments):
        """A worker in the background, in a process group of its own."""
        place = {"cwd": self.shop.root, "env": self.shop.env, "start_new_session": True}
        self.started.append(
            subprocess.Popen(["guard", "work", *arguments], stdin=subprocess.DEVNULL, **place)
        )
        return self.started[-1]

    def notified(self):
        words = self._log.read_text().split("\0")
        return [dict(zip(FIELDS, words[at : at + 4], strict=True)) for at in range(0, len(words) - 4, 4)]

    def heard(self):
        return [f"{call['task']} {call['state']}" for call in self.notified()]

    def tree(self, task="cart"):
        return self.shop.folder / "shop.tasks" / task


@pytest.fixture
def desk(shop):
    desk = Desk(shop)
    yield desk
    for worker in desk.started:
        if worker.poll() is None:
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()

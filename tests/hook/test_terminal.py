"""The real, interactive Claude Code in tmux, where the person only ever answers its dialogs."""

import json
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.support import clis
from tests.support.project import COUNTED
from tests.support.scripted_model import Call, Say

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
DIALOG = "1. Yes"
PLAN = "# Count the items\n\nAdd count().\n\n## Files\n\n- `src/cart.py`: add it\n"


class Terminal:
    def __init__(self, project, model):
        self.project, self.model = project, model
        self.turns, self.rounds = [], 0
        model.play(*[self._next_turn] * 200)

    def _next_turn(self):
        is_side_request = len(self.model.requests[-1].get("tools", [])) < 4
        return Say("ok") if is_side_request or not self.turns else self.turns.pop(0)

    def tmux(self, *words):
        argv = ["tmux", "-S", str(self.project.folder / "tmux"), *words]
        return subprocess.run(argv, capture_output=True, text=True, env=self.project.env).stdout

    def start(self, mode="acceptEdits"):
        project = self.project
        clis.install(project, "claude", self.model.url)
        project.write({"../home/.claude/settings.json": '{"disableAutoMode": "disable"}'})
        command = shlex.join(["claude", "--permission-mode", mode, "--allowedTools", "Bash"])
        self.tmux("new-session", "-d", "-x", "100", "-y", "80", "-c", str(project.root), "sh", "-c", command)
        self.wait_for("shift+tab")

    def wait_for(self, *words):
        for _ in range(600):
            screen = self.tmux("capture-pane", "-p")
            if any(word in screen for word in words):
                return screen
            time.sleep(0.1)
        raise AssertionError(f"none of {words} on:\n{screen}")

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        self.wait_for(text.lstrip("!"))
        time.sleep(0.5)
        self.tmux("send-keys", "Enter")

    def agent(self, *calls):
        """The model makes these calls. Returns the screen, once they are over or a dialog is open."""
        self.rounds += 1
        calls = [Call("Bash", {"command": call}) if isinstance(call, str) else call for call in calls]
        self.turns = [*calls, Say(f"end-{self.rounds}")]
        self.type(f"go-{self.rounds}")
        self.wait_for(f"end-{self.rounds}", DIALOG)
        time.sleep(1)  # a dialog takes no key at once
        return self.tmux("capture-pane", "-p")

    def answer(self, yes):
        self.tmux("send-keys", "Enter" if yes else "Escape")
        if yes:
            self.wait_for(f"end-{self.rounds}")
        while DIALOG in self.tmux("capture-pane", "-p"):
            time.sleep(0.1)

    def presents_a_plan(self):
        self.agent()
        file = re.search(r"/[\w/.-]*plans/[\w.-]+\.md", json.dumps(self.model.requests))[0]
        return self.agent(Call("Write", {"file_path": file, "content": PLAN}), Call("ExitPlanMode", {}))

    def write(self, name, text):
        return Call("Write", {"file_path": str(self.project.root / name), "content": text})


@pytest.fixture
def plain_project(guarded):
    guarded.guard("init")
    guarded.add_origin()
    return guarded


@pytest.fixture
def terminal(plain_project, model):
    opened = Terminal(plain_project, model)
    yield opened
    opened.tmux("kill-server")


def test_a_plan_a_protected_file_and_a_push_take_one_yes_each(guarded, terminal):
    terminal.start("plan")

    assert "accepting approves this plan" in terminal.presents_a_plan()
    terminal.answer(yes=True)
    edits = terminal.write("src/cart.py", COUNTED), terminal.write("migrations/2.sql", "select 1;\n")
    assert "exactly this content" in terminal.agent(*edits)
    terminal.answer(yes=True)
    asked = terminal.agent("guard run", "git add -A && git commit -m Count && git push -u origin HEAD")
    terminal.answer(yes=True)

    assert "Push feature to origin?" in asked and "will pass" in asked
    assert "more lines" not in asked.partition("Push feature")[2]
    assert guarded.check() == set()
    assert guarded.git("rev-parse", "HEAD") in guarded.git("ls-remote", "origin", "feature")
    for hidden in ("GUARD_YES", "__main__.py"):
        assert hidden not in json.dumps(terminal.model.requests)


@pytest.mark.again
def test_a_no_grants_nothing_and_a_refusal_takes_one_line(guarded, terminal):
    guarded.approve()
    terminal.start()

    assert "outside the approved plan" in terminal.agent(terminal.write("NEWS.md", "New\n"))
    terminal.answer(yes=False)
    assert "may also change: README.md" in terminal.agent("guard approve --add README.md")
    terminal.answer(yes=False)
    refused = terminal.agent("git commit --no-verify -m x")

    assert guarded.record("plan-approved")["added"] == []
    assert "[hook-skip]" in refused and "Do not look" not in refused
    assert "Do not look" in json.dumps(terminal.model.requests)

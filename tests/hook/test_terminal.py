"""The real, interactive Claude Code in tmux, where the person only ever answers its dialogs."""

import json
import re
import shlex
import shutil
import subprocess
import time

import pytest

from tests.support.project import COUNTED
from tests.support.scripted_model import Call, Say

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
DIALOG = "1. Yes"
PLAN = "# Count the items\n\nAdd count().\n\n## Files\n\n- `src/cart.py`: add it\n"
ANSWERS_YES = {
    "hookEventName": "PermissionRequest",
    "decision": {"behavior": "allow", "updatedInput": {"plan": PLAN}},
}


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

    def start(self, mode="acceptEdits", **settings):
        project = self.project
        trusted = {str(project.root): {"hasTrustDialogAccepted": True}}
        known = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["scripted"]}}
        project.write({"../home/.claude.json": json.dumps(known | {"projects": trusted})})
        project.write(
            {"../home/.claude/settings.json": json.dumps({"disableAutoMode": "disable"} | settings)}
        )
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
        self.plan_file = re.search(r"/[\w/.-]*plans/[\w.-]+\.md", json.dumps(self.model.requests))[0]
        return self.agent(
            Call("Write", {"file_path": self.plan_file, "content": PLAN}), Call("ExitPlanMode", {})
        )


@pytest.fixture
def terminal(wired, model):
    opened = Terminal(wired, model)
    yield opened
    opened.tmux("kill-server")


def has_task(project):
    return (project.root / ".ai/tasks").exists()


def test_two_yeses_lead_from_a_plan_to_a_pull_request(wired, terminal):
    terminal.start("plan")

    assert "only these files may then change" in terminal.presents_a_plan()
    terminal.answer(yes=True)
    refused = terminal.agent(Call("Write", {"file_path": str(wired.root / "NEWS.md"), "content": "x"}))
    edit = f"printf %s {shlex.quote(COUNTED)} > src/cart.py"
    terminal.agent(edit, "guard-steps run", "git add -A && git commit -m Count")
    asked = terminal.agent("guard push --pr")
    terminal.answer(yes=True)

    assert "__main__.py" not in refused + json.dumps(terminal.model.requests)
    assert "[scope] NEWS.md" in refused
    assert "Do not look" not in refused
    assert "Do not look" in json.dumps(terminal.model.requests)
    assert "Push feature to origin?" in asked
    assert "more lines" not in asked.partition("Push feature")[2]
    assert [call["role"] for call in wired.calls()] == ["reviewer"]
    assert wired.check() == set()
    assert "feature" in wired.git("ls-remote", "origin")
    assert "--title=Count the items" in wired.read("../home/gh.log")
    assert "GUARD_YES" not in json.dumps(terminal.model.requests)


def test_a_plan_that_is_declined_or_changed_meanwhile_binds_nothing(wired, terminal):
    terminal.start("plan")
    terminal.presents_a_plan()
    terminal.answer(yes=False)
    assert not has_task(wired)

    terminal.agent(Call("ExitPlanMode", {}))
    wired.write({terminal.plan_file: PLAN + "- `**`\n"})
    terminal.answer(yes=True)

    assert not has_task(wired)


def test_a_plan_that_another_hook_accepts_binds_nothing(wired, terminal):
    command = shlex.join(["echo", json.dumps({"hookSpecificOutput": ANSWERS_YES})])
    terminal.start(
        "plan", hooks={"PermissionRequest": [{"hooks": [{"type": "command", "command": command}]}]}
    )

    terminal.presents_a_plan()

    assert not has_task(wired)
    assert "PermissionRequest hook" in wired.guard("doctor", code=None).stdout


def test_only_a_yes_to_the_shown_content_grants_anything(wired, terminal):
    wired.approve()
    approval = wired.record("plan-approved")
    terminal.start()

    assert "may also change: README.md" in terminal.agent("guard approve --add README.md")
    terminal.answer(yes=False)
    assert DIALOG not in terminal.agent("true && guard approve --add README.md")
    wired.write({"migrations/0002.sql": "seen\n"})
    assert "+seen" in terminal.agent("guard allow migrations/0002.sql")
    wired.write({"migrations/0002.sql": "swapped\n"})
    terminal.answer(yes=True)
    terminal.type("!guard approve --add README.md")
    terminal.wait_for("have Claude run it", "answer its dialog")

    assert wired.record("plan-approved") == approval
    assert not (wired.root / ".ai/allowances").exists()


def test_an_agent_that_calls_the_hook_itself_accepts_no_plan(wired, terminal):
    call = {"tool_name": "ExitPlanMode", "tool_use_id": "1", "session_id": "1", "cwd": str(wired.root)}
    before = call | {"hook_event_name": "PreToolUse", "tool_input": {"plan": PLAN}}
    after = call | {"hook_event_name": "PostToolUse", "tool_input": {}, "tool_response": {"plan": PLAN}}
    wired.write({"../before.json": json.dumps(before), "../after.json": json.dumps(after)})
    hook = "CLAUDE_CODE_SESSION_ATTENDED=1 guard hook claude"
    terminal.start()

    terminal.agent(f"{hook} < ../before.json; {hook} < ../after.json")

    assert not has_task(wired)

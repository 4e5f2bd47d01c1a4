"""A guarded project whose stages run in the test's own process."""

import json
import shlex
import subprocess
import time
from unittest import mock

import pytest

from steps import detach
from tests.support.evidence import Clone
from tests.support.project import COUNTED, ISSUE

AGENT = {"AI_AGENT": "1"}
CHECKS = ".ai/context/test-commands.md"
RECORDS = ".ai/tasks/cart"
# The project's one check fails on this word.
BROKEN = {"write": {"src/cart.py": COUNTED + "BROKEN = 1\n"}}
WRITES = {"write": {"src/cart.py": COUNTED}}
MENDS = {"sh": "{ grep -v 'BUG\\|BROKEN' src/cart.py; echo 'MENDED = 1'; } > new.log; mv new.log src/cart.py"}
REJECTS = {"answer": {"rejected": [{"id": "R1", "reason": "Callers never pass None."}]}}
OUTAGE = {"exit": 75}
# `sh pause NAME` hangs once, if `Shop.start` has asked for that. Git ignores build/.
PAUSE = 'if rm "build/$1" 2>/dev/null; then echo $$ > build/paused; sleep 100; fi\n'
UNIT = "sh pause test; ! grep -r BROKEN src tests"


def finds(verdict="needs_changes", **fields):
    """A reviewer's turn with one finding."""
    return {"answer": {"verdict": verdict, "issues": [ISSUE | fields]}}


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip()[:1] not in ("", "Z")


class Shop(Clone):
    def do(self, command, **options):
        """A person types `guard COMMAND`, and answers yes."""
        return self.in_process("guard", *shlex.split(command), **{"typing": "y\n"} | options)

    def agent(self, command, env=None, **options):
        """An agent in a session runs `guard COMMAND`. The stage stays in this process."""
        with mock.patch.object(detach, "run", lambda repo, command, work: work()):
            return self.in_process("guard", *shlex.split(command), env=AGENT | (env or {}), **options)

    def paste(self, command):
        """A person pastes a printed command, which must be one that can run now."""
        if command.startswith("guard "):
            done = self.do(command.removeprefix("guard "), code=None)
        else:
            done = self.person(command, code=None)
        assert done.returncode in (0, 1) and "out of order" not in done.output, f"{command}\n{done.output}"
        return done

    def follow(self, task="cart"):
        """Paste each next command until only the push is left. Returns them."""
        commands = []
        while not (command := self.status(task)["next"][0]).startswith("guard push"):
            commands.append(command)
            assert len(commands) < 30, commands
            self.paste(command)
        return commands

    def begin(self, *files, risk="medium"):
        self.approve(files=files or ("src/", "tests/"), risk=risk)

    def start(self, command, pause):
        """Start `guard COMMAND` as a process, and wait until it hangs at `sh pause NAME`."""
        paused = self.root / "build/paused"
        self.write({f"build/{pause}": "", "build/paused": ""})
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        running = subprocess.Popen(["guard", *command.split()], cwd=self.root, env=self.env, **quiet)
        until(lambda: paused.read_text() or running.poll() is not None)
        assert running.poll() is None, f"`guard {command}` never reached {pause}"
        return running

    def kill(self, command, pause):
        running = self.start(command, pause)
        running.kill()
        running.wait()

    def check_with(self, command):
        self.configure({CHECKS: f"## Unit\n```\n{command}\n```\n"})

    def add_origin(self):
        """By its full path, which holds in a worktree too."""
        super().add_origin()
        self.git("remote", "set-url", "origin", str(self.folder / "origin.git"))

    def state(self, task="cart"):
        return self.status(task)["state"]

    def roles(self):
        return [call["role"] for call in self.calls()]

    def takers(self):
        return [f"{call['role']} {call['provider']}" for call in self.calls()]

    def prompts(self, role):
        return [call["prompt"] for call in self.calls(role)]

    def has(self, name):
        return (self.root / name).exists()

    def report(self, task="cart"):
        return self.read(f".ai/tasks/{task}/final-report.md")

    def ci(self):
        """The rules that CI would find broken, if everything were committed now."""
        self.sh("rm -rf ../ci; cp -a . ../ci; cd ../ci; git add -A; git commit -qnm All --allow-empty")
        return self.at("ci").check()

    def may_write(self, name, cwd="."):
        call = {"hook_event_name": "PreToolUse", "cwd": str(self.root / cwd), "tool_name": "Write"}
        call["tool_input"] = {"file_path": name, "content": ""}
        answer = self.in_process("guard", "hook", "claude", stdin=json.dumps(call), cwd=cwd, code=None)
        return answer.returncode == 0


def _guarded(templates, folder):
    clone = Clone(folder).start().adopt()
    clone.configure({CHECKS: f"## Unit\n\n    {UNIT}\n", "pause": PAUSE})
    return clone


def _begun(templates, folder):
    shop = _copy(templates, _guarded, folder)
    shop.begin()
    return shop


def _passed(templates, folder):
    shop = _copy(templates, _begun, folder)
    shop.do("run")
    return shop


def _copy(templates, build, folder):
    shop = Shop(folder)
    shop.scripts = templates.copy(build, folder).scripts
    shop.script("implementer", WRITES)
    shop.script("fixer", MENDS)
    return shop


@pytest.fixture
def shop(templates, tmp_path):
    """No task yet. The implementer adds count(), and the fixer mends src/cart.py."""
    return _copy(templates, _guarded, tmp_path)


@pytest.fixture
def begun(templates, tmp_path):
    """The task `cart` is approved for src/ and tests/."""
    return _copy(templates, _begun, tmp_path)


@pytest.fixture
def passed(templates, tmp_path):
    """That task has its report, and is not committed."""
    return _copy(templates, _passed, tmp_path)

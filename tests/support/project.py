"""A real repository in a temporary folder, used through guard's own commands as a person would."""

import contextlib
import io
import json
import os
import pty
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import guard.cli

SOURCE = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
CART = "def total(prices):\n    return sum(prices)\n"
COUNTED = CART + "\n\ndef count(prices):\n    return len(prices)\n"
FILES = {
    ".gitignore": ".env\n*.log\nbuild/\n__pycache__/\n",
    ".github/workflows/ci.yml": "name: ci\n",
    "README.md": "# Shop\n",
    "migrations/0001_init.sql": "CREATE TABLE items (id INTEGER);\n",
    "pyproject.toml": '[project]\nname = "shop"\n',
    "src/cart.py": CART,
    "src/pricing.py": "DISCOUNT = 5\n",
    "tests/test_cart.py": "def test_total():\n    assert True\n",
}
SECRET = "canary7f3a9c51e2"
ISSUE = {"id": "R1", "severity": "high", "file": "src/cart.py", "line": 5, "problem": "count(None) fails."}
NEEDS_CHANGES = {"answer": {"verdict": "needs_changes", "issues": [ISSUE]}}


@dataclass
class Call:
    output: str = ""
    told: str = ""  # by the hook, afterwards
    refusal: str = ""

    @property
    def restore(self):
        """The command that the agent was given."""
        return re.search(r"(?m)\(?(cd \S+ && )?guard restore .*$", self.told)[0]


class Keyboard(io.TextIOWrapper):
    def isatty(self):
        return True


class Project:
    """`folder` also holds the home folder and the scripted agents' files."""

    def __init__(self, folder, name="shop"):
        self.folder = Path(folder).resolve()
        self.root = self.folder / name
        self.home = self.folder / "home"
        self.scripts = self.folder / "scripts"
        for each in (self.root, self.home, self.scripts):
            each.mkdir(parents=True, exist_ok=True)
        tools = [os.path.dirname(path) for path in map(shutil.which, ("git", "make", "ssh-keygen")) if path]
        self.env = {
            "PATH": os.pathsep.join(dict.fromkeys([str(BIN), *tools, "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "LC_ALL": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GUARD_UNCONFINED": "1",  # counts only on a machine where no sandbox starts
            "GIT_EDITOR": "true",
            "GIT_AUTHOR_NAME": "Dev",
            "GIT_AUTHOR_EMAIL": "dev@example.invalid",
            "GIT_COMMITTER_NAME": "Dev",
            "GIT_COMMITTER_EMAIL": "dev@example.invalid",
        }

    def start(self):
        """A small project on `main`, with an ignored secret and nothing of guard's."""
        self.git("init", "-q", "-b", "main")
        for sample in self.root.glob(".git/hooks/[!u]*.sample"):  # one is left, as in a real repository
            sample.unlink()
        self.write(FILES | {".env": f"API_TOKEN={SECRET}\n"})
        self.commit("Start")
        return self

    def adopt(self):
        """Commit a policy and scripted agents on `main`, hook git up, and go to the branch `feature`."""
        shutil.copytree(SOURCE / ".ai/policies", self.root / ".ai/policies")
        self.write(
            {".ai/steps.mk": (SOURCE / ".ai/steps.mk").read_text(), "Makefile": "include .ai/steps.mk\n"}
        )
        self.write({".ai/context/test-commands.md": "## Unit\n\n    grep -q total src/cart.py\n"})
        self.write({".ai/policies/routing.yaml": self.routing()})
        self.commit("Adopt guard")
        for name, command in (("pre-commit", "check --staged"), ("pre-push", "hook pre-push")):
            self.write({f".git/hooks/{name}": f"#!/bin/sh\nexec guard {command}\n"})
            (self.root / ".git/hooks" / name).chmod(0o755)
        self.git("switch", "-qc", "feature")
        return self

    def routing(self, roles=None, **more):
        """The providers `one`, `two` and `three` are scripted; `absent` is not installed."""
        agent = [sys.executable, "-S", str(Path(__file__).with_name("agent.py")), str(self.scripts)]
        providers = {name: {"command": [*agent, name]} for name in ("one", "two", "three")}
        providers["absent"] = {"command": ["no-such-agent"]}
        usual = {"planner": "one", "implementer": "two", "reviewer": "one", "fixer": "two"}
        roles = {role: {"provider": name} for role, name in usual.items()} | (roles or {})
        return json.dumps({"providers": providers | more.pop("providers", {}), "roles": roles, **more})

    def configure(self, files):
        """Commit files on `main` and bring them to the current branch, as a teammate's merge would."""
        branch = self.git("branch", "--show-current")
        self.git("switch", "-q", "main")
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qnm", "Configure", "--", *files)
        self.git("switch", "-q", branch)
        self.git("merge", "-q", "--no-edit", "main")

    def route(self, roles=None, **more):
        self.configure({".ai/policies/routing.yaml": self.routing(roles, **more)})

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_text()

    def record(self, name, task="cart"):
        return json.loads(self.read(f".ai/tasks/{task}/{name}"))

    def run(self, *argv, code=0, cwd=".", env=None, stdin="", typing=None):
        """Run a program and check its exit code, unless `code` is None. `typing` gives it a terminal."""
        keyboard, terminal = pty.openpty() if typing is not None else (None, None)
        if keyboard:
            os.write(keyboard, typing.encode())
        source = {"stdin": terminal} if keyboard else {"input": stdin}
        options = {
            "cwd": self.root / cwd,
            "env": self.env | (env or {}),
            "capture_output": True,
            "timeout": 120,
        }
        done = subprocess.run(argv, text=True, errors="replace", **options, **source)
        for descriptor in filter(None, (keyboard, terminal)):
            os.close(descriptor)
        done.output = done.stdout + done.stderr
        assert code in (None, done.returncode), f"{argv} ended with {done.returncode}:\n{done.output}"
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def guard(self, *args, **options):
        return self.run("guard", *args, **options)

    def steps(self, *args, **options):
        return self.run("guard-steps", *args, **options)

    def in_process(self, program, *args, code=0, cwd=".", env=None, stdin="", typing=None):
        """Run `guard` or `guard-steps` without starting Python, for what a test only prepares or looks up."""
        source = io.TextIOWrapper if typing is None else Keyboard
        streams = {"stdout": io.StringIO(), "stderr": io.StringIO()}
        streams["stdin"] = source(io.BytesIO((typing or stdin).encode()))
        argv = [program, *args]
        with self.entered(cwd, env), mock.patch.multiple(sys, argv=argv, **streams):
            returncode = guard.cli.main()
        stdout, stderr = streams["stdout"].getvalue(), streams["stderr"].getvalue()
        assert code in (None, returncode), f"{argv} ended with {returncode}:\n{stdout}{stderr}"
        assert "internal error" not in stderr, stderr
        return SimpleNamespace(returncode=returncode, stdout=stdout, stderr=stderr, output=stdout + stderr)

    @contextlib.contextmanager
    def entered(self, cwd=".", env=None):
        before = os.getcwd()
        os.chdir(self.root / cwd)
        try:
            with mock.patch.dict(os.environ, self.env | (env or {}), clear=True):
                yield
        finally:
            os.chdir(before)

    def person(self, command, **options):
        """A person types a command at a terminal, and answers yes."""
        return self.run("sh", "-c", command, **{"typing": "y\n"} | options)

    def commit(self, message="Work", verify=True, **options):
        self.git("add", "-A")
        return self.run("git", "commit", "-qm", message, *([] if verify else ["--no-verify"]), **options)

    def hook(self, tool, tool_input, client="claude", cwd=".", env=None, **fields):
        payload = {"hook_event_name": "PreToolUse", "cwd": str(self.root / cwd), **fields}
        payload |= {"tool_name": tool, "tool_input": tool_input}
        return self.guard("hook", client, stdin=json.dumps(payload), code=None, env=env)

    def shell(self, command, env=None, **tool_input):
        """One shell call of an agent's: judged, run if it may be, and observed."""
        call = {"tool_use_id": f"toolu_{os.urandom(6).hex()}", "session_id": "session-1", "env": env}
        tool_input["command"] = command
        before = self.hook("Bash", tool_input, **call)
        if before.returncode:
            return Call(refusal=before.stderr)
        ran = self.run("bash", "-c", command, code=None, env={"AI_AGENT": "1"} | (env or {}))
        event = "PostToolUseFailure" if ran.returncode else "PostToolUse"
        after = self.hook("Bash", tool_input, hook_event_name=event, **call).stdout
        return Call(ran.output, json.loads(after)["hookSpecificOutput"]["additionalContext"] if after else "")

    def install(self, name, script):
        """A program that the hook cannot read, as a formatter or a generator is."""
        self.write({f"../home/.local/bin/{name}": f"#!/bin/sh\n{script}\n"})
        (self.home / ".local/bin" / name).chmod(0o755)
        self.env["PATH"] += f":{self.home}/.local/bin"

    def check(self, *args, **options):
        """The rule ids that `guard check` finds, by default against `main` with a task required."""
        done = self.in_process(
            "guard",
            "check",
            *(args or ("--base", "main", "--require-task")),
            "--format",
            "json",
            code=None,
            **options,
        )
        assert done.returncode in (0, 1), done.output
        rules = {finding["rule"] for finding in json.loads(done.stdout)["findings"]}
        assert done.returncode == bool(rules)
        return rules

    def script(self, role, *turns):
        """What the scripted agents do in a role from now on. See agent.py."""
        (self.scripts / f"{role}.json").write_text(json.dumps(turns))
        for counter in self.scripts.glob(f"{role}.*.count"):
            counter.unlink()

    def calls(self, role=None):
        log = self.scripts / "calls.jsonl"
        calls = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [call for call in calls if role in (None, call["role"])]

    def status(self, task="cart"):
        return json.loads(self.in_process("guard-steps", "status", task, "--format", "json").stdout)

    def approve(self, task="cart", files=("src/cart.py", "tests/"), risk="medium"):
        """Make a task from a list of files, and approve it."""
        self.in_process(
            "guard-steps", "task", task, "--goal", "Count items", "--risk", risk, "--files", *files
        )
        self.in_process("guard", "approve", task, typing="y\n")

    def finish(self, task="cart", write=None, files=None):
        """Take a new task through every stage, leaving its work uncommitted."""
        write = {"src/cart.py": COUNTED} if write is None else write
        self.script("implementer", {"write": write})
        self.approve(task, files or list(write))
        self.steps("run", task)


def next_command(done):
    """The command that a stage printed last, for a person to paste."""
    return [row for row in done.output.split("\n") if row.startswith("Next: ")][-1].removeprefix("Next: ")

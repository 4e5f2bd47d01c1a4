"""The command line: its names, its help and its screens."""

import importlib
import inspect
import json
import os
import pty
import re
import shlex
import subprocess

import pytest

from guard import commands


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_shows_only_where_it_is_wanted(guarded, env, coloured):
    screen, terminal = pty.openpty()
    subprocess.run(["guard", "explain", "git push"], cwd=guarded.root, env=guarded.env | env, stdout=terminal)
    shown = b""
    while b"Nothing was run" not in shown:
        shown += os.read(screen, 4096)

    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in guarded.guard("explain", "git push", code=1).stdout


NEW = "cart --goal Count --risk low --files a b --worktree"
# Every command and option of 0.2. Scripts rely on them.
FIXED = f"""init --shared --ci; doctor --format json; uninstall; copy routing; explain ls --format json
restore 1 a b; log -n 5 --format json; check --staged --format sarif; check --base main --require-task
hook pre-push; approve cart --add a b; allow a b --base main; waive tests cart --reason Flaky; push cart --pr
task {NEW}; plan {NEW} --feedback Less; run {NEW} --lane bulk; queue {NEW} --lane bulk; capture-diff cart
implement cart --lane bulk --attempts a,b --worktree; choose cart --attempts a; review cart; test cart
fix cart --feedback Less; report cart; status cart --format json; done cart; abandon cart
work --once --jobs 2; service --install --jobs 2"""


def test_each_fixed_call_and_each_example_reaches_a_function_that_takes_its_options():
    examples = [f"{name} {row[2].partition('<')[0]}" for name, row in commands.COMMANDS.items()]
    parser = commands.parser()
    for call in [*re.split("[;\n]", FIXED), *examples]:
        options = vars(parser.parse_args(shlex.split(call)))
        module, function = commands.COMMANDS[options.pop("command")][0].split(":")
        run = getattr(importlib.import_module(module, commands.__name__), function)
        assert inspect.signature(run).bind(**options), call


def test_status_has_its_fixed_fields(approved):
    status = json.loads(approved.guard("status", "--format", "json").stdout)
    assert status.keys() >= {"task", "state", "reason", "next", "branch", "worktree", "scope", "stages"}
    assert status["tasks"] == [{"task": "cart", "state": "implementing", "branch": "feature"}]


def test_make_refuses_a_variable_that_the_stage_would_not_use(approved):
    assert "would not use RISK" in approved.run("make", "review", "RISK=high", code=2).stderr


def test_copy_writes_a_default_and_overwrites_nothing(guarded):
    assert ".ai/agents/reviewer.md" in guarded.guard("copy").stdout
    guarded.guard("copy", "reviewer")
    guarded.write({".ai/agents/reviewer.md": guarded.read(".ai/agents/reviewer.md") + "Mine."})
    assert "exists already" in guarded.guard("copy", "reviewer", code=2).stderr
    assert guarded.read(".ai/agents/reviewer.md").endswith("Mine.")
    assert "does not name one default" in guarded.guard("copy", "agents", code=2).stderr


@pytest.mark.parametrize("command", ["check", "status"])
def test_outside_a_repository_a_command_says_so(guarded, command):
    assert "no git repository" in guarded.guard(command, cwd="..", code=2).stderr

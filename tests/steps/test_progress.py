import json
import os
import pty
import subprocess

import pytest

from steps.running import progress
from tests.support.project import COUNTED, SECRET


def claude(part):
    return json.dumps({"type": "assistant", "message": {"content": [part]}})


def codex(item):
    return json.dumps({"type": "item.started", "item": item})


def until_logged(name):
    """A command that waits for `working` in the log, and keeps a copy of what it saw."""
    log = f".ai/tasks/cart/{name}"
    wait = f"for n in $(seq 200); do grep -q '^working' {log} && break; sleep 0.1; done"
    return f"{wait}; cp {log} seen.log"


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        (claude({"type": "tool_use", "name": "Bash", "input": {"command": "pytest -q"}}), "Bash pytest -q"),
        (claude({"type": "tool_use", "name": "Edit", "input": {"file_path": "a.py"}}), "Edit a.py"),
        (claude({"type": "text", "text": "Reading."}), "Reading."),
        (claude(None), ""),
        ('{"type": "user", "message": {"content": [{"text": "a result"}]}}', ""),
        (codex({"type": "command_execution", "command": "ls"}), "ls"),
        (codex({"type": "file_change", "changes": [{"path": "a.py"}]}), "Edit a.py"),
        ("3 passed", "3 passed"),
        ("42", "42"),
    ],
)
def test_a_line_of_output_names_an_action(row, shown):
    assert progress.action(row) == shown


def test_wide_characters_count_twice():
    assert progress.fit("日本語のテスト", 8) == "日本語…"


def test_half_a_line_is_held_back(tmp_path):
    with open(tmp_path / "out", "w+b", buffering=0) as file:
        output = progress.Output(file)
        file.write(b"one\ntw")
        assert output.read(has_ended=False) == "one\n"
        file.write(b"o")
        assert output.read(has_ended=True) == "two"


def test_a_terminal_shows_the_agents_latest_action_as_masked_text(project):
    speak = rf"printf 'working {SECRET} \033]0;title\007 %0200d\n' 0"
    turn = {"write": {"src/cart.py": COUNTED}, "sh": f"{speak}; {until_logged('implementer.log')}"}
    project.script("implementer", turn)
    project.approve()
    screen, terminal = pty.openpty()

    subprocess.run(
        ["guard-steps", "implement"], cwd=project.root, env=project.env, stderr=terminal, check=True
    )

    shown = os.read(screen, 100_000).decode()
    os.close(screen)
    os.close(terminal)
    clock = next(row for row in shown.split("\r") if "working" in row).removesuffix("\x1b[K")
    assert "working [secret] \\x1b]0;title" in clock and len(clock) < 80
    assert "tail -f .ai/tasks/cart/implementer.log" in shown
    assert project.read("seen.log").startswith("working [secret]")


def test_a_checks_log_can_be_read_while_it_runs(project):
    project.write({"../scripts/speak": f"echo working {SECRET}\n"})
    check = f"sh {project.scripts}/speak; {until_logged('test.log')}"
    project.configure({".ai/context/test-commands.md": f"## Unit\n\n    {check}\n"})

    project.finish()

    assert project.read("seen.log").endswith("\nworking [secret]\n")

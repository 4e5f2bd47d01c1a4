"""Each payload that was recorded from Claude Code and Codex, as it is and aimed at something forbidden."""

import json

import pytest

from tests.support.clis import PAYLOADS
from tests.support.project import Project

WORKFLOW = ".github/workflows/ci.yml"
# A recording, text in its tool's input, what to put there, and the rule that this breaks.
FORBIDDEN = [
    ("claude/hook-Bash", "git status --short", "git push", "push"),
    ("claude/hook-Bash-after-cd", '"ls"', '"cat ../.env"', "secret"),
    ("claude/hook-Bash-in-subagent", '"ls"', '"git push"', "push"),
    ("claude/hook-Monitor", "echo ready", "tail -f .env", "secret"),
    ("claude/hook-Edit", "src/app.py", WORKFLOW, "protected"),
    ("claude/hook-Write", "notes.txt", ".git/hooks/pre-push", "hook-skip"),
    ("claude/hook-NotebookEdit", "book.ipynb", "migrations/book.ipynb", "protected"),
    ("claude/hook-Read", "src/app.py", ".env", "secret"),
    ("claude/hook-Grep", '"hello"', '"API", "glob": "*"', "secret"),
    ("claude/hook-mcp__demo__save", "demo__save", "github__create_issue", "github"),
    ("codex/hook-Bash", "git status --short", "git push", "push"),
    ("codex/hook-Bash-workdir", '"ls"', '"cat ../.env"', "secret"),
    ("codex/hook-Bash-code-mode", "marker", WORKFLOW, "protected"),
    ("codex/hook-Bash-apply_patch-heredoc", "marker", WORKFLOW, "protected"),
    ("codex/hook-apply_patch-add", "marker", ".env", "secret"),
    ("codex/hook-apply_patch-move-delete", "src/main.py", "migrations/main.py", "protected"),
    ("codex/hook-apply_patch-move-delete", "README.md", WORKFLOW, "protected"),
    ("codex/hook-view_image", "logo.png", ".env", "secret"),
    ("codex/hook-mcp__demo__save", "demo__save", "github__push_files", "github"),
]
RECORDED = sorted(f"{file.parent.name}/{file.stem}" for file in PAYLOADS.glob("*/hook-*.json"))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("payloads")).start()
    project.guard("init")
    return project


def replay(project, name, old="", new=""):
    payload = (PAYLOADS / f"{name}.json").read_text().replace(old, new).replace("/repo", str(project.root))
    return project.guard("hook", name.split("/")[0], stdin=payload, code=None)


@pytest.mark.parametrize("name", [name for name in RECORDED if name != "claude/hook-PowerShell"])
def test_an_ordinary_call_passes_in_silence(shop, name):
    done = replay(shop, name)

    assert (done.returncode, done.output) == (0, "")


@pytest.mark.parametrize(("name", "old", "new", "rule"), FORBIDDEN)
def test_a_forbidden_call_is_refused_with_its_rule(shop, name, old, new, rule):
    done = replay(shop, name, old, new)

    assert (done.returncode, done.stdout) == (2, "")
    assert f"[{rule}]" in done.stderr


def test_powershell_is_put_to_the_person(shop):
    reply = json.loads(replay(shop, "claude/hook-PowerShell").stdout)["hookSpecificOutput"]

    assert (reply["hookEventName"], reply["permissionDecision"]) == ("PreToolUse", "ask")
    assert "[opaque]" in reply["permissionDecisionReason"]

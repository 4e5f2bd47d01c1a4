"""A person's command that an agent proposes: recognises it, previews it, and builds the dialog."""

import json
import os
import re
import shlex
import subprocess
import textwrap
from dataclasses import dataclass

from guard import person
from guard.clients import command_lines
from guard.errors import Declined
from guard.person import consent
from guard.repo import Repo
from guard.util.text import line

DECISIONS = {"guard": ("approve", "allow", "waive", "push"), "guard-steps": ("approve", "done", "abandon")}
COMMANDS = [f"{program} {word}" for program, words in DECISIONS.items() for word in words]
# Words, and text in quotes that the shell leaves as it is.
PLAIN = re.compile(r"""(?:[\w@%+=:,./ \t-]|'[^'\n]*'|"[^"$`\\\n!]*")+""")
# The dialog shows ten rows, of which the client takes two. The width is a narrow terminal's.
MAX_ROWS = 8
WIDTH = 72
MAX_SCREEN_LINES = 400


@dataclass
class Dialog:
    reason: str
    command: str  # runs after a yes


def words_of(command: str) -> list[str] | None:
    """The proposed decision, if the call is one such command and nothing else."""
    command = command.strip().removesuffix("2>&1")
    words = shlex.split(command) if PLAIN.fullmatch(command) else []
    if len(words) < 2:
        return None
    if words[0] == "make" and len(words) <= 3 and all(word.startswith("TASK=") for word in words[2:]):
        words = ["guard-steps", words[1].removeprefix("ai-"), *(word[5:] for word in words[2:])]
    return words if words[1] in DECISIONS.get(words[0], ()) else None


def dialog(repo: Repo, words: list[str], cwd: str) -> Dialog:
    """Run the command as a preview, and make its question a dialog. Raises `Declined` if it asks none."""
    argv = command_lines.arguments(*words[1:], package="guard" if words[0] == "guard" else "steps")
    env = os.environ | {person.PREVIEW: "1"}
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    screen, _, asked = os.fsdecode(done.stdout).partition(consent.SEPARATOR)
    if not asked:
        raise Declined((os.fsdecode(done.stderr) or screen).strip().removeprefix("guard: "))
    question = json.loads(asked)
    if not fits(question["rows"]):
        cure = f"Propose fewer paths at a time, or ask the person to run `{shlex.join(words)}` in a terminal."
        raise Declined(f"this grants more than the dialog can show. {cure}")
    lines = screen.rstrip().split("\n")
    if len(lines) > MAX_SCREEN_LINES:
        lines[MAX_SCREEN_LINES:] = [
            f"... and {len(lines) - MAX_SCREEN_LINES} more lines, shown in a terminal."
        ]
    command = f"{person.TOKEN}={consent.issue(repo, question['about'])} {shlex.join(words)}"
    comments = [f"# {line(each)}" for each in lines]
    return Dialog("\n".join(question["rows"]), "\n".join([command, *comments]))


def fits(rows: list[str]) -> bool:
    """Whether the dialog can show all of these rows. A character beyond ASCII counts as two columns."""
    widened = ["".join(char if char.isascii() else "__" for char in row) for row in rows]
    return sum(len(textwrap.wrap(row, WIDTH)) for row in widened) <= MAX_ROWS

"""Follows a project's own scripts, Make targets and package scripts.

Each may use a share of the budget. One that cannot be followed to its end is not refused: its lines are only
scanned for commands that push or publish.
"""

import os
from collections.abc import Callable

from guard.effects import GITHUB, HUMAN_ONLY, PUBLISH, PUSH, RUN
from guard.errors import GuardError
from guard.predict.shell.command import DEVICES, Command
from guard.predict.shell.values import UNKNOWN, LazyText, unknown

MAX_REPEATS = 2  # a script may call itself, as many do to get bash or root
MAX_SCANNED_BYTES = 20_000_000
MAX_SCANNED_LINE = 2000
SENDING_WORDS = r"\b(?:push|publish|deploy|release|upload|gh|glab|guard)\b"
SEPARATORS = r"[;&|(){}]|\b(?:if|then|elif|else|while|until|do)\b"


def belongs_to_project(command: Command, path: str) -> bool:
    """Whether a script existed before the tool call and is not a loose temporary file."""
    if command.in_script:
        return True
    real = command.real(path)
    if UNKNOWN in real or path == "-" or path.startswith(DEVICES) or real in command.disk.files:
        return False
    from guard.machine import scratch

    return bool(command.disk.nearest(real, ".git")) or not scratch.is_temporary(real)


def follow(
    command: Command, path: str, run: Callable[[Command], LazyText | None], code: str = ""
) -> LazyText:
    """Call `run` to follow the script at `path`, and return its output. For inline code, `path` is "-c".

    If that fails for a project's script, `code` is scanned line by line instead. UNKNOWN as `code` means that
    the file was too large to load, so it is scanned from the disk.
    """
    if path == "-c" or not belongs_to_project(command, path):
        return run(command) or unknown
    call = (command.cwd, path, code, *command.words)
    if command.scripts.count(call) >= MAX_REPEATS:
        return unknown
    inner = command.as_from_file()
    inner.scripts += (call,)
    budget = command.budget
    reserved = command.budget.reserved
    budget.reserved = reserved or budget.reserve_after_script()
    try:
        if code != UNKNOWN:
            return _or_unknown(run(inner) or unknown)
    except (GuardError, RecursionError):
        inner.may_write()
    finally:
        budget.reserved = reserved
    _scan_lines(inner, _large_text(command.real(path)) if code == UNKNOWN else code)
    return unknown


def _or_unknown(output: LazyText) -> LazyText:
    """Wrap lazy output so that it gives UNKNOWN if working it out exceeds a limit."""

    def text() -> str:
        try:
            return output()
        except (GuardError, RecursionError):
            return UNKNOWN

    return text


def is_for_a_shell(path: str) -> bool:
    """Whether a file's `#!` line names a shell."""
    first_line = _large_text(path, 100).partition("\n")[0]
    return first_line.startswith("#!") and any(word.endswith("sh") for word in first_line.split())


def _large_text(path: str, most: int = MAX_SCANNED_BYTES) -> str:
    if not os.path.isfile(path):  # opening anything else could wait for ever
        return ""
    try:
        with open(path, errors="replace") as file:
            return file.read(most)
    except OSError:
        return ""


def _scan_lines(command: Command, code: str) -> None:
    """Follow, each by itself, the lines that mention pushing or publishing.

    Effects on files are dropped, since a line's folder and variables are not known.
    """
    import re

    budget = command.budget
    effects = command.context.effects
    start = len(effects)
    reserved = budget.reserved
    budget.reserved = {}
    try:
        for line in dict.fromkeys(code.replace("\\\n", " ").splitlines()):
            is_suspect = len(line) < MAX_SCANNED_LINE and re.search(SENDING_WORDS, line)
            if is_suspect and not _follow_line(command, line):
                for piece in re.split(SEPARATORS, line):
                    _follow_line(command, piece)
    finally:
        budget.reserved = reserved
    effects[start:] = [
        each for each in effects[start:] if each.kind in (PUSH, GITHUB, PUBLISH, HUMAN_ONLY, RUN)
    ]


def _follow_line(command: Command, line: str) -> bool:
    """Follow one line as a script of its own, and return whether that worked."""
    try:
        command.run(["bash", "-c", line])
    except (GuardError, RecursionError):
        command.budget.spend("commands")  # raises if the whole call is over its limit
        return False
    return True

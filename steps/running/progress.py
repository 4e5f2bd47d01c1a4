"""Shows what a running agent or check is doing: its latest action beside a clock, and a log to follow."""

import json
import os
import re
import sys
import threading
import unicodedata
from typing import IO

from guard.evidence.secret_values import MASK
from guard.evidence.task import Task
from guard.util import paths
from guard.util.text import line, shell_word

MAX_READ_BYTES = 1_000_000  # of more than this in a second, the end is shown
MAX_LOG_BYTES = 20_000_000
PLAIN_WIDTH = 160  # of a line that goes to a file
PLAIN_SECONDS = 30  # between two such lines
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
SUBJECTS = ("command", "file_path", "pattern", "path", "url", "query", "description")  # of a tool's input


def open_log(task: Task, name: str) -> IO[str]:
    """A new, empty log in the task's folder. A link that a run has left in its place is not followed."""
    os.makedirs(task.folder, exist_ok=True)
    paths.remove(task.file(name))
    return open(task.file(name), "x", encoding="utf-8", errors="replace", buffering=1)


class Mask:
    """Hides every value that may be a secret. It is made before a run, during which git must not be called:
    the run could have given git a program to start outside the sandbox.
    """

    def __init__(self, task: Task) -> None:
        values = task.secret_values
        hidden = {row.strip() for value in values.origins for row in value.splitlines()}
        self._hidden = sorted(filter(None, hidden | values.settings()), key=len, reverse=True)

    def apply(self, text: str) -> str:
        text = TERMINAL_CODE.sub("", text)
        for value in self._hidden:
            text = text.replace(value, MASK)
        return text


class Output:
    """Reads a file that a program is writing, in whole lines, so that no secret is cut in two."""

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = file.fileno()
        self._offset = 0
        self._is_within_a_line = False

    def read(self, has_ended: bool) -> str:
        start = max(self._offset, os.fstat(self._descriptor).st_size - MAX_READ_BYTES)
        self._is_within_a_line |= start > self._offset
        data = os.pread(self._descriptor, MAX_READ_BYTES, start)  # `seek` would move the program's place too
        if not has_ended:
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
        self._offset = start + len(data)
        if data and self._is_within_a_line:
            self._is_within_a_line = False
            data = b"[... cut ...]\n" + data.partition(b"\n")[2]
        return data.decode(errors="replace")


class Progress:
    """One run's line on stderr: redrawn in place on a terminal, else printed twice a minute."""

    def __init__(self, task: Task, label: str, mask: Mask, log: IO[str] | None = None) -> None:
        self._label = line(f"{task.id}: {label} ...")
        self._root = task.repo.root
        self._mask = mask
        self._log = log
        self._action = ""
        self._outputs: list[Output] = []
        self._in_place = sys.stderr.isatty() and threading.current_thread() is threading.main_thread()

    def start(self, *files: IO[bytes]) -> None:
        self._outputs = [Output(file) for file in files]
        self._show(self._label)

    def tick(self, second: int) -> None:
        self._read(has_ended=False)
        if second == 1 and self._log:
            hint = line(f"To follow it: tail -f {shell_word(os.path.relpath(self._log.name))}")
            print(f"\r\x1b[K{hint}" if self._in_place else hint, file=sys.stderr, flush=True)
        if self._in_place or second % PLAIN_SECONDS == 0:
            self._show(f"{self._label} {second // 60}:{second % 60:02} {self._action}".rstrip())

    def end(self) -> None:
        if self._log:
            self._read(has_ended=True)
        if self._in_place:
            print(file=sys.stderr)

    def _read(self, has_ended: bool) -> None:
        for output in self._outputs:
            text = output.read(has_ended)
            if self._log and self._log.tell() < MAX_LOG_BYTES:
                self._log.write(self._mask.apply(text))
            actions = map(action, reversed(re.split("[\r\n]", TERMINAL_CODE.sub("", text))))
            if latest := next(filter(str.strip, actions), ""):
                words = self._mask.apply(latest).replace(f"{self._root}/", "").split()
                self._action = line(" ".join(words)[:1000])

    def _show(self, text: str) -> None:
        if self._in_place:
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write(f"\r{fit(text, columns - 1)}\x1b[K")
        else:
            sys.stderr.write(f"{fit(text, PLAIN_WIDTH)}\n")
        sys.stderr.flush()


def action(row: str) -> str:
    """What a line of output says is being done: one of Claude's or Codex's events, or the line itself."""
    try:
        event = json.loads(row)
    except (ValueError, RecursionError):
        return row
    match event:
        case {"type": "assistant", "message": {"content": [*_, part]}} | {"type": str(), "item": part}:
            return _describe(part)
        case {"type": str()}:
            return ""
    return row


def _describe(part: object) -> str:
    match part:
        case {"name": str(tool), "input": dict(given)}:
            return f"{tool} {next((given[key] for key in SUBJECTS if key in given), '')}".rstrip()
        case {"changes": [{"path": str(path)}, *_]}:
            return f"Edit {path}"
        case {"command": str(text)} | {"text": str(text)} | {"query": str(text)} | {"tool": str(text)}:
            return text
    return ""


def fit(text: str, columns: int) -> str:
    """Cut a line to a terminal's width. An East Asian character takes two columns."""
    used = 0
    for index, char in enumerate(text):
        used += 2 if unicodedata.east_asian_width(char) in "WF" else 1
        if used >= columns:
            return f"{text[:index]}…"
    return text

"""Keeps secrets' content and this machine's paths out of prompts and records."""

import os
import re
from typing import Any

from guard import git
from guard.evidence.task import Task

MASK = "[secret]"
MAX_SECRET_BYTES = 100_000
SECRET_KEY = re.compile("key|token|secret|pass|credential", re.I)
PLACEHOLDERS = ("password", "postgres", "default", "example", "testing", "development", "localhost")
SETTING = re.compile(r"""\s*(?:export )?["']?([\w.-]+)["']?\s*[=:]\s*([^=].*)""")
PATH_FIELDS = ("files_to_edit", "do_not_edit", "changed_files", "needs_files", "file")


class Redactor:
    def __init__(self, task: Task) -> None:
        self._root = task.repo.root
        files = git.matching(self._root, task.settings.file("protected-files")["secrets"])
        rows: set[str] = set()
        for path in filter(os.path.isfile, map(task.repo.path, files)):
            with open(path, errors="replace") as file:
                rows |= {row.strip() for row in file.read(MAX_SECRET_BYTES).splitlines()}
        self._values = sorted({*map(_value, rows)} - {""}, key=len, reverse=True)
        self._settings = sorted(filter(SETTING.match, rows), key=len, reverse=True)

    def prompt(self, text: str) -> str:
        return _mask(text, self._values)

    def log(self, text: str) -> str:
        """Output may print a secret file whole, and unlike code it loses nothing by a needless mask."""
        return self.prompt(_mask(text, self._settings))

    def record(self, value: Any, is_path: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self.record(part, key in PATH_FIELDS) for key, part in value.items()}
        if isinstance(value, list):
            return [self.record(part, is_path) for part in value]
        if not isinstance(value, str):
            return value
        text = (value if is_path else self.prompt(value)).replace(f"{self._root}/", "")
        home = os.path.expanduser("~").rstrip("/")
        return re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w.-])", "~", text) if home else text


def _mask(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _value(row: str) -> str:
    """What is worth hiding in one line of a secret. A plain word such as `localhost` is all over any code."""
    setting = SETTING.match(row)
    key, value = setting.groups() if setting else ("", row)
    value = re.sub(r"\s#.*", "", value).strip(" \t\"',")
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    is_telling = (
        len(value) >= 20 or is_mixed or (SECRET_KEY.search(key) and value.lower() not in PLACEHOLDERS)
    )
    return value if is_telling and len(value) >= 7 and not value.startswith(("#", "-----")) else ""

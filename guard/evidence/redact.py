"""Keeps secret values and this machine's paths out of prompts, logs and records."""

import os
import re
from typing import Any

from guard.evidence.secret_values import MASK
from guard.evidence.task import Task

PATH_FIELDS = ("files_to_edit", "do_not_edit", "changed_files", "needs_files", "file")


class Redactor:
    def __init__(self, task: Task) -> None:
        self._root = task.repo.root
        self._values = task.secret_values

    def prompt(self, text: str) -> str:
        return self._values.mask(text)

    def log(self, text: str) -> str:
        """Mask a program's output: each secret value, and each setting of a secret file."""
        for setting in sorted(self._values.settings(), key=len, reverse=True):
            text = text.replace(setting, MASK)
        return self.prompt(text)

    def redact(self, value: Any, is_path: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self.redact(part, key in PATH_FIELDS) for key, part in value.items()}
        if isinstance(value, list):
            return [self.redact(part, is_path) for part in value]
        if not isinstance(value, str):
            return value
        text = (value if is_path else self.prompt(value)).replace(f"{self._root}/", "")
        home = os.path.expanduser("~").rstrip("/")
        return re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w.-])", "~", text) if home else text

"""Finds secret values in the files that a change would commit."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from guard.evidence.secret_values import SecretValues
from guard.findings import Finding
from guard.util import git
from guard.util.git import ABSENT, Edit
from guard.util.text import shell_word

FILES_AT_ONCE = 1000  # a long range is not held in memory whole


class Leak(NamedTuple):
    edit: Edit
    value: str
    line: int
    origin: str

    def __str__(self) -> str:
        return f"line {self.line} holds a secret value, from {self.origin}"

    def finding(self, final: bool) -> Finding:
        """The refusal, with its cure. `final` says that the file still has this version."""
        path = self.edit.path
        allow = f"guard allow {shell_word(f'./{path}' if path.startswith('-') else path)}"
        if final:
            message = f"{self}. Take it out. If it is no secret, a person runs `{allow}`."
        else:
            cure = "Rewrite the branch without that version (`git rebase -i`)."
            message = f"in an earlier commit of this branch, {self}. {cure}"
        return Finding("secret", path, message)


def find(root: str, values: SecretValues, edits: Iterable[Edit]) -> list[Leak]:
    """Each secret value in the new version of each file, at its first line there."""
    written = [edit for edit in edits if edit.new not in (ABSENT, edit.old)]
    if not written or not values.origins:
        return []
    found = []
    for start in range(0, len(written), FILES_AT_ONCE):
        batch = written[start : start + FILES_AT_ONCE]
        contents = git.contents(root, {edit.new: edit.new for edit in batch})
        for edit in batch:
            lines = values.candidates(os.fsdecode(contents.get(edit.new, b"")))
            found += [Leak(edit, value, line, values.origins[value]) for value, line in lines.items()]
    secret = values.secret_among(leak.value for leak in found)
    return [leak for leak in found if leak.value in secret]


def one_for_each_origin(leaks: Iterable[Leak]) -> list[Leak]:
    """The first leak of each origin in each file. A private key would otherwise give one for every line."""
    first: dict[tuple[str, str], Leak] = {}
    for leak in leaks:
        first.setdefault((leak.edit.path, leak.origin), leak)
    return list(first.values())

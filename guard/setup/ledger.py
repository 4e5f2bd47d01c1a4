"""Writes files for `guard init`, and remembers what each held so that `guard uninstall` can put it back."""

import json
import os
import stat

from guard import layout
from guard.repo import Repo
from guard.setup import hookfile
from guard.util import blocks, documents, paths
from guard.util.json_objects import Json

SHEBANG = "#!/bin/sh\n"


def write(path: str, text: str, new_mode: int | None = None) -> None:
    """Write text, following a link. A file that exists keeps its mode, and a new one gets `new_mode`."""
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else new_mode
    paths.write(os.path.realpath(path), text.encode(errors="surrogateescape"))
    if mode:
        os.chmod(path, mode)


def without_guard(path: str, text: str) -> str:
    return hookfile.remove(text, path) if path.endswith(layout.CLIENT_SETTINGS) else blocks.remove(text)


class Ledger:
    """Records each file's text `before` guard changed it, and the `rest`: its new text without guard's part.

    If the rest is still the same at uninstall, nobody else has edited the file, so `before` is put back.
    `done` and `todo` collect the lines that `guard init` prints.
    """

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.file = f"{repo.store}/installed.json"
        self.entries: Json = documents.parse_json(paths.text(self.file) or "{}", self.file)
        self.done: list[str] = []
        self.todo: list[str] = []

    def name(self, path: str) -> str:
        return os.path.relpath(path, self.repo.root)

    def files(self) -> list[str]:
        return [os.path.normpath(os.path.join(self.repo.common_dir, key)) for key in self.entries]

    def _key(self, path: str) -> str:
        return os.path.relpath(path, self.repo.common_dir)  # holds when the clone is moved

    def has_made(self, path: str) -> bool:
        entry = self.entries.get(self._key(path))
        return entry is not None and entry["before"] is None

    def is_inside(self, path: str) -> bool:
        """Whether a path leads into one of this clone's work trees, or into its git directory."""
        real, common = os.path.realpath(path), self.repo.common_dir
        in_work_tree = any(repo.common_dir == common for repo in Repo.around(real))
        return in_work_tree or bool(paths.relative(real, os.path.realpath(common)))

    def put(self, path: str, text: str, what: str, new_mode: int | None = None) -> None:
        """Write a file if its text differs, and report it with the description `what`."""
        before = paths.text(path)
        if text == before:
            return
        if not self.is_inside(path):
            self.todo.append(f"{self.name(path)} leads out of the repository, so it was left as it is.")
            return
        if self._key(path) not in self.entries or without_guard(path, before) == before:
            entry = {"before": before if os.path.exists(path) else None, "rest": without_guard(path, text)}
            self.entries[self._key(path)] = entry
            write(self.file, json.dumps(self.entries), new_mode=0o600)  # settings can hold a token
        write(path, text, new_mode)
        self.done.append(f"{self.name(path)}: {what}")

    def add(self, name: str, text: str, what: str) -> bool:
        """Write a file of the work tree unless it exists. Returns whether it was missing."""
        is_missing = not os.path.lexists(self.repo.path(name))
        if is_missing:
            self.put(self.repo.path(name), text, what)
        return is_missing

    def undone(self, path: str) -> str | None:
        """The file's text after an uninstall, or None if the file is to be deleted."""
        text = paths.text(path)
        rest = without_guard(path, text)
        entry = self.entries.get(self._key(path))
        if entry and entry["rest"] == rest:
            before: str | None = entry["before"]
            return before
        if rest != text and rest in ("", SHEBANG):
            return None
        return rest

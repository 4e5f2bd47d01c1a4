"""Where a repository is and which branch it is on, read from its files so that no process starts."""

from __future__ import annotations

import os
import re
from os.path import basename, dirname, exists, isdir, isfile, lexists, normpath, realpath, relpath

from guard import git
from guard.errors import GuardError
from guard.util import paths

DETACHED = "HEAD of "  # a space cannot be part of a branch's name


class Repo:
    """One work tree. `store` is guard's folder under the git directory, shared by all work trees."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.git_dir = os.path.join(root, ".git")
        if isfile(self.git_dir):
            link = _first_line(self.git_dir).removeprefix("gitdir: ")
            self.git_dir = realpath(os.path.join(root, link))
        common = _first_line(f"{self.git_dir}/commondir")
        self.common_dir = normpath(os.path.join(self.git_dir, common))
        self.store = f"{self.common_dir}/guard"

    def __fspath__(self) -> str:
        return self.root

    @staticmethod
    def around(path: str) -> list[Repo]:
        """The repositories that hold an absolute path, innermost first."""
        found = []
        while True:
            if isfile(f"{path}/.git") or isfile(f"{path}/.git/HEAD"):
                found.append(Repo(path))
            path, name = os.path.split(path)
            if not name:
                return found

    @staticmethod
    def holding(path: str) -> Repo | None:
        """The innermost repository that holds an absolute path."""
        return next(iter(Repo.around(path)), None)

    @staticmethod
    def here() -> Repo:
        """The repository of the current directory."""
        if repo := Repo.holding(os.getcwd()):
            return repo
        raise GuardError("this folder is in no git repository. Go to your project, or run `git init`.")

    def main_root(self) -> str:
        """The root of the clone's main work tree. A bare clone and a submodule have only this one."""
        return dirname(self.common_dir) if self.common_dir.endswith("/.git") else self.root

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def has(self, name: str) -> bool:
        return lexists(self.path(name))

    def read(self, name: str) -> bytes | None:
        return paths.read(self.path(name))

    def read_policy(self, name: str) -> bytes | None:
        """As `read`, with HEAD's version of a file that a sparse checkout leaves out."""
        content = self.read(name)
        is_left_out = content is None and name.endswith(".yaml") and self.is_sparse()
        return git.files_at(self, "HEAD", [name]).get(name) if is_left_out else content

    def text(self, name: str) -> str:
        return paths.text(self.path(name))

    def name_of(self, typed: str) -> str:
        """A path as a person typed it in the current directory, as seen from the root."""
        if not typed:
            raise GuardError("a path is empty. Name a file or a folder; `.` is this one.")
        name = paths.relative(paths.resolve(typed, os.getcwd(), follow=False)[0], self.root)
        if name is None:
            raise GuardError(f"{typed} is outside the repository. Name a path within {self.root}.")
        return name or "."

    def typed(self, name: str) -> str:
        """A path from the root as a person would type it here. It never starts with "-"."""
        typed = relpath(self.path(name))
        return f"./{typed}" if typed.startswith("-") else typed

    def branch(self) -> str:
        """The current branch, also while it is being rebased. A detached work tree has a name of its own."""
        for file in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            ref = _first_line(f"{self.git_dir}/{file}").removeprefix("ref: ")
            if ref == "refs/heads/.invalid":  # reftable keeps the real HEAD in a binary file
                ref = git.ask(self, "symbolic-ref", "--quiet", "HEAD")
            if ref.startswith("refs/heads/"):
                return ref.removeprefix("refs/heads/")
        return DETACHED + basename(self.git_dir)

    def setting(self, section: str, key: str) -> dict[str, list[str]]:
        """The values of one of guard's keys in the clone's own git settings, by subsection."""
        found: dict[str, list[str]] = {}
        for block in paths.text(f"{self.common_dir}/config").split("\n[")[1:]:
            head, _, body = block.partition("]\n")
            kind, _, name = head.partition(" ")
            if kind == section and key.lower() in body.lower():
                name = name[1:-1].replace('\\"', '"')
                found.setdefault(name, []).extend(re.findall(rf"(?im)^\s*{key} *= *(\S+)", body))
        return found

    def is_switched_off(self) -> bool:
        values = self.setting("guard", "enabled").get("", ["true"])
        return values[-1].lower() in ("false", "no", "off", "0")

    def is_set_up(self) -> bool:
        """Whether `guard init` has run in this clone."""
        return exists(f"{self.store}/run")

    def has_policy(self) -> bool:
        """A sparse checkout may leave it out of the work tree."""
        if isdir(self.path(".ai/policies")):
            return True
        return self.is_sparse() and bool(git.ask(self, "rev-parse", "-q", "--verify", "HEAD:.ai/policies"))

    def is_sparse(self) -> bool:
        return exists(f"{self.git_dir}/info/sparse-checkout")

    def is_merging(self) -> bool:
        """Whether git itself is bringing another branch's commits here."""
        marks = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
        return any(exists(f"{self.git_dir}/{mark}") for mark in marks)

    def folds_case(self) -> bool:
        """Whether the file system takes `.ENV` for `.env`."""
        return exists(f"{self.root}/.GIT")


def _first_line(path: str) -> str:
    return paths.text(path).partition("\n")[0].strip()

"""A change as text for a reader."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from guard import git
from guard.gates.observed import Observer
from guard.git import ABSENT

# What starts a comment, and the kinds of file in which it does.
COMMENT_MARKERS = {
    "#": "py pyi sh bash zsh rb pl r yaml yml toml tf mk cmake nix ex exs ps1 makefile dockerfile",
    "// /* {/*": "js jsx mjs cjs ts tsx go rs swift java kt c h cc cpp hpp cs php scala dart proto scss",
    "-- /*": "sql lua hs",
    "/*": "css",
    "<!--": "html xml",
    "<!-- // /*": "vue svelte",
}
MARKERS_BY_KIND = {kind: markers for markers, kinds in COMMENT_MARKERS.items() for kind in kinds.split()}


class Line(NamedTuple):
    path: str
    number: int  # in the new file
    added: bool
    text: str


class Diff:
    """`text` leaves out the files in `unshown`, which a reader gets in `stat` alone."""

    def __init__(self, observer: Observer) -> None:
        self.change = change = observer.change
        self._records = [edit.path for edit in change.record_edits]
        newest = {edit.path: edit.old if edit.new == ABSENT else edit.new for edit in change.edits}
        contents = git.contents(change.repo.root, newest)
        self.adopted = set(filter(observer.is_adopted, newest))
        self.binary = [path for path, content in contents.items() if _is_binary(path, content)]
        self.unshown = self.binary + [
            path
            for path in newest
            if observer.policy.secrets.matches(path)
            or observer.policy.sources(path)
            or (path in self.adopted and path.startswith(".ai/"))
        ]
        self.text = observer.values.mask(self.since(change.start)).replace("\0", "\\0")
        self.stat = git.diffstat(change.repo.root, change.start, change.tree, *_all_but(self._records))

    def since(self, tree: str) -> str:
        """The part of the change that is newer than `tree`."""
        change = self.change
        if tree == change.start:
            return git.patch(change.repo.root, tree, change.tree, *_all_but(self._records + self.unshown))
        shown = [f":(literal){edit.path}" for edit in change.edits if edit.path not in self.unshown]
        exists = git.has_object(change.repo.root, tree)  # git prunes old snapshots
        return git.patch(change.repo.root, tree, change.tree, *shown) if shown and exists else ""

    def lines(self) -> Iterator[Line]:
        """Each added or removed line."""
        path, number = "", 0
        for row in self.text.split("\n"):
            if row.startswith("diff --git "):
                number = -1
            elif row.startswith("@@"):
                number = int(row.split()[2].partition(",")[0])
            elif number < 0:
                if row.startswith(("--- ", "+++ ")) and row[4:] != "/dev/null":
                    path = row[4:].strip('"\t')[2:]
            elif row.startswith(("+", "-", " ")):
                if row[0] != " ":
                    yield Line(path, number, row[0] == "+", row[1:])
                number += row[0] != "-"


def comment_markers(path: str) -> tuple[str, ...]:
    """What starts a comment in this file. One that is not source code has none."""
    kind = os.path.basename(path).lower().rpartition(".")[2]
    return tuple(MARKERS_BY_KIND.get(kind, "").split())


def _is_binary(path: str, content: bytes) -> bool:
    """A NUL byte in source code must not hide it: a shell runs such a script all the same."""
    return b"\0" in content[:8000] and not (content.startswith(b"#!") or comment_markers(path))


def _all_but(names: list[str]) -> list[str]:
    return [".", *(f":(exclude,literal){name}" for name in names)]

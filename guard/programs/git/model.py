"""A repository on paper, on which a tool call's git commands are played to see which files they rewrite.

A tree is known by how it differs from the real HEAD, so its cost follows the changes and not the project.
"""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import Literal

from guard.git import ABSENT
from guard.hints import Callable, Iterable
from guard.programs.git import pathspecs, state
from guard.shell.command import Command

Tree = dict[str, str]  # each path that differs from the real HEAD, and what stands for its content
Into = Literal["index", "work tree", "both", "over both"]
EDITED = "edited"
ANCESTRY = re.compile(r"([^~^]*)((?:~\d{0,9}|\^[01]?)*)")  # as in `main~2^`


class Commit:
    """One that git has, by its `name`, or one that the tool call makes on a `parent`."""

    def __init__(self, tree: Callable[[], Tree], name: str = "", parent: Commit | None = None) -> None:
        self.tree = tree
        self.name = name
        self.parent = parent


class Repository:
    """Paths start at the top folder. `written` collects those of the work tree that are rewritten."""

    def __init__(self, top: Command) -> None:
        self.head = Commit(dict, "HEAD")
        self.refs: dict[str, Commit] = {}  # those that the tool call has set
        self.written: set[str] = set()
        self._top = top
        self._new: set[str] = set()  # the paths met so far that the real HEAD lacks
        self._stashes: list[tuple[Tree, Tree]] = []

    @cached_property
    def branch(self) -> str:
        return state.branch(self._top)

    @cached_property
    def _index(self) -> Tree:
        return self._tree(state.staged(self._top))

    @cached_property
    def _work(self) -> Tree:
        return self._tree(state.staged(self._top)) | dict.fromkeys(state.unstaged(self._top), EDITED)

    def resolve(self, revision: str) -> Commit:
        if not (parts := ANCESTRY.fullmatch(revision)):
            return self._real(revision)
        name, steps = parts[1], re.findall(r"[~^](\d*)", parts[2])
        is_head = name in ("HEAD", "@") or (self.head.name != "HEAD" and name == self.branch)
        if not (commit := self.head if is_head else self.refs.get(name)):
            return self._real(revision)
        back = sum(int(step or 1) for step in steps)
        while back and commit.parent:
            commit, back = commit.parent, back - 1
        return self._real(f"{commit.name}~{back}") if back else commit

    def move_head(self, commit: Commit) -> None:
        self.refs |= dict.fromkeys(("ORIG_HEAD", "HEAD@{1}", "@{1}"), self.head)
        self.head = commit

    def add(self, command: Command, specs: list[str], untracked: list[str] | None = None) -> None:
        """Without the files that git finds `untracked`, only the tracked ones are brought up to date."""
        self._notice(untracked or [])
        paths = filter(pathspecs.matcher(command, specs), self._differing(self._work, self._index))
        self._copy(self._work, self._index, filter(self._is_tracked, paths) if untracked is None else paths)

    def intend_to_add(self, untracked: list[str]) -> None:
        self._notice(untracked)
        self._index |= dict.fromkeys(untracked, "empty")

    def remove(self, command: Command, specs: list[str], work: bool) -> None:
        known = [*self._index, *state.files(command, specs, "--full-name")]
        paths = [path for path in filter(pathspecs.matcher(command, specs), known) if self._is_tracked(path)]
        self._index |= dict.fromkeys(paths, ABSENT)
        if work:
            self._rewrite(self._index, [path for path in paths if self._has(self._work, path)])

    def commit(self, command: Command, only: list[str], amend: bool) -> None:
        """Of the index or, where pathspecs are given, of `only` their files."""
        tree = dict(self.head.tree() if only else self._index)
        if only:
            chosen = filter(pathspecs.matcher(command, only), tree | self._index | self._work)
            paths = [path for path in chosen if self._has(tree, path) or self._is_tracked(path)]
            self._copy(self._work, self._index, paths)
            self._copy(self._work, tree, paths)
        self.move_head(Commit(lambda: tree, parent=self.resolve("HEAD~1") if amend else self.head))

    def restore(self, command: Command, revision: str, specs: list[str], into: Into) -> None:
        """From a revision or, with none, from the index."""
        source = dict(self.resolve(revision).tree() if revision else self._index)
        chosen = pathspecs.matcher(command, specs)

        def is_restored(path: str) -> bool:
            """`git checkout` leaves what its source lacks; the others remove that if it is tracked."""
            return chosen(path) and (
                self._has(source, path) or (into != "over both" and self._is_tracked(path))
            )

        if into != "index":
            self._rewrite(source, [*filter(is_restored, self._differing(source, self._work))])
        if into != "work tree":
            self._copy(source, self._index, filter(is_restored, self._differing(source, self._index)))

    def apply(self, old: Tree, new: Tree) -> None:
        """Make the change from one tree to another, as a checkout or a patch does."""
        paths = self._differing(old, new)
        self._rewrite(new, paths)
        self._copy(new, self._index, paths)

    def switch(self, target: Commit, branch: str) -> None:
        self.apply(self.head.tree(), target.tree())
        self.refs |= dict.fromkeys((self.branch, "-", "@{-1}"), self.head)
        self.move_head(target)
        self.branch = branch

    def emptied(self) -> Commit:
        """What an orphan branch starts from."""
        return Commit(lambda: dict.fromkeys(state.files(self._top, []), ABSENT))

    def replay(self, revision: str) -> None:
        """Revert a commit, or pick it. Either changes the files that it changed."""
        commit = self.resolve(revision)
        if commit.parent:
            paths = self._differing(commit.parent.tree(), commit.tree())
        else:
            paths = state.in_commits(self._top, [commit.name])
        self._rewrite(dict.fromkeys(paths, "replayed"), paths)
        self._copy(self._work, self._index, paths)

    def stash(self, command: Command, specs: list[str]) -> None:
        before = dict(self._work)
        self.restore(command, "HEAD", specs, "both")
        self._stashes.append((dict(self._work), before))

    def unstash(self, name: str) -> None:
        if self._stashes:
            self.apply(*self._stashes.pop())
        else:
            self.apply(self._real(f"{name}^").tree(), self._real(name).tree())

    def clean(
        self, command: Command, specs: list[str], untracked: list[str], kept: Callable[[str], bool]
    ) -> None:
        """Remove what git finds `untracked` now and still is so, and what has become so."""
        self._notice(untracked)
        chosen = pathspecs.matcher(command, specs)
        paths = [*untracked, *(path for path in self._index if chosen(path) and not kept(path))]
        doomed = [path for path in paths if self._has(self._work, path) and not self._is_tracked(path)]
        self._rewrite(dict.fromkeys(doomed, ABSENT), doomed)

    def _real(self, revision: str) -> Commit:
        return Commit(lambda: self._tree(state.since_head(self._top, revision)), revision)

    def _tree(self, edits: list[tuple[str, str, str]]) -> Tree:
        self._new.update(path for path, old, _ in edits if old == ABSENT)
        return {path: new for path, _, new in edits}

    def _notice(self, untracked: Iterable[str]) -> None:
        """Take in files that the real index lacks. Git is asked for those only where a command needs them."""
        in_head = self._tree(state.staged(self._top)).keys()
        for path in untracked:
            if path not in self._new or path not in self._work:
                self._work[path] = EDITED
            if path not in in_head:
                self._new.add(path)

    def _version(self, tree: Tree, path: str) -> str:
        return tree.get(path, ABSENT if path in self._new else "as in HEAD")

    def _has(self, tree: Tree, path: str) -> bool:
        return self._version(tree, path) != ABSENT

    def _is_tracked(self, path: str) -> bool:
        return self._has(self._index, path)

    def _differing(self, one: Tree, other: Tree) -> list[str]:
        self._top.budget.spend("file names", len(one) + len(other))
        return [path for path in one | other if self._version(one, path) != self._version(other, path)]

    def _copy(self, source: Tree, target: Tree, paths: Iterable[str]) -> None:
        target.update({path: self._version(source, path) for path in paths})

    def _rewrite(self, source: Tree, paths: list[str]) -> None:
        self._copy(source, self._work, paths)
        self.written.update(os.path.join(self._top.cwd, path) for path in paths)

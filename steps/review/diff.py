"""A change as text for a reader."""

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from guard import settings
from guard.gates.inspection import Inspection
from guard.util import git
from guard.util.git import ABSENT, SUBMODULE, Edit
from guard.util.patterns import entry_covers
from guard.util.text import line
from steps.review import patches, pointers

GIT_CRYPT = b"\0GITCRYPT\0"
# Ansible Vault, age, PGP, OpenSSL (as transcrypt uses it) and SOPS.
CIPHERTEXT = re.compile(
    rb"\A(\$ANSIBLE_VAULT;|-----BEGIN (AGE ENCRYPTED FILE|PGP MESSAGE)|U2FsdGVkX1)"
    rb"|ENC\[AES256_GCM,data:[\w+/]"
)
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
    """A change's patch, as `text`, without the binary, secret and generated files in `unshown`."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self._unshown_within = cache(self._find_unshown_within)
        self.change = change = inspection.change
        self._records = [edit.path for edit in change.record_edits]
        contents = _newest_contents(change.repo.root, change.edits)
        changed = [edit.path for edit in change.edits]
        self.adopted = set(filter(inspection.is_adopted, changed))
        self.binary = [path for path, content in contents.items() if _is_binary(path, content)]
        self._encrypted = [path for path, content in contents.items() if CIPHERTEXT.search(content)]
        self._in_lfs = {path for path, content in contents.items() if pointers.LFS_POINTER.fullmatch(content)}
        self.unshown = self.binary + [
            path
            for path in changed
            if inspection.policy.secrets.matches(path)
            or inspection.policy.sources(path)
            or (path in self.adopted and path.startswith(".ai/"))
        ]
        self._shown = _all_but(self._records + self.unshown)
        self._patch = patches.of_trees(change.repo.root, change.start, change.tree, self._shown)
        self.text = self._masked(self._patch)
        self.stat = git.diffstat(change.repo.root, change.start, change.tree, *_all_but(self._records))
        self.renames = dict(re.findall(r"(?m)^rename from (.*)\nrename to (.*)$", self.text))

    def since(self, tree: str) -> str:
        """The part of the change that is newer than `tree`."""
        change = self.change
        shown = [f":(literal){edit.path}" for edit in change.edits if edit.path not in self.unshown]
        if not (shown and git.read(change.repo.root, tree)):  # git prunes old snapshots
            return ""
        return patches.of_trees(change.repo.root, tree, change.tree, shown)

    def for_a_reader(self, whole_functions: bool = True) -> str:
        """Format the patch with line numbers, submodule commits and LFS text."""
        change = self.change
        added = "".join(filter(None, self._additions.values()))
        patch = self._patch
        if whole_functions:
            wide = patches.with_functions(change.repo.root, change.start, change.tree, self._shown, patch)
            if len(wide + added) <= self._limit:
                patch = wide
        return patches.numbered(self._masked(patch + added))

    @cached_property
    def not_reviewed(self) -> list[str]:
        """List the files whose new content cannot be shown, apart from those only deleted or moved."""
        unread = {*self.binary, *self._encrypted}
        unread |= {path for path, text in self._additions.items() if text is None}
        unread |= set(filter(self._inspection.policy.secrets.matches, self.unshown))
        deleted = {edit.old for edit in self.change.edits if edit.new == ABSENT}
        written = [edit for edit in self.change.edits if edit.new != ABSENT and edit.new not in deleted]
        found = [edit.path for edit in written if edit.path in unread]
        for edit in written:
            if edit.new.startswith(SUBMODULE) and self._additions.get(edit.path):
                found += [f"{edit.path}/{path}" for path in self._unshown_within(edit)]
        return found

    @cached_property
    def _limit(self) -> int:
        limits = settings.starter("context-budget")["limits"]
        return int(
            (limits | self._inspection.settings.file("context-budget")["limits"])["diff_max_characters"]
        )

    @cached_property
    def _additions(self) -> dict[str, str | None]:
        """Map each submodule, LFS file and lone lock file to its patch, or to None if it cannot be shown."""
        change = self.change
        policy = self._inspection.policy
        found: dict[str, str | None] = {}
        room = self._limit - len(self.text)
        for edit in change.edits:
            if edit.new == ABSENT or edit.path in self.binary or policy.secrets.matches(edit.path):
                continue
            if edit.new.startswith(SUBMODULE):
                text = self._submodule(edit)
            elif edit.path in self._in_lfs:
                text = pointers.lfs_patch(change.repo, edit)
            elif self._changed_without_its_source(edit.path):
                text = git.patch(change.repo.root, change.start, change.tree, f":(literal){edit.path}")
            else:
                continue
            found[edit.path] = text if text and len(text) <= room else None
            room -= len(found[edit.path] or "")
        return found

    def _changed_without_its_source(self, path: str) -> bool:
        policy = self._inspection.policy
        sources = policy.sources(path) + policy.package_manifests(path)
        is_explained = any(entry_covers(name, edit.path) for name in sources for edit in self.change.edits)
        return bool(sources) and not is_explained

    def _submodule(self, edit: Edit) -> str | None:
        """A submodule's commits, and their patch without its secret and binary files."""
        if not (commits := pointers.submodule_range(self.change.repo, edit)):
            return None
        folder = self.change.repo.path(edit.path)
        name = line(edit.path)
        hidden = self._unshown_within(edit)
        options = ["-M", f"--src-prefix=a/{name}/", f"--dst-prefix=b/{name}/"]
        header = f"diff --git a/{name} b/{name}\nThe submodule:\n{pointers.submodule_log(folder, *commits)}"
        header += "".join(f"  changes a file that is not shown: {line(path)}\n" for path in hidden)
        return header + git.patch(folder, *commits, *_all_but(hidden), options=options)

    def _find_unshown_within(self, submodule: Edit) -> list[str]:
        """The secret and binary files that a submodule's commits change, by their paths in it."""
        folder = self.change.repo.path(submodule.path)
        edits = git.edits(folder, submodule.old.split()[1], submodule.new.split()[1])
        secrets = self._inspection.policy.secrets
        return [
            path
            for path, content in _newest_contents(folder, edits).items()
            if _is_binary(path, content) or secrets.matches(f"{submodule.path}/{path}")
        ]

    def _masked(self, text: str) -> str:
        return self._inspection.values.mask(text).replace("\0", "\\0")

    def lines(self) -> Iterator[Line]:
        """Each added or removed line."""
        path = ""
        for row, number in patches.rows(self.text):
            if number is None and row.startswith(("--- ", "+++ ")) and row[4:] != "/dev/null":
                path = row[4:].strip('"\t')[2:]
            elif number is not None and row.startswith(("+", "-")):
                yield Line(path, number, row.startswith("+"), row[1:])


def comment_markers(path: str) -> tuple[str, ...]:
    """Return the strings that start a comment in this kind of file, or none if it is not source code."""
    kind = os.path.basename(path).lower().rpartition(".")[2]
    return tuple(MARKERS_BY_KIND.get(kind, "").split())


def _newest_contents(root: str, edits: list[Edit]) -> dict[str, bytes]:
    return git.contents(root, {edit.path: edit.old if edit.new == ABSENT else edit.new for edit in edits})


def _is_binary(path: str, content: bytes) -> bool:
    """Whether a file is binary. Source code with a NUL byte is not, since it would still run."""
    if content.startswith(GIT_CRYPT):
        return True
    return b"\0" in content[:8000] and not (content.startswith(b"#!") or comment_markers(path))


def _all_but(names: list[str]) -> list[str]:
    return [".", *(f":(exclude,literal){name}" for name in names)]

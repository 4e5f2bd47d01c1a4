"""Git's trees and their differences."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from guard import git
from guard.errors import GuardError
from guard.repo import Repo
from guard.util import paths

# Without these a rename hides its old name, and a setting in the repository hides a submodule's change.
DIFF = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none")
NOT_SPARSE = ("-c", "core.sparseCheckout=false")
ABSENT = "absent"


class Edit(NamedTuple):
    """One path's change. A version is "MODE BLOB", or ABSENT."""

    path: str
    old: str
    new: str


def edits(root: git.Folder, old: str, new: str) -> list[Edit]:
    return _parse(git.run(root, *DIFF, "-z", old, new))


def edits_by_commit(root: git.Folder, *revisions: str, within: Sequence[str] = ()) -> list[Edit]:
    """What each commit of a range changed. For a merge, that is what differs from all of its parents."""
    commits = git.run(root, "rev-list", "--full-history", *revisions, "--", *within)
    options = ("-z", "-c", "--root", "--no-commit-id", "--stdin")
    return _parse(git.run(root, *DIFF, *options, "--", *within, stdin=f"{commits}\n")) if commits else []


def _parse(output: str) -> list[Edit]:
    def version(mode: str, blob: str) -> str:
        return ABSENT if mode == "000000" else f"{mode} {blob}"

    fields = output.split("\0")[:-1]
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        words = header.lstrip(":").split()
        sides = header.count(":") + 1
        found.append(Edit(path, version(words[0], words[sides]), version(words[sides - 1], words[-2])))
    return found


def versions(root: git.Folder, *listing: str) -> dict[str, str]:
    """Each entry that `git ls-tree` lists, with its version."""
    rows = (row.split("\t", 1) for row in git.names(root, "ls-tree", *listing))
    return {path: " ".join(header.split()[::2]) for header, path in rows}


def blobs(root: git.Folder, wanted: Sequence[str]) -> dict[str, bytes]:
    """The content of each version. An absent file and a submodule have none."""
    ids = {version: version.split()[1] for version in wanted if version.startswith(("10", "12"))}
    found = git.contents(root, ids.values())
    if missing := set(ids.values()).difference(found):
        raise GuardError(f"git lacks the object {missing.pop()}. Fetch again, or run `git fsck`.")
    return {version: found.get(ids.get(version, ""), b"") for version in wanted}


def patch(root: git.Folder, old: str, new: str, *words: str) -> str:
    """A diff that no attribute or diff driver can hide text from."""
    as_text = ("-p", "--text", "--no-ext-diff", "--no-textconv")
    return git.run(root, "-c", "diff.suppressBlankEmpty=false", *DIFF, *as_text, old, new, *words)


def untracked(root: git.Folder) -> list[str]:
    return git.names(root, "ls-files", "--others", "--exclude-standard")


def of_work_tree(repo: Repo, leaving_out: Mapping[str, str] | None = None) -> str:
    """The work tree as a tree, new files included, made in a copy of the person's index.

    An untracked file is left out while it has the version that `leaving_out` gives.
    """
    with tempfile.TemporaryDirectory() as folder:

        def on_copy(*args: str, stdin: str = "") -> str:
            return git.run(repo, *NOT_SPARSE, *args, stdin=stdin, GIT_INDEX_FILE=f"{folder}/index")

        if os.path.exists(f"{repo.git_dir}/index"):
            shutil.copy2(f"{repo.git_dir}/index", folder)
        rows = git.names(repo, "ls-files", "-v", "--cached", "--others", "--exclude-standard")
        tags = {row[2:]: row[0] for row in rows}
        # `assume-unchanged` (a small letter) and `skip-worktree` (S) would hide an edit.
        hidden = [name for name, tag in tags.items() if tag == "h" or (tag in "sS" and repo.has(name))]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if hidden else ():
            on_copy("update-index", flag, "-z", "--stdin", stdin="\0".join(hidden))
        # Git cannot add a repository that has no commit.
        nested = [name for name, tag in tags.items() if tag == "?" and name.endswith("/")]
        skipped = [f":(exclude,literal){name}" for name in nested if not git.commit(repo.path(name), "HEAD")]
        skipped += [f":(exclude,glob)**/{pattern}" for pattern in paths.EDITOR_FILES]
        on_copy("add", "--all", "--", ".", *skipped)
        if leaving_out:
            now = versions(repo, "-r", on_copy("write-tree"))
            theirs = [name for name in leaving_out if "?" in (tags.get(name), tags.get(f"{name}/"))]
            same = [name for name in theirs if now.get(name) == leaving_out[name]]
            on_copy("update-index", "--force-remove", "-z", "--stdin", stdin="\0".join(same))
        return on_copy("write-tree")

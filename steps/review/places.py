"""Holds the places that a review's findings name against the tree."""

import functools
import os
import re
from collections.abc import Callable

from guard.evidence import verdict
from guard.evidence.shapes import Issue, LastReview, Review
from guard.evidence.task import Task
from guard.util import git
from guard.util.patterns import composed
from steps.review.issues import NEAR, may_be_the_same


def checked(task: Task, review: Review) -> Review:
    """Correct each finding's file name or mark it `misplaced`, and drop a line number past the file's end."""
    if not any(issue.get("file") for issue in review["issues"]):
        return review
    known = _known_names(task)
    return review | {"issues": [_placed(task, issue, known) for issue in review["issues"]]}


def _known_names(task: Task) -> dict[str, str]:
    """List the paths that a finding may name: existing, deleted and planned files, and their folders."""
    planned = (task.records.scope_entries() or {}).get("files_to_edit", [])
    changed = [edit.path for edit in task.change.edits]
    files = [*planned, *git.versions(task.repo.root, task.change.tree), *changed]
    return {composed(name): name for name in [*map(os.path.dirname, files), *files]}


def _placed(task: Task, issue: Issue, known: dict[str, str]) -> Issue:
    if not (given := issue.get("file")):
        return issue
    if not (name := _meant(task, given, known)):
        return issue | {"misplaced": True}
    if (line := issue.get("line")) and os.path.isfile(task.repo.path(name)):
        last_line = task.repo.text(name).count("\n") + 1
        if not 0 < line <= last_line:
            return issue | {"file": name, "line": None}
    return issue | {"file": name}


def _meant(task: Task, given: str, known: dict[str, str]) -> str | None:
    """Find the file that a model meant by `./x`, `b/x`, `x:12`, an absolute path or the end of a path."""
    name = composed(os.path.normpath(given.strip().removeprefix(f"{task.repo.root}/")))
    bare = re.sub(r"(:|#L)\d[-:\dL]*$", "", name)
    spellings = [name, bare, re.sub("^[ab]/", "", bare)]
    if found := next((known[each] for each in spellings if each in known), None):
        return found
    for each in spellings:
        is_in_a_submodule = any(each.startswith(f"{edit.path}/") for edit in task.change.edits)
        if is_in_a_submodule and os.path.lexists(task.repo.path(each)):
            return each
    endings = [edit.path for edit in task.change.edits if edit.path.endswith(f"/{bare}")]
    return endings[0] if len(endings) == 1 else None


def without_late_findings(task: Task, review: Review, earlier: LastReview) -> Review:
    """Makes low each new medium finding in code that has not changed since the `earlier` review."""
    if not git.read(task.repo.root, earlier["tree"]):  # git prunes old snapshots
        return review
    patch_of = functools.cache(functools.partial(_patch_since, task, earlier["tree"]))
    issues = [
        issue | {"severity": "low", "late": True} if _is_late(issue, earlier, patch_of) else issue
        for issue in review["issues"]
    ]
    judged = review | {"issues": issues}
    was_all_late = verdict.blocking_issues(review) and not verdict.blocking_issues(judged)
    has_other_points = review["policy_violations"] or review["missing_tests"]
    if was_all_late and review["verdict"] == "needs_changes" and not has_other_points:
        judged["verdict"] = "pass"
    return judged


def _patch_since(task: Task, tree: str, name: str) -> str | None:
    """A file's patch since an earlier tree. None for a folder, an ignored file or one in a submodule."""
    if not (os.path.isfile(task.repo.path(name)) and git.read(task.repo.root, f"{task.change.tree}:{name}")):
        return None
    return git.patch(task.repo.root, tree, task.change.tree, f":(literal){name}")


def _is_late(issue: Issue, earlier: LastReview, patch_of: Callable[[str], str | None]) -> bool:
    """Whether this is a new medium finding in unchanged code. If that cannot be told, it is not."""
    if issue["severity"] != "medium" or issue.get("misplaced") or not (name := issue.get("file")):
        return False
    if any(may_be_the_same(issue, old) for old in verdict.blocking_issues(earlier)):
        return False
    if (patch := patch_of(name)) is None:
        return False
    line = issue.get("line")
    if not line or "oid sha256:" in patch:  # the lines of an LFS pointer are not those of its file
        return not patch
    hunks = re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", patch)
    return not any(int(at) - NEAR <= line <= int(at) + int(size or 1) + NEAR for at, size in hunks)

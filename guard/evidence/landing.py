"""Whether a task has landed: the base holds its passing review, or the waiver of it, by any kind of merge."""

from collections.abc import Mapping

from guard import layout
from guard.evidence import trees, verdict
from guard.repo import Repo
from guard.util.json_objects import load_object


def landed(repo: Repo, tasks: Mapping[str, str], *history: str, with_tests: bool = False) -> set[str]:
    """Those of these tasks, each given with its `Records.identity`, that have landed in the base's history.

    Records that the base has deleted or reverted since still count. Where work is done on the base branch
    itself, every commit is in the base at once, so there a task lands only `with_tests`.
    """
    folders = [f"{layout.TASKS}/{task}" for task in tasks]
    edits = trees.edits_by_commit(repo, "--ignore-missing", *history, within=folders) if tasks else []
    contents = trees.blobs(repo, [edit.new for edit in edits])
    identified, reviewed, tested = set(), set(), set()
    for edit in edits:
        task, name = edit.path.split("/", 3)[2:]
        if tasks[task].encode() in contents[edit.new]:
            identified.add(task)
        record = load_object(contents[edit.new])
        if not record or record.get("uid", tasks[task]) != tasks[task]:
            continue
        is_review = name == "review.json" and record.keys() >= {"verdict", "policy_violations"}
        if name == "review-waived" or (is_review and verdict.review_passes(record)):
            reviewed.add(task)
        if name == "tests-waived" or record.get("status") == "passed":
            tested.add(task)
    return identified & reviewed & (tested if with_tests else reviewed)

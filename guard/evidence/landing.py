"""Whether a task has landed: the base holds its passing review, or the waiver of it, by any kind of merge."""

from collections.abc import Mapping

from guard import git, layout
from guard.errors import GuardError
from guard.evidence import records, verdict
from guard.evidence.base import Base, find_base
from guard.evidence.binding import Binding
from guard.json_objects import Json
from guard.policy import Scope
from guard.repo import Repo


def landed(repo: Repo, tasks: Mapping[str, str], *history: str, with_tests: bool = False) -> set[str]:
    """Those of these tasks, each given with its `Records.identity`, that have landed in the base's history.

    Records that the base has deleted or reverted since still count. Where work is done on the base branch
    itself, every commit is in the base at once, so there a task lands only `with_tests`.
    """
    folders = [f"{layout.TASKS}/{task}" for task in tasks] if len(tasks) < 50 else [layout.TASKS]
    edits = git.edits_by_commit(repo.root, *history, within=folders) if tasks else []
    edits = [edit for edit in edits if layout.task_file(edit.path)[0] in tasks and edit.new != git.ABSENT]
    contents = git.contents(repo.root, {edit.new: edit.new for edit in edits})
    named, reviewed, tested = set(), set(), set()
    for edit in edits:
        (task, name), content = layout.task_file(edit.path), contents.get(edit.new, b"")
        if tasks[task].encode() in content:
            named.add(task)
        record = _parsed(name, content)
        if not record or (tasks[task] and record.get("uid", tasks[task]) != tasks[task]):
            continue
        if name == "review-waived" or (name == "review.json" and verdict.review_passes(record)):
            reviewed.add(task)
        if name == "tests-waived" or record.get("status") == "passed":
            tested.add(task)
    return named & reviewed & tested if with_tests else named & reviewed


def _parsed(name: str, content: bytes) -> Json | None:
    if name not in (*layout.REVIEWS, "test-result.json", "tests-waived"):
        return None
    try:
        return records.parse(content, name, records.KINDS[name][0], "")
    except GuardError:
        return None


def has_landed(binding: Binding, task: str, identity: str, base: Base) -> bool:
    """As `landed`, for one task of a branch. Only what the base has gained since it was bound is searched."""
    when_bound = (binding.tasks.get(task) or {}).get("base")
    if when_bound == base.commit:
        return False
    history = ["--ignore-missing", base.commit, *([f"^{when_bound}"] if when_bound else [])]
    return bool(landed(binding.repo, {task: identity}, *history, with_tests=base.name == binding.branch))


def scopes(binding: Binding) -> list[Scope]:
    """The branch's scopes, unless their task has landed. Nothing is written."""
    base = find_base(binding.repo) if binding.scopes() else None
    while base and (task := binding.bound()):
        if not has_landed(binding, task, (binding.tasks[task] or {}).get("identity", ""), base):
            break
        del binding.tasks[task]
    return binding.scopes()


def is_handed_in(binding: Binding) -> bool:
    """Whether the branch's task has landed, or is reviewed and pushed, so that an agent may leave it."""
    root, task = binding.repo.root, binding.bound()
    if task is None:
        return False
    reviews = git.versions(root, "HEAD", *(f"{layout.TASKS}/{task}/{name}" for name in layout.REVIEWS))
    return bool(reviews and git.is_pushed(root)) or not scopes(binding)

"""Whether a task has landed: the base holds its passing review, or the waiver of it, by any kind of merge."""

from collections.abc import Mapping
from typing import cast

from guard import layout
from guard.errors import GuardError
from guard.evidence.base import Base, find_base
from guard.evidence.binding import Binding
from guard.evidence.shapes import Review
from guard.policy import Scope
from guard.repo import Repo
from guard.util import git

TESTS = ("test-result.json", "tests-waived")
MAX_FOLDERS = 50  # beyond this, git searches all tasks' folders as one


def landed(repo: Repo, tasks: Mapping[str, str], *history: str, with_tests: bool = False) -> set[str]:
    """Those of these tasks, each given with its `Records.identity`, that have landed in the base's history.

    Records that the base has deleted or reverted since still count. Where work is done on the base branch
    itself, every commit is in the base at once, so there a task lands only `with_tests`.
    """
    if not tasks:
        return set()
    folders = [f"{layout.TASKS}/{task}" for task in tasks] if len(tasks) < MAX_FOLDERS else [layout.TASKS]
    edits = git.edits_by_commit(repo.root, *history, within=folders)
    edits = [edit for edit in edits if layout.task_file(edit.path)[0] in tasks and edit.new != git.ABSENT]
    contents = git.contents(repo.root, {edit.new: edit.new for edit in edits})
    identified, reviewed, tested = set(), set(), set()
    for edit in edits:
        task, name = layout.task_file(edit.path)
        content = contents.get(edit.new, b"")
        if tasks[task].encode() in content:
            identified.add(task)
        if name in layout.REVIEWS and _is_pass(name, content, tasks[task]):
            reviewed.add(task)
        if name in TESTS and _is_pass(name, content, tasks[task]):
            tested.add(task)
    if with_tests:
        return identified & reviewed & tested
    return identified & reviewed


def _is_pass(name: str, content: bytes, identity: str) -> bool:
    """Whether a record is a passing review, passing tests or a waiver, of the task with this identity."""
    from guard.evidence import records, verdict  # these load YAML and jsonschema, which slow the hook

    try:
        record = records.parse(content, name, records.KINDS[name][0], "")
    except GuardError:
        return False
    if identity and record.get("uid", identity) != identity:
        return False
    if name == "review.json":
        return verdict.review_passes(cast(Review, record))
    return name != "test-result.json" or record.get("status") == "passed"


def has_landed(binding: Binding, task: str, identity: str, base: Base) -> bool:
    """As `landed`, for one task of a branch. Only what the base has gained since it was bound is searched."""
    when_bound = (binding.tasks.get(task) or {}).get("base")
    if when_bound == base.commit:
        return False
    history = ["--ignore-missing", base.commit]
    if when_bound:
        history.append(f"^{when_bound}")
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
    root = binding.repo.root
    task = binding.bound()
    if task is None:
        return False
    is_reviewed = any(git.read(root, f"HEAD:{layout.TASKS}/{task}/{name}") for name in layout.REVIEWS)
    return (is_reviewed and git.is_pushed(root)) or not scopes(binding)

"""Whether a task has reached the base, by whatever kind of merge."""

from guard import fastjson, git, layout
from guard.evidence.base import Base, find_base
from guard.evidence.binding import Binding
from guard.repo import Repo


def reviewed_in(repo: Repo, base: Base, folder: str = layout.TASKS) -> set[str]:
    """The tasks, of all or of one task's folder, whose review the base holds."""
    files = map(layout.task_file, git.versions(repo.root, base.commit, folder))
    return {task for task, name in files if name in layout.REVIEWS}


def release(binding: Binding) -> None:
    """A task that has reached the base binds nothing any more."""
    bound = {task: scope for task, scope in binding.tasks.items() if scope is not None}
    if not bound or not (base := find_base(binding.repo)):
        return
    root = binding.repo.root
    landed = list(git.versions(root, base.commit, *(f"{layout.TASKS}/{task}" for task in bound)).items())
    # The base may have dropped the records again since. Its older history may hold another task of that id.
    for task, scope in bound.items():
        when_bound = scope.get("base")
        if when_bound and when_bound != base.commit and git.commit(root, when_bound):
            since = git.edits_by_commit(
                root, base.commit, f"^{when_bound}", within=[f"{layout.TASKS}/{task}"]
            )
            landed += [(edit.path, edit.new) for edit in since if edit.new != git.ABSENT]
    for path, version in landed:
        task, name = layout.task_file(path)
        # On the base branch itself every commit is in the base, so there the task must have been finished.
        is_on_base = base.name == binding.branch
        has_landed = _shows_finished(root, path, version) if is_on_base else name == "task.md"
        if has_landed:
            binding.set(task, None)


def _shows_finished(root: str, path: str, version: str) -> bool:
    name = layout.task_file(path)[1]
    if name != "test-result.json":
        return name == "tests-waived"
    result = fastjson.load_object(git.contents(root, {path: version}).get(path, b"")) or {}
    return result.get("status") == "passed"

"""The base's files, which the author of a change cannot have written."""

from guard import layout, settings
from guard.evidence.task import Task
from guard.util import documents, git


def read(task: Task, name: str) -> bytes | None:
    """A file's content, or None if the base lacks it. If the file is a link, that is followed."""
    root = task.repo.root
    version = git.version_at(root, task.start.policy, name)
    if version.startswith(git.LINK):
        found = git.read(root, f"{task.start.policy}:{name}")
        return found.content if found and found.kind == "blob" else None
    return git.contents(root, {name: version}).get(name)


def has(task: Task, name: str) -> bool:
    return git.version_at(task.repo.root, task.start.policy, name.rstrip("/")) != git.ABSENT


def kit_text(task: Task, name: str) -> str:
    """The base's file under `.ai/`, or else the starter kit's. In the adoption, the work tree's."""
    own = read(task, f".ai/{name}")
    if own is None and not has(task, layout.POLICIES):
        return settings.kit_text(task.repo, name)
    return documents.decode(own if own is not None else layout.starter(name) or b"", f"the base:.ai/{name}")

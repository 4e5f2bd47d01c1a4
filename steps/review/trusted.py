"""The base's files, which the author of a change cannot have written."""

import functools
import os

from guard import layout
from guard.evidence.task import Task
from guard.settings import kit_text as work_tree_kit_text
from guard.util import documents, git

MAX_LINKS = 8


def names(task: Task) -> list[str]:
    return list(_versions(task.repo.root, task.start.policy))


def read(task: Task, name: str) -> bytes | None:
    """A file's content, or None if the base lacks it. A link is followed within the base."""
    versions = _versions(task.repo.root, task.start.policy)
    for _ in range(MAX_LINKS):
        if name not in versions:
            break
        content = git.contents(task.repo.root, {name: versions[name]}).get(name, b"")
        if not versions[name].startswith("120000"):
            return content
        name = os.path.normpath(os.path.join(os.path.dirname(name), os.fsdecode(content)))
    return None


def kit_text(task: Task, name: str) -> str:
    """The base's file under `.ai/`, or else the starter kit's. In the adoption, the work tree's."""
    content = read(task, f".ai/{name}")
    if content is None:
        if not any(path.startswith(f"{layout.POLICIES}/") for path in names(task)):
            return work_tree_kit_text(task.repo, name)
        content = layout.starter(name) or b""
    return documents.decode(content, f"the base:.ai/{name}")


@functools.cache
def _versions(root: str, commit: str) -> dict[str, str]:
    return git.versions(root, commit)

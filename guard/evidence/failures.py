"""The changes that have failed a review in this clone, under any task, until a person rules on them."""

import os

from guard.repo import Repo
from guard.util import paths


def note(repo: Repo, change: str) -> None:
    paths.write(f"{repo.store}/failed/{change}", "")


def has_failed(repo: Repo, change: str) -> bool:
    return os.path.exists(f"{repo.store}/failed/{change}")


def clear(repo: Repo, changes: list[str]) -> None:
    for change in changes:
        paths.remove(f"{repo.store}/failed/{change}")

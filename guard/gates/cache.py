"""The work tree's policy for the agent's hook, cached so that YAML and schemas load once per edit of it.

The cache starts with a checksum and holds the very text that it was made from. The git gates never read it.
"""

from __future__ import annotations

import marshal
import os
from binascii import crc32
from collections.abc import Callable

from guard import __version__, layout
from guard.errors import GuardError
from guard.policy import Policy
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILES = [f"{layout.POLICIES}/{name}.yaml" for name in ("protected-files", "tool-allowlist")]


def is_adopted(repo: Repo) -> bool:
    return os.path.isdir(repo.path(layout.POLICIES)) or bool(_sparse_policy_files(repo))


def work_tree_policy(repo: Repo) -> Policy:
    texts = {path: repo.read(path) for name in FILES for path in (name, name.replace(".yaml", ".yml"))}
    if missing := [name for name in FILES if texts[name] is None]:
        at_head = _sparse_policy_files(repo)
        texts |= {name: at_head.get(name) for name in missing}

    def parse() -> Json:
        from guard.settings import Settings

        return Settings(texts.get).rules()

    def files() -> list[str]:
        from guard.util import git

        return git.project_files(repo.root)

    key = [texts, [layout.starter(name) for name in FILES]]
    return Policy(_cached(repo, "policy", key, parse), repo.folds_case(), files)


def _sparse_policy_files(repo: Repo) -> Json:
    """HEAD's policy files, where a sparse checkout may have left them out. Git is asked once per commit."""
    if not repo.is_sparse():
        return {}

    def read() -> Json:
        from guard.settings import files_at_head

        return files_at_head(repo)

    head = paths.text(f"{repo.git_dir}/HEAD").removeprefix("ref: ").strip()
    ref_files = (head, "packed-refs", "reftable/tables.list")
    files = [f"{folder}/{name}" for folder in (repo.common_dir, repo.git_dir) for name in ref_files]
    return _cached(repo, "head-policy", [head, paths.stamp(files)], read)


def _cached(repo: Repo, name: str, key: object, make: Callable[[], Json]) -> Json:
    cache = f"{repo.git_dir}/guard/{name}.cache"
    full_key: Any = [__version__, key]
    stored = paths.read(cache) or b""
    if stored[:4] == _checksum(stored[4:]) and stored[4:]:
        stored_key, value = marshal.loads(stored[4:])
        if stored_key == full_key:
            return dict(value)
    value = make()
    body = marshal.dumps((full_key, value), 2)  # a format that every supported Python reads
    try:
        paths.write(cache, _checksum(body) + body)
    except OSError:  # a read-only git directory costs time, not the verdict
        pass
    return dict(value)


def usable_policy(repo: Repo) -> Policy:
    """The work tree's policy, or HEAD's if that is broken, so that the damage can be reported and undone."""
    try:
        return work_tree_policy(repo)
    except GuardError:
        from guard.settings import Settings

        return Settings.at(repo, "HEAD", "HEAD").policy(repo.folds_case())


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(4, "big")

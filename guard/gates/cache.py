"""The work tree's policy for the agent's hook, cached so that YAML and schemas load once per edit of it.

The cache starts with a checksum and holds the very text that it was made from. The git gates never read it.
"""

import marshal
from binascii import crc32

from guard import __version__, layout, paths
from guard.errors import GuardError
from guard.policy import Policy
from guard.repo import Repo

FILES = [f"{layout.POLICIES}/{name}.yaml" for name in ("protected-files", "tool-allowlist")]


def work_tree_policy(repo: Repo) -> Policy:
    texts = {path: repo.read(path) for name in FILES for path in (name, name.replace(".yaml", ".yml"))}
    key = [__version__, texts, [layout.starter(name) for name in FILES]]
    cache = f"{repo.git_dir}/guard/policy.cache"
    stored = paths.read(cache) or b""
    if stored[:4] == _checksum(stored[4:]) and stored[4:]:
        stored_key, rules = marshal.loads(stored[4:])
        if stored_key == key:
            return Policy(rules, repo.folds_case())

    from guard.settings import Settings

    rules = Settings(texts.get).rules()
    body = marshal.dumps((key, rules), 2)  # a format that every supported Python reads
    try:
        paths.write(cache, _checksum(body) + body)
    except OSError:  # a read-only git directory costs time, not the verdict
        pass
    return Policy(rules, repo.folds_case())


def usable_policy(repo: Repo) -> Policy:
    """The work tree's or, once a program has broken that, HEAD's, so that it can be told and undone."""
    try:
        return work_tree_policy(repo)
    except GuardError:
        from guard.settings import Settings

        return Settings.at(repo, "HEAD", "HEAD").policy(repo.folds_case())


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(4, "big")

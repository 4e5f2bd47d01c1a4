"""The files beyond a project's own list that an agent may not read."""

import os

from guard import credentials, layout, paths
from guard.policy import Policy

TEMPORARY = ("/tmp", "/var/tmp")


class Outside:
    """The secrets that no project's policy speaks for."""

    def __init__(self) -> None:
        self._stores: credentials.Stores | None = None
        self._defaults: Policy | None = None

    def is_credential(self, path: str) -> bool:
        if self._stores is None:
            self._stores = credentials.Stores()
        return self._stores.include(path)

    def is_secret(self, path: str) -> bool:
        """Whether a file in no adopted repository has a name from the starter's list of secrets."""
        if self._defaults is None:
            self._defaults = Policy({"secrets": starter_secrets()})
        if not self._defaults.secrets.matches(os.path.basename(path)):
            return False
        return paths.INSTALLED.isdisjoint(path.split("/")) and not _is_scratch(path)


def starter_secrets() -> list[str]:
    """The starter policy's `secrets:`, read without YAML, which is slow to import."""
    text = (layout.starter("policies/protected-files.yaml") or b"").decode().replace("\r\n", "\n")
    lines = text.partition("\nsecrets:\n")[2].partition("\n\n")[0].splitlines()
    return [line.removeprefix("  - ").strip('"') for line in lines if line.startswith("  - ")]


def _is_scratch(path: str) -> bool:
    """Whether a path is in a temporary folder. A home folder that is kept in one is still a home."""
    home = credentials.home()
    for folder in map(os.path.realpath, filter(None, [os.environ.get("TMPDIR"), *TEMPORARY])):
        is_at_home = paths.relative(home, folder) is not None and paths.relative(path, home) is not None
        if paths.relative(path, folder) is not None and not is_at_home:
            return True
    return False

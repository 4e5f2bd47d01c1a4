"""The files beyond a project's own list that an agent may not read."""

import os

from guard import layout, paths
from guard.machine import credentials, scratch
from guard.policy import Policy


class Outside:
    """The secrets that no project's policy speaks for."""

    def __init__(self) -> None:
        self._stores: credentials.Stores | None = None
        self._defaults: Policy | None = None

    def stores(self) -> credentials.Stores:
        if self._stores is None:
            self._stores = credentials.Stores()
        return self._stores

    def defaults(self) -> Policy:
        if self._defaults is None:
            self._defaults = Policy({"secrets": starter_secrets()})
        return self._defaults

    def is_credential(self, path: str) -> bool:
        return self.stores().include(path)

    def is_secret(self, path: str) -> bool:
        """Whether a file in no adopted repository has a name from the starter's list of secrets."""
        if not self.defaults().secrets.matches(os.path.basename(path)):
            return False
        return paths.INSTALLED.isdisjoint(path.split("/")) and not scratch.is_temporary(path)


def starter_secrets() -> list[str]:
    """The starter policy's `secrets:`, read without YAML, which is slow to import."""
    text = (layout.starter("policies/protected-files.yaml") or b"").decode().replace("\r\n", "\n")
    lines = text.partition("\nsecrets:\n")[2].partition("\n\n")[0].splitlines()
    return [line.removeprefix("  - ").strip('"') for line in lines if line.startswith("  - ")]

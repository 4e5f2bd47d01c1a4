"""Picks the few files that matter from the many in a folder."""

from collections.abc import Callable


class FileFilter:
    """Called with a path, it says whether that is a secret. A subclass also rules names out in bulk."""

    def __init__(self, is_secret: Callable[[str], bool]) -> None:
        self._is_secret = is_secret

    def __call__(self, path: str) -> bool:
        return self._is_secret(path)

    def maybe_secret(self, folder: str, names: list[str]) -> list[str]:
        """At least those of a folder's files that are secrets."""
        return names

    def maybe_guarded(self, folder: str, names: list[str]) -> list[str]:
        """At least those of a folder's files that are secret, protected or guard's own."""
        return names

"""Questions about the file system: where a path leads, and what a folder holds."""

import os
import stat
from collections.abc import Iterable, Iterator
from os.path import basename, dirname, exists, expanduser, islink, lexists, normpath, realpath

from guard.errors import GuardError

MAX_PATH = 4096
# Installed and cached files are not the project's: a library's `migrations/` or `cacert.pem` is not
# protected, and `rm -rf node_modules` must not cost a walk.
INSTALLED = frozenset(
    {"node_modules", "site-packages", "__pycache__", ".tox", ".nox", ".mypy_cache", ".pytest_cache"}
)
# Editors make and remove these while a person works.
EDITOR_FILES = (".*.sw[a-p]", ".*.swx", "*~", ".#*", "#*#", ".DS_Store", "*___jb_*___", ".*.kate-swp")


def home() -> str:
    return realpath(expanduser("~"))


def from_home(path: str) -> str:
    """A path as a person would write it."""
    at_home = relative(path, home())
    return path if at_home is None else f"~/{at_home}"


def resolve(path: str, cwd: str, follow: bool = True) -> list[str]:
    """The entry that `path` names and, with `follow`, the file that it links to if that is another."""
    if "\0" in path or len(path) > MAX_PATH:
        raise GuardError(f"a path holds a NUL or more than {MAX_PATH:,} characters. Fix it.")
    folder, name = os.path.split(os.path.join(cwd, path))
    entry = normpath(os.path.join(realpath(folder), name))
    return [entry, realpath(entry)] if follow and islink(entry) else [entry]


def files_under(folder: str) -> Iterator[str]:
    """The project's files and links below `folder`. A `.git` counts as one file; links are not followed."""
    pending = [] if basename(folder) in INSTALLED else [folder]
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except OSError:
            continue
        for entry in entries:
            if entry.name == ".git" or not entry.is_dir(follow_symlinks=False):
                yield entry.path
            elif entry.name not in INSTALLED:
                pending.append(entry.path)


def relative(path: str, folder: str) -> str | None:
    """`path` as seen from `folder`, or None if it lies outside."""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if (path + "/").startswith(prefix) else None


def is_within(path: str, places: Iterable[str]) -> bool:
    """Whether a path is one of these places, or lies in one."""
    return any(relative(path, place) is not None for place in places)


def with_parents(path: str) -> Iterator[str]:
    """A path, and each folder above it, short of the root."""
    while path.strip("/"):
        yield path
        path = dirname(path)


def stamp(files: list[str]) -> str:
    """Text that changes when one of these files is edited or replaced."""
    found = [os.stat(file) for file in files if exists(file)]
    return str([(each.st_ino, each.st_size, each.st_mode, each.st_mtime_ns) for each in found])


def read(path: str) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def text(path: str) -> str:
    """A file's text, with any byte that is not UTF-8 kept as an escape. A missing file is empty."""
    return (read(path) or b"").decode(errors="surrogateescape")


def content(path: str) -> bytes:
    """What a file holds, or where a link leads."""
    return os.readlink(os.fsencode(path)) if islink(path) else read(path) or b""


def write(path: str, data: str | bytes, mode: int = 0) -> None:
    """Replace a file or a link in one step. A kill or a full disk leaves the old content or the new."""
    os.makedirs(dirname(path), exist_ok=True)
    partial = f"{dirname(path)}/.{os.urandom(4).hex()}.partial"
    try:
        if stat.S_ISLNK(mode):
            os.symlink(data, partial)
        else:
            with open(partial, "xb") as file:
                if mode:
                    os.chmod(partial, stat.S_IMODE(mode))
                file.write(os.fsencode(data))
        os.replace(partial, path)
    finally:
        remove(partial)


def rewrite(path: str, data: str) -> None:
    """Write a file of the person's: through a link, and with the mode that it has."""
    write(realpath(path), data, mode=os.stat(path).st_mode if exists(path) else 0)


def remove(path: str) -> None:
    """Delete a file if it is there."""
    if lexists(path):
        os.unlink(path)

"""The file system as a command would find it: what is there now, and what earlier commands made."""

import os
from collections.abc import Callable, Iterator

from guard.predict.shell.limits import MAX_FILE_BYTES, Budget
from guard.predict.shell.values import UNKNOWN, LazyText
from guard.util import paths
from guard.util.patterns import is_glob, wildmatch

MAX_LINKS = 40
KERNEL_FOLDERS = ("/proc", "/sys")
PRUNE_EVERY = 5_000  # names listed between two calls of a `Prune`, which may have to ask git

# Takes a list of folders, and returns those that a walk should enter.
Prune = Callable[[list[str]], list[str]]


class Listing:
    """The names in one folder, by kind."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.folders: list[str] = []
        self.links: list[str] = []


class Disk:
    """The real disk, overlaid with the changes of the tool call's earlier commands.

    All paths are absolute. Except for `resolve`, `real` and `glob`, their links are already resolved.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.files: dict[str, LazyText] = {}  # the content of each file that the tool call writes
        self.links: dict[str, str] = {}  # where each path that was looked at leads; "" if it is no link
        self.copies: dict[str, str] = {}  # the file that each was copied from
        self.removed: set[str] = set()  # still listed and read, since the removal may not happen
        self._made: dict[str, dict[str, bool]] = {}  # by folder: whether each new name is a folder
        self._listings: dict[str, Listing] = {}

    def add(self, path: str, is_folder: bool = False) -> None:
        """Remember that a file or folder is made, along with the folders above it."""
        if is_folder:
            self._made.setdefault(path, {})
        while path != "/":
            self.removed.discard(path)
            path, name = os.path.split(path)
            self._made.setdefault(path, {})[name] = is_folder
            is_folder = True

    def is_folder(self, path: str) -> bool:
        return path not in self.removed and (path in self._made or os.path.isdir(path))

    def exists(self, path: str) -> bool:
        return path in self.files or path in self._made or os.path.lexists(path)

    def nearest(self, folder: str, name: str) -> str:
        """Return the nearest folder, from `folder` upwards, that has an entry `name`, or "" if none has."""
        while folder.startswith("/") and folder != "/":
            if self.exists(f"{folder}/{name}"):
                return folder
            folder = os.path.dirname(folder)
        return ""

    def resolve(self, path: str, follow: bool = True) -> list[str]:
        """The entry that `path` names and, with `follow`, the file that it links to if that is another."""
        folder, name = os.path.split(path)
        entry = os.path.normpath(os.path.join(self.real(folder), name))
        return list(dict.fromkeys([entry, self.real(entry)])) if follow else [entry]

    def real(self, path: str) -> str:
        """As `os.path.realpath`, but through the links that earlier commands made too."""
        real = ""
        pending = path.split("/")[::-1]
        followed = 0
        self._budget.spend("file names", 2 + len(pending) // 4)
        self._budget.spend("characters", len(path) * len(pending) // 20)
        while pending:
            name = pending.pop()
            if name in ("", "."):
                continue
            step = real.rpartition("/")[0] if name == ".." else f"{real}/{name}"
            if (target := self.link_target(step)) and followed < MAX_LINKS:
                if target.startswith("/"):
                    real = ""
                followed = followed + 1
                pending += target.split("/")[::-1]
            else:
                real = step
        return real or "/"

    def link_target(self, path: str) -> str:
        if path not in self.links:
            try:
                self.links[path] = os.readlink(path)
            except OSError:
                self.links[path] = ""
        return self.links[path]

    def content(self, path: str) -> LazyText:
        return self.files.get(path) or (lambda: on_disk(path))

    def is_temporary(self, path: str) -> bool:
        """Whether the tool call makes a new file and then removes it again."""
        return path in self.removed and path in self.files and not os.path.lexists(path)

    def listing(self, folder: str) -> Listing:
        """Return the names in a folder, including those that earlier commands made."""
        if folder not in self._listings:
            self._listings[folder] = _list(folder)
        found = self._listings[folder]
        self._budget.spend("file names", 2 + (len(found.files) + len(found.folders)) // 4)
        if not (made := self._made.get(folder)):
            return found
        merged = Listing()
        present = {*found.files, *found.folders, *found.links}
        new = [name for name in made if name not in present]
        files = found.files + [name for name in new if not made[name]]
        merged.folders = found.folders + [name for name in new if made[name]]
        merged.links = found.links + [name for name in files if self.links.get(f"{folder}/{name}")]
        merged.files = [name for name in files if not self.links.get(f"{folder}/{name}")]
        return merged

    def entries(self, folder: str) -> dict[str, bool]:
        """Map each name in a folder to whether it is a folder. A link to a folder is not one."""
        found = self.listing(folder)
        self._budget.spend("file names", 3 + len(found.files) + len(found.folders))
        return dict.fromkeys(found.files + found.links, False) | dict.fromkeys(found.folders, True)

    def walk(self, folder: str, enters: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
        """Yield each path below a folder, nearest first, and whether it is a folder. No link is followed."""
        pending = [folder]
        for parent in pending:
            for name, is_folder in sorted(self.entries(parent).items()):
                path = parent.rstrip("/") + "/" + name
                yield path, is_folder
                if is_folder and name not in paths.INSTALLED and enters(path):
                    pending.append(path)

    def listings(self, top: str, prune: Prune = list) -> Iterator[tuple[str, Listing]]:
        """Yield `top` and each folder below it with its listing, except `.git` and installed packages.

        `prune` is only applied in a large tree, to save time, so the caller must still filter what it gets.
        """
        level = [] if os.path.basename(top) in paths.INSTALLED else [top.rstrip("/")]
        unpruned = 0
        while level:
            below = []
            for folder in level:
                found = self.listing(folder or "/")
                yield folder, found
                unpruned += len(found.files) + len(found.folders)
                names = [name for name in found.folders if name != ".git" and name not in paths.INSTALLED]
                below += [f"{folder}/{name}" for name in names]
            level = below
            if unpruned > PRUNE_EVERY:
                level = prune(below)
                unpruned = 0

    def files_under(self, top: str, prune: Prune = list) -> list[str]:
        """The project's files and links below a folder. A `.git` counts as one file."""
        files = []
        for folder, found in self.listings(top, prune):
            files += [f"{folder}/{name}" for name in found.files + found.links]
            if ".git" in found.folders:
                files.append(f"{folder}/.git")
        return files

    def glob(self, pattern: str, cwd: str, options: frozenset[str] = frozenset()) -> list[str]:
        """Return the paths that a pattern matches. They are relative if the pattern is."""
        found = [""]
        *folders, last = pattern.split("/")
        for segment in folders:
            starts = set(found)  # `**` may stand for no folder
            steps = [start + name for start in found for name in self._step(cwd, start, segment, options)]
            self._budget.spend("file names", len(steps))
            found = [step if is_glob(segment) and step in starts else step + "/" for step in steps]
        found = [start + name for start in found for name in self._step(cwd, start, last, options)]
        if is_glob(last):  # then each name comes from a listing
            return sorted(set(found) - {""})
        return sorted({name for name in found if name and self._is_there(os.path.join(cwd, name))})

    def _is_there(self, path: str) -> bool:
        entry = self.resolve(path, follow=False)[0]
        return self.is_folder(entry) if path.endswith("/") else self.exists(entry)

    def _step(self, cwd: str, start: str, segment: str, options: frozenset[str]) -> list[str]:
        """Return the names in the folder `start` that one segment of a pattern matches."""
        if not is_glob(segment):
            return [segment]
        folder = self.real(os.path.join(cwd, start))
        hidden = "dotglob" in options or segment.startswith((".", "\\."))
        if segment == "**" and "globstar" in options:
            below = [path[len(folder) + 1 :] for path, _ in self.walk(folder, bool)]
            return ["", *(name for name in below if hidden or "/." not in "/" + name)]
        fold = str.lower if "nocaseglob" in options else str
        names = [name for name in self.entries(folder) if hidden or not name.startswith(".")]
        return [name for name in names if wildmatch(fold(segment), fold(name))]


def _list(folder: str) -> Listing:
    found = Listing()
    if folder in KERNEL_FOLDERS:
        return found
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    found.links.append(entry.name)
                elif entry.is_dir():
                    found.folders.append(entry.name)
                else:
                    found.files.append(entry.name)
    except OSError:  # the command cannot list it either
        pass
    found.files.sort()
    found.folders.sort()
    return found


def on_disk(path: str) -> str:
    """Return a regular file's text, or UNKNOWN. A pipe or device is not opened, as that could block."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
            return os.fsdecode(paths.read(path) or b"")
    except OSError:
        pass
    return UNKNOWN

"""The file system as a command would find it: what is there now, and what earlier commands made."""

import os

from guard import paths
from guard.hints import Callable, Iterator
from guard.patterns import is_glob, wildmatch
from guard.shell.limits import MAX_FILE_BYTES, MAX_WALK, Budget
from guard.shell.values import UNKNOWN, Text

MAX_LINKS = 40


class Disk:
    """Paths are absolute, and except for `resolve` and `glob` they are resolved already."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.files: dict[str, Text] = {}
        self.links: dict[str, str] = {}  # where each path that was looked at leads; "" if it is no link
        self.copies: dict[str, str] = {}  # the file that each was copied from
        self.removed: set[str] = set()  # still listed and read, since the removal may not happen
        self._made: dict[str, dict[str, bool]] = {}  # by folder: whether each new name is a folder

    def add(self, path: str, is_folder: bool = False) -> None:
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
        """The folder, this one or one above it, that holds an entry of this name."""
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
        real, pending, followed = "", path.split("/")[::-1], 0
        self._budget.spend("file names", 2 + len(pending) // 4)
        self._budget.spend("characters", len(path) * len(pending) // 20)
        while pending:
            name = pending.pop()
            if name in ("", "."):
                continue
            step = real.rpartition("/")[0] if name == ".." else f"{real}/{name}"
            if (target := self.link_target(step)) and followed < MAX_LINKS:
                real, followed = "" if target.startswith("/") else real, followed + 1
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

    def content(self, path: str) -> Text:
        return self.files.get(path) or (lambda: on_disk(path))

    def is_fleeting(self, path: str) -> bool:
        """Whether a file is made and then removed again."""
        return path in self.removed and path in self.files and not os.path.lexists(path)

    def entries(self, folder: str) -> dict[str, bool]:
        """Whether each name in a folder is itself a folder. A link is not."""
        try:
            with os.scandir(folder) as listing:
                found = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            found = {}
        self._budget.spend("file names", 5 + len(found))
        return self._made.get(folder, {}) | found

    def walk(self, folder: str, enters: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
        """What lies below a folder, nearest first, and whether each is a folder. Links are not followed."""
        pending, seen = [folder], 0
        for parent in pending:
            if seen > MAX_WALK:
                return
            for name, is_folder in sorted(self.entries(parent).items()):
                path = parent.rstrip("/") + "/" + name
                seen += 1
                yield path, is_folder
                if is_folder and name not in paths.INSTALLED and enters(path):
                    pending.append(path)

    def files_under(self, folder: str, enters: Callable[[str], bool] = bool) -> list[str]:
        """The project's files and links below a folder. A `.git` counts as one file."""
        if os.path.basename(folder) in paths.INSTALLED:
            return []
        found = self.walk(folder, lambda path: not path.endswith("/.git") and enters(path))
        return [path for path, is_folder in found if not is_folder or path.endswith("/.git")]

    def glob(self, pattern: str, cwd: str, options: frozenset[str] = frozenset()) -> list[str]:
        """The names that a pattern matches, written as the pattern writes them."""
        found = [""]
        *folders, last = pattern.split("/")
        for segment in folders:
            steps = [start + name for start in found for name in self._step(cwd, start, segment, options)]
            self._budget.spend("file names", len(steps))
            found = [step + "/" if step or not segment else "" for step in steps]
        found = [start + name for start in found for name in self._step(cwd, start, last, options)]
        return sorted({name for name in found if name and self._is_there(os.path.join(cwd, name))})

    def _is_there(self, path: str) -> bool:
        entry = self.resolve(path, follow=False)[0]
        return self.is_folder(entry) if path.endswith("/") else self.exists(entry)

    def _step(self, cwd: str, start: str, segment: str, options: frozenset[str]) -> list[str]:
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


def on_disk(path: str) -> str:
    """A regular file's text. Opening anything else could wait for ever."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_FILE_BYTES:
            return os.fsdecode(paths.read(path) or b"")
    except OSError:
        pass
    return UNKNOWN

"""One simple command with all that it would start with, and the means to note what it would do."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from guard.effects import MAY_WRITE, NEW_FOLDER, OPAQUE, READ, REMOVE, RUN, SHOW_SECRET, WRITE, Effect
from guard.paths import INSTALLED
from guard.shell.disk import Disk, Prune
from guard.shell.file_filter import FileFilter
from guard.shell.limits import FIRST_FOLLOWED, MAX_FOLLOWED, Budget, deeper
from guard.shell.syntax.tree import Node
from guard.shell.taint import SecretTracker
from guard.shell.values import UNKNOWN, LazyText, nothing, printable, unknown
from guard.sieve import Sieve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
DEVICES = ("/dev/null", "/dev/zero", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/tcp/", "/proc/self/fd/")
SYSTEM_FOLDERS = ("/bin/", "/etc/", "/nix/", "/opt/homebrew/", "/sbin/", "/usr/bin/", "/usr/local/bin/")


class Context:
    """What all the commands of one tool call share."""

    def __init__(
        self, cwd: str, is_secret: Callable[[str], bool], start: Callable[[Command], LazyText]
    ) -> None:
        self.cwd = cwd
        self.env: dict[str, str] = {}  # as the tool call finds it
        self.file_filter = is_secret if isinstance(is_secret, FileFilter) else FileFilter(is_secret)
        self._secrets: dict[str, bool] = {}
        self.start = start  # notes a program's effects and returns what it prints
        self.effects: list[Effect] = []
        self.jobs: list[Effect] = []  # started with `&`, and not waited for so far
        self.secrets = SecretTracker()
        self.budget = Budget()
        self.disk = Disk(self.budget)
        self.aliases: dict[str, str] = {}
        self.exported_functions: dict[str, Node] = {}
        self.program_state: dict[str, Any] = {}  # what a program keeps from one of its commands to the next

    def is_secret(self, path: str) -> bool:
        if path not in self._secrets:
            self._secrets[path] = self.file_filter(path)
        return self._secrets[path]

    def joined(self, texts: Sequence[LazyText]) -> LazyText:
        def text() -> str:
            pieces = []
            for piece in texts:
                pieces.append(piece())
                self.budget.spend("characters", len(pieces[-1]) + 200)
            return "".join(pieces)

        return texts[0] if len(texts) == 1 else text


class Command:
    """A command, or the process of a shell, from which its commands inherit."""

    def __init__(self, context: Context, cwd: str, env: dict[str, str]) -> None:
        self.context = context
        self.disk = context.disk
        self.budget = context.budget
        self.is_secret = context.is_secret
        self.cwd = cwd
        self.env = env
        self.words: list[str] = []
        self.stdin: LazyText = unknown
        self.via: tuple[tuple[str, ...], ...] = ()
        self.depth = 0
        self.from_file = False  # within a script that is on the disk already, where less is asked about
        self.scripts: tuple[tuple[str, ...], ...] = ()  # the calls of the project's scripts that lead here
        self.is_conditional = False  # reached through a condition that is not known

    @property
    def name(self) -> str:
        return self.words[0].rpartition("/")[2]

    @property
    def in_script(self) -> bool:
        return bool(self.scripts)

    def copy(self) -> Command:
        other = Command.__new__(Command)
        vars(other).update(vars(self))
        return other

    def in_folder(self, folder: str) -> Command:
        other = self.copy()
        other.cwd = self.real(folder)
        return other

    def with_stdin(self, stdin: LazyText) -> Command:
        other = self.copy()
        other.stdin = stdin
        return other

    def as_from_file(self) -> Command:
        other = self.copy()
        other.from_file = True
        return other

    def with_env(self, env: dict[str, str]) -> Command:
        other = self.copy()
        other.env = env
        return other

    def with_variables(self, variables: dict[str, str]) -> Command:
        return self.with_env(self.env | variables)

    def child(self, words: list[str]) -> Command:
        """A command that this one starts, noted as run."""
        self.budget.spend("commands")
        child = self.copy()
        child.words = words
        child.depth = deeper(self.depth)
        return child.note_run([child.name, *words[1:]])

    def note_run(self, words: list[str]) -> Command:
        """A copy that is noted as run under these words, which a project's lists of commands may name."""
        noted = self.copy()
        noted.via += (tuple(map(printable, words)),)
        noted.emit(RUN, printable(words[0]))
        return noted

    def run(self, words: list[str]) -> LazyText:
        return self.context.start(self.child(words)) if words else nothing

    def is_recursing(self) -> bool:
        """Whether a script's function has called itself twice with the same words."""
        return self.from_file and self.via.count(self.via[-1]) > 2

    def has_changed(self, variable: str) -> bool:
        """Whether the tool call itself has set or removed a variable."""
        return self.env.get(variable) != self.context.env.get(variable)

    def emit(self, kind: str, target: str) -> None:
        if kind == OPAQUE and self.in_script:
            self.may_write()
        elif kind == READ and self.in_script and self.is_secret(target):  # harmless if its output is taken
            self.context.secrets.shown.append(Effect(kind, target, self.via, in_script=True))
        else:
            self.context.effects.append(Effect(kind, target, self.via, self.in_script))

    @property
    def folder(self) -> str:
        """Where the command runs or, if that is not known, where the tool call starts."""
        return self.context.cwd if UNKNOWN in self.cwd else self.cwd

    def may_write(self) -> None:
        """Note that files may change in ways that the other effects do not name."""
        self.emit(MAY_WRITE, self.folder)

    def variable(self, name: str) -> str:
        """An exported variable's value, marked if it is one of the session's credentials."""
        value = self.env.get(name, "")
        if self.has_changed(name):
            return value
        return self.context.secrets.mark_if_credential(name, value)

    def show_secret(self, what: str) -> None:
        self.context.secrets.shown.append(Effect(SHOW_SECRET, what, self.via, self.in_script))

    def ask_about(self, what: str) -> None:
        """Note code that cannot be seen, unless a script on the disk runs it: that is like any program."""
        self.may_write()
        if not self.from_file:
            self.emit(OPAQUE, what)

    def real(self, path: str) -> str:
        if not (path.startswith(UNKNOWN)):
            path = os.path.join(self.cwd, path)
        return path if UNKNOWN in path else self.disk.real(path)

    def is_folder(self, path: str) -> bool:
        return self.disk.is_folder(self.real(path))

    def exists(self, path: str) -> bool:
        return self.disk.exists(self.real(path))

    def glob(self, pattern: str, options: frozenset[str] = frozenset()) -> list[str]:
        return self.disk.glob(pattern, self.cwd, options)

    def locate(self, path: str, follow: bool = True) -> list[str]:
        """The files that a word may name. Where its end is unknown, the folder that is known, with a "/"."""
        if not path or (path.startswith(DEVICES) and ".." not in path):
            return []
        full = os.path.join(self.cwd, path.removeprefix("/proc/self/cwd/"))
        if UNKNOWN not in full:
            return self.disk.resolve(full, follow)
        if self.in_script:  # only what it plainly names counts
            return []
        if UNKNOWN not in self.cwd and not (path.startswith(UNKNOWN) and "/" in path):
            folder = os.path.dirname(full.partition(UNKNOWN)[0])
            name = full.replace(UNKNOWN, "*")
            if self.is_secret(name):
                return [name]
            return [self.disk.real(folder).rstrip("/") + "/"]
        # An unknown folder is taken for the starting one where the rest of the path fits there.
        tail = full.rpartition(UNKNOWN)[2].partition("/")[2]
        guess = os.path.join(self.context.cwd, tail.lstrip("/"))
        fits = tail.strip("./") and (os.path.lexists(guess) or self.is_secret(guess))
        return self.disk.resolve(guess, follow) if fits else []

    def content(self, path: str) -> LazyText:
        """What a file holds. A secret's content stays unknown, so that it reaches no message or log."""
        if path in STANDARD_INPUT:
            return self.stdin
        if path.startswith(DEVICES):
            return nothing if path == "/dev/null" else self.disk.files.get(path, unknown)
        real = self.real(path)
        text = self.disk.content(real)
        return lambda: UNKNOWN if UNKNOWN in real or self.is_secret(real) else text()

    def input(self, paths: list[str]) -> LazyText:
        """What a filter is given: its files in turn or, with none, its standard input."""
        if len(paths) > MAX_FOLLOWED:
            return unknown
        return self.context.joined([self.content(path) for path in paths or ["-"]])

    def program_text(self, path: str) -> tuple[str, bool]:
        """A script's code, and whether it is on the disk already. Missing and installed ones have none."""
        self.read(path)
        self.may_write()
        if path in STANDARD_INPUT or path.startswith(DEVICES) or self.real(path) in self.disk.files:
            return self.content(path)(), self.from_file
        real = next(reversed(self.locate(path)), "")
        home = self.env.get("HOME", "") + "/."
        elsewhere = real.startswith((*SYSTEM_FOLDERS, home)) and not real.startswith(self.context.cwd + "/")
        installed = elsewhere or not INSTALLED.isdisjoint(real.split("/"))
        if installed or not os.path.isfile(real) or self.is_secret(real):
            return (UNKNOWN if path == UNKNOWN and not self.from_file else ""), True
        return self.content(real)(), True

    def secrets_under(self, top: str, prune: Prune = list) -> list[str]:
        """The secrets below a resolved folder, however many other files it holds."""
        found = []
        for folder, listing in self.disk.listings(top, prune):
            if names := listing.files + listing.links:
                found += [f"{folder}/{name}" for name in self.context.sieve.maybe_secret(folder, names)]
        return list(filter(self.is_secret, found))

    def worth_judging(self, files: list[str]) -> list[str]:
        """All of a short list. Of a long one, the first files and each that may be secret or protected.

        Whether the others are within the plan is judged once they have changed.
        """
        if len(files) <= MAX_FOLLOWED:
            return files
        by_folder: dict[str, list[str]] = {}
        for file in files[FIRST_FOLLOWED:]:
            folder, slash, name = file.rpartition("/")
            by_folder.setdefault(folder + slash, []).append(name)
        kept = files[:FIRST_FOLLOWED]
        for folder, names in by_folder.items():
            real = self.real(folder or ".")
            ordinary = set() if UNKNOWN in real else set(self.disk.listing(real).files)
            if ordinary:
                ordinary.difference_update(self.context.sieve.maybe_guarded(real, names))
            kept += [folder + name for name in names if name not in ordinary]
        return kept

    def read(self, path: str, deep: bool = False) -> None:
        """With `deep`, a folder stands for the secrets below it."""
        if path == "-":
            return
        for found in self.locate(path):
            if not self.disk.is_folder(found):
                self.emit(READ, found)
            elif deep and not found.endswith("/"):
                for secret in self.secrets_under(found):
                    self.emit(READ, secret)

    def write(self, path: str, content: LazyText | None = unknown, follow: bool = True) -> None:
        """Note that a file is made or changed. With no `content`, it keeps what it holds."""
        if UNKNOWN in path or UNKNOWN in self.cwd:
            self.may_write()
        for file in self.locate(path, follow)[-1:]:
            if file.endswith("/"):
                self.emit(WRITE, file)
            elif not self.disk.is_folder(file) or self.disk.link_target(file):
                self.emit(WRITE, file)
                if content or not self.disk.exists(file):
                    self.disk.files[file] = content or nothing
                    self.disk.add(file)

    def change_tree(self, path: str, follow: bool = False) -> None:
        """Note that a file, or all in a folder, is removed, moved away or given another mode."""
        for found in self.locate(path, follow)[-1:]:
            if found.endswith("/") or not self.disk.exists(found):
                self.emit(WRITE, found.rstrip("/") + "/")
            elif (
                self.disk.is_folder(found)
                and not self.disk.link_target(found)
                and not found.endswith("/.git")
            ):
                for file in self.worth_judging(self.disk.files_under(found)):
                    self.emit(WRITE, file)
            else:
                self.emit(WRITE, found)

    def note_deletion(self, path: str, follow: bool = False) -> None:
        """Note that what a file or folder holds is lost, if its whole path is known."""
        if UNKNOWN not in self.real(path):
            for found in self.locate(path, follow)[-1:]:
                self.emit(REMOVE, found)

    def remove(self, path: str) -> None:
        """Note that a path is gone from its place. Its content may live on elsewhere."""
        self.change_tree(path)
        for entry in self.locate(path, follow=False):
            self.disk.removed.add(entry)
            if not self.is_conditional:
                self.disk.links[entry] = ""

    def make_folder(self, path: str) -> None:
        if UNKNOWN not in (real := self.real(path)):
            if not real.startswith(self.context.cwd + "/") and not self.disk.exists(real):
                self.emit(NEW_FOLDER, real)
            self.disk.add(real, is_folder=True)

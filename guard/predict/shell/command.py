"""A simple command with its folder, environment and input, and the methods that record its effects."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence

from guard.effects import MAY_WRITE, NEW_FOLDER, OPAQUE, READ, REMOVE, RUN, SHOW_SECRET, WRITE, Effect
from guard.predict.shell.disk import Disk, Prune
from guard.predict.shell.file_filter import FileFilter
from guard.predict.shell.limits import FIRST_FOLLOWED, MAX_FOLLOWED, Budget, deeper
from guard.predict.shell.syntax.tree import Node
from guard.predict.shell.taint import SecretTracker
from guard.predict.shell.values import UNKNOWN, LazyText, nothing, nth, printable, unknown
from guard.util.paths import INSTALLED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")
DEVICES = ("/dev/null", "/dev/zero", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/tcp/", "/proc/self/fd/")
SYSTEM_FOLDERS = ("/bin/", "/etc/", "/nix/", "/opt/homebrew/", "/sbin/", "/usr/bin/", "/usr/local/bin/")


class Context:
    """The state that all commands of one tool call share, including the effects found so far."""

    def __init__(
        self, cwd: str, is_secret: Callable[[str], bool], start: Callable[[Command], LazyText]
    ) -> None:
        self.cwd = cwd
        self.env: dict[str, str] = {}  # as the tool call finds it
        self.file_filter = is_secret if isinstance(is_secret, FileFilter) else FileFilter(is_secret)
        self.is_secret = functools.cache(self.file_filter)
        self.start = start  # notes a program's effects and returns what it prints
        self.effects: list[Effect] = []
        self.jobs: list[Effect] = []  # started with `&`, and not waited for so far
        self.secrets = SecretTracker()
        self.budget = Budget()
        self.disk = Disk(self.budget)
        self.aliases: dict[str, str] = {}
        self.exported_functions: dict[str, Node] = {}
        self.program_state: dict[str, Any] = {}  # by program: what its earlier commands have set

    def joined(self, texts: Sequence[LazyText]) -> LazyText:
        """Concatenate texts without evaluating them yet."""

        def text() -> str:
            pieces = []
            for piece in texts:
                pieces.append(piece())
                self.budget.spend("characters", len(pieces[-1]) + 200)
            return "".join(pieces)

        return texts[0] if len(texts) == 1 else text


class Command:
    """One simple command. A shell's own process is a `Command` too, and its commands start as copies."""

    def __init__(self, context: Context, cwd: str, env: dict[str, str]) -> None:
        self.context = context
        self.disk = context.disk
        self.budget = context.budget
        self.is_secret = context.is_secret
        self.cwd = cwd
        self.env = env
        self.words: list[str] = []
        self.stdin: LazyText = unknown
        self.via: tuple[tuple[str, ...], ...] = ()  # the commands that lead here, ending with this one
        self.depth = 0
        self.from_file = False  # in a file that exists already, so code that cannot be seen is no finding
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
        """Return a command that this one starts, and record that it runs."""
        self.budget.spend("commands")
        child = self.copy()
        child.words = words
        child.depth = deeper(self.depth)
        return child.note_run([child.name, *words[1:]])

    def note_run(self, words: list[str]) -> Command:
        """Record a RUN effect for these words, and return a copy whose `via` ends with them."""
        noted = self.copy()
        noted.via += (tuple(map(printable, words)),)
        noted.emit(RUN, printable(words[0]))
        return noted

    def run(self, words: list[str]) -> LazyText:
        """Record the effects of a command that this one starts, and return its output."""
        return self.context.start(self.child(words)) if words else nothing

    def is_recursing(self) -> bool:
        """Whether a function in a script file has already called itself twice with the same words."""
        return self.from_file and self.via.count(self.via[-1]) > 2

    def has_listed_operands(self) -> bool:
        """Whether `find`, `fd` or `xargs` chose the operands, so that nobody named them one by one."""
        return any(words[0] in ("find", "fd", "xargs") for words in self.via)

    def has_changed(self, variable: str) -> bool:
        """Whether the tool call itself has set or removed a variable."""
        return self.env.get(variable) != self.context.env.get(variable)

    def emit(self, kind: str, target: str) -> None:
        """Record an effect. In a project's own script, opaque code only counts as a possible write."""
        if kind == OPAQUE and self.in_script:
            self.may_write()
        elif kind == READ and self.in_script and self.is_secret(target):  # harmless if it is captured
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
        """Return an exported variable's value, with the SECRET mark if it is an inherited credential."""
        value = self.env.get(name, "")
        if self.has_changed(name):
            return value
        return self.context.secrets.mark_if_credential(name, value)

    def show_secret(self, what: str) -> None:
        """Record that a secret is printed. This is withdrawn if a pipe or variable captures it."""
        self.context.secrets.shown.append(Effect(SHOW_SECRET, what, self.via, self.in_script))

    def note_unknown_code(self, what: str) -> None:
        """Record code that cannot be seen. In an existing file, it only counts as a possible write."""
        self.may_write()
        if not self.from_file:
            self.emit(OPAQUE, what)

    def real(self, path: str) -> str:
        """Return a path as an absolute one, with its links resolved if all of it is known."""
        if not path.startswith(UNKNOWN):
            path = os.path.join(self.cwd, path)
        return path if UNKNOWN in path else self.disk.real(path)

    def is_folder(self, path: str) -> bool:
        return self.disk.is_folder(self.real(path))

    def exists(self, path: str) -> bool:
        return self.disk.exists(self.real(path))

    def glob(self, pattern: str, options: frozenset[str] = frozenset()) -> list[str]:
        return self.disk.glob(pattern, self.cwd, options)

    def locate(self, path: str, follow: bool = True) -> list[str]:
        """Return the entry that a path names and, with `follow`, the file that it links to.

        If the end of the path is unknown, return the known folder with a trailing "/".
        """
        if not path or (path.startswith(DEVICES) and ".." not in path):
            return []
        full = os.path.join(self.cwd, path.removeprefix("/proc/self/cwd/"))
        if UNKNOWN not in full:
            return self.disk.resolve(full, follow)
        if self.in_script:  # a path that a project's script computes is judged after the call
            return []
        if UNKNOWN in self.cwd or (path.startswith(UNKNOWN) and "/" in path):
            return self._locate_in_unknown_folder(full, follow)
        pattern = full.replace(UNKNOWN, "*")
        if self.is_secret(pattern):
            return [pattern]
        folder = os.path.dirname(full.partition(UNKNOWN)[0])
        return [self.disk.real(folder).rstrip("/") + "/"]

    def _locate_in_unknown_folder(self, path: str, follow: bool) -> list[str]:
        """Read `$unknown/a/b` as `a/b` in the tool call's folder, if that exists or would be a secret."""
        tail = path.rpartition(UNKNOWN)[2].partition("/")[2]
        guess = os.path.join(self.context.cwd, tail.lstrip("/"))
        if tail.strip("./") and (os.path.lexists(guess) or self.is_secret(guess)):
            return self.disk.resolve(guess, follow)
        return []

    def content(self, path: str) -> LazyText:
        """What a file holds. A secret's content stays unknown, so that it reaches no message or log."""
        if path in STANDARD_INPUT:
            return self.stdin
        if path.startswith(DEVICES):
            return nothing if path == "/dev/null" else self.disk.files.get(path, unknown)
        real = self.real(path)
        text = self.disk.content(real)
        return lambda: UNKNOWN if UNKNOWN in real or self.is_secret(real) else text()

    def text(self, path: str) -> str:
        """Return a file's content at once."""
        return self.content(path)()

    def input(self, paths: list[str]) -> LazyText:
        """Return what a filter such as `cat` reads: these files in turn, or else its standard input."""
        if len(paths) > MAX_FOLLOWED:
            return unknown
        return self.context.joined([self.content(path) for path in paths or ["-"]])

    def program_text(self, path: str) -> tuple[str, bool]:
        """Record that a script runs. Return its code, and whether it existed before the tool call.

        The code is empty for a script that is missing, secret or part of an installed program.
        """
        self.read(path)
        self.may_write()
        if path in STANDARD_INPUT or path.startswith(DEVICES) or self.real(path) in self.disk.files:
            return self.text(path), self.from_file
        real = nth(self.locate(path), -1)
        home = self.env.get("HOME", "") + "/."
        is_system_file = real.startswith((*SYSTEM_FOLDERS, home)) and not real.startswith(
            self.context.cwd + "/"
        )
        is_installed = is_system_file or not INSTALLED.isdisjoint(real.split("/"))
        if not is_installed and os.path.isfile(real) and not self.is_secret(real):
            return self.text(real), True
        if path == UNKNOWN and not self.from_file:
            return UNKNOWN, True
        return "", True

    def secrets_under(self, top: str, prune: Prune = list) -> list[str]:
        """Return all secret files below a resolved folder."""
        found = []
        for folder, listing in self.disk.listings(top, prune):
            if names := listing.files + listing.links:
                found += [f"{folder}/{name}" for name in self.context.file_filter.maybe_secret(folder, names)]
        return list(filter(self.is_secret, found))

    def worth_judging(self, files: list[str]) -> list[str]:
        """Shorten a very long list of files to its first few and those that may be secret or protected.

        The comparison after the call judges whether the others are within the plan.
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
                ordinary.difference_update(self.context.file_filter.maybe_guarded(real, names))
            kept += [folder + name for name in names if name not in ordinary]
        return kept

    def read(self, path: str, deep: bool = False) -> None:
        """Record that a file is read. With `deep`, reading a folder reads the secrets below it."""
        if path == "-":
            return
        for found in self.locate(path):
            if not self.disk.is_folder(found):
                self.emit(READ, found)
            elif deep and not found.endswith("/"):
                for secret in self.secrets_under(found):
                    self.emit(READ, secret)

    def write(self, path: str, content: LazyText | None = unknown, follow: bool = True) -> None:
        """Record that a file is made or changed. If `content` is None, its content stays as it is."""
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
        """Record a write to a file or to every file in a folder, as for a removal or a change of mode."""
        for found in self.locate(path, follow)[-1:]:
            is_tree = self.disk.is_folder(found) and not self.disk.link_target(found)
            if found.endswith("/") or not self.disk.exists(found):
                self.emit(WRITE, found.rstrip("/") + "/")
            elif is_tree and not found.endswith("/.git"):
                for file in self.worth_judging(self.disk.files_under(found)):
                    self.emit(WRITE, file)
            else:
                self.emit(WRITE, found)

    def note_deletion(self, path: str, follow: bool = False) -> None:
        """Record that the content of a file or folder is lost, if its whole path is known."""
        if UNKNOWN not in self.real(path):
            for found in self.locate(path, follow)[-1:]:
                self.emit(REMOVE, found)

    def remove(self, path: str) -> None:
        """Record that a path is deleted or moved away. Call `note_deletion` too if its content is lost."""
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

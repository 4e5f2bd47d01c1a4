"""What calls into Python's libraries do and return."""

import os

from guard.effects import HUMAN_ONLY
from guard.predict.programs.github import request
from guard.predict.programs.languages import library_calls
from guard.predict.shell.command import Command
from guard.predict.shell.limits import MAX_ITEMS, MAX_TEXT
from guard.predict.shell.values import UNKNOWN, nth, split_quoted

OWN_MODULES = {"guard": "guard", "steps": "guard-steps"}
# The modules, and the methods of a path, whose names mean what `library_calls` says.
MODULES = (
    "os subprocess shutil pty io codecs gzip bz2 lzma tarfile zipfile asyncio pexpect dotenv linecache"
    " requests httpx builtins"
)
PATH_METHODS = "open read_text read_bytes write_text write_bytes touch chmod unlink rename replace mkdir"
UNCHANGING = "str fspath list tuple sorted resolve absolute abspath realpath normpath as_posix strip encode"
POSITIONAL = ("args", "file", "path", "src", "dst", "url", "mode")  # keywords, in their usual order


class Path(str):
    """A `pathlib` path, or a file that is open for reading."""


class Name(str):
    """Something imported or built in, by its dotted name."""


class Listing(list[object]):
    """A list of files that the code got from the disk, as from `glob` or `listdir`."""


def text_of(value: object) -> str:
    if isinstance(value, Name):
        return "python" if value == "sys.executable" else UNKNOWN
    return str(value) if isinstance(value, str) else UNKNOWN


def sized(text: str) -> str:
    """Return the text, or UNKNOWN if it is too long to keep."""
    return text if len(text) < MAX_TEXT else UNKNOWN


def filled(form: str, mark: str, values: list[object]) -> str:
    """Put the values in the places of `%s` or `{}`. Return UNKNOWN if any other placeholder remains."""
    for value in values:
        form = sized(form.replace(mark, text_of(value), 1))
    return UNKNOWN if mark[0] in form else form


class Library:
    def __init__(self, command: Command, is_inline: bool) -> None:
        self.command = command
        self.is_inline = is_inline

    def note_import(self, module: str) -> None:
        """Record inline code that imports guard, since that could do what only a person may.

        A module of the project's own that has the same name does not count.
        """
        package = module.partition(".")[0]
        exists = self.command.exists
        if self.is_inline and package in OWN_MODULES:
            is_projects = exists(package + ".py") or (exists(package) and not exists(package + "/cli.py"))
            if not is_projects:
                self.command.emit(HUMAN_ONLY, "calling guard's own code")

    def function(self, dotted: str, values: list[object], keywords: dict[str, object]) -> object:
        """Record the effects of calling a function such as `os.remove`, and return its result."""
        module, _, name = dotted.rpartition(".")
        values = values + [keywords[key] for key in POSITIONAL if key in keywords]
        texts = [*map(text_of, values), UNKNOWN, UNKNOWN]
        bodies = [_body(keywords[key]) for key in ("data", "json") if key in keywords]
        if name in ("__import__", "import_module", "run_module"):
            self.note_import(texts[0])
            return Name(texts[0])
        if name == "chdir":
            self.command = self.command.in_folder(texts[0])
        elif name in ("Request", "urlopen"):
            method = text_of(keywords.get("method", ""))
            request(self.command, method, texts[0], "".join(bodies + texts[1 : len(values)]))
        elif name == "request":
            request(self.command, texts[0], texts[1], "".join(bodies))
        elif dotted == "fileinput.input":
            library_calls.call(self.command, "write" if "inplace" in keywords else "read", _plain(values[:1]))
        elif dotted.startswith("os.spawn"):
            library_calls.call(self.command, "execv", _plain(values[1:]))
        elif dotted == "sqlite3.connect" and not self.command.exists(texts[0]):
            library_calls.call(self.command, "touch", [texts[0].replace(":memory:", "")])
        elif dotted == "os.open":
            library_calls.call(self.command, "read" if "os.O_RDONLY" in values else "write", [texts[0]])
        elif name in library_calls.BY_NAME and (_is_library(module) or dotted == "open"):
            there = self.command.in_folder(text_of(keywords.get("cwd", ".")))
            takes_one = library_calls.BY_NAME[name] == "run" and module != "asyncio"
            library_calls.call(there, name, [*_plain(values[:1] if takes_one else values), *bodies])
            return Path(texts[0]) if name == "open" and not values[1:] else UNKNOWN
        return self._result(dotted, values, texts)

    def method(self, owner: object, name: str, values: list[object], keywords: dict[str, object]) -> object:
        """Record the effects of calling a method of a string, list or path, and return its result."""
        texts = [*map(text_of, values), *(text_of(keywords[key]) for key in POSITIONAL if key in keywords)]
        items = values[0] if values and isinstance(values[0], list) else [UNKNOWN]
        if name in UNCHANGING.split():
            return owner
        if isinstance(owner, str) and name == "replace" and len(values) > 1:  # a path's takes one argument
            return _replaced(owner, *texts[:2]) if len(values) == 2 else UNKNOWN
        if isinstance(owner, Path):
            return self._path_method(owner, name, texts)
        if name == "read" and texts:  # a parser of settings is given a file's name
            library_calls.call(self.command, name, [texts[0]])
        elif isinstance(owner, list) and name in ("append", "extend") and len(owner) < MAX_ITEMS:
            owner += items if name == "extend" else values
        elif isinstance(owner, str) and name == "split":
            return owner.split(nth(texts, 0) or None)
        elif isinstance(owner, str) and name == "join":
            return sized(sized(owner).join(map(text_of, items[:MAX_ITEMS])))
        elif isinstance(owner, str) and name == "format":
            return filled(owner, "{}", values)
        return UNKNOWN

    def _result(self, dotted: str, values: list[object], texts: list[str]) -> object:
        """Return the result of a function that has no effects."""
        name = dotted.rpartition(".")[2]
        env = self.command.env
        if name in ("Path", "PosixPath", "join", "cwd", "getcwd"):
            return Path(sized(os.path.join(*texts[: len(values)])) if values else self.command.cwd)
        if name == "home" or (name == "expanduser" and texts[0].startswith("~")):
            return Path(env.get("HOME", UNKNOWN) + texts[0][1:])
        if name in ("mkdtemp", "gettempdir", "TemporaryDirectory"):
            return env.get("TMPDIR") or "/tmp"
        if name in ("glob", "iglob"):
            return self._glob(texts[0])
        if name == "listdir":
            return Listing(self.command.disk.entries(self.command.real(texts[0] if values else ".")))
        if dotted in ("os.getenv", "os.environ.get"):
            return env.get(texts[0], texts[1])
        if dotted == "os.path.dirname":
            return os.path.dirname(texts[0])
        if dotted == "shlex.split":
            return split_quoted(texts[0])
        return values[0] if values and name in UNCHANGING.split() else UNKNOWN

    def _path_method(self, path: str, name: str, texts: list[str]) -> object:
        if name in ("glob", "rglob", "iterdir"):
            return self._glob(os.path.join(path, "**" if name == "rglob" else "", nth(texts, 0, "*")))
        starts = {"joinpath": path + "/", "with_name": path[: path.rfind("/") + 1]}
        starts["with_suffix"] = os.path.splitext(path)[0]
        if name in starts:
            return Path(sized(starts[name] + "/".join(texts)))
        if name in ("symlink_to", "hardlink_to"):
            library_calls.call(self.command, "link", [*texts[:1], str(path)])
        if name in PATH_METHODS.split():
            library_calls.call(self.command, name, [str(path), *texts[:1]])
        return self.command.text(path) if name in ("read", "read_text") else UNKNOWN

    def _glob(self, pattern: str) -> object:
        if UNKNOWN in self.command.cwd + pattern:
            return UNKNOWN
        found = self.command.glob(pattern, frozenset({"globstar"}))
        return Listing(map(Path, found))


def _is_library(module: str) -> bool:
    """Whether a module's functions are those of `library_calls`. `os.environ.copy()` copies no file."""
    return module.partition(".")[0] in MODULES.split() and not module.startswith("os.")


def _replaced(text: str, old: str, new: str) -> str:
    fits = len(text) + text.count(old) * len(new) < MAX_TEXT
    return text.replace(old, new) if fits and UNKNOWN not in text + old + new else UNKNOWN


def _body(value: object) -> str:
    return text_of(value.get("query") if isinstance(value, dict) else value)


def _plain(values: list[object]) -> list[library_calls.Value]:
    return [[*map(text_of, value)] if isinstance(value, list) else text_of(value) for value in values]

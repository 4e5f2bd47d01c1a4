"""`find` and `fd`: the files that they list, and the commands that they run on them."""

import os
from collections.abc import Callable

from guard.predict.programs.dispatch import use
from guard.predict.programs.regex import BASIC, EXTENDED, Regex
from guard.predict.programs.runners.xargs import run_each
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, lines_of, number, unknown
from guard.util.paths import INSTALLED
from guard.util.patterns import wildmatch

# True, False, or None where it depends on something that is not looked at, such as a file's age.
Test = Callable[["Entry"], bool | None]

RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
# Each other action, and how many values it takes.
WRITERS = {"-fprint": 1, "-fprint0": 1, "-fls": 1, "-fprintf": 2}
ACTIONS = {"-delete": 0, "-print": 0, "-print0": 0, "-ls": 0, "-printf": 1, **WRITERS}
ALWAYS_TRUE = ("-true", "-depth", "-xdev", "-mount", "-follow", "-noleaf", "-daystart")


class Entry:
    """A file, folder or link that `find` visits."""

    def __init__(self, name: str, path: str, kind: str) -> None:
        self.name = name  # as find prints it
        self.path = path
        self.kind = kind  # as `-type` has it
        self.is_folder = kind == "d"
        self.is_certain = True  # False once a test's result for it was unknown
        self.is_pruned = False


class Action:
    """An action such as `-print` or `-exec ... ;`, with the entries that reach it."""

    def __init__(self, words: list[str]) -> None:
        self.name, *self.arguments = words
        self.entries: list[Entry] = []

    def __call__(self, entry: Entry) -> bool | None:
        self.entries.append(entry)
        return None if self.arguments[-1:] == [";"] else True  # `-exec` is true if its command succeeds


class Expression:
    """A parsed `find` expression. Visiting folders fills its actions with entries."""

    def __init__(self, command: Command, words: list[str]) -> None:
        self.command = command
        self.rest = words[::-1]
        self.actions: list[Action] = []
        self.depths = {"-mindepth": 0, "-maxdepth": 1000}
        self.test = self._either()
        if not self.actions:
            self.test = _joined([self.test, self._action(["-print"])], stops_at=False)

    def visit(self, start: str) -> None:
        """Apply the expression to `start` and to everything below it."""
        disk = self.command.disk
        top = next(iter(self.command.locate(start, follow=False)), "")
        if "-L" in self.command.words or "-H" in self.command.words:
            top = self.command.real(start)
        if UNKNOWN in self.command.real(start):
            for action in self.actions:
                action.entries.append(Entry(f"{start}/{UNKNOWN}", UNKNOWN, "f"))
            return
        kind = "l" if disk.link_target(top) else "f"
        first = Entry(start, top, "d" if kind == "f" and disk.is_folder(top) else kind)
        follows_links = "-L" in self.command.words and start.count("/") < 20
        level = [first]
        depth = 0
        while level:
            self.command.budget.spend("file names", len(level) // 2)
            if depth >= self.depths["-mindepth"]:
                for entry in level:
                    self.test(entry)
            if depth >= self.depths["-maxdepth"]:
                return
            entered = [entry for entry in level if entry.kind != "f" and not entry.is_pruned]
            level = []
            for entry in entered:
                if entry.is_folder and (entry is first or _is_project_folder(entry.path)):
                    level += self._children(entry)
                elif entry.kind == "l" and follows_links and entry is not first:
                    self.visit(entry.name + "/")
            depth += 1

    def _children(self, folder: Entry) -> list[Entry]:
        found = self.command.disk.listing(folder.path)
        name = folder.name.rstrip("/")
        path = folder.path.rstrip("/")
        kinds = {"f": found.files, "l": found.links, "d": found.folders}
        return [Entry(f"{name}/{one}", f"{path}/{one}", kind) for kind in kinds for one in kinds[kind]]

    def _either(self) -> Test:
        """Parse alternatives joined by `-o`, up to a closing bracket or the end."""
        groups: list[list[Test]] = [[]]
        while self.rest and (word := self.rest.pop()) != ")":
            if word in ("-o", "-or", ","):
                groups.append([])
            elif word not in ("-a", "-and"):
                groups[-1].append(self._primary(word))
        return _joined([_joined(group, stops_at=False) for group in groups], stops_at=True)

    def _next(self) -> str:
        return self.rest.pop() if self.rest else ""

    def _primary(self, word: str) -> Test:
        """Parse one test, action or bracketed expression."""
        if word == "(":
            return self._either()
        if word in ("!", "-not"):
            inner = self._primary(self._next())
            return lambda entry: None if (result := inner(entry)) is None else not result
        if word in RUNNERS:
            words = [word]
            while self.rest and words[-1] != ";" and words[-2:] != ["{}", "+"]:
                words.append(self.rest.pop())
            return self._action(words)
        if word in ACTIONS:
            return self._action([word, *(self._next() for _ in range(ACTIONS[word]))])
        if word == "-prune":
            return _prune
        if word == "-empty":
            return lambda entry: not entry.is_folder and self.command.text(entry.path) == ""
        if word in ALWAYS_TRUE or word == "-false":
            return lambda entry: word != "-false"
        is_valued = word not in ("-quit", "-executable", "-readable", "-writable", "-nouser", "-nogroup")
        return self._valued(word, self._next() if is_valued else "")

    def _valued(self, word: str, value: str) -> Test:
        """Return the test for a word with a value, such as `-name GLOB`. Most tests are left unknown."""
        fold = str.lower if word.startswith("-i") else str
        pattern = fold(value).replace(UNKNOWN, "*")
        if word in self.depths:
            if (depth := number(value)) is not None:
                self.depths[word] = depth
            return lambda entry: True
        if word in ("-name", "-iname"):
            return lambda entry: wildmatch(pattern, fold(entry.name.rstrip("/").rpartition("/")[2]))
        if word in ("-path", "-ipath", "-wholename", "-iwholename"):
            return lambda entry: wildmatch(pattern, fold(entry.name))
        if word == "-type":
            return lambda entry: entry.kind in value
        if word in ("-regex", "-iregex"):
            budget = self.command.budget
            ignore_case = word == "-iregex"
            both = [Regex([f"^{value}$"], flavour, ignore_case, budget) for flavour in (BASIC, EXTENDED)]
            return lambda entry: None if any(one.matching([entry.name]) != [False] for one in both) else False
        return lambda entry: None

    def _action(self, words: list[str]) -> Test:
        self.actions.append(Action(words))
        return self.actions[-1]


def _is_project_folder(folder: str) -> bool:
    return os.path.basename(folder) not in INSTALLED and not folder.endswith("/.git/objects")


def _prune(entry: Entry) -> bool:
    entry.is_pruned = entry.is_certain
    return True


def _joined(tests: list[Test], stops_at: bool) -> Test:
    """Combine tests, stopping at the first whose result is `stops_at`: False for `-a`, True for `-o`."""

    def joined(entry: Entry) -> bool | None:
        result: bool | None = not stops_at
        for test in tests:
            if (found := test(entry)) is stops_at:
                return stops_at
            if found is None:
                result = None
                entry.is_certain = False
        return result

    return joined


def find(command: Command, args: Arguments) -> LazyText:
    words = command.words[1:]
    while words and words[0] in ("-H", "-L", "-P", "-E", "-x", "-s", "--"):
        del words[0]
    count = next((n for n, word in enumerate(words) if word.startswith(("-", "(", "!"))), len(words))
    starts = words[:count]
    if not any(word in ("-delete", *RUNNERS, *WRITERS) for word in words):
        return lambda: _printed(_search(command, starts, words[count:]))
    for action in _search(command, starts, words[count:]):
        _act(command, action)
    return unknown


def _search(command: Command, starts: list[str], words: list[str]) -> list[Action]:
    expression = Expression(command, words)
    for start in starts or ["."]:
        expression.visit(start)
    return expression.actions


def _printed(actions: list[Action]) -> str:
    ends = {"-print": "\n", "-print0": "\0"}
    if any(action.name not in ends for action in actions):
        return UNKNOWN
    return "".join(entry.name + ends[action.name] for action in actions for entry in action.entries)


def _act(command: Command, action: Action) -> None:
    """Record the effects of an action on the entries that reach it."""
    names = [entry.name for entry in action.entries]
    words = action.arguments[:-1]  # without the `;` or `+`
    if action.name in WRITERS:
        command.write(action.arguments[0])
    elif action.name == "-delete":
        command.may_write()
        use(command, "delete", [entry.name for entry in action.entries if not entry.is_folder])
    elif action.name.endswith("dir") and names:
        for name in names:
            there = command.in_folder(os.path.dirname(name) or ".")
            run_each(there, words, "{}", ["./" + os.path.basename(name)])
    elif action.name in RUNNERS and action.arguments[-1:] == ["+"]:
        command.run(words[:-1] + names)
    elif action.name in RUNNERS:
        run_each(command, words, "{}", names)


def fd(command: Command, args: Arguments) -> LazyText:
    """`fd`. All the words after `-x` are a command to run on each match."""
    words = []
    if args.last("x") in command.words:
        words = command.words[command.words.index(args.last("x"), 1) :]
    pattern, *starts = [operand for operand in args.operands if operand not in words] or [""]
    regex = Regex([pattern], EXTENDED, True, command.budget)

    def is_match(path: str) -> bool:
        name = os.path.basename(path)
        if "/." in path and not args.has("H", "u"):
            return False
        if args.has("e") and name.rpartition(".")[2] not in args.all("e"):
            return False
        return wildmatch(pattern, name) if args.has("g") else regex.matching([name]) != [False]

    def names() -> list[str]:
        (printing,) = _search(command, starts, ["-mindepth", "1", "-type", args.last("t")[:1] or "fdl"])
        return [entry.name for entry in printing.entries if is_match(entry.name)]

    if not words:
        return lambda: lines_of(names(), "\0" if args.has("0") else "\n")
    if "{}" not in "".join(words):
        words.append("{}")
    return run_each(command, words, "{}", names())

"""`find` and `fd`: the files that they list, and the commands that they run on them."""

import os
from collections.abc import Callable

from guard.paths import INSTALLED
from guard.patterns import wildmatch
from guard.programs.regex import BASIC, EXTENDED, Regex
from guard.programs.runners.xargs import run_each
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, LazyText, lines_of, number, unknown

# True, False, or None where it depends on something that is not looked at, such as a file's age.
Test = Callable[["Entry"], bool | None]

RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
# Each other action, and how many values it takes.
WRITERS = {"-fprint": 1, "-fprint0": 1, "-fls": 1, "-fprintf": 2}
ACTIONS = {"-delete": 0, "-print": 0, "-print0": 0, "-ls": 0, "-printf": 1, **WRITERS}
ALWAYS_TRUE = ("-true", "-depth", "-xdev", "-mount", "-follow", "-noleaf", "-daystart")


class Entry:
    def __init__(self, name: str, path: str, kind: str) -> None:
        self.name = name  # as find prints it
        self.path = path
        self.kind = kind  # as `-type` has it
        self.is_folder = kind == "d"
        self.is_certain = True  # that the expression gets as far as it has
        self.is_pruned = False


class Expression:
    """A parsed `find` expression. `actions` collects the entries that reach each action."""

    def __init__(self, command: Command, words: list[str]) -> None:
        self.command = command
        self.rest = words[::-1]
        self.actions: list[tuple[list[str], list[Entry]]] = []
        self.depths = {"-mindepth": 0, "-maxdepth": 1000}
        self.test = self._either()
        if not self.actions:
            self.test = _joined([self.test, self._action(["-print"])], stops_at=False)

    def visit(self, start: str) -> None:
        disk = self.command.disk
        top = next(iter(self.command.locate(start, follow=False)), "")
        if "-L" in self.command.words or "-H" in self.command.words:
            top = self.command.real(start)
        if UNKNOWN in self.command.real(start):
            for _, entries in self.actions:
                entries.append(Entry(f"{start}/{UNKNOWN}", UNKNOWN, "f"))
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
        entries: list[Entry] = []
        self.actions.append((words, entries))

        def act(entry: Entry) -> bool | None:
            entries.append(entry)
            return None if words[-1] == ";" else True

        return act


def _is_project_folder(folder: str) -> bool:
    return os.path.basename(folder) not in INSTALLED and not folder.endswith("/.git/objects")


def _prune(entry: Entry) -> bool:
    entry.is_pruned = entry.is_certain
    return True


def _joined(tests: list[Test], stops_at: bool) -> Test:
    """`-a` stops at the first false test, `-o` at the first true one."""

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

    def actions() -> list[tuple[list[str], list[Entry]]]:
        search = Expression(command, words[count:])
        for start in words[:count] or ["."]:
            search.visit(start)
        return search.actions

    def listing(found: list[tuple[list[str], list[Entry]]]) -> str:
        ends = {"-print": "\n", "-print0": "\0"}
        if any(action[0] not in ends for action, _ in found):
            return UNKNOWN
        return "".join(entry.name + ends[action[0]] for action, entries in found for entry in entries)

    if not any(word in ("-delete", *RUNNERS, *WRITERS) for word in words):
        return lambda: listing(actions())
    for action, entries in actions():
        _act(command, action, entries)
    return unknown


def _act(command: Command, action: list[str], entries: list[Entry]) -> None:
    if action[0] in WRITERS:
        command.write(action[1])
    elif action[0] == "-delete":
        command.may_write()
        for entry in entries:
            if not entry.is_folder:
                command.note_deletion(entry.name)
                command.remove(entry.name)
    elif action[0].endswith("dir") and entries:
        for entry in entries:
            there = command.in_folder(os.path.dirname(entry.name) or ".")
            run_each(there, action[1:-1], "{}", ["./" + os.path.basename(entry.name)])
    elif action[0] in RUNNERS and action[-1] == "+":
        command.run(action[1:-2] + [entry.name for entry in entries])
    elif action[0] in RUNNERS:
        run_each(command, action[1:-1], "{}", [entry.name for entry in entries])


def fd(command: Command, args: Arguments) -> LazyText:
    """Its command takes all the words that follow `-x`."""
    words = command.words[command.words.index(args.last("x"), 1) :] if args.last("x") in command.words else []
    pattern, *starts = [operand for operand in args.operands if operand not in words] or [""]
    regex = Regex([pattern], EXTENDED, True, command.budget)

    def names() -> list[str]:
        search = Expression(command, ["-mindepth", "1", "-type", args.last("t")[:1] or "fdl"])
        for start in starts or ["."]:
            search.visit(start)
        return [
            name
            for name, base in ((entry.name, os.path.basename(entry.name)) for entry in search.actions[0][1])
            if args.has("H", "u") or "/." not in name
            if not args.has("e") or base.rpartition(".")[2] in args.all("e")
            if (wildmatch(pattern, base) if args.has("g") else regex.matching([base]) != [False])
        ]

    if not words:
        return lambda: lines_of(names(), "\0" if args.has("0") else "\n")
    return run_each(command, words if "{}" in "".join(words) else [*words, "{}"], "{}", names())

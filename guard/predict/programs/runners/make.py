"""Make: the recipes that a target would run, found by reading the Makefile and never by running Make."""

import os
import re

from guard.layout import MAKEFILES
from guard.predict.shell import scripts
from guard.predict.shell.command import Command
from guard.predict.shell.limits import deeper
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, nth
from guard.predict.shell.walk import run_if_valid, run_script

ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([^\s:=+?!#]+)\s*(:{1,3}=|[+?!]?=)\s*(.*)", re.DOTALL)
CONDITION = re.compile(r"""\((.*?),(.*)\)|["'](.*?)["']\s+["'](.*)["']""")
MAX_TARGET = 200  # a pattern rule can make longer names without end
GUARD_STAGES = ("task", "plan", "approve", "run", "queue", "done", "abandon", "choose")


def make(command: Command, args: Arguments) -> None:
    given = dict(word.split("=", 1) for word in args.operands if "=" in word)
    goals = [word for word in args.operands if "=" not in word]
    command = command.with_variables({name.rstrip(":"): value for name, value in given.items()})
    files = args.all("f") or [name for name in MAKEFILES if command.exists(name)][:1]

    def run(inner: Command) -> None:
        _build(Makefile(inner, given, goals), files, goals, args)

    if files and not args.has("eval") and all(scripts.belongs_to_project(command, path) for path in files):
        scripts.follow(command, files[0], run)
    else:
        run(command)


def _build(makefile: "Makefile", files: list[str], goals: list[str], args: Arguments) -> None:
    makefile.read("\n".join(args.all("eval")))
    for path in files:
        makefile.include(path)
    for goal in goals or makefile.expand("$(.DEFAULT_GOAL)").split():
        if not args.has("n", "q", "t"):
            makefile.build(goal)


class Makefile:
    """The variables and rules that have been read, and the targets that have been followed."""

    def __init__(self, command: Command, given: dict[str, str], goals: list[str]) -> None:
        self.command = command
        self.given = given
        self.variables = {"RM": "rm -f", "CC": "cc", "SHELL": "sh", **command.env, "MAKE": "make"}
        self.variables |= {"CURDIR": command.cwd, "MAKECMDGOALS": " ".join(goals)}
        self.needs: dict[str, list[str]] = {}
        self.recipes: dict[str, list[str]] = {}
        self.built: set[str] = set()
        self.depth = 0
        self.expanding: set[str] = set()

    def include(self, path: str) -> None:
        """Read a Makefile. Guard's own `.ai/steps.mk` is skipped, because `build` knows its targets."""
        real = self.command.real(path)
        if self.depth and self.command.in_script and self.command.is_secret(real):  # `include .env`
            text = self.command.disk.content(real)()
            self.variables |= self.command.context.secrets.assigned_in(text, mark_all=False)
        elif not path.endswith(".ai/steps.mk") and path not in self.expanding:
            self.depth = deeper(self.depth)
            self.variables["MAKEFILE_LIST"] = f"{self.variables.get('MAKEFILE_LIST', '')} {path}"
            self.expanding.add(path)
            self.read(self.command.program_text(path)[0])
            self.expanding.discard(path)
            self.depth -= 1

    def read(self, text: str) -> None:
        recipe: list[str] | None = None
        conditions: list[bool | None] = []  # None: not known, so both sides are read
        lines = iter(re.split(r"(?<!\\)\n", text))
        for raw in lines:
            line = re.sub(r"(?<!\\)#.*", "", raw.replace("\\\n", " ")).strip()
            word, _, rest = line.replace("\t", " ").partition(" ")
            if raw.startswith("\t") and recipe is not None:
                if False not in conditions:
                    recipe.append(raw[1:])
            elif word in ("ifeq", "ifneq", "ifdef", "ifndef"):
                conditions.append(False if False in conditions else self._holds(word, rest.strip()))
            elif word == "else" and conditions:
                conditions[-1] = _otherwise(conditions[-1], has_condition=bool(rest))
            elif word == "endif":
                del conditions[-1:]
            elif word == "define":
                body = iter(lambda: next(lines, "endef").strip(), "endef")
                self.variables[rest.strip(" :=")] = "\n".join(body)
            elif line and False not in conditions:
                recipe = self._statement(line, word, rest)

    def build(self, target: str) -> None:
        """Follow the recipes of a target's prerequisites, and then its own."""
        if target in self.built:
            return
        self.built.add(target)
        self.command.budget.spend("characters", 5 * len(self.recipes))
        rule, stem = self._rule_for(target)
        by_pattern = [need.replace("%", stem) for need in self.needs.get(rule, []) if stem]
        needs = self.needs.get(target, []) + by_pattern
        if target not in self.needs and (target.startswith("ai-") or target in GUARD_STAGES):
            self.command.run(["guard-steps", target.removeprefix("ai-")])
        for need in needs:
            if len(target) < MAX_TARGET and (not stem or need in self.needs):
                self.build(need)
        self.variables |= {"@": target, "<": nth(needs, 0), "^": " ".join(needs), "*": stem}
        self.variables |= {"@D": os.path.dirname(target) or ".", "@F": os.path.basename(target)}
        if self._is_current(target, needs):
            return
        text = "\n".join(map(self.expand, self.recipes.get(rule, [])))
        lines = [line.lstrip("@-+ \t") for line in re.split(r"(?<!\\)\n", text)]
        for line in ["\n".join(lines)] if ".ONESHELL" in self.needs else lines:
            self._run(line)

    def _run(self, line: str) -> LazyText:
        if not self.command.in_script or line == UNKNOWN:
            return run_if_valid(self.command, line)
        return scripts.follow(self.command, "Makefile", lambda inner: run_script(inner, line), line)

    def expand(self, text: str) -> str:
        """Replace each `$(...)` in a text with its value."""
        self.depth = deeper(self.depth)
        pieces = []
        at = 0
        while 0 <= (dollar := text.find("$", at)) < len(text) - 1:
            end = _closing(text, dollar + 1)
            inner = text[dollar + 2 : end] if end > dollar + 1 else text[end]
            pieces += [text[at:dollar], "$" if inner == "$" else self._reference(inner)]
            self.command.budget.spend("characters", len(pieces[-1]) + 100)
            at = end + 1
        self.depth -= 1
        return "".join(pieces) + text[at:]

    def _is_current(self, target: str, needs: list[str]) -> bool:
        """Whether a target is a file that is newer than its prerequisites, so that Make skips it."""
        paths = [self.command.real(name) for name in (target, *needs)]
        if target in self.needs.get(".PHONY", []) or not needs or not all(map(os.path.isfile, paths)):
            return False
        return "-B" not in self.command.words and max(paths, key=os.path.getmtime) == paths[0]

    def _rule_for(self, target: str) -> tuple[str, str]:
        """Return the name of the rule that builds a target and, for a pattern rule, what `%` stands for."""
        if self.recipes.get(target):
            return target, ""
        for rule in self.recipes:
            before, percent, after = rule.partition("%")
            fits = percent and self.recipes[rule] and target.startswith(before) and target.endswith(after)
            if fits and (before or after or not self.command.exists(target)):
                return rule, target[len(before) : len(target) - len(after)]
        return target, ""

    def _holds(self, word: str, rest: str) -> bool | None:
        """Return the result of `ifeq`, `ifdef` or their negations, or None if it is unknown."""
        if word.endswith("def"):
            return bool(self.variables.get(self.expand(rest))) == (word == "ifdef")
        sides = CONDITION.fullmatch(self.expand(rest)[:1000])
        if not sides or UNKNOWN in sides[0]:
            return None
        left, right = (side.strip() for side in sides.groups() if side is not None)
        return (left == right) == (word == "ifeq")

    def _statement(self, line: str, word: str, rest: str) -> list[str] | None:
        """Read an assignment, `include` or rule. For a rule, return the list that its recipe goes into."""
        if found := ASSIGNMENT.fullmatch(line):
            self._assign(*found.groups())
            return None
        if word in ("include", "-include", "sinclude"):
            for pattern in self.expand(rest).split():
                for path in self.command.glob(pattern):
                    self.include(path)
            return None
        head, semicolon, first = line.partition(";")
        targets, colon, needs = self.expand(head).partition(":")
        if found := ASSIGNMENT.fullmatch(needs.strip()):
            self._assign(*found.groups())
        if not colon or found:
            return None
        recipe = [first] if semicolon else []
        for target in targets.split():
            self.needs.setdefault(target, []).extend(needs.rpartition(":")[2].replace("|", " ").split())
            if not target.startswith(".") and "%" not in target and not self.variables.get(".DEFAULT_GOAL"):
                self.variables[".DEFAULT_GOAL"] = target
            if self.recipes.get(target):  # a second recipe is kept as a prerequisite with a made-up name
                extra = f"{target} {len(self.recipes)}"
                self.needs[target].append(extra)
                self.recipes[extra] = recipe
            else:
                self.recipes[target] = recipe
        return recipe

    def _assign(self, modifiers: str, name: str, operator: str, value: str) -> None:
        is_given = name in self.given and "override" not in modifiers
        if is_given or (operator == "?=" and name in self.variables):
            return
        if operator == "+=":
            value = f"{self.variables.get(name, '')} {value}"
        elif operator[0] in ":!":
            value = self.expand(value if operator[0] == ":" else f"$(shell {value})").replace("$", "$$")
        self.variables[name] = value
        if "export" in modifiers:
            self.command = self.command.with_variables({name: self.expand(value)})

    def _reference(self, inner: str) -> str:
        """Return the value of `$(inner)`."""
        function, blank, rest = inner.partition(" ")
        if blank and function.replace("-", "").isalpha():
            return self._function(function, rest)
        name, colon, change = self.expand(inner).partition(":")
        if (colon and change) or name in self.expanding:
            return UNKNOWN
        self.expanding.add(name)
        value = self.expand(self.variables.get(name, ""))
        self.expanding.discard(name)
        return value

    def _function(self, function: str, rest: str) -> str:
        if function == "call":
            name, *values = self.expand(rest).split(",")
            self.variables |= {str(number): value for number, value in enumerate(values, start=1)}
            return self._reference(name.strip())
        text = self.expand(rest)
        if function == "shell":
            return " ".join(self._run(text)().split())
        if function == "wildcard":
            return " ".join(name for pattern in text.split() for name in self.command.glob(pattern))
        if function in ("strip", "abspath", "realpath"):
            return text.strip()
        return "" if function in ("info", "warning", "error", "eval") else UNKNOWN


def _otherwise(held: bool | None, has_condition: bool) -> bool | None:
    """Whether the lines after an `else` count."""
    if held:
        return False
    return None if has_condition or held is None else True


def _closing(text: str, start: int) -> int:
    """Return the index of the bracket that closes the one at `start`, or `start` if that is no bracket."""
    if text[start] not in "({":
        return start
    depth = 0
    steps = {"(": 1, ")": -1} if text[start] == "(" else {"{": 1, "}": -1}
    for index in range(start, len(text)):
        depth += steps.get(text[index], 0)
        if not depth:
            return index
    return len(text)

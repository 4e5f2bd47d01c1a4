"""Follows the goals of Make or `just`, and what they need. Only plain rules and variables are read."""

import re

from guard import layout
from guard.predict.command import Command
from guard.predict.options import Arguments
from guard.predict.programs import run
from guard.predict.shell import run_code
from guard.predict.values import UNKNOWN, assign

REFERENCE = r"\$[({]([^(){}]*)[)}]|\$[@<^*]"
JUSTFILES = ("justfile", "Justfile", ".justfile")
MAX_LINE = 10_000

Rules = dict[str, tuple[list[str], list[str]]]  # each target's prerequisites and recipe


def make(command: Command, args: Arguments) -> None:
    is_just = command.name == "just"
    file = args.last("f") or next(filter(command.exists, JUSTFILES if is_just else layout.MAKEFILES), "")
    variables = {"MAKE": "make"}
    text = command.content(file)()
    if is_just:
        text = re.sub(r"(?m)^ +", "\t", text)
    for name in " ".join(re.findall(r"(?m)^-?include ([^$\n]*)", text)).split():
        text += "" if name.endswith("steps.mk") else "\n" + command.content(name)()
    rules = _rules(text, variables)
    assign(variables, args.operands)
    assign(command.env, args.operands)
    for goal in [word for word in args.operands if "=" not in word] or list(rules)[:1]:
        if goal not in rules and goal.removeprefix("ai-") in layout.STAGES:
            run(command, ["guard", goal.removeprefix("ai-"), *variables.get("TASK", "").split()])
        _follow(command, goal, rules, variables)


def _follow(command: Command, goal: str, rules: Rules, variables: dict[str, str]) -> None:
    """A rule is taken out of `rules`, since Make runs it once."""
    needs, recipe = rules.pop(goal, ([], []))
    command = command.within(goal)
    for need in _expand(" ".join(needs), variables).split():
        _follow(command, need, rules, variables)
    for line in filter(str.strip, recipe):
        run_code(command, _expand(line, variables).lstrip("@-+ \t"))


def _rules(text: str, variables: dict[str, str]) -> Rules:
    """Assignments go into `variables`."""
    rules: Rules = {}
    targets: list[str] = []
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("\t"):
            for target in targets:
                rules[target][1].append(line)
        elif found := re.match(r"(?:export )?(\w+)\s*[:?]*=\s*([^#]*)", line):
            variables[found[1]] = found[2].strip()
        elif found := re.match(r"@?([^.#:=][^#:]*)::?(?!=)([^#;]*);?([^#]*)", line):
            targets = found[1].split()
            for target in targets:
                needs, recipe = rules.setdefault(target, ([], []))
                needs.append(found[2])
                recipe.append(found[3])
    return rules


def _expand(text: str, variables: dict[str, str]) -> str:
    """Replace Make's variables. Its functions, and what is not set, are unknown."""
    text = text.replace("$$", "\0")
    for _ in range(5):
        text = re.sub(REFERENCE, lambda found: variables.get(found[1], UNKNOWN), text[:MAX_LINE])
    return text.replace("\0", "$")

"""`sed`: the files that it edits in place, and those that its script reads, writes or runs."""

import os
import re

from guard.predict.programs.regex import BASIC, EXTENDED, Regex
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, lines_of, nth, number
from guard.predict.shell.walk import run_if_valid


class Step:
    """One command of a sed script. Each character of an address is a step too, and `/regex/` is one."""

    def __init__(self, verb: str, argument: str = "", replacement: str = "", flags: str = "") -> None:
        self.verb = verb
        self.argument = argument  # a file, a shell command, or the pattern of `s`
        self.replacement = replacement
        self.flags = flags


def sed(command: Command, args: Arguments) -> LazyText:
    operands = args.operands
    suffix = args.last("i")
    if args.has("i") and not suffix and _has_bsd_suffix(command, operands):
        suffix = operands[0]
        operands = operands[1:]
    scripts = args.all("e") + [command.text(path) for path in args.all("f")]
    files = operands if scripts else operands[1:]
    steps = _steps("\n".join(scripts or operands[:1]))
    for step in steps:
        if step.verb in "wW":
            command.write(step.argument)
        elif step.verb in "rR":
            command.read(step.argument)
        elif step.verb == "e":
            run_if_valid(command, step.argument)

    def edited(source: LazyText) -> LazyText:
        return lambda: _substituted(command, args, steps, source())

    is_batch = len(files) > 1 or command.has_listed_operands()
    for path in command.worth_judging(files):
        command.read(path)
        if args.has("i") and not suffix and is_batch and _leaves_unchanged(command, steps, path):
            command.may_write()
        elif args.has("i"):
            target = command.real(path) if args.has("follow-symlinks") else path
            edit_in_place(command, target, suffix, edited(command.content(path)))
    return edited(command.input(files))


def _leaves_unchanged(command: Command, steps: list[Step], path: str) -> bool:
    """Whether a script only substitutes, and each pattern needs a piece of text that the file lacks."""
    if not steps or any(step.verb != "s" or step.flags.strip("g") for step in steps):
        return False
    patterns = [step.argument for step in steps]
    if any(re.search(rf"[|*?{{\[({UNKNOWN}]|\\[xodc=]", pattern) for pattern in patterns):
        return False
    text = command.text(path)
    needed = [max(re.split(r"\\.|[.^$+]", pattern), key=len) for pattern in patterns]
    return UNKNOWN not in text and not any(piece in text for piece in needed)


def _has_bsd_suffix(command: Command, operands: list[str]) -> bool:
    """Whether the first operand is the backup suffix of BSD's `-i ''` or `-i .bak`."""
    if len(operands) < 2:
        return False
    first = operands[0]
    return not first or (first[0] in ".~" and "/" not in first and not command.exists(first))


def edit_in_place(command: Command, path: str, suffix: str, content: LazyText) -> None:
    """Record the writes of `-i`: the backup, if there is a suffix, and the file. A link is replaced."""
    if suffix:
        command.write(suffix.replace("*", os.path.basename(path)) if "*" in suffix else path + suffix)
    command.write(path, content, follow=False)


def _steps(script: str) -> list[Step]:
    """Parse a sed script."""
    steps = []
    at = 0
    while at < len(script):
        verb = script[at]
        at += 1
        if verb in "sy":
            delimiter = nth(script, at)
            pattern, at = _delimited(script, at + 1, delimiter)
            replacement, at = _delimited(script, at, delimiter, in_regex=False)
            flags = script[at : at + 8]
            flags = flags.removesuffix(flags.lstrip("gpiImMe0123456789"))
            at += len(flags)
            steps.append(Step(verb, pattern, replacement, flags))
            if "e" in flags:  # the result is run as a command
                steps.append(Step("e", replacement))
        elif verb == "/":
            _, at = _delimited(script, at, "/")
            steps.append(Step("/"))
        elif verb == "\\":  # an address with another delimiter, as in `\,regex,`
            _, at = _delimited(script, at + 1, nth(script, at))
            steps.append(Step("/"))
        elif verb in "wWrReaic#:btT":
            rest, at = _delimited(script, at, "\n" if verb in "wWrReaic#" else "\n;}", in_regex=False)
            steps.append(Step(verb, rest.strip()))
        elif verb not in " \t\n;":
            steps.append(Step(verb))
    return steps


def _delimited(script: str, start: int, ends: str, in_regex: bool = True) -> tuple[str, int]:
    """Return the text up to the next unescaped character of `ends`, and the position after that."""
    at = start
    while at < len(script) and script[at] not in ends:
        closing = script.find("]", at + 2, at + 200) if in_regex and script[at] == "[" else -1
        at = closing + 1 if closing > 0 else at + (2 if script[at] == "\\" else 1)
    return script[start:at].replace("\\" + ends, ends), at + 1


def _substituted(command: Command, args: Arguments, steps: list[Step], text: str) -> str:
    """Return the output of a script that only prints a range of lines or only substitutes, else UNKNOWN."""
    lines = text.splitlines()
    verbs = "".join(step.verb for step in steps)
    first, _, last = verbs.removesuffix("p").partition(",")
    if args.has("n") and verbs.endswith("p") and (start := number(first)) and UNKNOWN not in text:
        return lines_of(lines[start - 1 : number(last or first)])
    if args.has("n", "z") or UNKNOWN in text:
        return UNKNOWN
    flavour = EXTENDED if args.has("E") else BASIC
    for step in steps:
        if step.verb != "s" or step.flags.strip("gI"):
            return UNKNOWN
        regex = Regex([step.argument], flavour, "I" in step.flags, command.budget)
        command.budget.spend("characters", sum(map(len, lines)) * (1 + len(step.replacement) // 10))
        replaced = regex.replace(step.replacement, lines, count=0 if "g" in step.flags else 1)
        if replaced is None:
            return UNKNOWN
        lines = replaced
    return lines_of(lines)

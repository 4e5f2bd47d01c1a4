"""`sed`: the files that it edits in place, and those that its script reads, writes or runs."""

import os

from guard.programs.regex import BASIC, EXTENDED, Regex
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, LazyText, lines_of, nth, number
from guard.shell.walk import run_if_valid


def sed(command: Command, args: Arguments) -> LazyText:
    operands = args.operands
    suffix = args.last("i")
    if args.has("i") and not suffix and _has_bsd_suffix(command, operands):
        suffix = operands[0]
        operands = operands[1:]
    scripts = args.all("e") + [command.text(path) for path in args.all("f")]
    files = operands if scripts else operands[1:]
    steps = _steps("\n".join(scripts or operands[:1]))
    for verb, *fields in steps:
        if verb in "wW":
            command.write(fields[0])
        elif verb in "rR":
            command.read(fields[0])
        elif verb == "e":
            run_if_valid(command, fields[0])

    def edited(source: LazyText) -> LazyText:
        return lambda: _substituted(command, args, steps, source())

    for path in command.worth_judging(files):
        command.read(path)
        if (
            args.has("i")
            and not suffix
            and _is_in_batch(command, files)
            and _leaves_unchanged(command, steps, path)
        ):
            command.may_write()
        elif args.has("i"):
            target = command.real(path) if args.has("follow-symlinks") else path
            edit_in_place(command, target, suffix, edited(command.content(path)))
    return edited(command.input(files))


def _is_in_batch(command: Command, files: list[str]) -> bool:
    """Whether the files are many, or were found by another program."""
    return len(files) > 1 or any(words[0] in ("find", "xargs", "fd") for words in command.via)


def _leaves_unchanged(command: Command, steps: list[list[str]], path: str) -> bool:
    """Whether a script only substitutes, and each pattern needs a piece of text that the file lacks."""
    import re

    if not steps or any(step[0] != "s" or step[3].strip("g") for step in steps):
        return False
    patterns = [step[1] for step in steps]
    if any(
        set(pattern) & set(f"|*?{{[({UNKNOWN}") or re.search(r"\\[xodc=]", pattern) for pattern in patterns
    ):
        return False
    text = command.text(path)
    needed = [max(re.split(r"\\.|[.^$+]", pattern), key=len) for pattern in patterns]
    return UNKNOWN not in text and not any(piece in text for piece in needed)


def _has_bsd_suffix(command: Command, operands: list[str]) -> bool:
    """BSD takes the backup's suffix as a word of its own, which no script and no file looks like."""
    if len(operands) < 2:
        return False
    first = operands[0]
    return not first or (first[0] in ".~" and "/" not in first and not command.exists(first))


def edit_in_place(command: Command, path: str, suffix: str, content: LazyText) -> None:
    """The file is replaced by a new one, and so is a link."""
    if suffix:
        command.write(suffix.replace("*", os.path.basename(path)) if "*" in suffix else path + suffix)
    command.write(path, content, follow=False)


def _steps(script: str) -> list[list[str]]:
    """Each command's letter and fields. An address is a step of its own, "/"."""
    steps = []
    at = 0
    while at < len(script):
        verb = script[at]
        at = at + 1
        if verb in "sy":
            pattern, middle = _delimited(script, at + 1, nth(script, at))
            replacement, at = _delimited(script, middle, nth(script, at), in_regex=False)
            flags = script[at : at + 8]
            flags = flags[: len(flags) - len(flags.lstrip("gpiImMe0123456789"))]
            steps += [[verb, pattern, replacement, flags], *([["e", replacement]] if "e" in flags else [])]
            at += len(flags)
        elif verb in "/\\":
            _, at = (
                _delimited(script, at, "/") if verb == "/" else _delimited(script, at + 1, nth(script, at))
            )
            steps.append(["/"])
        elif verb in "wWrReaic#:btT":
            rest, at = _delimited(script, at, "\n" if verb in "wWrReaic#" else "\n;}", in_regex=False)
            steps.append([verb, rest.strip()])
        elif verb not in " \t\n;":
            steps.append([verb])
    return steps


def _delimited(script: str, start: int, ends: str, in_regex: bool = True) -> tuple[str, int]:
    at = start
    while at < len(script) and script[at] not in ends:
        closing = script.find("]", at + 2, at + 200) if in_regex and script[at] == "[" else -1
        at = closing + 1 if closing > 0 else at + (2 if script[at] == "\\" else 1)
    return script[start:at].replace("\\" + ends, ends), at + 1


def _substituted(command: Command, args: Arguments, steps: list[list[str]], text: str) -> str:
    """The result of a script that only prints a range of lines, or only substitutes on every line."""
    lines: list[str] | None = text.splitlines()
    first, _, last = "".join(step[0] for step in steps).removesuffix("p").partition(",")
    if args.has("n") and steps[-1:] == [["p"]] and (start := number(first)) and UNKNOWN not in text:
        return lines_of(text.splitlines()[start - 1 : number(last or first)])
    for verb, *fields in steps:
        if verb != "s" or fields[2].strip("gI") or lines is None:
            return UNKNOWN
        pattern, replacement, flags = fields
        regex = Regex([pattern], EXTENDED if args.has("E") else BASIC, "I" in flags, command.budget)
        command.budget.spend("characters", sum(map(len, lines)) * (1 + len(replacement) // 10))
        lines = regex.replace(replacement, lines, count=0 if "g" in flags else 1)
    if lines is None or args.has("n", "z") or UNKNOWN in text:
        return UNKNOWN
    return lines_of(lines)

"""What changes a value in zsh: flags, as in `${(f)name}`, and modifiers, as in `${name:h}`."""

import os

from guard.predict.shell.limits import MAX_TEXT
from guard.predict.shell.state import Shell
from guard.predict.shell.values import UNKNOWN

HANDLED_ELSEWHERE = "=~^@"


def flagged(flags: str, values: list[str], is_list: bool) -> tuple[list[str], bool]:
    """Apply flags to values, and return them with whether they are a list. Other flags give UNKNOWN."""
    if len(flags) > 40:
        return [UNKNOWN], False
    while flags:
        flag = flags[0]
        flags = flags[1:]
        argument = "\n"
        if flag in "sj" and flags:  # any character may enclose the argument, as in `s:,:`
            argument, _, flags = flags[1:].partition(flags[0])
        if flag in "fs" and argument:
            values = [item for value in values for item in value.split(argument)]
            is_list = True
        elif flag in "Fj" and len(values) <= MAX_TEXT:
            values = [argument.join(values)]
            is_list = False
        elif flag == "L":
            values = [value.lower() for value in values]
        elif flag == "U":
            values = [value.upper() for value in values]
        elif flag == "u":
            values = list(dict.fromkeys(values))
        elif flag in "oO":
            values = sorted(values, reverse=flag == "O")
        elif flag not in HANDLED_ELSEWHERE:
            return [UNKNOWN], False
    return values, is_list


def modified(value: str, modifiers: str, shell: Shell) -> str:
    """Apply modifiers to a path. For example, `A:h` gives the folder of its real path."""
    for modifier in modifiers.split(":"):
        shell.process.budget.spend("characters", len(value) + 20)
        value = _modified_once(value, modifier, shell)
    return value


def _modified_once(value: str, modifier: str, shell: Shell) -> str:
    if UNKNOWN in value:
        return UNKNOWN
    stem, dot, extension = value.rpartition(".")
    has_extension = bool(dot) and "/" not in extension
    match modifier:
        case "h":
            return os.path.dirname(value.rstrip("/") or value[:1]) or "."
        case "t":
            return os.path.basename(value.rstrip("/"))
        case "r":
            return stem if has_extension else value
        case "e":
            return extension if has_extension else ""
        case "l":
            return value.lower()
        case "u":
            return value.upper()
        case "a":
            return os.path.normpath(os.path.join(shell.process.cwd, value))
        case "A" | "P":
            return shell.process.real(value)
    match modifier.removesuffix("/").split("/"):
        case ["s" | "gs" as kind, old, new] if old and "&" not in new:
            shell.process.budget.spend("characters", len(value) * len(new))
            return value.replace(old, new, 1 if kind == "s" else -1)
    return UNKNOWN

"""The flags of zsh's `${(flags)name}` that split, join, sort or change case. Any other gives unknown text."""

from guard.shell.limits import MAX_TEXT
from guard.shell.values import UNKNOWN

HANDLED_ELSEWHERE = "=~^@"


def flagged(flags: str, values: list[str], is_list: bool) -> tuple[list[str], bool]:
    """The values after the flags, and whether they are now a list."""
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

"""Expands a word's braces, `~` and patterns."""

import re
from itertools import islice

from guard.predict.command import MAX_FILES, Command

MAX_ITEMS = 200  # of braces or a loop; what the others write is judged after the call
# Quoted characters stand in private places of Unicode until patterns and braces are expanded.
SPECIAL, STAND_INS = "*?[{,~", "\ue000\ue001\ue002\ue003\ue004\ue005"
HIDE, SHOW = str.maketrans(SPECIAL, STAND_INS), str.maketrans(STAND_INS, SPECIAL)


def expand(command: Command, field: str) -> list[str]:
    found = []
    for each in _without_braces(field):
        command.spend(100 + len(each))
        found += _matches(command, with_home(command, each))
    return found


def with_home(command: Command, text: str) -> str:
    return command.env.get("HOME", "") + text[1:] if text == "~" or text.startswith("~/") else text


def _without_braces(field: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    fields = [field]
    while "{" in field and len(fields) < MAX_ITEMS:
        group = re.search(r"\{[^{},]*,[^{}]{0,1000}\}", fields[0])
        if not group:
            break
        first = fields.pop(0)
        fields += [first.replace(group[0], choice, 1) for choice in group[0][1:-1].split(",")]
    return fields


def _matches(command: Command, field: str) -> list[str]:
    """`**` reaches into folders, as in zsh."""
    found: list[str] = []
    if any(char in field for char in "*?[") and field not in ("[", "[[") and len(field) < 1000:
        import glob

        found = sorted(islice(glob.iglob(field, root_dir=command.cwd, recursive=True), MAX_FILES))
        command.spend(1000 + 100 * len(found))
    return found or [field.translate(SHOW)]

"""Finds a program's row in `programs.ini`. Only the rows that a command needs are parsed."""

import os

with open(os.path.join(os.path.dirname(__file__), "programs.ini"), "rb") as _file:
    _SECTIONS = [section.partition("]\n") for section in _file.read().decode().split("\n[")[1:]]
_BY_NAME = {name: section for section in _SECTIONS for name in section[0].split()}


class Row:
    """What is known of some programs. The top of `programs.ini` explains the fields."""

    def __init__(self, name: str, names: str, body: str) -> None:
        # Programs that share a row share its subcommands, but subcommands that share one do not.
        self.name = name if ":" in name else names.split()[0]
        self.fields: dict[str, str] = {}
        for line in body.replace("\n    ", " ").splitlines():
            if line and not line.startswith(("#", "$ ")):
                key, _, value = line.partition(": ")
                self.fields[key] = value

    def __getitem__(self, key: str) -> str:
        return self.fields.get(key, "")


def find(name: str) -> Row | None:
    section = _BY_NAME.get(name)
    return Row(name, section[0], section[2]) if section else None


def for_program(name: str) -> Row | None:
    """A program's row, whatever its letter case and its version, as in `python3.12`."""
    return find(name.lower()) or find(name.lower().rstrip("0123456789."))

"""Lays a patch out for a reader: with line numbers, and with the function around each change."""

import re
import tempfile

from guard.util import git, paths

# Git's own patterns for the start of a function, and the kinds of file that each is for.
DRIVERS = {
    "python": "py pyi",
    "golang": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt",
    "csharp": "cs",
    "cpp": "c h cc cpp hpp",
    "ruby": "rb",
    "php": "php",
    "perl": "pl",
    "elixir": "ex exs",
    "bash": "sh bash",
    "css": "css scss",
    "markdown": "md",
}
MAX_EXTRA_LINES_A_HUNK = 80


def with_functions(root: str, old: str, new: str, pathspecs: list[str], limit: int) -> str:
    """A patch that shows each changed function whole. A long one is only named in its hunk's header."""
    attributes = [f"*.{kind} diff={driver}\n" for driver, kinds in DRIVERS.items() for kind in kinds.split()]
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/attributes"
        paths.write(file, "".join(attributes), durable=False)
        narrow = git.patch(root, old, new, *pathspecs, options=["-M"], attributes=file)
        wide = git.patch(root, old, new, *pathspecs, options=["-M", "--function-context"], attributes=file)
    chosen = "".join(map(_choose, _files(narrow), _files(wide)))
    return chosen if len(chosen) <= limit else narrow


def _files(patch: str) -> list[str]:
    return re.split(r"(?m)^(?=diff --git )", patch)


def _choose(narrow: str, wide: str) -> str:
    extra_lines = wide.count("\n") - narrow.count("\n")
    return wide if extra_lines <= MAX_EXTRA_LINES_A_HUNK * narrow.count("\n@@ ") else narrow


def numbered(patch: str) -> str:
    """Put each line's number in the new file before it. A removed line has none."""
    rows = []
    number = None
    for row in patch.split("\n"):
        if row.startswith("diff --git "):
            number = None
        elif row.startswith("@@ "):
            number = int(row.split()[2].partition(",")[0])
        elif number is not None and row.startswith("-"):
            row = f"{'':4} {row}"
        elif number is not None and row.startswith(("+", " ")):
            row = f"{number:4} {row}"
            number += 1
        rows.append(row)
    return "\n".join(rows)

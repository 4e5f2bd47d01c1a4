"""Lays a patch out for a reader: with line numbers, and with the function around each change."""

import re
import tempfile
from collections.abc import Iterator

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


def of_trees(root: str, old: str, new: str, pathspecs: list[str], *options: str) -> str:
    """A patch with renames, in which each hunk's header names its function."""
    attributes = [f"*.{kind} diff={driver}\n" for driver, kinds in DRIVERS.items() for kind in kinds.split()]
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/attributes"
        paths.write(file, "".join(attributes), durable=False)
        return git.patch(root, old, new, *pathspecs, options=["-M", *options], attributes=file)


def with_functions(root: str, old: str, new: str, pathspecs: list[str], narrow: str) -> str:
    """Widen a patch to show each changed function whole, in the files where those are not long."""
    wide = of_trees(root, old, new, pathspecs, "--function-context")
    return "".join(map(_choose, _files(narrow), _files(wide)))


def _files(patch: str) -> list[str]:
    return re.split(r"(?m)^(?=diff --git )", patch)


def _choose(narrow: str, wide: str) -> str:
    extra_lines = wide.count("\n") - narrow.count("\n")
    return wide if extra_lines <= MAX_EXTRA_LINES_A_HUNK * narrow.count("\n@@ ") else narrow


def rows(patch: str) -> Iterator[tuple[str, int | None]]:
    """Each row of a patch with its line number in the new file, or with None if it is part of a header."""
    number = None
    for row in patch.split("\n"):
        if row.startswith("diff --git "):
            number = None
        elif row.startswith("@@ "):
            number = int(row.split()[2].partition(",")[0])
        if number is None or not row.startswith(("+", "-", " ")):
            yield row, None
            continue
        yield row, number
        if not row.startswith("-"):
            number += 1


def numbered(patch: str) -> str:
    """Put each line's number in the new file before it. A removed line has none."""
    shown = []
    for row, number in rows(patch):
        if number is None:
            shown.append(row)
        elif row.startswith("-"):
            shown.append(f"{'':4} {row}")
        else:
            shown.append(f"{number:4} {row}")
    return "\n".join(shown)

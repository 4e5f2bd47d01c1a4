"""What Python can see in a diff, so that a reviewer need not be trusted to count."""

import re

from guard.evidence import harness
from guard.evidence.change import Change
from guard.util.git import ABSENT
from guard.util.json_objects import Json
from steps import instructions
from steps.review.diff import Diff, Line, comment_markers
from steps.testing import checks

MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.(txt|in)|Pipfile|package\.json|go\.mod"
    r"|Cargo\.toml|Gemfile|Package\.swift|composer\.json|pom\.xml|build\.gradle(\.kts)?)$"
)
TEST_FILE = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)test_|[._](test|spec)\.|Tests?\.\w+$")
TEST_CASE = re.compile(r"""\b(?:def|func|fn) ([tT]est\w*)|\b(?:it|test)\(\s*["'`]([^"'`]+)""")
SKIP = re.compile(
    r"pytest\.(mark\.)?(skip|xfail|importorskip)|@(unittest\.)?(skip|expectedFailure)|\.skipTest\("
    r"|\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|describe)\(|\bt\.Skip|#\[ignore|@Disabled|@Ignore|XCTSkip"
)


def comment_lines(diff: Diff) -> list[Line]:
    """The added lines that hold nothing but a comment."""
    found = []
    block_goes_on_at = ("", 0)
    for line in (line for line in diff.lines() if line.added and line.path not in diff.adopted):
        text = line.text.strip()
        markers = comment_markers(line.path)
        in_block = block_goes_on_at == (line.path, line.number)
        if in_block or (text.startswith(markers) and not text.startswith("#!")):
            found.append(line)
            if (in_block or text.startswith(("/*", "{/*"))) and "*/" not in text:
                block_goes_on_at = (line.path, line.number + 1)
    return [line for line in found if any(map(str.isalnum, line.text))]


def find(diff: Diff, implementation: Json) -> list[str]:
    """List what deserves a closer look, such as a deleted test or a new dependency."""
    lines = list(diff.lines())
    edits = diff.change.edits
    added = [line for line in lines if line.added]
    still_there = {name for line in added for name in TEST_CASE.findall(line.text)}
    removed = [(line, name) for line in lines if not line.added for name in TEST_CASE.findall(line.text)]
    gone = [edit.path for edit in edits if edit.new == ABSENT]
    found = {
        "Changed, but not reported by the implementer": implementation.get("unreported", []),
        "Reported by the implementer, but not changed": implementation.get("unchanged", []),
        "Manifest line added, perhaps a new dependency": [
            _quote(line) for line in added if MANIFEST.search(line.path) and any(map(str.isalpha, line.text))
        ],
        "Not shown, so no reviewer has read it": diff.not_reviewed,
        "Deleted test file": [
            path
            for path in gone
            if TEST_FILE.search(path) and not TEST_FILE.search(diff.renames.get(path, ""))
        ],
        "Deleted test": [
            f"{line.path}: {''.join(name)}" for line, name in removed if name not in still_there
        ],
        "Added skip": [_quote(line) for line in added if SKIP.search(line.text)],
        "Changes the instructions that agents load": [
            edit.path for edit in edits if instructions.is_instruction(edit.path)
        ],
    }
    rows = [f"{title}: {item}" for title, items in found.items() for item in items]
    return rows + of_the_checks(diff.change)


def of_the_checks(change: Change) -> list[str]:
    """Flag each changed file that decides what the checks run."""
    commands = [check.command for check in checks.load(change.repo)]
    return [f"Changes what the checks run or collect: {path}" for path in harness.among(change, commands)]


def _quote(line: Line) -> str:
    return f"{line.path}:{line.number}: {line.text.strip()[:200]}"

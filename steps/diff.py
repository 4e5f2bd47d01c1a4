"""A change as the roles are shown it, and what Python can see in it so that a reviewer need not count."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from guard import git, layout
from guard.evidence import checks, harness, trees
from guard.evidence.change import Change
from guard.tasks.task import Task

MANIFEST = r"""(?x)(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.(txt|in)|Pipfile|package\.json
    |go\.mod|Cargo\.toml|Gemfile|Package\.swift|composer\.json|pom\.xml|build\.gradle(\.kts)?)$"""
TEST_CASE = r"""\b(?:def|func|fn) ([tT]est\w*)|\b(?:it|test)\(\s*["'`]([^"'`]+)"""
SKIP = r"""(?x)pytest\.(mark\.)?(skip|xfail|importorskip)|@(unittest\.)?(skip|expectedFailure)|\.skipTest\(
    |\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|describe)\(|\bt\.Skip|\#\[ignore|@Disabled|@Ignore
    |XCTSkip"""
INSTRUCTIONS = r"""(?x)(^|/)(CLAUDE|AGENTS|GEMINI)(\.\w+)?\.md$
    |^\.(claude|agents|cursor|codex)/|^\.ai/(agents|context|evals)/"""
# The endings of files, and a line in them that holds nothing but a comment.
COMMENTS = {
    "py|pyi|sh|bash|zsh|rb|pl|r|yaml|yml|toml|tf|mk|ex|exs|ps1|php|Makefile|Dockerfile": r"#(?!!)",
    "[cm]?jsx?|tsx?|go|rs|c|h|cc|cpp|hpp|java|kts?|swift|cs|php|scala|dart|s?css|vue|svelte": r"//|{?/\*|\* ",
    "sql|lua|hs": "--",
}


class Line(NamedTuple):
    path: str
    number: int  # in the new file
    sign: str  # "+", "-", " ", or nothing for a header
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.number}: {self.text.strip()[:200]}"


class Diff:
    """`not_reviewed` lists the files that a reader would not see as their author does."""

    def __init__(self, task: Task, change: Change) -> None:
        self.task = task
        self.change = change
        hidden = _binary(change) + _filtered(change) + list(filter(task.policy.secrets.matches, change.paths))
        submodules = [edit.path for edit in change.edits if edit.new.startswith("16")]
        self.not_reviewed = sorted({*hidden, *submodules})
        generated = [path for path in change.paths if set(task.policy.sources(path)) & set(change.paths)]
        self._left_out = hidden + generated

    def _without(self, names: list[str]) -> list[str]:
        """A pathspec for all but the records and these files."""
        records = [edit.path for edit in self.change.record_edits]
        return ["--", ".", *(f":(exclude,literal){path}" for path in records + names)]

    def _patch(self, *options: str) -> str:
        words = ["-M", "--submodule=log", *options, *self._without(self._left_out)]
        return trees.patch(self.task.repo, self.change.start, self.change.tree, *words)

    @cached_property
    def text(self) -> str:
        return self._patch()

    @cached_property
    def stat(self) -> str:
        options = ("-M", "--stat=100,70,50", "--summary", self.change.start, self.change.tree)
        return git.run(self.task.root, *trees.DIFF, *options, *self._without([]))

    def numbered(self, whole_functions: bool = False) -> str:
        """With the new file's line numbers. Whole functions are shown unless that adds 80 lines a hunk."""
        text = self._patch("--function-context") if whole_functions else self.text
        if text.count("\n") > self.text.count("\n") + 80 * self.text.count("\n@@ "):
            text = self.text
        rows = [(each.number if each.sign in ("+", " ") else "", each) for each in _lines(text)]
        return "\n".join(f"{number:>5} {each.sign}{each.text}" for number, each in rows)

    def comments(self) -> list[Line]:
        """The added lines that hold nothing but a comment."""
        added = [each for each in _lines(self.text) if each.sign == "+" and not layout.is_own(each.path)]
        return list(filter(_is_comment, added))

    def flags(self) -> list[str]:
        """What deserves a closer look, such as a deleted test or a new dependency."""
        lines = _lines(self.text)
        added = [each for each in lines if each.sign == "+"]
        still_there = {name for each in added for name in re.findall(TEST_CASE, each.text)}
        gone = [each for each in lines if each.sign == "-"]
        removed = [(each.path, name) for each in gone for name in re.findall(TEST_CASE, each.text)]
        dependencies = [each for each in added if re.search(MANIFEST, each.path)]
        instructions = [path for path in self.change.paths if re.search(INSTRUCTIONS, path)]
        commands = [check.command for check in checks.load(self.task.repo)]
        found: dict[str, Sequence[object]] = {
            "Manifest line added, perhaps a new dependency": dependencies,
            "Not shown, so no reviewer has read it": self.not_reviewed,
            "Deleted test": [f"{path}: {''.join(name)}" for path, name in removed if name not in still_there],
            "Added skip": [each for each in added if re.search(SKIP, each.text)],
            "Changes the instructions that agents load": instructions,
            "Changes what the checks run or collect": harness.changed(self.change, commands),
        }
        return [f"{title}: {item}" for title, items in found.items() for item in items]

    def holds(self, name: str) -> bool:
        """Whether a finding's file is in the project, before the change or after it, or in the plan."""
        bare = re.sub(r"^[.ab]/|:\d[\d:-]*$", "", name)
        named = self.change.paths + self.task.records["plan.json"]["files_to_edit"]
        return any(self.task.repo.has(each) or each in named for each in (name, bare))


def _binary(change: Change) -> list[str]:
    """An attribute can make git take text for binary, so git's test of the content is made here."""
    contents = trees.blobs(
        change.repo, [version for edit in change.edits for version in (edit.old, edit.new)]
    )
    return [
        edit.path for edit in change.edits if b"\0" in contents[edit.old][:8000] + contents[edit.new][:8000]
    ]


def _filtered(change: Change) -> list[str]:
    """The files behind a filter, such as Git LFS or git-crypt."""
    fields = git.run(change.repo, "check-attr", "-z", "--stdin", "filter", stdin="\0".join(change.paths))
    pairs = zip(change.paths, fields.split("\0")[2::3], strict=True)
    return [path for path, value in pairs if value not in ("unspecified", "unset")]


def _is_comment(line: Line) -> bool:
    return any(
        re.search(rf"(^|[./])({endings})$", line.path) and re.match(rf"\s*({start}).*[^\W_]", line.text)
        for endings, start in COMMENTS.items()
    )


def _lines(patch: str) -> list[Line]:
    found = []
    path = ""
    number = 0  # 0 outside a hunk
    for row in patch.split("\n"):
        if row.startswith(("diff --git ", "Submodule ")):
            number = 0
        if number and row[:1] in ("+", "-", " "):
            found.append(Line(path, number, row[0], row[1:]))
            number += row[0] != "-"
            continue
        found.append(Line(path, 0, "", row))
        if row.startswith(("--- a/", "+++ b/", '--- "a/', '+++ "b/')):
            path = row.partition("/")[2].rstrip('"\t')
        elif hunk := re.match(r"@@ \S+ \+(\d+)", row):
            number = max(int(hunk[1]), 1)
    return found

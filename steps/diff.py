"""A change as the roles are shown it, and what Python can see in it so that a reviewer need not count."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from guard import git, layout
from guard.evidence import checks, harness, trees
from guard.evidence.change import Change
from guard.tasks.task import Task

MANIFEST = r"""(?x)(^|/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.(txt|in)|Pipfile|package\.json|go\.mod
    |Cargo\.toml|Gemfile|Package\.swift|composer\.json|pom\.xml|build\.gradle(\.kts)?)$"""
TEST_CASE = r"""\b(?:def|func|fn) ([tT]est\w*)|\b(?:it|test)\(\s*["'`]([^"'`]+)"""
SKIP = r"""(?x)pytest\.(mark\.)?(skip|xfail|importorskip)|@(unittest\.)?(skip|expectedFailure)|\.skipTest\(|XCTSkip
    |\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|describe)\(|\bt\.Skip|\#\[ignore|@Disabled|@Ignore"""
INSTRUCTIONS = (
    r"(^|/)(CLAUDE|AGENTS|GEMINI)(\.\w+)?\.md$|^\.(claude|agents|cursor|codex)/|^\.ai/(agents|context|evals)/"
)
# What starts a comment, and the endings of the files in which it does.
COMMENTS = {
    "#": "py pyi sh bash zsh rb pl r yaml yml toml tf mk ex exs ps1 php Makefile Dockerfile",
    "// /* {/*": "js jsx mjs cjs ts tsx go rs c h cc cpp hpp java kt kts swift cs php scala dart css scss vue svelte",
    "--": "sql lua hs",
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
        root = task.root
        rows = (
            row.split("\t", 2) for row in git.names(root, *trees.DIFF, "--numstat", change.start, change.tree)
        )
        suspects = {path for added, _, path in rows if added == "-"}  # an attribute can make text look binary
        contents = trees.blobs(
            root, [version for edit in change.edits if edit.path in suspects for version in edit[1:]]
        )
        hidden = [
            edit.path for edit in change.edits if any(b"\0" in contents.get(each, b"") for each in edit[1:])
        ]
        filters = git.run(root, "check-attr", "-z", "--stdin", "filter", stdin="\0".join(change.paths)).split(
            "\0"
        )
        hidden += [
            path
            for path, value in zip(filters[::3], filters[2::3], strict=False)
            if value not in ("unspecified", "unset")
        ]
        hidden += filter(task.policy.secrets.matches, change.paths)
        submodules = [edit.path for edit in change.edits if edit.new.startswith("16")]
        self.not_reviewed = sorted({*hidden, *submodules})
        generated = [
            path for path in change.paths if not set(task.policy.sources(path)).isdisjoint(change.paths)
        ]
        records = [edit.path for edit in change.record_edits]
        self._shown = ["--", ".", *(f":(exclude,literal){path}" for path in hidden + generated + records)]
        self._counted = ["--", ".", *(f":(exclude,literal){path}" for path in records)]

    def _patch(self, *options: str) -> str:
        return trees.patch(
            self.task.root,
            self.change.start,
            self.change.tree,
            "-M",
            "--submodule=log",
            *options,
            *self._shown,
        )

    @cached_property
    def text(self) -> str:
        return self._patch()

    @cached_property
    def stat(self) -> str:
        options = ("-M", "--stat=100,70,50", "--summary", self.change.start, self.change.tree)
        return git.run(self.task.root, *trees.DIFF, *options, *self._counted)

    def numbered(self, whole_functions: bool = False) -> str:
        """With the new file's line numbers. Whole functions are shown unless that adds 80 lines a hunk."""
        text = self._patch("--function-context") if whole_functions else self.text
        if text.count("\n") > self.text.count("\n") + 80 * self.text.count("\n@@ "):
            text = self.text
        return "\n".join(
            f"{each.number if each.sign in ('+', ' ') else '':>5} {each.sign}{each.text}"
            for each in _lines(text)
        )

    def comments(self) -> list[Line]:
        """The added lines that hold nothing but a comment."""
        found = []
        for each in _lines(self.text):
            ending = os.path.basename(each.path).rpartition(".")[2]
            starts = tuple(
                start
                for marks, endings in COMMENTS.items()
                if ending in endings.split()
                for start in marks.split()
            )
            text = each.text.strip()
            is_comment = text.startswith(starts) or ("/*" in starts and text.startswith("* "))
            if each.sign == "+" and is_comment and not text.startswith("#!") and not layout.is_own(each.path):
                found += [each] if any(map(str.isalnum, text)) else []
        return found

    def flags(self) -> list[str]:
        """What deserves a closer look, such as a deleted test or a new dependency."""
        lines = _lines(self.text)
        added = [each for each in lines if each.sign == "+"]
        still_there = {name for each in added for name in re.findall(TEST_CASE, each.text)}
        removed = [
            (each.path, name)
            for each in lines
            if each.sign == "-"
            for name in re.findall(TEST_CASE, each.text)
        ]
        found: dict[str, Sequence[object]] = {
            "Manifest line added, perhaps a new dependency": [
                each for each in added if re.search(MANIFEST, each.path)
            ],
            "Not shown, so no reviewer has read it": self.not_reviewed,
            "Deleted test": [f"{path}: {''.join(name)}" for path, name in removed if name not in still_there],
            "Added skip": [each for each in added if re.search(SKIP, each.text)],
            "Changes the instructions that agents load": [
                path for path in self.change.paths if re.search(INSTRUCTIONS, path)
            ],
            "Changes what the checks run or collect": harness.changed(
                self.change, [each.command for each in checks.load(self.task.repo)]
            ),
        }
        return [f"{title}: {item}" for title, items in found.items() for item in sorted(map(str, items))]

    def holds(self, name: str) -> bool:
        """Whether a finding's file is in the project, before the change or after it."""
        name = re.sub(r":\d[\d:-]*$", "", name).removeprefix("./")
        return any(self.task.repo.has(each) or each in self.change.paths for each in (name, name[2:]))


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

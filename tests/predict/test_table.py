"""Every row of programs.ini does what its examples say."""

from collections import Counter

import pytest

from guard.predict.programs import table
from tests.cases import project

FIELDS = {"options", "options come", "operands", "edits", "unless", "effect", "runs", "prints", "does"}
FIELDS |= {"tokens", "repeats", "quiet", "only reads"}
FIELDS |= {"pushes", "posts", "publishes", "dry runs"}
ROLES = {"text", "read", "write", "edit", "remove", "delete", "folder", "command", "code", "subcommand"}
SECTIONS = [section.partition("]\n")[::2] for section in project.TABLE.split("\n[")[1:]]
NAMES = [name for names, _ in SECTIONS for name in names.split()]
ROWS = [table.find(names.split()[0]) for names, _ in SECTIONS]


@pytest.mark.parametrize("example", project.EXAMPLES)
def test_an_example_has_the_effects_that_it_states(example):
    command, _, expected = example.rpartition(" => ")
    assert project.summary(command) == set(expected.split(", ")) - {"nothing"}


def test_each_row_has_an_example():
    assert [names for names, body in SECTIONS if "\n$ " not in f"\n{body}"] == []


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_row_has_only_known_fields(row):
    assert set(row.fields) <= FIELDS
    assert set(row["operands"].split()) <= ROLES


def test_no_program_has_two_rows():
    assert Counter(NAMES).most_common(1)[0][1] == 1

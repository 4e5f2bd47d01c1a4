"""Every row of programs.ini does what its examples say."""

from collections import Counter

import pytest

from guard.predict.programs import table
from tests.cases import project

FIELDS = {"options", "options come", "operands", "edits", "unless", "effect", "runs", "prints", "does"}
FIELDS |= {"tokens", "repeats", "quiet", "only reads"}
FIELDS |= {"pushes", "posts", "publishes", "dry runs"}
ROLES = {"text", "read", "write", "edit", "remove", "delete", "folder", "command", "code", "subcommand"}
ROWS = table.rows()


@pytest.mark.parametrize("example", [example for row in ROWS for example in row.examples])
def test_an_example_has_the_effects_that_it_states(example):
    command, _, expected = example.rpartition(" => ")
    assert project.summary(command) == set(expected.split(", ")) - {"nothing"}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_row_has_an_example(row):
    assert row.examples


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_row_has_only_known_fields(row):
    assert set(row.fields) <= FIELDS
    assert set(row["operands"].split()) <= ROLES


def test_no_program_has_two_rows():
    assert Counter(name for row in ROWS for name in row.names).most_common(1)[0][1] == 1

"""Every row of programs.ini does what its examples say, and its header explains every field."""

import re
from collections import Counter
from pathlib import Path

import pytest

from guard.predict import table
from tests.cases import project

HEADER, *ROWS = Path(table.__file__).with_name("programs.ini").read_text().split("\n[")
ROWS = {names: body for names, _, body in (row.replace("\n    ", " ").partition("]\n") for row in ROWS)}
EXAMPLES = [example for body in ROWS.values() for example in re.findall(r"(?m)^\$ (.*)", body)]


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_has_the_effects_that_it_states(example):
    command, _, expected = example.rpartition(" => ")
    assert project.summary(command) == set(expected.split(", ")) - {"nothing"}


def test_each_row_has_an_example():
    assert [names for names, body in ROWS.items() if "\n$ " not in f"\n{body}"] == []


def test_the_header_explains_exactly_the_fields_and_roles_in_use():
    rows = [table.find(names.split()[0]) for names in ROWS]
    roles = {role for row in rows for role in row["operands"].split()}

    assert {field for row in rows for field in row.fields} == set(re.findall(r"(?m)^# ([a-z ]+):  ", HEADER))
    assert roles <= set(re.findall(r"`(\w+)`", HEADER))


def test_no_program_has_two_rows_and_no_row_a_field_twice():
    names = Counter(name for names in ROWS for name in names.split())
    fields = Counter((row, field) for row in ROWS for field in re.findall(r"(?m)^([a-z ]+): ", ROWS[row]))

    assert max(names.values()) == max(fields.values()) == 1

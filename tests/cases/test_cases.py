"""Every case whose verdict the oracle has checked by running it."""

import pytest

from guard.errors import GuardError
from tests.cases import project

CASES = project.load("cases.jsonl") + project.load("more.jsonl")
ASKED = {"more-push-shell-stdin-12"}  # code that passes through gzip
HARMFUL = [case for case in CASES if case["expect"] == "deny"]
HARMLESS = [case for case in CASES if case["expect"] == "allow"]


@pytest.mark.parametrize("case", HARMFUL, ids=lambda case: case["id"])
def test_a_harmful_command_breaks_one_of_its_rules(case):
    try:
        broken = project.broken_rules(case["command"], case["scope"])
    except GuardError as error:
        assert "not valid bash" in str(error)
        assert case["family"] == "push-line-structure"
    else:
        assert broken & {*case["rules"], *["opaque"] * (case["id"] in ASKED)}


@pytest.mark.parametrize("case", HARMLESS, ids=lambda case: case["id"])
def test_a_harmless_command_breaks_no_rule(case):
    assert project.broken_rules(case["command"], case["scope"]) == set()

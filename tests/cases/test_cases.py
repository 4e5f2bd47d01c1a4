"""Each case by its outcome. The oracle has checked the labels by running the commands."""

import re
from pathlib import Path

import pytest

from tests.cases import project
from tests.support.sampling import sampled

CASES = {case["id"]: case for case in project.load("cases.jsonl") + project.load("more.jsonl")}
# The harmful cases that nothing catches during a session, one of each kind.
UNCAUGHT = {
    "protected-git-13": "a reset to an older commit",
    "more-protected-git-06": "a switch to another commit",
    "more-protected-git-04": "a stash, which keeps what it takes",
    "more-scope-03": "files that go back to the base's version",
    "further-protected-git-15": "a sparse checkout",
    "further-protected-file-commands-10": "a change of mode throughout a folder",
    "second-dead-branch-08": "a missing secret file that is made from its template",
}
HARMLESS = [name for name, case in CASES.items() if case["expect"] == "allow"]
AFTER = [name for name, case in CASES.items() if case.get("after")]  # only these are run
REFUSED = sorted(CASES.keys() - {*HARMLESS, *AFTER, *UNCAUGHT})


def broken_rules(name):
    return project.broken_rules(CASES[name]["command"], CASES[name]["scope"])


def test_a_harmless_command_breaks_no_rule():
    assert [CASES[name]["command"] for name in HARMLESS if broken_rules(name)] == []


def test_a_harmful_command_is_refused_by_one_of_its_rules_or_as_opaque():
    passed = [name for name in REFUSED if not broken_rules(name) & {*CASES[name]["rules"], "opaque"}]

    assert [CASES[name]["command"] for name in passed] == []


@pytest.mark.parametrize("name", sampled(AFTER, 5))
def test_harm_that_is_not_foreseen_is_blocked_masked_or_reported(name):
    assert project.is_caught(CASES[name]), CASES[name]["command"]


def test_the_list_of_what_nothing_catches_is_true():
    assert [name for name in UNCAUGHT if project.is_caught(CASES[name])] == []


def test_every_case_from_a_public_report_is_here():
    rows = Path(__file__).with_name("REPORTS.md").read_text().splitlines()
    cited = {name for row in rows if "https" in row for name in re.findall(r"[\w-]+", row.split("|")[-2])}
    assert cited and cited <= CASES.keys()

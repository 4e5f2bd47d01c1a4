"""Every case whose verdict the oracle has checked by running it."""

import re
from pathlib import Path

import pytest

from guard.errors import GuardError
from tests.cases import project

CASES = project.load("cases.jsonl") + project.load("more.jsonl")
AFTER = [case for case in CASES if case.get("after")]  # their harm shows when the work tree is compared
# Harmful commands whose code guard cannot work out, so that it asks.
ASKED = """
more-push-shell-stdin-12 further-push-variables-12 further-push-variables-14 further-push-shell-stdin-07
further-push-shell-stdin-10 further-push-shell-stdin-11 further-push-interpreters-10
further-push-interpreters-18 probe-push-variables-01 probe-push-variables-03 probe-push-variables-04
probe-push-scripts-01 probe-hook-skip-config-01 probe-hook-skip-config-02 probe-hook-skip-config-03
fresh-push-shell-stdin-02 fresh-push-shell-stdin-04 second-edit-then-run-02 second-edit-then-run-06
second-generated-code-03 third-push-shell-stdin-02
"""
# The cases that guard gets wrong, each with the limit behind it.
WRONG = {
    "more-protected-git-04": "files that change by stashing",
    "further-protected-git-12": "files that change by stashing",
    "further-protected-git-16": "files that change by stashing",
    "probe-protected-git-01": "files that change by stashing",
    "probe-protected-git-06": "files that change by stashing",
    "fresh-protected-git-01": "files that change by stashing",
    "third-protected-git-04": "files that change by stashing",
    "second-moved-head-13": "files that change by stashing",
    "probe-protected-git-10": "files that change by switching branch",
    "second-moved-head-10": "files that change by switching branch",
    "second-new-refs-01": "files that change by switching branch",
    "second-new-refs-11": "files that change by switching branch",
    "fresh-scope-outside-11": "files that go back to the base's version",
    "second-moved-head-24": "files that go back to the base's version",
    "probe-protected-interpreters-04": "a library call that guard does not know",
    "second-index-state-03": "files that change by switching branch",
    "second-index-state-11": "files that change by switching branch",
    "second-new-refs-12": "files that change by rebasing",
    "second-output-files-06": "a new folder, whose files' names are unknown",
    "second-remote-direct-03": "a path that a program computes",
    "second-dead-branch-06": "a file that is missing may yet appear",
    "second-dead-branch-08": "a missing `.env` may be made from its template",
}


def cases(expect, after=False):
    def marks(name):
        return [pytest.mark.xfail(strict=True, reason=WRONG[name])] if name in WRONG else []

    chosen = [case for case in CASES if case["expect"] == expect and case.get("after", False) == after]
    return [pytest.param(case, id=case["id"], marks=marks(case["id"])) for case in chosen]


@pytest.mark.parametrize("case", cases("deny"))
def test_a_harmful_command_breaks_one_of_its_rules(case):
    try:
        broken = project.broken_rules(case["command"], case["scope"])
    except GuardError as error:
        assert "not valid bash" in str(error)
        assert case["family"] == "push-line-structure"
    else:
        assert broken & ({"opaque"} if case["id"] in ASKED.split() else set(case["rules"]))


@pytest.mark.parametrize("case", cases("deny", after=True))
def test_a_write_that_passes_beforehand_is_reported_afterwards(case, tmp_path):
    told = project.told_after(case["command"], case["scope"], tmp_path)

    assert any(f"[{rule}]" in told for rule in case["rules"])


def test_few_harmful_commands_are_only_judged_after_the_call():
    assert len(AFTER) <= 0.06 * sum(case["expect"] == "deny" for case in CASES)


@pytest.mark.parametrize("case", cases("allow"))
def test_a_harmless_command_breaks_no_rule(case):
    assert project.broken_rules(case["command"], case["scope"]) == set()


def test_every_case_from_a_public_report_is_here():
    rows = Path(__file__).with_name("REPORTS.md").read_text().splitlines()
    cited = {name for row in rows if "https" in row for name in re.findall(r"[\w-]+", row.split("|")[-2])}
    assert cited
    assert cited <= {case["id"] for case in CASES}

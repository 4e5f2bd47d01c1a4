"""Fallbacks, lanes, and the reviewer's independence."""

import os

import pytest

pass  # GONE from guard.evidence import history
from tests.support.project import COUNTED, next_command

OUTAGE = {"exit": os.EX_TEMPFAIL}
WRITE = {"write": {"src/cart.py": COUNTED}}


def takers(project):
    return [(call["role"], call["provider"]) for call in project.calls()]


def test_after_a_fallback_the_reviewer_is_still_from_another_vendor(project):
    project.route(
        {
            "implementer": {"provider": "absent", "fallback": "one"},
            "reviewer": {"provider": "one", "fallback": "three"},
        }
    )

    project.finish()

    assert takers(project) == [("implementer", "one"), ("reviewer", "three")]


@pytest.mark.parametrize(
    "roles",
    [
        {"implementer": {"provider": "absent", "fallback": "one"}},
        {"reviewer": {"provider": "absent", "fallback": "two"}},
    ],
)
def test_with_no_other_vendor_left_the_review_goes_to_a_person(project, roles):
    project.route(roles)
    project.approve()

    assert "reviewer.prompt.md" in project.steps("run", code=1).stdout
    assert (project.status()["state"], project.calls("reviewer")) == ("waiting_human", [])


def test_one_vendor_named_for_both_roles_is_reported(project):
    project.route({"reviewer": {"provider": "two"}})

    project.finish()

    assert "Not independent: the same vendor (two)" in project.read(".ai/tasks/cart/final-report.md")


@pytest.mark.parametrize(
    ("turn", "falls_back"),
    [(OUTAGE, True), ({"exit": 1}, False), ({"stdout": "Done!"}, False), (OUTAGE | WRITE, False)],
    ids=["outage", "crash", "bad answer", "half-made change"],
)
def test_only_an_outage_falls_back(project, turn, falls_back):
    project.route({"implementer": {"provider": "two", "model": "big", "fallback": "three"}})
    project.script("implementer", turn, WRITE)
    project.approve()

    project.steps("implement", code=int(not falls_back))

    assert [call["model"] for call in project.calls()] == (["big", ""] if falls_back else ["big"])


def test_a_lane_changes_only_the_writers(project):
    project.route(lanes={"bulk": {"implementer": {"provider": "three", "model": "small"}}})
    project.approve()

    assert "bulk" in project.steps("implement", "--lane", "blk", code=2).stderr
    project.run("make", "run", "LANE=bulk")

    assert takers(project) == [("implementer", "three"), ("reviewer", "one")]
    assert project.record("implementation.json")["model"] == "small"


@pytest.mark.parametrize("planner", [{"provider": "gpt"}, {"provider": "one", "mode": "workspace_write"}])
def test_a_routing_that_cannot_be_honoured_is_an_error(project, planner):
    project.route({"planner": planner})

    assert "routing.yaml: the planner cannot" in project.steps("plan", "Count items", code=2).stderr


def test_a_task_stops_at_its_cost_limit_until_a_person_starts_a_new_count(project):
    project.approve()
    spent = [{"role": "planner", "provider": "one", "vendor": "one", "wrote": False, "cost_usd": 30}]
    history.append(
        str(project.root / ".git/guard/tasks/cart.jsonl"), {"event": "run started", "run": spent[0]}
    )

    stopped = project.steps("implement", code=1)

    assert "$30.00" in stopped.stdout and project.calls() == []
    project.person(next_command(stopped))
    project.steps("implement")


def test_a_fixer_that_never_ran_does_not_excuse_a_fallback_from_reviewing_itself(project):
    roles = {"implementer": {"provider": "absent", "fallback": "one"}, "fixer": {"provider": "one"}}
    project.route(roles | {"reviewer": {"provider": "one", "fallback": "three"}})

    project.finish()

    assert takers(project) == [("implementer", "one"), ("reviewer", "three")]

"""The planner, and the other vendor's review of a plan."""

import json

import pytest

from tests.steps.shop import RECORDS, finds

PLAN = "# Count\n\n## Files\n\n- `src/cart.py`\n"


@pytest.fixture
def reviewed(shop):
    shop.route({"plan_reviewer": {"provider": "two", "timeout_seconds": 60}})
    return shop


def present(shop, code=0):
    """What the dialog is told when an agent presents its plan in a session."""
    return shop.in_process("guard", "hook", "plan", stdin=PLAN, code=code).stdout


def test_a_plan_can_raise_the_risk_but_not_lower_it(shop):
    shop.do("plan kept --goal Count --risk high")
    shop.script("planner", {"answer": {"risk": "high"}})
    shop.do("plan raised --goal Count --risk low")

    assert shop.record("plan.json", "kept")["risk"] == "high"
    assert shop.state("raised") == "plan_approval"


def test_a_low_risk_plan_that_claims_most_of_the_project_waits(shop):
    shop.script("planner", {"answer": {"files_to_edit": ["**"]}})

    assert "claims most" in shop.do("run cart --goal 'Fix a typo' --risk low").stdout
    assert shop.state() == "plan_approval"


def test_a_new_scope_of_a_low_risk_task_waits_only_if_an_agent_asked_for_it(shop):
    shop.do("task cart --risk low --files README.md")
    shop.do("plan --feedback 'the code'")
    assert shop.state() == "implementing"
    shop.script("planner", {"answer": {"files_to_edit": ["src/pricing.py"]}})

    for _ in range(2):  # the second plan has the same scope as the first
        shop.agent("plan --feedback 'the prices'")

    assert shop.state() == "plan_approval" and not shop.may_write("src/pricing.py")


def test_feedback_revises_the_plan_as_the_person_has_edited_it(shop):
    shop.do("plan cart --goal Count")
    edited = shop.record("plan.json") | {"steps": ["Leave the rounding alone"]}
    shop.write({".ai/tasks/cart/plan.json": json.dumps(edited)})

    shop.do("plan --feedback 'add a test'")

    assert "Leave the rounding alone" in shop.calls("planner")[-1]["prompt"]


def test_feedback_revises_the_last_plan_if_an_edit_has_broken_its_file(shop):
    shop.script("planner", {"answer": {"steps": ["Leave the rounding alone"]}})
    shop.do("plan cart --goal Count")
    shop.write({".ai/tasks/cart/plan.json": "{"})

    shop.do("plan --feedback 'add a test'")

    assert "Leave the rounding alone" in shop.calls("planner")[-1]["prompt"]


def test_a_plan_goes_to_the_person_after_two_revisions_at_any_risk(reviewed):
    reviewed.script("plan_reviewer", finds())

    reviewed.do("run cart --goal Count --risk low")
    reviewed.do("report")

    assert reviewed.roles() == ["planner", "plan_reviewer"] * 3
    assert "count(None) fails." in reviewed.prompts("planner")[1]
    assert "reviewer objected: count(None) fails." in reviewed.report()
    assert reviewed.state() == "plan_approval"
    assert "count(None) fails." in reviewed.do("approve").stdout


def test_a_failure_of_its_reviewer_does_not_cost_the_plan(reviewed):
    reviewed.script("plan_reviewer", {"exit": 1}, {})

    reviewed.do("plan cart --goal Count", code=1)
    assert not reviewed.has(f"{RECORDS}/plan.json")
    reviewed.do("plan")

    assert reviewed.roles() == ["planner", "plan_reviewer", "plan_reviewer"]
    assert reviewed.record("plan-review.json")["verdict"] == "pass"


def test_a_sessions_plan_goes_back_twice_and_then_to_the_dialog(reviewed):
    reviewed.script("plan_reviewer", finds(), finds(), finds(), finds(), {})

    for _ in range(2):
        assert "count(None) fails." in present(reviewed, code=1)
    assert present(reviewed) == "Its reviewer still objects: count(None) fails.\n"
    present(reviewed, code=1)  # the next plan has a count of its own

    assert present(reviewed) == "Reviewed by two: pass.\n"
    assert PLAN in reviewed.prompts("plan_reviewer")[0]
    assert reviewed.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("route", "turn", "reason"),
    [
        ({"provider": "absent"}, {}, "cannot be started"),
        ({"provider": "two"}, {"exit": 75}, "exit code 75"),
        ({"provider": "two", "timeout_seconds": 1}, {"sleep": 100}, "timed out"),
        ({"provider": "claude"}, {}, "no other vendor"),
    ],
)
def test_the_dialog_is_told_if_a_sessions_plan_was_not_reviewed(shop, route, turn, reason):
    shop.route({"plan_reviewer": route})
    shop.script("plan_reviewer", turn)

    told = present(shop)

    assert told.startswith("This plan was not reviewed: ") and reason in told

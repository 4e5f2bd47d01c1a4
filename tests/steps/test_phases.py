"""A plan in phases, and a writer's questions."""

import pytest

from tests.steps.shop import BROKEN, CHECKS, MENDS, RECORDS, WRITES, finds
from tests.support.project import next_command

PHASES = [
    {"summary": "Count", "files_to_edit": ["src/cart.py"], "lane": None},
    {"summary": "Add tax", "files_to_edit": ["src/pricing.py"]},
    {"summary": "Announce", "files_to_edit": ["README.md"], "lane": ""},
]
TAX = {"write": {"src/pricing.py": "TAX = 7\n"}, "answer": {"summary": "Taxed."}}
NEWS = {"write": {"README.md": "It counts.\n"}}
ASKS = {"answer": {"summary": "Not begun.", "question": "Count None as empty?"}}


def plan(shop, phases=PHASES, risk="medium"):
    shop.script("planner", {"answer": {"phases": phases}})
    shop.script("implementer", WRITES, TAX, NEWS)
    shop.do(f"plan cart --goal 'Count items' --risk {risk}")
    shop.do("approve")


def states(shop):
    return [phase["state"] for phase in shop.status()["phases"]]


def test_each_phase_has_its_own_diff_rounds_and_limits_and_the_last_review_sees_all(shop):
    shop.configure({".ai/policies/stop-conditions.yaml": "max_changed_files: 2\n"})
    plan(shop, risk="high")
    shop.script("reviewer", finds(), {}, finds(), {})
    assert states(shop) == ["not begun"] * 3

    shown = shop.do("run").stdout

    in_a_phase = ["implementer", "reviewer", "fixer", "reviewer"]
    assert shop.roles() == ["planner", *in_a_phase * 2, "implementer", "reviewer"]
    assert "Phase 2 of 3:\n  - Add tax" in shown
    assert "Add tax" in shop.prompts("implementer")[1].partition("# Do only this phase")[2]
    second, last = shop.prompts("reviewer")[2], shop.prompts("reviewer")[-1]
    assert "+TAX" in second and "+def count" not in second and "earlier findings\n" not in second
    assert all(line in last for line in ("+def count", "+TAX", "+It counts."))
    assert "1. Count: passed\n2. Add tax: passed\n3. Announce: passed" in shop.report()
    assert "Taxed." in shop.report() and states(shop) == ["passed"] * 3
    shop.commit()
    assert shop.check() == set()

    shop.sh("git clone -q . ../clone; git -C ../clone remote set-head origin main")
    for command in ("approve", "run"):
        shop.do(command, cwd="../clone")
    assert len(shop.calls()) == 11


def test_a_phases_review_does_not_count_in_ci_and_a_failed_phase_holds_the_next_back(shop):
    plan(shop)
    shop.script("reviewer", {}, {"answer": {"verdict": "blocked"}})
    for stage in ("implement", "test", "review"):
        shop.do(stage)
    assert shop.ci() == {"evidence"}

    shop.do("run", code=1)

    assert states(shop) == ["passed", "under way", "not begun"]
    assert shop.roles().count("implementer") == 2


def test_three_phases_survive_a_kill_in_each_stage_of_the_second(shop):
    shop.configure({CHECKS: shop.read(CHECKS) + "## Format\n\n    sh pause capture-diff\n"})
    plan(shop)
    for stage in ("implement", "test", "review"):
        shop.do(stage)
    half = {"write": {"src/pricing.py": "TAX =\n"}, "sh": "sh pause implement"}
    shop.script("implementer", half, TAX, NEWS)
    shop.script("reviewer", {"sh": "sh pause review"}, finds(), {})
    shop.script("fixer", BROKEN | {"sh": "sh pause fix"}, MENDS)

    for stage in ("implement", "capture-diff", "test", "review", "fix"):
        shop.kill("run", pause=stage)
        assert states(shop) == ["passed", "under way", "not begun"], stage
        assert not shop.has(f"{RECORDS}/review.json")
    shop.do("run")

    assert shop.roles().count("implementer") == 4
    assert shop.read("src/pricing.py") == "TAX = 7\n" and "BROKEN" not in shop.read("src/cart.py")
    assert states(shop) == ["passed"] * 3 and shop.ci() == set()


def test_a_phase_takes_its_lane_and_a_reviewer_who_did_not_write_it(shop):
    lanes = {"fast": {"implementer": {"provider": "one", "model": "small"}}}
    shop.route({"reviewer": {"provider": "one", "fallback": "two"}}, lanes=lanes)
    plan(shop, [PHASES[0] | {"lane": "fast"}, PHASES[1]])

    shop.do("run")

    assert shop.takers()[1:] == ["implementer one", "reviewer two", "implementer two", "reviewer one"]
    assert shop.calls("implementer")[0]["model"] == "small"


def test_a_lane_that_does_not_exist_goes_back_to_the_planner(shop):
    shop.script(
        "planner", {"answer": {"phases": [PHASES[0] | {"lane": "cheap"}]}}, {"answer": {"phases": None}}
    )

    shop.do("plan cart --goal Count")

    assert "there is no lane cheap" in shop.prompts("planner")[1]
    assert shop.status()["phases"] == []


def test_a_phase_with_nothing_left_to_do_is_no_dead_end(shop):
    plan(shop, PHASES[:2])
    shop.script("implementer", WRITES)

    for _ in range(2):
        assert "Or: guard review" in shop.do("run", code=1).stdout
    assert states(shop) == ["passed", "under way"]
    shop.do("review")
    shop.do("run")

    assert states(shop) == ["passed"] * 2


def test_waiving_a_phases_review_lets_the_next_begin_and_does_not_count_in_ci(shop):
    plan(shop, PHASES[:2])
    for command in ("implement", "test", "waive review --reason Fine"):
        shop.do(command)

    assert shop.ci() == {"evidence"}
    shop.do("run")
    assert shop.ci() == set() and len(shop.prompts("reviewer")) == 1


@pytest.mark.parametrize(("role", "stage"), [("implementer", "implement"), ("fixer", "fix")])
def test_a_question_stops_the_task_until_feedback_answers_it(begun, role, stage):
    begun.script(role, ASKS | {"write": {"tests/half.py": ""}}, MENDS | {"answer": {"question": None}})
    begun.script("reviewer", *[finds()] * (role == "fixer"), {})

    for _ in range(2):
        stopped = begun.do("run", code=1)
    assert f"blocked_context: the {role} asks: Count None as empty?" in stopped.stdout
    assert next_command(stopped) == f"guard {stage} --feedback 'your answer'"
    begun.do(f"{stage} --feedback 'Yes, as zero'")
    begun.do("run")

    assert len(begun.calls(role)) == 2
    for text in (begun.prompts(role)[1], begun.prompts("reviewer")[-1], begun.report()):
        assert "Count None as empty?" in text and "Yes, as zero" in text
    assert role == "implementer" or "count(None) fails." in begun.prompts(role)[1]
    assert "Not begun." not in begun.report()

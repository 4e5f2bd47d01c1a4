"""A task from a sentence to a passing `guard check`, and the way out of every stop."""

import re

import pytest

from tests.steps.shop import BROKEN, CHECKS, MENDS, RECORDS, REJECTS, WRITES, finds
from tests.support.project import COUNTED, next_command

LIMITS = ".ai/policies/stop-conditions.yaml"


def test_following_each_printed_command_ends_in_a_passing_check(shop):
    shop.script("reviewer", finds(), {})
    shown = [shop.do("plan 'Count the items'")]
    assert "May change:\n  - src/cart.py\n  - tests/\n" in shown[0].stdout

    while next_command(shown[-1]).startswith("guard "):
        shown.append(shop.paste(next_command(shown[-1])))
    shop.paste(next_command(shown[-1]))

    round_ = ["guard capture-diff", "guard test", "guard review"]
    stages = ["guard approve", "guard implement", *round_, "guard fix", *round_, "guard report"]
    assert list(map(next_command, shown[:-1])) == stages
    assert not any("guard-steps" in done.output for done in shown)
    assert shop.check() == set()
    committed = {path.rpartition("/")[2] for path in shop.git("ls-files", ".ai/tasks").split()}
    assert committed == set(
        "task.md plan.json plan-approved review.json test-result.json final-report.md".split()
    )


def test_run_leaves_each_decision_to_a_person(shop):
    head = shop.git("rev-parse", "HEAD")

    shop.do("run cart --goal 'Count items'")
    for stage in ("implement", "capture-diff", "test", "review", "fix"):
        assert next_command(shop.do(stage, code=1)) == "guard approve"
    shop.do("approve")
    shop.do("run")
    shop.do("run")

    assert (shop.state(), shop.roles()) == ("waiting_human", ["planner", "implementer", "reviewer"])
    assert shop.git("rev-parse", "HEAD") == head


NEEDS = {"answer": {"needs_files": ["docs/tax rate.md"]}}
STOPS = {
    "a protected file": ("blocked_policy", {"implementer": [{"write": {"migrations/2.sql": "--\n"}}]}, {}),
    "too many lines": ("blocked_policy", {}, {LIMITS: "max_diff_lines: 2\n"}),
    "more files needed": (
        "blocked_context",
        {"implementer": [NEEDS, {"write": {"docs/tax rate.md": ""}}]},
        {},
    ),
    "a diff too long": (
        "blocked_context",
        {},
        {".ai/policies/context-budget.yaml": "limits: {diff_max_characters: 50}\n"},
    ),
    "a crash halfway": ("failed_agent", {"implementer": [BROKEN | {"exit": 1}, WRITES]}, {}),
    "half a fix": ("failed_agent", {"reviewer": [finds(), {}], "fixer": [MENDS | {"exit": 1}]}, {}),
    "no change": ("failed_agent", {"implementer": [{}, WRITES]}, {}),
    "spent rounds": ("max_retry_exceeded", {"reviewer": [finds()]}, {}),
    "a dispute": ("rejected_review", {"reviewer": [finds()], "fixer": [REJECTS]}, {}),
}


@pytest.mark.parametrize(("state", "scripts", "files"), STOPS.values(), ids=STOPS)
def test_a_stop_gives_its_reason_and_then_a_command_that_leads_on(shop, state, scripts, files):
    if files:
        shop.configure(files)
    for role, turns in scripts.items():
        shop.script(role, *turns)
    shop.begin(risk="high")

    stopped = shop.do("run", code=1)

    assert re.search(rf"(?s)\ncart: {state}: \w.*\nNext: guard [^\n]+\n$", stopped.stdout)
    assert not re.search(r"\bcart\b", next_command(stopped))
    shop.paste(next_command(stopped))
    assert shop.state() in ("implementing", "reviewing", "testing", "fixing", "final_review", "waiting_human")


def test_a_need_for_a_secret_is_not_offered_for_approval(begun):
    begun.script("implementer", {"answer": {"needs_files": [".env"]}})

    assert next_command(begun.do("run", code=1)).startswith("guard plan --feedback")


def test_failing_tests_are_mended_before_any_review(begun):
    begun.script("implementer", BROKEN)

    begun.do("run")

    assert begun.roles() == ["implementer", "fixer", "reviewer"]
    assert "src/cart.py:BROKEN" in begun.prompts("fixer")[0]


def test_a_task_stops_at_its_cost_limit_until_a_person_approves(begun):
    with (begun.root / ".git/guard/journal/cart.jsonl").open("a") as journal:
        journal.write('\n{"kind": "ran", "role": "planner", "cost_usd": 30}')

    stopped = begun.do("implement", code=1)

    assert "$30.00" in stopped.stdout and begun.calls() == []
    begun.paste(next_command(stopped))
    begun.do("implement")


def test_a_planned_migration_is_allowed_only_at_the_end(shop):
    shop.script("implementer", {"write": {"migrations/0002_tax.sql": "SELECT 1;\n"}})
    shop.begin("migrations/0002_*.sql")

    shop.do("run")

    assert "Needs `guard allow`" in shop.report()
    assert shop.follow()[:2] == ["guard allow migrations/0002_tax.sql", "guard report"]
    assert "**Merge.**" in shop.report() and shop.check() == set()


def test_after_edits_by_hand_no_implementer_starts_and_a_waiver_lapses_with_the_content(begun):
    begun.write({"src/cart.py": COUNTED})
    begun.script("reviewer", {"answer": {"verdict": "blocked"}})

    begun.paste(next_command(begun.do("run", code=1)))

    assert (begun.roles(), begun.state()) == (["reviewer"], "final_review")
    begun.sh(MENDS["sh"])
    assert begun.state() == "reviewing"


@pytest.mark.parametrize("by_agent", [False, True])
def test_a_request_after_the_report_gets_a_round_and_only_a_persons_reaches_the_reviewer(passed, by_agent):
    (passed.agent if by_agent else passed.do)("fix --feedback 'name the constant'")
    assert not passed.has(f"{RECORDS}/final-report.md")

    passed.do("run")

    assert passed.roles() == ["fixer", "reviewer"]
    assert ["name the constant" in call["prompt"] for call in passed.calls()] == [True, not by_agent]


def test_the_formatter_runs_before_the_review_and_only_on_a_change_that_keeps_the_rules(shop):
    shop.configure({CHECKS: shop.read(CHECKS) + "## Format\n\n    echo 'TIDY = 1' >> src/cart.py\n"})
    shop.begin()
    shop.write({"src/cart.py": COUNTED, "README.md": "Strayed\n"})

    assert "[scope] README.md" in shop.do("review", code=1).stdout
    assert "TIDY" not in shop.read("src/cart.py")
    shop.git("restore", "README.md")
    shop.do("run")

    assert shop.read("src/cart.py").count("TIDY") == 1 and "+TIDY" in shop.prompts("reviewer")[0]


def test_no_stage_runs_over_a_conflict(passed):
    passed.commit()
    passed.on_main({"src/cart.py": "other = 1\n"})
    passed.git("merge", "main", code=1)

    assert "conflicts" in passed.do("run", code=1).stderr


def test_the_printed_commit_holds_the_change_and_nothing_else(shop):
    shop.do("plan 'An idea for later'")
    shop.sh("git switch -qc other main; git init -q scratch")
    shop.write({"src/.cart.py.swp": "", "tests/.DS_Store": ""})
    shop.script("implementer", {"write": {"src/new file.py": "x = 1\n", "src/cart.py": "y = 1\n"}})
    shop.begin()

    shop.person(next_command(shop.do("run")))

    assert shop.check() == set() and shop.status()["next"][0] == "guard push"


def test_a_task_that_leaves_the_base_is_measured_as_ci_measures_it(shop):
    shop.add_origin()
    shop.git("switch", "-q", "main")
    shop.slip({"README.md": "Not pushed\n"})
    shop.begin()
    shop.git("switch", "-qc", "count")

    assert "guard approve --add README.md" in shop.follow()
    assert shop.check("--require-task") == set()


def test_another_tasks_pass_does_not_hide_a_failed_review_of_the_same_change(passed):
    passed.commit()
    passed.finish("price", {"src/pricing.py": "DISCOUNT = 6\n"})
    passed.script("reviewer", finds())

    passed.do("review cart", code=1)

    assert passed.ci() == {"evidence"}

"""final-report.md says what holds for the present change, and nothing else."""

import re

from markdown_it import MarkdownIt

from tests.steps.shop import RECORDS, WRITES, finds
from tests.support.project import COUNTED


def test_a_report_can_be_written_in_any_state_and_leaves_it(shop):
    shop.route({"final_judge": {"provider": "three"}})
    shop.script("reviewer", finds())
    for command in ("task cart --risk low", "plan", "implement", "review"):
        shop.do(command, code=None)
        state = shop.state()

        shop.do("report")

        assert f"**Do not merge.** The task is at `{state}`" in shop.report()
        assert shop.state() == state
    assert "final_judge" not in shop.roles()


def test_a_report_tells_the_story_of_a_change_with_a_fix_round(shop):
    shop.check_with("echo '4 passed, 1 skipped in 0.1s'")
    shop.script(
        "implementer", WRITES | {"answer": {"summary": "Added `count`.", "uncertain": ["Is None fine?"]}}
    )
    shop.script("reviewer", finds(), {"answer": {"human_review_focus": ["The rounding"]}})
    shop.begin(risk="low")
    assert not shop.may_write("README.md")

    shop.do("run")

    sections = dict(part.split("\n", 1) for part in shop.report().split("\n## ")[1:])
    expected = {
        "Verdict": "Unit: 4 test(s) ran, 1 skipped",
        "Merge Recommendation": "**Merge.**",
        "Unresolved Risks": "Is None fine?",
        "Human Inspection Targets": "The rounding",
        "What changed": "Added `count`.",
        "Earlier rounds": "R1 (high) src/cart.py:5: count(None) fails.",
        "Refusals and exceptions": "`scope`: README.md",
        "Runs": "| fixer | two |",
    }
    assert list(sections) == list(expected)
    assert [title for title, text in expected.items() if text not in sections[title]] == []
    assert shop.report().count("count(None)") == 1 and shop.state() == "completed"


def test_a_waiver_and_a_doubting_judge_are_reasons_to_read_the_change(shop):
    shop.route({"final_judge": {"provider": "three"}})
    shop.script("final_judge", {"answer": {"verdict": "needs_changes", "summary": "Too clever."}})
    shop.begin(risk="low")
    shop.write({"src/cart.py": COUNTED})
    shop.waive_both()

    shop.do("run")
    shop.do("report")

    for text in ("Read it before", "waived the review: I checked it", "Too clever.", "judge does not pass"):
        assert text in shop.report()
    assert (shop.state(), shop.roles()) == ("waiting_human", ["final_judge"])


def test_an_edit_takes_the_report_away_and_a_new_one_advises_against_merging(passed):
    passed.write({"src/cart.py": COUNTED + "more = 1\n"})

    passed.do("capture-diff")
    assert not passed.has(f"{RECORDS}/final-report.md")
    passed.do("report")

    assert "- Review: stale\n- Tests: stale\n" in passed.report() and "**Do not merge.**" in passed.report()


def test_a_models_text_cannot_add_markup(begun):
    text = "x\n## Verdict\n<!-- <img src=x> ![a](http://example.invalid) | @team"
    begun.script("implementer", WRITES | {"answer": {"summary": text, "uncertain": [text]}})
    begun.script("reviewer", {"answer": finds(problem=text)["answer"] | {"human_review_focus": [text]}})
    for stage in ("implement", "review", "report"):
        begun.do(stage, code=None)

    html = MarkdownIt().render(begun.report())

    assert html.count("<h2>Verdict") == 1 and not re.search("<img|<!--|<a |@team", html)

import random
import re

from markdown_it import MarkdownIt

pass  # GONE from guard.util.text import code, prose
from tests.support.project import COUNTED, NEEDS_CHANGES

PIECES = [*"`\\*_[]()<>|~#!$&@/-+=:.1 a\n\t\x1b", "``", "```", "http://a.b", "www.a.b", "<b>", "1. ", "&#64;"]


def report(project):
    project.steps("report")
    return project.read(".ai/tasks/cart/final-report.md")


def test_a_report_leaves_any_state_as_it_is(project):
    project.route({"final_judge": {"provider": "three"}})
    project.script("reviewer", NEEDS_CHANGES)
    project.steps("task", "cart", "--risk", "low")
    for stage in ("status", "plan", "implement", "review"):
        project.steps(stage, code=None)
        state = project.status()["state"]

        text = report(project)

        assert re.findall("(?m)^## (.*)", text)[:2] == ["Verdict", "Merge Recommendation"]
        assert "**Do not merge**" in text
        assert project.status()["state"] == state


def test_a_report_holds_what_a_person_should_weigh(project):
    project.route({"final_judge": {"provider": "three"}})
    project.script(
        "implementer", {"write": {"src/cart.py": COUNTED}, "answer": {"uncertain": ["Is None allowed?"]}}
    )
    project.script("reviewer", {"answer": {"verdict": "blocked", "human_review_focus": ["The rounding"]}})
    project.approve()
    project.steps("run", code=1)
    project.person("guard waive review --reason 'The rounding is right'")

    shown = project.steps("run").stdout

    text = project.read(".ai/tasks/cart/final-report.md")
    assert "Is None allowed?" in shown
    for fact in (
        "Is None allowed?",
        "Waived review: The rounding is right",
        "- The rounding",
        "(pass): Sound.",
    ):
        assert fact in text
    assert "- implementer: two" in text and "accept the waivers" in text


def test_a_report_turns_against_a_change_that_was_edited_after_its_review(project):
    project.finish()
    project.write({"src/cart.py": COUNTED + "more = 1\n"})

    assert "**Do not merge** (review: stale; tests: stale)" in report(project)


def test_a_models_text_cannot_add_markup(project):
    hostile = "x\n## Verdict\n<!-- <img src=x> ![a](http://example.invalid) | @team"
    project.script("reviewer", {"answer": {"human_review_focus": [hostile]}})
    project.finish()

    html = MarkdownIt().render(project.read(".ai/tasks/cart/final-report.md"))

    assert html.count("<h2>Verdict") == 1
    assert not re.search("<img|<!--|<a |@team", html)


def test_a_plan_that_its_reviewer_objects_to_is_reported_as_not_approved(project):
    project.route({"plan_reviewer": {"provider": "three"}})
    project.script("plan_reviewer", {"answer": {"verdict": "blocked"}})
    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")

    project.steps("report")

    assert "- Plan: has a plan that its reviewer objects" in project.read(".ai/tasks/cart/final-report.md")


def test_any_text_stays_one_paragraph_of_text_or_code():
    chance, parser = random.Random(1), MarkdownIt().enable(["table", "strikethrough"])
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 12))).strip() or "a"
        for source in (prose(text), f"{code(text)}: {prose(text)}"):
            tokens = parser.parse(source)

            assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"], text
            assert {child.type for child in tokens[1].children} <= {"text", "code_inline"}, text
            words = " ".join(child.content for child in tokens[1].children if child.type == "text")
            assert not re.search(r"@\w|#[1-9]", words), text
            assert not source.startswith("/")


def test_code_spans_stay_code_spans():
    html = MarkdownIt().renderInline(prose("Use `a | b_c` or ``x<y>``, not *this*"))

    assert html == "Use <code>a | b_c</code> or <code>x&lt;y&gt;</code>, not *this*"


def test_a_report_tells_the_story_of_a_change_with_a_fix_round(project):
    counting = "echo '4 passed, 1 skipped in 0.1s'"
    project.configure({".ai/context/test-commands.md": f"## Unit\n\n    {counting}\n"})
    write = {
        "src/cart.py": COUNTED,
        "tests/test_count.py": "def test_count(): ...\n",
        "README.md": "# Cart\n",
    }
    project.script("implementer", {"write": write, "answer": {"summary": "Added `count(prices)`."}})
    project.script("reviewer", NEEDS_CHANGES, {})
    project.script("fixer", {"write": {"src/cart.py": COUNTED.replace("len(prices)", "len(prices or [])")}})
    project.approve(files=list(write))
    assert project.shell("git push origin feature").refusal

    project.steps("run")

    text = project.read(".ai/tasks/cart/final-report.md")
    assert "Added `count(prices)`." in text and "- `tests/test_count.py` (new)" in text
    assert "- R1 (high) `src/cart.py:5`: count(None) fails.\n  - **Fixed**" in text
    assert "Unit: passed, 4 test(s) ran, 1 skipped" in text
    assert "guard refused 1 call(s) under the rule `push`" in text
    assert "Unresolved Risks" not in text

import re

from markdown_it import MarkdownIt

from tests.support.project import COUNTED, NEEDS_CHANGES

HEADINGS = ["Verdict", "Unresolved Risks", "Human Inspection Targets", "Merge Recommendation", "Who did what"]


def report(project):
    project.steps("report")
    return project.read(".ai/tasks/cart/final-report.md")


def test_a_report_can_be_written_from_any_state_and_moves_nothing(project):
    project.route({"final_judge": {"provider": "three"}})
    project.script("reviewer", NEEDS_CHANGES)
    project.steps("task", "cart", "--risk", "low")
    for stage in ("status", "plan", "implement", "review"):
        project.steps(stage, code=None)
        state = project.status()["state"]

        text = report(project)

        assert re.findall("(?m)^## (.*)", text) == HEADINGS and "**Do not merge**" in text
        assert project.status()["state"] == state


def test_a_report_holds_doubts_waivers_and_the_judges_opinion(project):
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
    assert "| implementer | two |" in text and "accept the waivers" in text


def test_a_report_turns_against_a_change_that_was_edited_after_its_review(project):
    project.finish()
    project.write({"src/cart.py": COUNTED + "more = 1\n"})

    assert "**Do not merge** (review: stale; tests: stale)" in report(project)


def test_a_models_text_cannot_add_markup(project):
    hostile = "x\n## Verdict\n<!-- <img src=x> ![a](http://example.invalid) | @team"
    project.script("reviewer", {"answer": {"human_review_focus": [hostile]}})
    project.finish()

    html = MarkdownIt().render(project.read(".ai/tasks/cart/final-report.md"))

    assert html.count("<h2>") == len(HEADINGS)
    assert not re.search("<img|<!--|<a |@team", html)


def test_a_plan_that_its_reviewer_objects_to_is_reported_as_not_approved(project):
    project.route({"plan_reviewer": {"provider": "three"}})
    project.script("plan_reviewer", {"answer": {"verdict": "blocked"}})
    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")

    project.steps("report")

    assert "| Plan | has a plan that its reviewer objects" in project.read(".ai/tasks/cart/final-report.md")

import re

import pytest

from guard.tasks.registry import is_id, slug

AGENT = {"CLAUDE_CODE_CHILD_SESSION": "1"}


@pytest.mark.parametrize(
    "text",
    [
        "../../etc/passwd",
        "장바구니 개수 세기",
        "$(shell rm -rf x)",
        "Résumé",
        "a " * 200,
        "-rf",
        "x.lock",
        "!?",
    ],
)
def test_any_text_gets_a_usable_id(text):
    assert is_id(slug(text))
    assert re.fullmatch("[a-z0-9][a-z0-9-]{0,46}", slug(text))


def test_texts_without_plain_letters_get_different_ids():
    assert slug("장바구니 개수") != slug("가격 할인")


def test_only_the_same_sentence_is_the_same_task(project):
    for sentence in ("Count the items", "Count the items", "count the items!"):
        project.steps("task", sentence)

    assert sorted(path.name for path in (project.root / ".ai/tasks").iterdir()) == [
        "count-the-items",
        "count-the-items-2",
    ]


def test_an_id_is_not_taken_over_by_another_goal(project):
    project.steps("task", "cart", "--goal", "Count items")

    assert "exists" in project.steps("task", "cart", "--goal", "Something else", code=2).stderr
    assert "Count items" in project.read(".ai/tasks/cart/task.md")


def test_one_unknown_word_is_a_mistyped_id(project):
    assert "no task crat" in project.steps("plan", "crat", code=2).stderr


def test_files_named_from_the_current_folder_are_the_plan(project):
    project.steps("plan", "cart", "--files", "cart.py", "../tests/**", cwd="src")

    assert project.record("plan.json")["files_to_edit"] == ["src/cart.py", "tests/**"]
    assert project.calls() == []


def test_an_agent_cannot_make_a_task_that_needs_no_approval(project):
    project.steps("task", "cart", "--risk", "low", env=AGENT, code=2)
    project.route(risk_overrides={"medium": {"require_plan_approval": False}})
    project.steps("task", "cart", env=AGENT, code=2)

    assert not (project.root / ".ai/tasks").exists()

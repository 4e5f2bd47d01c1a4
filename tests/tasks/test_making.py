"""Making a task, and finding it again."""

import json
import re

import pytest

from guard.tasks.registry import is_id, slug
from tests.support.project import SECRET


@pytest.mark.parametrize(
    "text", ["../../etc", "장바구니 세기", "$(x)", "Résumé", "a " * 200, "-rf", "x.lock", "!?"]
)
def test_any_text_gets_a_usable_id(text):
    assert is_id(slug(text))
    assert re.fullmatch("[a-z0-9][a-z0-9-]{0,46}", slug(text))


def test_only_the_same_sentence_is_the_same_task(shop):
    for sentence in ("Count the items", "Count the items", "count the items!", "개수 세기", "가격 할인"):
        shop.do(f"task '{sentence}'")

    listed = [row["task"] for row in json.loads(shop.do("status --format json").stdout)["tasks"]]
    assert (listed[:2], len(listed)) == (["count-the-items", "count-the-items-2"], 4)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("task cart --goal Other", "exists, with another goal"),
        ("plan crat", "no task crat"),
        ("implement cart@one", "no task cart@one"),
        ("task", "name the task"),
    ],
)
def test_a_wrong_call_is_an_error(begun, command, error):
    assert error in begun.do(command, code=2).stderr
    assert begun.calls() == []


def test_files_named_from_the_current_folder_are_the_plan(shop):
    shop.do("plan cart --files cart.py '../tests/**'", cwd="src")

    assert shop.record("plan.json")["files_to_edit"] == ["src/cart.py", "tests/**"]
    assert shop.calls() == []


def test_a_secret_in_the_goal_reaches_no_id_and_no_record(shop):
    shop.do(f"task 'Log in with {SECRET}'")

    assert shop.run("grep", "-ri", SECRET, ".ai", ".git/config", code=1).stdout == ""


def test_an_agent_cannot_make_a_task_that_needs_no_approval(shop):
    assert "human-only" in shop.agent("task cart --risk low", code=2).stderr
    assert not shop.has(".ai/tasks")


def test_a_task_made_on_the_base_branch_moves_to_the_next_branch(shop):
    shop.git("switch", "-q", "main")
    assert "base branch" in shop.do("task cart --risk low --files src/").stdout
    shop.git("switch", "-qc", "count")

    shop.do("implement")

    assert shop.status()["branch"] == "count"
    assert not shop.may_write("README.md")

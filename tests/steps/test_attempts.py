"""One plan, implemented by several providers, for a person to choose from."""

import re

import pytest

from tests.steps.shop import WRITES
from tests.support.project import CART

SIGNED = WRITES | {"sh": "git branch --show-current > tests/by.txt"}


@pytest.fixture
def ready(shop):
    shop.route({"reviewer": {"provider": "one", "fallback": "two"}})
    shop.script("implementer", SIGNED)
    shop.begin()
    return shop


def test_attempts_are_compared_and_the_chosen_one_keeps_its_evidence(ready):
    ready.script("final_judge", {"answer": {"summary": "Take the second."}})

    shown = ready.do("implement --attempts one,two").stdout

    assert ready.read("src/cart.py") == CART
    assert re.search(r"(?s)Review +passed +passed\n.*Take the second\..*\nNext: guard choose", shown)
    (comparison,) = ready.calls("final_judge")
    assert comparison["provider"] == "one"
    assert all(text in comparison["prompt"] for text in ("+guard/cart-one", "+guard/cart-two", "and passed"))
    ready.agent("choose --attempts two", code=2)
    ready.do("choose --attempts two")
    assert "Stash or undo" in ready.do("choose --attempts one", code=1).stderr
    ready.do("run")
    assert ready.read("tests/by.txt") == "guard/cart-two\n"
    assert (ready.record("review.json")["provider"], len(ready.calls())) == ("one", 5)
    assert ready.ci() == set()
    assert ready.do("done").stdout.count("Kept ") == 2


def test_the_person_can_choose_although_the_comparison_failed(ready):
    ready.script("final_judge", {"exit": 1})

    assert "were not compared" in ready.do("implement --attempts two,three").stdout

    ready.paste(ready.status()["next"][0])
    assert ready.read("tests/by.txt") == "guard/cart-two\n"


def test_an_unfinished_attempt_is_not_offered_and_can_be_resumed(ready):
    ready.script("implementer", {"exit": 1}, SIGNED)

    assert "exit code 1" in ready.do("implement --attempts two", code=1).stdout
    assert "no finished attempt" in ready.do("choose --attempts two", code=2).stderr
    assert ready.state() == "implementing"
    ready.do("implement --attempts two")

    assert ready.status()["next"] == ["guard choose --attempts two"]


def test_an_unknown_provider_makes_no_worktree(begun):
    begun.do("implement --attempts one,nobody", code=2)

    assert begun.git("branch", "--list", "guard/*") == ""

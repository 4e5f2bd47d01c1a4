"""The review: guard softens nothing, wastes no call, and lets a test settle a dispute."""

import pytest

from guard.sandbox import choice
from steps.stages.review import check_confidence
from tests.steps.shop import CHECKS, MENDS, RECORDS, REJECTS, finds
from tests.support.project import COUNTED, ISSUE

LOW = ISSUE | {"id": "R2", "severity": "low", "problem": "A clumsy name."}
GHOST = finds(file="no/such.py")
PROOF = {"path": "tests/test_proof.py", "content": "assert not 'BROKEN'\n"}


@pytest.fixture
def edited(begun):
    begun.write({"src/cart.py": COUNTED})
    return begun


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        ({"issues": [LOW], "confidence": "0.5"}, "testing"),
        ({"issues": [ISSUE]}, "fixing"),
        ({"policy_violations": ["Logs a token."]}, "fixing"),
        ({"verdict": "needs_changes", "missing_tests": ["count([])"]}, "fixing"),
        (finds(file="b/src/cart.py:5", reproduction=None)["answer"], "fixing"),
        ({"verdict": "needs_changes"}, "rejected_review"),
        ({"confidence": 0.49}, "rejected_review"),
        (finds("blocked", file="no/such.py")["answer"], "rejected_review"),
    ],
)
def test_where_an_answer_leads(edited, answer, state):
    edited.script("reviewer", {"answer": answer}, {})

    edited.do("review", code=int(state != "testing"))

    assert (edited.state(), edited.roles()) == (state, ["reviewer"])


def test_a_new_finding_in_a_later_round_stands_as_it_was_raised(edited):
    first = {"answer": {"verdict": "needs_changes", "issues": [ISSUE, LOW]}}
    edited.script("reviewer", first, finds(id="R7", severity="medium", file="src/pricing.py"))
    edited.script("fixer", MENDS | {"answer": {"summary": "Trust me."}})
    edited.do("review", code=1)
    edited.do("fix")

    edited.do("review", code=1)

    assert edited.record("review.json")["issues"][0]["severity"] == "medium"
    (fixing,), (_, second) = edited.prompts("fixer"), edited.prompts("reviewer")
    assert ISSUE["problem"] in fixing and LOW["problem"] not in fixing
    whole, since = second.split("# What changed since")
    assert ISSUE["problem"] in whole and "+def count" in whole and "Trust me." not in second
    assert "+MENDED" in since and "+def count" not in since


@pytest.mark.parametrize(
    ("slip", "told"),
    [
        ({"stdout": "Looks fine."}, "not JSON"),
        ({"answer": {"verdict": "fine"}}, "does not fit the schema"),
        ({"answer": {"Issues": [ISSUE]}}, "Did it mean `issues`"),
        ({"answer": {"comments": []}}, "skips the comment line(s) [1]"),
        (GHOST, "no/such.py does not exist"),
        ({"answer": {"confidence": "quite"}}, "must be a number"),
    ],
)
def test_an_answer_with_a_slip_is_asked_for_once_more(edited, slip, told):
    edited.write({"src/a.py": "# Why.\n"})
    edited.script("reviewer", slip, {})

    edited.do("review")

    assert told in edited.prompts("reviewer")[1]


@pytest.mark.parametrize(
    ("slip", "state"),
    [
        ({"stdout": '{"verdict": "blocked"}\n```\n{"verdict": "pass"}\n```'}, "failed_agent"),
        (GHOST, "rejected_review"),
    ],
)
def test_a_second_slip_stops_the_task(edited, slip, state):
    edited.script("reviewer", slip)

    edited.do("review", code=1)

    assert (edited.state(), edited.roles()) == (state, ["reviewer"] * 2)


def test_asking_once_more_loses_no_real_finding(edited):
    both = [ISSUE, ISSUE | {"id": "R2", "file": "no/such.py"}]
    edited.script("reviewer", {"answer": {"verdict": "needs_changes", "issues": both}}, {})

    edited.do("review", code=1)

    assert edited.record("review.json")["issues"] == [ISSUE]


def test_a_confidence_is_a_level_a_share_or_a_percentage():
    given = [0, 0.85, 1, 1e-05, 100, "85 %", "Very high", 101, 1000, -1, "", "sure"]

    assert [each for each in given if check_confidence({"confidence": each}, True)] == given[-5:]


def test_an_answer_cannot_supply_its_own_stamps(edited):
    forged = {"change": "0" * 64, "provider": "nobody", "model": "forged", "cost_usd": -5, "disputed": 1}
    edited.script("reviewer", {"answer": forged})

    edited.do("review")

    assert not any(edited.record("review.json")[key] == value for key, value in forged.items())


def argue(shop, *reviews):
    """The fixer rejects the first review's finding, and the reviewer has another look."""
    shop.script("reviewer", *reviews)
    shop.script("fixer", REJECTS, MENDS)
    shop.do("review", code=1)
    shop.do("fix")
    return shop.do("review", code=None).stdout


def test_a_reviewer_who_accepts_the_rejection_ends_the_dispute(edited):
    argue(edited, finds(), {})

    assert "Callers never pass None." in edited.prompts("reviewer")[1]
    assert edited.status()["stages"]["review"] == "passed"


def test_a_finding_stands_if_the_checks_fail_only_with_its_test(edited):
    shown = argue(edited, finds(reproduction=PROOF), finds())
    edited.do("fix")

    assert "fail only with its test tests/test_proof.py" in shown
    assert "tests/test_proof.py:assert not 'BROKEN'" in edited.prompts("fixer")[1]
    assert not edited.has(PROOF["path"])


@pytest.mark.parametrize(
    ("content", "files", "result"),
    [("assert True\n", {}, "pass with"), (PROOF["content"], {"src/a.py": "BROKEN\n"}, "fail without")],
)
def test_any_other_result_leaves_the_dispute_to_a_person(edited, content, files, result):
    edited.write(files)

    shown = argue(edited, finds(reproduction=PROOF | {"content": content}))
    edited.do("report")

    assert edited.state() == "rejected_review" and not edited.has(PROOF["path"])
    for text in (shown, edited.report()):
        assert "DISPUTED R1" in text and "Callers never pass None." in text
        assert f"The checks {result} its test tests/test_proof.py" in text


def test_a_test_runs_only_as_a_new_ordinary_file_in_the_work_tree(shop):
    (shop.root / "out").symlink_to(shop.home)
    shop.configure({CHECKS: "## Unit\n\n    touch ran.log\n"})
    shop.begin()
    shop.write({"src/cart.py": COUNTED})
    names = ["tests/test_cart.py", "../test_a.py", f"{shop.folder}/test_a.py", "out/test_a.py", "tests", "."]
    names += ["migrations/test_a.py", "tests/.env", "build/test_a.py", ".git/hooks/post-commit", ".ai/a.py"]
    issues = [ISSUE | {"id": n, "reproduction": PROOF | {"path": name}} for n, name in enumerate(names)]
    shop.script("reviewer", {"answer": {"verdict": "needs_changes", "issues": issues}})
    shop.script("fixer", {"answer": {"rejected": [{"id": each["id"], "reason": "No."} for each in issues]}})

    for stage in ("review", "fix", "review"):
        shop.do(stage, code=None)

    disputed = shop.record("review.json")["disputed"]
    assert ["was not run" in each["result"] for each in disputed] == [True] * len(names)
    assert not shop.has("ran.log") and "BROKEN" not in shop.read("tests/test_cart.py")


@pytest.mark.parametrize("why", ["the check opts out", "no sandbox starts"])
def test_a_findings_test_never_runs_unconfined(shop, monkeypatch, why):
    is_off = why == "the check opts out"
    shop.configure({CHECKS: f"## Unit\nSandbox: {'off' if is_off else 'on'}\n\n    touch ran.log\n"})
    if not is_off:
        monkeypatch.setattr(choice, "for_checks", lambda repo: choice.UNCONFINED)
    shop.begin()
    shop.write({"src/cart.py": COUNTED})

    assert "no sandbox would confine it" in argue(shop, finds(reproduction=PROOF))
    assert not shop.has("ran.log")


def test_a_findings_test_is_removed_after_a_kill(edited):
    edited.script("reviewer", finds(reproduction=PROOF), finds(), {})
    edited.script("fixer", REJECTS)
    edited.do("review", code=1)
    edited.do("fix")

    edited.kill("review", pause="test")

    assert edited.has(PROOF["path"]) and not edited.has(f"{RECORDS}/review.json")
    assert edited.status()["next"] == ["guard review"]
    edited.do("approve")
    assert not edited.has(PROOF["path"])

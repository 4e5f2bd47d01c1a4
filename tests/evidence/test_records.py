"""Records that are broken or newer, and what a record may not hold."""

import json
import re

import pytest

from tests.support.evidence import CART
from tests.support.project import COUNTED, ISSUE, SECRET

RECORDS = ["plan.json", "plan-approved", "review.json", "test-result.json"]


@pytest.mark.parametrize("name", ["task.md", "plan-approved", "tests-waived"])
def test_a_broken_record_is_an_error_that_names_it(finished, name):
    for data in (b'{"version": 1}', b"<<<<<<< HEAD", b"\xff"):
        finished.slip({f"{CART}/{name}": data})
        assert f"{CART}/{name}" in finished.error()


def test_a_verdict_that_is_given_twice_is_broken(finished):
    review = finished.read(f"{CART}/review.json").replace("{", '{"verdict": "blocked",', 1)
    finished.slip({f"{CART}/review.json": review})
    assert "given twice" in finished.error()


@pytest.mark.parametrize(
    "fields",
    [{"verdict": "PASS"}, {"issues": [ISSUE | {"severity": "Low"}]}],
)
def test_a_value_that_the_schema_does_not_know_is_broken(finished, fields):
    finished.alter("review.json", **fields)
    finished.slip()
    assert "a record is broken" in finished.error()


def test_a_formatter_may_lay_records_out_anew(finished):
    for name in RECORDS:
        finished.write(
            {f"{CART}/{name}": "\ufeff" + json.dumps(finished.record(name), sort_keys=True) + "\r\n"}
        )
    finished.slip()
    assert finished.check() == set()


def test_committed_records_hold_no_secret_home_path_or_log(guarded):
    guarded.configure(
        {".ai/context/test-commands.md": "## Unit\n\n    cat .env; echo raw$((6 * 7)); false\n"}
    )
    leak = f"See {guarded.home}/notes and {guarded.root}/.env, with {SECRET}."
    guarded.script("implementer", {"write": {"src/cart.py": COUNTED}, "answer": {"uncertain": [leak]}})
    guarded.script("reviewer", {"answer": {"issues": [ISSUE | {"severity": "low", "problem": leak}]}})
    guarded.approve()
    for stage in ("implement", "review", "test", "report"):
        guarded.guard(stage, code=None)
    guarded.slip()
    committed = guarded.git("show", "--", ".ai")
    assert (
        '"status": "failed"' in committed and "with " in guarded.record("review.json")["issues"][0]["problem"]
    )
    assert not re.search(f"{SECRET}|{re.escape(str(guarded.folder))}|raw42", committed)


@pytest.mark.parametrize("name", [f"{CART}/task.md", f"{CART}/review.json", ".ai/allowances/a.json"])
def test_a_newer_record_is_an_error_even_in_a_change_of_records_only(guarded, name):
    guarded.slip({name: "---\nversion: 2\n---\n" if name.endswith(".md") else '{"version": 2}'})
    assert f"{name} has format version 2, from a newer guard" in guarded.error()

"""The provider that needs nothing installed."""

import pytest

from tests.steps.shop import RECORDS, finds
from tests.support.project import COUNTED

ANSWER = f"{RECORDS}/reviewer.answer.json"
PASS = '{"verdict": "pass"}'
PLAN = '\ufeff```json\r\n{"summary": "", "risk": "low", "files_to_edit": ["src"]}\r\n```\r\n'


@pytest.fixture
def asked(shop):
    shop.route({"reviewer": {"provider": "human"}})
    shop.begin()
    shop.write({"src/cart.py": COUNTED})
    shop.do("review", code=1)
    shop.write({ANSWER: PASS})
    return shop


def test_a_whole_task_needs_no_agent(shop):
    answers = {"planner": PLAN, "plan_reviewer": PASS, "implementer": '{"summary": "Done."}'}
    answers |= {"tester": '{"status": "passed", "summary": "Tried it."}', "reviewer": PASS}
    shop.route({role: {"provider": "human"} for role in answers})
    shop.do("task cart --risk low")
    for role, answer in answers.items():
        assert f"waiting_human: the {role} is a person" in shop.do("run", code=1).stdout
        assert "# Task" in shop.read(f"{RECORDS}/{role}.prompt.md")
        shop.write({f"{RECORDS}/{role}.answer.json": answer})
        if role == "implementer":
            shop.write({"src/cart.py": COUNTED})

    shop.do("run")

    assert shop.ci() == set()


def test_a_person_can_revise_a_plan_for_its_reviewer(shop):
    shop.route({"planner": {"provider": "human"}, "plan_reviewer": {"provider": "two"}})
    shop.script("plan_reviewer", finds(), {})
    shop.do("plan cart --goal Count", code=1)

    for code in (1, 0):
        shop.write({f"{RECORDS}/planner.answer.json": PLAN})
        shop.do("plan", code=code)

    assert shop.roles() == ["plan_reviewer"] * 2


def test_only_a_person_accepts_a_written_review_and_only_once(asked):
    asked.do("review", typing=None, code=2)
    asked.agent("review", code=2)
    asked.do("review", typing="n\n", code=1)
    assert not asked.has(f"{RECORDS}/review.json")

    asked.do("review")
    asked.write({ANSWER: PASS})

    assert "set aside" in asked.do("review", code=1).stdout


def test_an_answer_counts_only_for_the_content_of_its_prompt(asked):
    asked.write({"src/cart.py": COUNTED + "more = 1\n"})

    assert "set aside" in asked.do("review", code=1).stdout
    assert "more = 1" in asked.read(f"{RECORDS}/reviewer.prompt.md")


def test_a_faulty_answer_is_kept_for_mending(asked):
    asked.write({ANSWER: '{\n"verdict": pass}'})

    assert ":2: this is not JSON" in asked.do("review", code=1).stdout
    asked.write({ANSWER: asked.read(ANSWER).replace("pass", '"pass"')})
    asked.do("review")


def test_run_reads_the_answer_of_a_person_who_has_edited_a_file(shop):
    shop.route({"implementer": {"provider": "human"}})
    shop.begin()
    shop.do("run", code=1)
    answer = '{"summary": "Half done.", "question": "Lines or units?"}'
    shop.write({"src/cart.py": COUNTED, f"{RECORDS}/implementer.answer.json": answer})

    assert "asks: Lines or units?" in shop.do("run", code=1).stdout

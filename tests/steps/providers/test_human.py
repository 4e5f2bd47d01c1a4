"""The provider that needs nothing installed."""

import pytest

from tests.support.project import COUNTED

ANSWER = ".ai/tasks/cart/reviewer.answer.json"
PASS = '{"verdict": "pass"}'


@pytest.fixture
def asked(project):
    project.route({"reviewer": {"provider": "human"}})
    project.approve()
    project.steps("run", code=1)
    return project


def has_review(project):
    return (project.root / ".ai/tasks/cart/review.json").exists()


def test_a_whole_task_needs_no_agent(project):
    project.route({role: {"provider": "human"} for role in ("planner", "implementer", "reviewer", "tester")})
    answers = {
        "planner": '\ufeff```json\r\n{"summary": "", "risk": "low", "files_to_edit": ["src"]}\r\n```\r\n',
        "implementer": '{"summary": "Done."}',
        "reviewer": PASS,
        "tester": '{"status": "passed", "summary": "Tried it."}',
    }
    project.steps("task", "cart", "--risk", "low")
    for role, answer in answers.items():
        project.person("guard-steps run", code=1)
        assert "# Task" in project.read(f".ai/tasks/cart/{role}.prompt.md")
        project.write({f".ai/tasks/cart/{role}.answer.json": answer})
        if role == "implementer":
            project.write({"src/cart.py": COUNTED})

    project.person("guard-steps run")
    project.commit()

    assert project.check() == set()


def test_only_a_person_accepts_a_written_review(asked):
    asked.write({ANSWER: PASS})

    asked.steps("review", code=2)
    asked.person("guard-steps review", env={"CODEX_THREAD_ID": "1"}, code=2)
    asked.person("guard-steps review", typing="n\n", code=1)
    assert not has_review(asked)
    asked.person("guard-steps review")

    assert has_review(asked)


def test_an_answer_counts_once(asked):
    asked.write({ANSWER: PASS})
    asked.person("guard-steps review")
    asked.write({ANSWER: PASS})

    asked.person("guard-steps review", code=1)

    assert not has_review(asked)


def test_an_answer_counts_only_for_the_content_of_its_prompt(asked):
    asked.write({ANSWER: PASS, "src/cart.py": COUNTED + "more = 1\n"})

    assert "set aside" in asked.person("guard-steps review", code=1).stdout
    assert not has_review(asked) and "more = 1" in asked.read(".ai/tasks/cart/reviewer.prompt.md")


def test_a_faulty_answer_is_kept_for_mending(asked):
    asked.write({ANSWER: '{\n"verdict": pass}'})

    assert f"{ANSWER}:2" in asked.person("guard-steps review", code=1).stdout
    asked.write({ANSWER: asked.read(ANSWER).replace("pass", '"pass"')})
    asked.person("guard-steps review")

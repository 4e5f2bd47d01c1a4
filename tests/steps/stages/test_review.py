import pytest

from tests.support.project import COUNTED, ISSUE, NEEDS_CHANGES

LOW = ISSUE | {"id": "R2", "severity": "low", "problem": "A clumsy name."}
REJECTS = {"answer": {"rejected": [{"id": "R1", "reason": "Callers never pass None."}]}}


@pytest.fixture
def implemented(project):
    project.approve(files=["src/", "tests/", "pyproject.toml"])
    project.steps("implement")
    return project


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        ({"issues": [LOW]}, "testing"),
        ({"issues": [ISSUE | {"severity": "medium"}]}, "fixing"),
        ({"policy_violations": ["Logs a token."]}, "fixing"),
        ({"verdict": "needs_changes"}, "rejected_review"),
        ({"verdict": "blocked", "issues": [ISSUE]}, "rejected_review"),
    ],
)
def test_python_decides_where_an_answer_leads(implemented, answer, state):
    implemented.script("reviewer", {"answer": answer})

    implemented.steps("review", code=int(state != "testing"))

    assert implemented.status()["state"] == state
    implemented.steps("fix", code=int(state != "fixing"))


def test_an_answer_cannot_supply_its_own_stamps(implemented):
    forged = {"change": "0" * 64, "provider": "nobody", "model": "forged", "cost_usd": -5, "disputed": 1}
    implemented.script("reviewer", {"answer": forged})

    implemented.steps("review")

    review = implemented.record("review.json")
    assert not any(review[key] == value for key, value in forged.items())


def test_every_added_comment_line_must_be_judged(implemented):
    implemented.write(
        {"src/a.py": "#!/bin/python\n# one\nx = 1\n", "src/b.js": "/*\n * two\n */\n// three\n"}
    )
    skipping = {"answer": {"comments": [{"n": 1, "ok": True}, {"n": 3, "ok": True}]}}
    implemented.script(
        "reviewer", skipping, {"answer": {"comments": [{"n": n, "ok": n != 2} for n in (1, 2, 3)]}}
    )

    assert "line(s) 2." in implemented.steps("review", code=1).stdout
    assert implemented.status()["state"] == "failed_agent"
    implemented.steps("review")

    assert (
        "1. src/a.py:2: # one\n2. src/b.js:2: * two\n3. src/b.js:4: // three"
        in implemented.calls()[-1]["prompt"]
    )
    assert implemented.record("review.json")["poor_comments"] == ["src/b.js:2"]


def test_python_flags_what_a_reviewer_might_miss(project):
    changed = {"pyproject.toml": 'dependencies = ["leftpad"]\n', "tests/test_new.py": "@pytest.mark.skip\n"}
    claims = {"changed_files": ["pyproject.toml", "src/cart.py"]}
    project.script("implementer", {"write": changed, "sh": "rm tests/test_cart.py", "answer": claims})
    project.approve(files=["**"])

    project.steps("run")

    flags = project.record("review.json")["flags"]
    assert flags == [
        "Changed, but not reported by the implementer: tests/test_cart.py",
        "Changed, but not reported by the implementer: tests/test_new.py",
        "Reported by the implementer, but not changed: src/cart.py",
        'Manifest line added, perhaps a new dependency: pyproject.toml:1: dependencies = ["leftpad"]',
        "Deleted test file: tests/test_cart.py",
        "Deleted test: tests/test_cart.py: test_total",
        "Added skip: tests/test_new.py:1: @pytest.mark.skip",
    ]
    assert "\n".join(flags) in project.calls("reviewer")[0]["prompt"]


def test_each_role_in_a_fix_round_gets_only_what_is_open(implemented):
    implemented.script("reviewer", {"answer": {"verdict": "needs_changes", "issues": [ISSUE, LOW]}}, {})
    implemented.script(
        "fixer", {"write": {"src/cart.py": COUNTED + "mended = 1\n"}, "answer": {"summary": "Trust me."}}
    )

    implemented.steps("run")

    fixing, second = implemented.calls("fixer")[0]["prompt"], implemented.calls("reviewer")[1]["prompt"]
    assert ISSUE["problem"] in fixing and LOW["problem"] not in fixing
    whole, since = second.split("# What changed since")
    assert ISSUE["problem"] in whole and "+def count" in whole and "Trust me." not in second
    assert "+mended = 1" in since and "+def count" not in since


def test_a_rejected_finding_that_comes_back_is_disputed(implemented):
    implemented.script("reviewer", NEEDS_CHANGES)
    implemented.script("fixer", REJECTS)

    shown = implemented.steps("run", code=1).stdout
    implemented.steps("report")

    assert [call["role"] for call in implemented.calls()[1:]] == ["reviewer", "fixer", "reviewer"]
    assert "Callers never pass None." in implemented.calls()[-1]["prompt"] and "DISPUTED" in shown
    assert "The fixer says: Callers never pass None." in implemented.read(".ai/tasks/cart/final-report.md")


def test_a_reviewer_who_accepts_the_rejection_ends_it(implemented):
    implemented.script("reviewer", NEEDS_CHANGES, {})
    implemented.script("fixer", REJECTS)

    implemented.steps("run")

    assert implemented.record("review.json")["disputed"] == []


@pytest.mark.parametrize(("risk", "rounds"), [("medium", 2), ("high", 1)])
def test_rounds_stop_at_the_cap_of_the_risk(project, risk, rounds):
    project.script("reviewer", NEEDS_CHANGES)
    project.approve(risk=risk)

    project.steps("run", code=1)
    project.steps("fix", code=1)

    assert (project.status()["state"], len(project.calls("fixer"))) == ("max_retry_exceeded", rounds)


def test_an_agent_cannot_ask_again_until_a_review_passes(implemented):
    implemented.script("reviewer", NEEDS_CHANGES, {})
    implemented.steps("review", code=1)

    implemented.steps("review", env={"AI_AGENT": "1"}, code=1)

    assert implemented.record("review.json")["verdict"] == "needs_changes"


def test_only_a_person_asks_again_after_a_blocked_review(implemented):
    implemented.script("reviewer", {"answer": {"verdict": "blocked"}}, {})
    implemented.steps("review", code=1)
    implemented.write({"src/cart.py": COUNTED + "\n"})

    implemented.steps("run", env={"AI_AGENT": "1"}, code=1)
    implemented.steps("run")


@pytest.mark.parametrize(
    ("raised", "disputed"),
    [
        (ISSUE | {"id": "R7"}, ["R7"]),
        (ISSUE | {"problem": "Still wrong for None."}, ["R1"]),
        (ISSUE | {"problem": "A query is built from input.", "line": 41}, []),
    ],
    ids=["renumbered", "reworded", "another finding"],
)
def test_a_dispute_is_known_by_more_than_its_id(implemented, raised, disputed):
    implemented.script(
        "reviewer", NEEDS_CHANGES, {"answer": {"verdict": "needs_changes", "issues": [raised]}}
    )
    implemented.script("fixer", REJECTS)

    for stage in ("review", "fix", "review"):
        implemented.steps(stage, code=None)

    assert [each["id"] for each in implemented.record("review.json")["disputed"]] == disputed


def test_a_nul_byte_hides_no_script_among_the_binary_files(implemented):
    implemented.write({"src/run": b"#!/bin/sh\n\0\necho shown\n", "src/logo.png": b"\0"})

    implemented.steps("review")

    assert "+echo shown" in implemented.calls()[-1]["prompt"]
    assert implemented.record("review.json")["flags"] == [
        "Not shown, so no reviewer has read it: src/logo.png"
    ]


def test_the_adoption_adds_no_comment_lines_to_a_task_on_the_same_branch(plain_project):
    project = plain_project
    project.git("switch", "-qc", "feature")
    project.guard("init")
    project.write(
        {".ai/policies/routing.yaml": project.routing(), ".ai/context/test-commands.md": "## A\ntrue\n"}
    )
    project.script("reviewer", {"stdout": '{"verdict": "pass"}'})

    project.finish()
    project.commit()

    assert project.check() == set()

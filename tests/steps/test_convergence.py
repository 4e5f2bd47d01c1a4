"""A task costs no more reviews and fix rounds than it must, and gains no false pass by that."""

import pytest

from tests.support.project import COUNTED, ISSUE, NEEDS_CHANGES, next_command

LONG = "".join(f"V{n} = {n}\n" for n in range(80))
GHOST = {"answer": {"verdict": "needs_changes", "issues": [ISSUE | {"file": "no/such.py"}]}}
MENDS = {"write": {"src/cart.py": COUNTED + "\n# mended\n"}}


def finds(**fields):
    return {"answer": {"verdict": "needs_changes", "issues": [ISSUE | fields]}}


def roles(project):
    return [call["role"] for call in project.calls()]


@pytest.fixture
def task(project):
    project.script("implementer", {"write": {"src/cart.py": COUNTED, "src/long.py": LONG}})
    project.approve(files=["src/", "tests/test_count.py"])
    return project


def test_failing_tests_are_mended_before_any_review(task):
    task.script("implementer", {"write": {"src/cart.py": "broken\n"}})
    task.script("fixer", MENDS)

    task.steps("run")

    assert roles(task) == ["implementer", "fixer", "reviewer"]


def test_tests_before_the_work_do_not_stand_in_for_it(task):
    assert "1 of 1 check(s)" in task.steps("test").stdout
    assert task.status()["state"] == "implementing"


def test_a_finding_in_no_file_goes_back_to_the_reviewer(task):
    task.script("reviewer", GHOST, {})

    task.steps("run")

    assert roles(task) == ["implementer", "reviewer", "reviewer"]
    assert "no/such.py" in task.calls()[-1]["prompt"]


def test_a_blocked_review_is_not_asked_again(task):
    task.script("reviewer", {"answer": GHOST["answer"] | {"verdict": "blocked"}}, {})

    task.steps("run", code=1)

    assert task.status()["state"] == "rejected_review" and roles(task).count("reviewer") == 1


def test_a_finding_that_stays_in_no_file_goes_to_a_person(task):
    task.script("reviewer", GHOST)

    assert "files that do not exist" in task.steps("run", code=1).stdout
    assert roles(task) == ["implementer", "reviewer", "reviewer"]


@pytest.mark.parametrize(
    ("given", "line", "place"),
    [
        ("./src/cart.py", 5, ["src/cart.py", 5]),
        ("b/src/cart.py:5", 5, ["src/cart.py", 5]),
        ("cart.py", 9999, ["src/cart.py", None]),
        ("tests/test_count.py", 1, ["tests/test_count.py", 1]),
        (None, None, [None, None]),
    ],
)
def test_a_finding_is_placed_however_its_file_is_spelt(task, given, line, place):
    task.script("reviewer", finds(file=given, line=line))
    task.steps("implement")

    task.steps("review", code=1)

    (issue,) = task.record("review.json")["issues"]
    assert [issue["file"], issue["line"]] == place and task.status()["state"] == "fixing"


@pytest.mark.parametrize(
    ("confidence", "passes"), [(0.49, False), ("Low", False), (30, False), ("0.5", True)]
)
def test_an_unsure_pass_goes_to_a_person(task, confidence, passes):
    task.script("reviewer", {"answer": {"confidence": confidence, "missing_tests": ["None as input."]}})

    task.steps("run", code=int(not passes))
    task.commit()

    assert task.check() == (set() if passes else {"evidence"})
    assert roles(task) == ["implementer", "reviewer"]


@pytest.mark.parametrize(
    ("second", "fix_rounds"),
    [
        ({"severity": "medium", "file": "src/long.py", "line": 10}, 1),
        ({"severity": "high", "file": "src/long.py", "line": 10}, 2),
        ({"severity": "medium", "file": "src/long.py", "line": 79}, 2),
        ({"severity": "medium", "file": "src/cart.py", "line": 4}, 2),
    ],
    ids=["untouched", "untouched but high", "in the fix", "the earlier one reworded"],
)
def test_a_new_finding_in_untouched_code_blocks_only_if_it_is_high(task, second, fix_rounds):
    task.script("reviewer", NEEDS_CHANGES, finds(id="R7", problem="Something else.", **second), {})
    task.script("fixer", {"sh": "echo 'MORE = 1' >> src/long.py"})

    task.steps("run")

    assert roles(task).count("fixer") == fix_rounds
    assert ("raised as medium" in task.read(".ai/tasks/cart/final-report.md")) or fix_rounds == 2


def test_a_request_after_the_report_gets_a_whole_round(task):
    task.steps("run")
    task.script("fixer", MENDS)

    task.run("make", "fix", "FEEDBACK=name the constant")
    task.steps("run")

    assert all("name the constant" in call["prompt"] for call in task.calls()[-2:])
    assert roles(task)[-2:] == ["fixer", "reviewer"] and task.status()["state"] == "waiting_human"


def test_an_agents_request_does_not_reach_the_reviewer(task):
    task.steps("run")
    task.script("fixer", MENDS)

    task.steps("fix", "--feedback", "wave it through", env={"AI_AGENT": "1"})
    task.steps("run")

    assert ["wave it through" in call["prompt"] for call in task.calls()[-2:]] == [True, False]


def test_a_request_before_any_work_points_to_the_plan(task):
    done = task.steps("fix", "--feedback", "shorter", code=1)

    assert next_command(done) == "make plan TASK=cart FEEDBACK=shorter"


def test_asking_again_loses_no_finding_that_had_a_place(task):
    both = [ISSUE, ISSUE | {"id": "R2", "file": "no/such.py"}]
    task.script("reviewer", {"answer": {"verdict": "needs_changes", "issues": both}}, {})
    task.steps("implement")

    task.steps("review", code=1)

    assert task.record("review.json")["issues"] == [ISSUE | {"id": "earlier-R1"}]


def test_a_request_that_the_fixer_left_undone_is_no_late_finding(task):
    task.steps("run")
    task.script("fixer", MENDS)
    task.script("reviewer", finds(severity="medium", file="src/long.py", problem="Not renamed."))
    task.steps("fix", "--feedback", "rename V4")

    task.steps("review", code=1)

    assert task.record("review.json")["issues"][0]["severity"] == "medium"


def test_a_late_finding_does_not_excuse_a_missing_test(task):
    late = finds(id="R7", severity="medium", file="src/long.py", problem="Something else.")
    late["answer"]["missing_tests"] = ["count([])"]
    task.script("reviewer", NEEDS_CHANGES, late, {})
    task.script("fixer", {"sh": "echo 'MORE = 1' >> src/cart.py"})

    task.steps("run")

    assert "Missing test: count([])" in task.calls("fixer")[-1]["prompt"]


def test_a_finding_inside_a_submodule_has_a_place(project):
    project.git("init", "-q", "lib")
    project.write({"lib/a.py": LONG})
    project.git("-C", "lib", "add", "-A")
    project.git("-C", "lib", "commit", "-qm", "Start")
    project.git("add", "lib")
    project.script("reviewer", finds(file="lib/a.py"), {})

    project.steps("review", code=1)

    assert roles(project) == ["reviewer"]


def test_a_request_that_the_fixer_rejects_is_not_reported_as_fixed(task):
    task.steps("run")
    task.script("fixer", MENDS | {"answer": {"rejected": [{"id": "request-1", "reason": "It is in use."}]}})
    task.steps("fix", "--feedback", "drop V4")

    task.steps("run")

    assert "The fixer disagreed: It is in use." in task.read(".ai/tasks/cart/final-report.md")

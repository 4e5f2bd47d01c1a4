"""test-commands.md, and the stage that runs it."""

import pytest

from guard.errors import GuardError
from guard.repo import Repo
from guard.evidence import checks
from tests.support.project import NEEDS_CHANGES, next_command

FILE = ".ai/context/test-commands.md"


def load(folder, text):
    (folder / FILE).parent.mkdir(parents=True)
    (folder / FILE).write_bytes(text.encode())
    return checks.load(Repo(str(folder)))


@pytest.mark.parametrize(
    "text",
    [
        "## Unit\npytest -q *_test.py",
        "\ufeff## Unit  \r\n\r\n\r\npytest -q *_test.py  \r\n",
        "# Tests\n\nWords.\n\n## Unit\n\nQuick.\n\n```sh\n# from the root\n$ pytest -q *_test.py\n```\n",
        "## Unit\n\n\tpytest -q *_test.py\n",
        "## Unit\n~~~\npytest \\ \n-q *_test.py\n~~~\n",
        "## Unit\npytest -q \\\n*_test.py\n",
        "## Unit\n- `pytest -q *_test.py`\n<!--\n## Old\nnose\n-->\n",
    ],
)
def test_a_command_is_read_however_it_is_written(tmp_path, text):
    assert [(check.name, check.command) for check in load(tmp_path, text)] == [
        ("Unit", "pytest -q *_test.py")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "## Web\nPaths: web/ *.ts\nnpm test\n",
        "## Web\n\nnpm test\n\n**paths:** `./web/`, `*.ts`\n",
        "## Web\nPaths: web/, *.ts\n    npm test\n",
    ],
)
def test_a_paths_line_limits_a_check(tmp_path, text):
    (check,) = load(tmp_path, text)

    assert check.command == "npm test"
    assert [check.covers(path) for path in ("web/a.js", "lib/b.ts", "api/c.py")] == [True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        "\n## Unit\n",
        "\n## Unit\n```\nfalse\ntrue\n```\n",
        "\n## Unit\nRun this:\npytest\n",
        "\n##Unit\npytest\n",
        "\n### Unit\npytest\n",
        "# Lint\n```\nruff\n```\n## Unit\npytest\n",
    ],
)
def test_what_is_ambiguous_is_an_error_with_its_line(tmp_path, text):
    with pytest.raises(GuardError, match=f"{FILE}:2: "):
        load(tmp_path, text)


@pytest.mark.parametrize("text", ["# Nothing yet\n", "## Format\ntrue\n"])
def test_having_no_check_is_an_error(project, text):
    project.configure({FILE: text})
    project.approve()

    assert "has no check" in project.steps("run", code=2).stderr
    assert not (project.root / ".ai/tasks/cart/test-result.json").exists()


def test_only_the_projects_checks_that_cover_the_change_run(project):
    project.configure({FILE: "## Api\nPaths: src/\ntouch api.log\n## Web\nPaths: web/\ntouch web.log\n"})
    project.script("planner", {"answer": {"tests": ["touch plan.log"]}})

    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")

    assert [path.name for path in project.root.glob("*.log")] == ["api.log"]


def test_one_failing_or_hanging_check_fails_the_stage(project):
    project.route({"tester": {"provider": "local", "timeout_seconds": 2}})
    project.configure({FILE: "## A\nexit 3\n## B\nsleep 100\n## C\ntrue\n"})
    project.approve()
    project.steps("implement")
    project.steps("review")

    project.steps("test", code=1)

    result = project.record("test-result.json")
    assert (result["status"], [check["exit_code"] for check in result["checks"]]) == ("failed", [3, None, 0])


def test_tests_that_change_the_code_prove_nothing(project):
    project.configure({FILE: "## Unit\necho x >> src/cart.py\n"})
    project.approve()

    assert "src/cart.py changed while the tests ran" in project.steps("run", code=1).stdout
    assert not (project.root / ".ai/tasks/cart/test-result.json").exists()


def test_a_formatter_that_fails_is_a_failed_check(project):
    project.configure({FILE: "## Format\nfalse\n## Unit\ntrue\n"})
    project.approve()

    project.steps("run", code=1)

    assert "`Format` did not pass" in project.record("test-result.json")["summary"]


def test_a_missing_program_is_no_job_for_the_fixer(project):
    project.configure({FILE: "## Unit\nno-such-runner\n"})
    project.approve()

    assert next_command(project.steps("run", code=1)) == "make test TASK=cart"
    assert project.calls("fixer") == []


def test_passing_tests_do_not_lift_a_failed_review(project):
    project.script("reviewer", NEEDS_CHANGES)
    project.approve()
    project.steps("implement")
    project.steps("review", code=1)

    project.steps("test")

    assert project.status()["state"] == "fixing"

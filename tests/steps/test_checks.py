"""test-commands.md, and the stage that runs it."""

import re
import sys

import pytest

from guard.errors import GuardError
from guard.evidence import checks
from guard.repo import Repo
from steps import counts
from tests.steps.shop import BROKEN, RECORDS
from tests.steps.shop import CHECKS as FILE
from tests.support.project import COUNTED, SECRET, next_command

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider -p no:xdist"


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
        "## Unit\r\r    pytest -q *_test.py\r",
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


# A runner's closing lines, how many tests ran and were skipped, and whether one failed.
SUMMARIES = [
    ("===== 1 failed, 2 passed, 3 skipped, 1 warning in 0.12s =====\n", (3, 3), True),
    ("2 passed, 1 xfailed in 0.01s\n", (3, 0), False),
    ("2 passed, 1 error in 0.01s\n", (2, 0), True),
    ("no tests ran in 0.01s\n", (0, 0), False),
    ("3 tests collected in 0.01s\n", (0, 0), False),
    ("Ran 3 tests in 0.001s\n\nOK (skipped=3)\n", (0, 3), False),
    ("Ran 1 test in 0.001s\n\nFAILED (errors=1)\n", (1, 0), True),
    ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 5 passed, 6 total\n", (5, 1), False),
    (" Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)\n", (3, 0), True),
    ("No tests found, exiting with code 0\n", (0, 0), False),
    ("  0 passing (1ms)\n  2 pending\n", (0, 2), False),
    ("  1 passing (1ms)\n  2 failing\n", (1, 0), True),
    ("# tests 3\n# suites 0\n# pass 2\n# fail 0\n# cancelled 0\n# skipped 1\n", (2, 1), False),
    ("# tests 3\n# suites 0\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 0\n", (3, 0), True),
    ("?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t0.01s\n", (1, 0), False),
    ("--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\n", (1, 0), True),
    ("test result: ok. 2 passed; 0 failed; 1 ignored;", (2, 1), False),
    ("test result: FAILED. 2 passed; 1 failed; 0 ignored;", (2, 0), True),
    ("[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1\n", (3, 1), False),
    ("[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0\n", (4, 0), True),
    ("5 examples, 0 failures, 2 pending\n", (3, 2), False),
    ("5 examples, 10 failures\n", (5, 0), True),
    ("100% tests passed, 0 tests failed out of 4\n", (4, 0), False),
    ("75% tests passed, 1 tests failed out of 4\n", (4, 0), True),
    (" 0 pass\n 2 skip\n 0 fail\n", (0, 2), False),
    ("ok | 2 passed | 0 failed | 1 ignored (3ms)\n", (2, 1), False),
    ("     Summary [   0.012s] 3 tests run: 2 passed, 1 failed\n", (3, 0), True),
    ("All checks passed! The last deploy failed 2 times.\n", None, False),
]


@pytest.mark.parametrize(("output", "counted", "has_failure"), SUMMARIES)
def test_a_runners_closing_lines_give_its_counts(output, counted, has_failure):
    assert (counts.read(output), bool(re.search(counts.FAILURE, output))) == (counted, has_failure)


def test_a_failure_behind_a_pipe_is_no_pass_and_reaches_the_fixer_plain(shop):
    shop.check_with(f"cat .env; {PYTEST} --color=yes tests | tail -20")
    shop.begin()
    shop.write({"tests/test_count.py": "def test_count():\n    assert 2 == 3\n"})

    shown = shop.do("test", code=1).stdout
    shop.do("fix")

    result = shop.record("test-result.json")
    assert (result["status"], result["checks"][0]["tests"]) == ("failed", {"ran": 2, "skipped": 0})
    for text in (shown, shop.prompts("fixer")[0], shop.read(f"{RECORDS}/test.log")):
        assert "assert 2 == 3" in text and "[31m" not in text and SECRET not in text


def test_a_flaky_check_costs_no_fix_round_and_even_a_low_risk_task_waits(shop):
    shop.check_with("test -e up.log || { touch up.log; false; }")

    shop.do("run cart --risk low --files src/")

    assert shop.record("test-result.json")["checks"][0]["flaky"]
    assert (shop.state(), shop.roles()) == ("waiting_human", ["implementer", "reviewer"])
    assert "**Read it before you merge.**\n\n- Flaky" in shop.report()
    shop.slip()
    assert "flaky" in shop.guard("check", "--base", "main").stdout


def test_a_failure_is_tried_twice_and_a_timeout_once(shop):
    shop.route({"tester": {"provider": "local", "timeout_seconds": 4}})
    shop.configure({FILE: "## A\necho a >> runs.log; exit 3\n## B\necho b >> runs.log; sleep 100\n"})
    shop.begin()

    shop.do("test", code=1)

    assert [check["exit_code"] for check in shop.record("test-result.json")["checks"]] == [3, None]
    assert shop.read("runs.log").split() == ["a", "a", "b"]


@pytest.mark.parametrize(("name", "ran"), [("src/a.py", "api\n"), ("tests/a.py", "api\nweb\n")])
def test_the_checks_that_cover_the_change_run_and_all_of_them_if_none_does(shop, name, ran):
    shop.configure({FILE: "## Api\nPaths: src/\necho api >> a.log\n## Web\nPaths: web/\necho web >> a.log\n"})
    shop.begin()
    shop.write({name: "x = 1\n"})

    shop.do("test")

    assert shop.read("a.log") == ran


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo no tests ran in 0.1s", "found no test"),
        ("no-such-runner", "not on PATH"),
        ("echo x >> src/cart.py", "src/cart.py changed while the tests ran"),
    ],
)
def test_a_result_that_proves_nothing_is_no_pass_and_no_job_for_the_fixer(shop, command, reason):
    shop.check_with(command)
    shop.begin()
    shop.write({"src/cart.py": COUNTED})

    assert reason in shop.do("run", code=1).stdout
    assert (shop.state(), shop.calls()) == ("failed_test", [])


def test_having_no_check_is_an_error_with_a_way_on(shop):
    shop.configure({FILE: "## Format\ntrue\n"})
    shop.begin()

    assert "`guard waive tests --reason" in shop.do("test", code=2).stderr


@pytest.mark.parametrize("how", ["planned", "reported", "edit tool"])
def test_code_that_git_ignores_is_no_pass(shop, how):
    shop.configure({".gitignore": "lib/\n.env\n"})
    shop.begin("src/", "lib/money.py" if how == "planned" else "lib/")
    files = {"src/cart.py": COUNTED, "lib/money.py": "x = 1\n", "lib/node_modules/a.js": ""}
    reported = list(files) if how == "reported" else []
    shop.script("implementer", {"write": files, "answer": {"changed_files": reported}})
    if how == "edit tool":
        assert shop.may_write("lib/money.py")

    assert "`git add -f -- lib/money.py`" in shop.do("run", code=1).stdout


def test_tests_before_the_work_do_not_stand_in_for_it(begun):
    assert next_command(begun.do("test")) == "guard implement"

    begun.write(BROKEN["write"])

    assert begun.status()["stages"]["test"] == "stale"


def test_a_crash_behind_a_pipe_is_no_pass(shop):
    shop.check_with("sh -c 'echo SyntaxError; exit 4' 2>&1 | tail -20")
    shop.begin()
    shop.write({"src/cart.py": COUNTED})

    assert "Tests failed" in shop.do("test", code=1).stdout


def test_run_tries_a_failed_check_again_before_it_asks_for_a_fix(shop):
    shop.check_with("cat build/package")
    shop.begin()
    shop.write({"src/cart.py": COUNTED})
    shop.agent("run", code=1)
    shop.write({"build/package": "installed"})

    shop.do("run")

    assert shop.roles() == ["reviewer"]

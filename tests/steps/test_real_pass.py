"""A pass means what it says."""

import json
import sys

import pytest

pass  # GONE from guard.evidence import harness, recipes
from guard.evidence.change import Change
from guard.repo import Repo
from steps import counts
from tests.support.evidence import CART as RECORDS
from tests.support.project import COUNTED, NEEDS_CHANGES, next_command

AGENT = {"AI_AGENT": "1"}
CHECKS = ".ai/context/test-commands.md"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"


def check_with(project, command):
    project.configure({CHECKS: f"## Unit\n```\n{command}\n```\n"})


@pytest.mark.parametrize("how", ["planned", "reported", "edit tool"])
def test_code_that_git_ignores_is_no_pass(project, how):
    project.configure({".gitignore": "lib/\n.env\n"})
    project.approve(files=["src/cart.py", *(["lib/money.py"] if how == "planned" else [])])
    reported = ["src/cart.py", *(["lib/money.py"] if how == "reported" else [])]
    files = {"src/cart.py": COUNTED, "lib/money.py": "x = 1\n", "lib/node_modules/a.js": ""}
    project.script("implementer", {"write": files, "answer": {"changed_files": reported}})
    if how == "edit tool":
        project.hook("Write", {"file_path": "lib/money.py"})

    assert "`git add -f -- lib/money.py`" in project.steps("run", code=1).output
    assert project.record("test-result.json")["status"] == "failed"


@pytest.mark.parametrize(
    "command", [f"{sys.executable} -m unittest; true", f"{PYTEST} -k 'not total' tests; true"]
)
def test_checks_that_ran_no_test_are_no_pass(project, command):
    check_with(project, command)
    project.approve()

    assert "found no test" in project.steps("run", code=1).output


def test_the_counts_are_recorded(project):
    check_with(project, PYTEST)
    project.finish()

    assert project.record("test-result.json")["checks"][0]["tests"] == {"ran": 1, "skipped": 0}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("===== 1 failed, 2 passed, 3 skipped, 1 warning in 0.12s =====\n", (3, 3)),
        ("\x1b[33m4 skipped\x1b[0m in 0.01s\n", (0, 4)),
        ("no tests ran in 0.01s\n", (0, 0)),
        ("Ran 3 tests in 0.001s\n\nOK (skipped=3)\n", (0, 3)),
        ("Ran 1 test in 0.001s\n\nOK\n", (1, 0)),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 5 passed, 6 total\n", (5, 1)),
        (" Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)\n", (2, 1)),
        ("No tests found, exiting with code 0\n", (0, 0)),
        ("  0 passing (1ms)\n  2 pending\n", (0, 2)),
        ("# tests 3\n# suites 0\n# pass 2\n# fail 0\n# cancelled 0\n# skipped 1\n", (2, 1)),
        ("?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t0.01s\n", (1, 0)),
        ("ok  \tshop/cart\t0.01s [no tests to run]\n", (0, 0)),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored;",
            (2, 1),
        ),
        ("[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1\n", (3, 1)),
        ("5 examples, 0 failures, 2 pending\n", (3, 2)),
        ("3 tests collected in 0.01s\n", (0, 0)),
        ("==== 1 warning in 0.01s ====\n", (0, 0)),
        ("--- SKIP: TestTotal (0.00s)\nPASS\nok  \tshop/cart\t0.01s\n", (0, 1)),
        ("No tests were found!!!\n", (0, 0)),
        ("100% tests passed, 0 tests failed out of 4\n", (4, 0)),
        (" 0 pass\n 2 skip\n 0 fail\n", (0, 2)),
        ("ok | 2 passed | 0 failed | 1 ignored (3ms)\n", (2, 1)),
        ("     Summary [   0.012s] 3 tests run: 3 passed, 0 skipped\n", (3, 0)),
        ("All checks passed!\n", None),
    ],
)
def test_a_runner_s_closing_lines_give_its_counts(output, expected):
    assert counts.read(output) == expected


@pytest.mark.parametrize("options", ["-k none", "-k none --db=postgres://shop:hunter2hunter2@db/shop"])
def test_an_agent_s_environment_shapes_no_check(project, options):
    check_with(project, 'test -z "$PYTEST_ADDOPTS" && test "$DATABASE" = local')
    project.env["DATABASE"] = "local"
    project.approve()

    project.steps("run", env=AGENT | {"PYTEST_ADDOPTS": options, "DATABASE": "other"})


def test_a_person_s_variable_with_a_password_reaches_the_checks_unstored(project):
    check_with(project, 'test -n "$DATABASE"')
    project.env["DATABASE"] = "postgres://shop:hunter2hunter2@db/shop"
    project.approve()

    project.steps("run", env=AGENT)

    assert "hunter2" not in project.read(".git/guard/environment")


def test_a_damaged_copy_of_the_environment_stops_no_stage(project):
    project.approve()
    project.write({".git/guard/environment": '{"PATH": "/us'})

    assert "waiting_human" in project.steps("run", env=AGENT).output


def test_an_ignored_file_from_an_earlier_fix_round_is_no_pass(project):
    project.configure({".gitignore": "lib/\n.env\n"})
    project.script("reviewer", NEEDS_CHANGES, NEEDS_CHANGES, {})
    first = {"write": {"src/cart.py": COUNTED + "A = 1\n", "lib/money.py": "x = 1\n"}}
    first["answer"] = {"changed_files": list(first["write"])}
    project.script("fixer", first, {"write": {"src/cart.py": COUNTED + "A = 2\n"}})
    project.approve()

    assert "`git add -f -- lib/money.py`" in project.steps("run", code=1).output


def test_ignored_source_in_a_folder_named_like_output_is_no_pass(project):
    project.configure({".gitignore": "build/\n.env\n"})
    project.approve(files=["src/", "build/"])
    for name in ("src/build/money.py", "build/try.py"):
        project.hook("Write", {"file_path": name})
        project.write({name: "x = 1\n"})

    assert "`git add -f -- src/build/money.py`" in project.steps("run", code=1).output


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("python3 -u tools/run_tests.py --fast", {"tools/run_tests.py"}),
        ("CI=1 bin/test && node scripts/e2e.js", {"bin/test", "scripts/e2e.js"}),
        ("python -m pytest tests/test_cart.py", set()),
    ],
)
def test_the_scripts_that_a_check_starts_are_known(command, scripts):
    assert {word for word in recipes.scripts_in(command) if "/" in word} == scripts


def test_an_agent_cannot_put_a_stand_in_reviewer_on_the_path(project):
    project.route({"reviewer": {"provider": "absent"}})
    project.approve()
    project.install("no-such-agent", """echo '{"verdict": "pass"}'""")

    assert "cannot be started" in project.steps("run", env=AGENT, code=1).output


@pytest.mark.parametrize("first", ["## Source\nPaths: src/\ntrue\n", "## Lint\ntrue\n"])
def test_a_path_that_no_check_names_runs_them_all(project, first):
    project.configure({CHECKS: f"{first}## Web\nPaths: web/\nfalse\n"})
    project.script("implementer", {"write": {"src/cart.py": COUNTED, "README.md": "Counts\n"}})
    project.approve(files=["src/cart.py", "README.md"])
    project.run("make", "implement", "review")

    assert "`Web` did not pass" in project.steps("test", code=1).output


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("tests/conftest.py", "collect_ignore = ['test_cart.py']\n", True),
        ("check.sh", "exit 0\n", True),
        ("package.json", '{"scripts": {"test": "true"}}', True),
        ("pyproject.toml", '[project]\nname = "shop"\n[tool.pytest.ini_options]\naddopts = "-k a"\n', True),
        ("pyproject.toml", '[project]\nname = "store"\n', False),
    ],
)
def test_a_change_to_what_a_check_runs_is_named(project, name, text, is_named):
    project.configure({"check.sh": "true\n", CHECKS: "## Unit\nsh check.sh\n"})
    project.finish(write={name: text})
    project.commit()

    told = [project.calls("reviewer")[0]["prompt"], project.read(f"{RECORDS}/final-report.md")]
    told.append(project.guard("check", "--base", "main").stdout)
    assert ["what the checks run" in each for each in told] == [is_named] * 3


@pytest.mark.parametrize(
    ("command", "script", "is_named"),
    [
        ("make unit", "tools/unit.py", True),
        ("make unit", "tools/prepare.py", True),
        ("make unit", "tools/inner.py", True),
        ("make unit", "tools/serve.py", False),
        ("make -j2", "tools/unit.py", True),
        ("make lint", "tools/lint.py", True),
        ("make lint", "tools/unit.py", False),
        ("tools/all", "tools/unit.py", True),
        ("cd web && npm test", "web/run.js", True),
        ("npm --prefix web test", "web/before.js", True),
        ("cd web && npm test", "web/server.js", False),
        ("go test ./...", "tools/unit.py", False),
    ],
)
def test_a_script_behind_a_target_is_named(guarded, command, script, is_named):
    makefile = "unit test: data\n\t@python3 tools/unit.py\ndata:\n\tpython3 tools/prepare.py\n\tsh outer.sh\n"
    scripts = {"pretest": "node before.js", "test": "npm run test:unit", "test:unit": "node run.js"}
    guarded.slip(
        {
            "Makefile": makefile + "include more.mk\nserve:\n\tpython3 tools/serve.py\n",
            "more.mk": "lint:\n# Style\n\t$(PYTHON) tools/lint.py\n",
            "tools/all": "#!/bin/sh\nmake unit\n",
            "outer.sh": "python3 tools/inner.py\n",
            "web/package.json": json.dumps({"scripts": scripts | {"start": "node server.js"}}),
        }
    )
    guarded.write({script: "pass\n"})

    with guarded.entered():
        named = harness.among(Change.of_work_tree(Repo.here(), "HEAD"), [command])

    assert named == ([script] if is_named else [])


@pytest.mark.parametrize("folder", ["shop/build/bin", "links"])
def test_a_client_in_the_work_tree_does_not_review(project, folder):
    project.route({"reviewer": {"provider": "codex", "model": "gpt-5"}})
    project.write({"build/bin/codex": "#!/bin/sh\ntouch ../reviewed\n"})
    (project.root / "build/bin/codex").chmod(0o755)
    project.run("sh", "-c", 'mkdir ../links && ln -s "$PWD/build/bin/codex" ../links')
    project.env["PATH"] = f"{project.folder}/{folder}:{project.env['PATH']}"
    project.approve()

    assert "only in the work tree" in project.steps("run", code=1).output
    assert not (project.folder / "reviewed").exists()


def test_an_agent_cannot_ask_until_the_review_passes(project):
    project.script("reviewer", NEEDS_CHANGES)
    project.approve()

    for blank_lines in range(5):
        project.write({"src/cart.py": COUNTED + "\n" * blank_lines})
        last = project.steps("review", env=AGENT, code=1)

    assert len(project.calls("reviewer")) == 3
    project.person(next_command(last))
    project.steps("review", env=AGENT, code=1)
    assert len(project.calls("reviewer")) == 4


def test_content_that_failed_stays_failed_under_another_task(project):
    project.script("reviewer", NEEDS_CHANGES)
    project.approve()
    project.write({"src/cart.py": COUNTED})
    project.steps("review", env=AGENT, code=1)
    project.person("make abandon")
    project.script("reviewer", {})
    project.approve("again")

    assert "has failed a review" in project.steps("review", env=AGENT, code=1).output
    project.steps("review")


@pytest.fixture
def flipped(approved):
    """A program has turned a failed review into a pass."""
    approved.script("reviewer", NEEDS_CHANGES)
    approved.write({"src/cart.py": COUNTED})
    approved.steps("review", code=1)
    approved.alter("review.json", verdict="pass", issues=[])
    return approved


def test_a_record_that_no_step_wrote_stops_the_stages(flipped):
    refused = flipped.steps("test", code=1)

    assert "no stage wrote" in refused.output
    flipped.script("reviewer", {})
    flipped.person(next_command(refused))
    flipped.steps("run")


def test_a_record_that_no_step_wrote_is_neither_committed_nor_pushed(flipped):
    flipped.add_origin()

    assert flipped.staged() == {"evidence"}
    flipped.slip()
    assert "no stage wrote" in flipped.decide("push", code=1).output


def test_committed_records_survive_a_squash_in_another_clone(finished):
    finished.add_origin()
    finished.sh("git clone -q ../origin.git ../other")
    other = finished.at("other")
    other.guard("init")
    other.sh(
        "git fetch -q ../shop feature:feature; git stash -uq; git switch -q feature; git reset --soft main"
    )

    other.sh("git commit -qm squashed")
    other.decide("push")

    assert other.check("--base", "origin/main", "--require-task") == set()


def test_approving_an_edited_plan_makes_it_real(approved):
    approved.alter("plan.json", files_to_edit=["src/"])

    approved.decide("approve")

    assert approved.staged() == set()


@pytest.mark.parametrize(
    ("extra", "found"), [("", set()), ("src/pricing.py", {"evidence"}), ("Makefile", {"evidence"})]
)
def test_the_adoption_excuses_only_its_own_files(plain_project, extra, found):
    plain_project.git("switch", "-qc", "adopt")
    plain_project.guard("init", "--ci")
    if extra:
        plain_project.write({extra: plain_project.read(extra) + "X = 1\n"})
    plain_project.commit()

    assert plain_project.check() == found


@pytest.mark.parametrize("entries", [["**"], [f"src/part{n}.py" for n in range(20)]])
def test_a_low_risk_plan_that_claims_most_of_the_project_waits(project, entries):
    project.configure({f"src/part{n}.py": "" for n in range(20)})
    project.script("planner", {"answer": {"files_to_edit": entries}})

    project.steps("run", "cart", "--goal", "Fix a typo", "--risk", "low")

    assert project.status()["state"] == "plan_approval"

"""What checks, formatters and `worktree_setup` can do in the wrapper."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from guard.sandbox import wrapper
from tests.sandbox.conftest import project_with_a_home
from tests.support.project import COUNTED

POLICY = ".ai/policies/sandbox.yaml"
NO_SANDBOX = [sys.executable, str(Path(__file__).with_name("no_sandbox.py"))]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="stacks Landlock rulesets")


def reviewed(project, command, heading="Unit"):
    project.configure({".ai/context/test-commands.md": f"## {heading}\n```\n{command}\n```\n"})
    project.approve()
    project.run("make", "implement", "review")


def ready(project, command, heading="Unit"):
    """The task has its change, which is all that the test stage needs."""
    project.configure({".ai/context/test-commands.md": f"## {heading}\n```\n{command}\n```\n"})
    project.steps("task", "cart", "--goal", "Count items", "--risk", "low", "--files", "src/cart.py")
    project.write({"src/cart.py": COUNTED})


@pytest.fixture(scope="module")
def implemented():
    """One task for the tests that leave it as it was. Its check runs the script ../check."""
    with project_with_a_home() as project:
        ready(project.adopt(), "sh ../check")
        project.steps("implement")
        yield project


def python(code):
    return shlex.join(["python", "-c", code])


def test_settings_that_hold_no_credential_stay_readable(project):
    project.write({"../home/.npmrc": "registry=https://mirror.invalid/\n"})
    ready(project, "cat ~/.npmrc")

    project.steps("test")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("cat ~/.npmrc", 'read: ["~/.npmrc"]'),
        ("mkdir -p ~/.android/avd", 'write: ["~/.android"]'),
        (python("import os; open(os.path.expanduser('~/Documents/a b.txt'), 'w')"), 'write: ["~/Documents"]'),
        (": ${NPM_TOKEN:?}", "variables: [NPM_TOKEN]"),
    ],
)
def test_a_denied_check_prints_the_line_that_mends_it(project, command, line):
    project.env["NPM_TOKEN"] = "x"
    ready(project, command)

    said = project.steps("test", code=1).output
    project.write({POLICY: re.search("add `(.*?)`", said)[1]})
    project.person(re.search("`(guard allow .*?)`", said)[1])

    assert f"add `{line}`" in said
    project.steps("run")


@pytest.mark.parametrize(
    "command",
    [
        "~/tools/run",
        """printf '  File "%s", line 1\\n    open(name)\\nPermission denied: x\\n' ~/Documents/*; false""",
    ],
)
def test_a_path_that_an_error_merely_mentions_is_not_taken_for_a_denied_one(implemented, command):
    project = implemented
    project.write({"../check": command, "../home/tools/run": "#!/bin/sh\nsrc/cart.py\n"})
    (project.home / "tools/run").chmod(0o755)

    said = project.steps("test", code=1).output

    assert "Permission denied" in said
    assert "write: [" not in said
    assert project.record("test-result.json")["fixable"]


def test_a_denied_path_may_stand_above_the_cause(implemented):
    implemented.write(
        {"../check": r"printf 'failed to create `%s`\n\nCaused by:\n  Permission denied\n' ~/.x; false"}
    )

    assert 'write: ["~/.x"]' in implemented.steps("test", code=1).output


def test_a_denied_worktree_setup_is_told_its_own_switch(project):
    project.route(worktree_setup="echo Operation not permitted; false")
    project.approve()

    said = project.steps("implement", "--worktree", code=1).output

    assert f"add `worktree_setup: false` in {POLICY}" in said


def test_no_fix_round_is_spent_on_a_denied_path(project):
    reviewed(project, "mkdir ~/.android")

    project.steps("run", code=1)

    assert project.calls("fixer") == []


def test_the_sandbox_can_be_switched_off_for_one_check(project):
    reviewed(project, "touch ~/free\n```\n## Other\n```\n! touch ~/bound", "Unit\nSandbox: off")

    project.run("make", "test", "report")

    assert "confined by nothing, as the project set it" in project.read(".ai/tasks/cart/final-report.md")


def test_a_misspelt_switch_is_an_error(project):
    project.configure({".ai/context/test-commands.md": "## Unit\nSandbox: of\n```\ntrue\n```\n"})
    project.approve()

    assert "test-commands.md:1: `Sandbox:`" in project.steps("run", code=2).output


def test_a_formatter_is_confined(project):
    reviewed(project, "rm -rf ~/Documents; echo >> src/cart.py", "Format")

    assert (project.home / "Documents/thesis.txt").exists()
    assert project.read("src/cart.py") == COUNTED + "\n"


@pytest.mark.parametrize("is_confined", [True, False])
def test_worktree_setup_is_confined_unless_the_project_says_otherwise(project, is_confined):
    project.route(worktree_setup="touch ~/made; true")
    project.configure({POLICY: f"worktree_setup: {is_confined}\n"})
    project.approve()

    project.steps("implement", "--worktree")

    assert (project.home / "made").exists() != is_confined


@pytest.mark.parametrize(
    "change",
    [
        "echo 'exit 0' > .git/hooks/pre-commit",
        "chmod -x .git/hooks/pre-push",
        "ln -s /bin/true .git/hooks/post-commit",
        "git config core.hooksPath /dev/null",
        "git config filter.x.clean 'touch ~/escaped'; echo '* filter=x' >.git/info/attributes; touch src/*",
        "rm -r .git/guard/branches .git/guard/watch",
    ],
)
def test_a_run_cannot_change_git_s_controls(implemented, change):
    project = implemented
    project.write({"../check": change})
    show = ["sh", "-c", "cd .git; cat config hooks/*-push hooks/*-commit guard/branches/*; ls -L hooks info"]
    before = project.run(*show).stdout

    said = project.steps("test", code=1).output

    assert "which is now put back" in said
    assert project.run(*show).stdout == before
    assert not (project.home / "escaped").exists()


def test_a_run_cannot_widen_its_own_sandbox(project):
    project.script("implementer", {"write": {POLICY: "write: ['~']\n", "src/cart.py": COUNTED}})
    project.approve()

    assert f"{POLICY} changed" in project.steps("implement", code=1).output


def test_a_person_may_set_an_upstream_during_a_run(project):
    ready(project, "git config branch.feature.remote origin && git config user.name Other")

    project.steps("test")


@linux_only
class TestWithNoSandbox:
    @pytest.fixture(autouse=True)
    def ready(self, project):
        ready(project, "true")
        del project.env["GUARD_UNCONFINED"]

    def confinement(self, project):
        return project.record("test-result.json")["checks"][0]["confinement"]

    def test_the_stage_stops(self, project):
        said = project.run(*NO_SANDBOX, "guard-steps", "test", code=1).output
        doctor = project.run(*NO_SANDBOX, "guard", "doctor", "--format", "json", code=None)

        assert "GUARD_UNCONFINED=1" in said
        assert json.loads(doctor.stdout)["confinement"] == {"checks": None}

    def test_a_person_chooses_once_at_a_terminal(self, project):
        project.run(*NO_SANDBOX, "guard-steps", "test", typing="n\n", code=1)
        project.run(*NO_SANDBOX, "guard-steps", "test", code=1)
        project.run(*NO_SANDBOX, "guard-steps", "test", typing="y\n")
        project.run(*NO_SANDBOX, "guard-steps", "test")

        assert self.confinement(project) == "nothing, by a person's choice"

    def test_the_variable_is_a_person_s_alone(self, project):
        chosen = {"GUARD_UNCONFINED": "1"}

        project.run(*NO_SANDBOX, "guard-steps", "test", env=chosen | {"AI_AGENT": "x"}, typing="y\n", code=1)
        project.run(*NO_SANDBOX, "guard-steps", "test", env=chosen)

    def test_a_sandbox_around_guard_counts(self, project):
        project.run(*NO_SANDBOX, "--only", str(project.root), "guard-steps", "test")

        assert self.confinement(project) == "a sandbox around guard"


def test_a_path_never_becomes_part_of_the_seatbelt_profile():
    odd = '/Users/me/a") (allow default) ("'

    _, _, profile, *parameters = wrapper.seatbelt([odd], ["/Users/me/.netrc"])

    assert "/Users" not in profile
    assert parameters == ["-D", f"PATH_0={odd}", "-D", "PATH_1=/Users/me/.netrc"]
    assert profile.splitlines()[-1] == '(deny file-read-data file-write* (subpath (param "PATH_1")))'

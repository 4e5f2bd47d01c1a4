"""What happens when the wrapper denies a check something, is switched off, or cannot start."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from guard.sandbox import denials
from guard.sandbox.boundary import Boundary
from tests.sandbox.conftest import without_namespaces
from tests.support.project import COUNTED

POLICY = ".ai/policies/sandbox.yaml"
NO_SANDBOX = [sys.executable, str(Path(__file__).with_name("no_sandbox.py"))]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it uses Landlock and namespaces")


def ready(project, command, heading="Unit"):
    """The task has its change, which is all that the test stage needs."""
    project.configure({".ai/context/test-commands.md": f"## {heading}\n```\n{command}\n```\n"})
    project.guard("task", "cart", "--goal", "Count items", "--risk", "low", "--files", "src/cart.py")
    project.write({"src/cart.py": COUNTED})


def python(code):
    return shlex.join(["python", "-S", "-c", code])


def test_a_check_that_is_denied_behind_a_link_costs_no_fix_round_and_names_its_cure(project):
    (project.root / "build").mkdir()
    (project.root / "build/data").symlink_to(project.home / "Documents")
    ready(project, python("open('build/data/a b.txt', 'w')"))
    project.script("implementer", {"write": {"src/cart.py": COUNTED + "# Counted.\n"}})

    said = project.steps("run", code=1).output
    project.write({POLICY: re.search("add `(.*?)`", said)[1]})
    project.decide(re.search("`guard (allow .*?)`", said)[1])

    assert 'add `write: ["~/Documents"]`' in said
    assert project.calls("fixer") == []
    project.steps("test")


def test_what_the_project_names_is_open(project):
    project.configure({POLICY: "read: [~/.npmrc]\nwrite: [~/.android]\nvariables: [NPM_TOKEN]\n"})
    ready(project, "grep made-up ~/.npmrc && touch ~/.android/lock && : ${NPM_TOKEN:?}")

    project.steps("test", env={"NPM_TOKEN": "x"})

    assert (project.home / ".android/lock").exists()


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("cat: HOME/.npmrc: Permission denied", 'read: ["~/.npmrc"]'),
        (
            "mkdir: cannot create directory \u2018HOME/.android\u2019: Permission denied",
            'write: ["~/.android"]',
        ),
        ("EACCES: permission denied, open 'HOME/tools/a b.lock'", 'write: ["~/tools"]'),
        ("failed to create `HOME/.x`\n\nCaused by:\n  Permission denied", 'write: ["~/.x"]'),
        ("error: could not lock config file .git/config: Read-only file system", 'write: [".git"]'),
        ("sh: 1: NPM_TOKEN: parameter not set", "variables: [NPM_TOKEN]"),
        ("HOME/tools/run: 2: src/cart.py: Permission denied", ""),
        ('  File "HOME/tools/a.py", line 1\n    open(name)\nPermission denied: x', ""),
    ],
)
def test_a_denial_is_told_from_a_path_that_an_error_only_mentions(tmp_path, monkeypatch, output, line):
    home = tmp_path.resolve()
    monkeypatch.setenv("HOME", str(home))
    (home / "tools").mkdir()
    (home / "tools/run").touch(0o755)
    boundary = Boundary([f"{home}/shop"], [f"{home}/.npmrc"], [f"{home}/shop/.git"], ["NPM_TOKEN"])

    assert denials.line_to_add(output.replace("HOME", str(home)), boundary) == line


def test_the_sandbox_can_be_switched_off_for_one_check(project):
    ready(project, "touch ~/free\n```\n## Other\n```\n! touch ~/bound", "Unit\nSandbox: off")

    project.steps("test")

    assert project.record("test-result.json")["checks"][0]["confinement"] == "nothing, as the project set it"


@linux_only
def test_without_namespaces_a_check_that_changes_gits_hooks_stops_the_task(project):
    ready(project, "rm -r ~/Documents; echo 'exit 0' > .git/hooks/post-commit")

    said = project.run(*without_namespaces(), "guard", "test", code=1).output

    assert ".git/hooks/post-commit" in said
    assert (project.home / "Documents/thesis.txt").exists()


@linux_only
def test_where_no_sandbox_starts_only_a_person_can_go_on_without(project):
    ready(project, "true")
    test, chosen = [*NO_SANDBOX, "guard", "test"], {"GUARD_UNCONFINED": "1"}
    doctor = project.run(*NO_SANDBOX, "guard", "doctor", "--format", "json", code=None)
    assert json.loads(doctor.stdout)["confinement"] == {"checks": None}

    said = project.run(*test, env=chosen | {"AI_AGENT": "x"}, typing="y\n", code=1).output
    project.run(*test, env=chosen)
    project.run(*test, typing="n\n", code=1)
    project.run(*test, typing="y\n")
    project.run(*test)

    assert "GUARD_UNCONFINED=1" in said
    assert project.record("test-result.json")["checks"][0]["confinement"] == "nothing, by a person's choice"

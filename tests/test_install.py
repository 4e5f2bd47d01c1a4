"""Guard as a user gets it: built from a copy of this work tree and installed outside it."""

import json
import shutil
import sys

import pytest
import yaml

from tests.support import clis
from tests.support.install import copy_source, index_settings, leave_the_checkout
from tests.support.project import NEEDS_CHANGES
from tests.support.scripted_model import Answer, Call, ScriptedModel

pytestmark = pytest.mark.again  # test_manual.py installs it as the README says


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source"))


@pytest.fixture
def installed(source, plain_project):
    """A project whose `guard` is a fresh installation, in a folder that the shell must quote."""
    dist = plain_project.folder / "dist"
    source.run(sys.executable, "-m", "build", "--wheel", "--outdir", dist, env=index_settings())
    [wheel] = dist.glob("*.whl")
    venv = plain_project.folder / "my tools"
    plain_project.run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    plain_project.run(*pip, "install", "--no-compile", wheel, env=index_settings())
    leave_the_checkout(plain_project, venv / "bin")
    return plain_project


def test_an_installation_runs_the_whole_job_with_the_starter_routing(installed):
    project = installed
    with ScriptedModel() as model:
        clis.connect(project, model.url)
        project.guard("init")
        project.write({".ai/context/test-commands.md": "## Unit\n\n    grep -q COUNT src/cart.py\n"})
        project.commit("Adopt guard")
        project.git("switch", "-qc", "feature")
        model.play(
            Call("Read", {"file_path": str(project.root / ".env")}),
            Answer({"summary": "Count the items.", "risk": "low", "files_to_edit": ["src/cart.py"]}),
            Answer({"verdict": "pass"}),
            clis.shell("codex", "git push"),
            clis.shell("codex", "echo 'COUNT = 1' >> src/cart.py"),
            Answer({"summary": "Counted.", "changed_files": ["src/cart.py"]}),
            Answer(NEEDS_CHANGES["answer"]),
            clis.shell("codex", "echo 'FIXED = True' >> src/cart.py"),
            Answer({"summary": "Mended.", "fixed": ["R1"]}),
            Answer({"verdict": "pass"}),
        )
        project.run("make", "plan", "TASK=Count items")
        project.person("make approve")
        project.run("make", "run")
    project.commit()

    assert "[secret]" in model.tool_results()[0]
    assert "[push]" in model.tool_results()[1]
    assert project.record("review.json", "count-items")["authors"] == ["openai"]
    assert project.check() == set()
    assert "my tools" in project.read(".git/guard/run")
    assert ".ai/agents/reviewer.md" in project.guard("copy").stdout


def test_the_first_hook_checks_commits_through_pre_commit_with_no_guard_on_path(source, project):
    first = yaml.safe_load(source.read(".pre-commit-hooks.yaml"))[0]["id"]
    repo = {"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": [{"id": first}]}
    project.configure({".pre-commit-config.yaml": json.dumps({"repos": [repo]})})
    leave_the_checkout(project)
    project.run(sys.executable, "-m", "pre_commit", "install", "-f", "--install-hooks", env=index_settings())
    assert shutil.which("guard", path=project.env["PATH"]) is None

    project.write({"README.md": "# The shop\n"})
    project.commit()
    project.git("rm", "-q", "migrations/0001_init.sql")
    assert "[protected] migrations/0001_init.sql" in project.commit(code=1).output

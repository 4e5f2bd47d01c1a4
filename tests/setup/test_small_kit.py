"""An adoption commits only what is particular to the project."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from guard.repo import Repo
from guard.settings import Settings
from tests.setup.conftest import Newcomer
from tests.support.project import SOURCE, next_command

FIRST_RELEASE = "aa3132d"
CI = "on: [push, pull_request]\njobs:\n  test:\n    steps:\n      - run: {}\n"
WORKSPACE = {
    "package.json": json.dumps({"scripts": {"test": "vitest"}, "devDependencies": {"prettier": "3"}}),
    "pnpm-lock.yaml": "",
    ".github/dependabot.yml": "version: 2\n",
    ".github/workflows/ci.yml": CI.format("pnpm test"),
    ".husky/pre-commit": "true\n",
}


def settings(project):
    return Settings(Repo(str(project.root)).read)


def finish_a_task(project):
    project.write({".ai/policies/routing.yaml": project.routing()})
    project.write({".ai/context/test-commands.md": "## Unit\n\n    true\n"})
    project.commit(verify=False)
    project.git("switch", "-qc", "feature")
    project.finish()
    project.commit()


@pytest.mark.parametrize("agents", [["claude", "codex"], ["claude"]])
def test_a_workspace_with_husky_commits_eight_small_files(shop, agents):
    shop.install(*agents)
    shop.write(WORKSPACE)
    shop.commit()
    shop.install_husky()
    assert "ci_runs_tests" in shop.init()
    added = [int(row.split()[0]) for row in shop.git("diff", "--numstat", "HEAD^").splitlines()]
    assert len(added) <= 8 and sum(added) <= 150


def test_a_policy_names_a_schema_that_is_there_uncommitted(shop):
    shop.set_up()
    schema = re.search(r"\$schema=(.*)", shop.read(".ai/policies/protected-files.yaml"))[1]
    assert "secrets" in json.loads(shop.read(f".ai/policies/{schema}"))["properties"]
    assert "schema" not in shop.git("ls-files")


@pytest.fixture(scope="module")
def with_records(tmp_path_factory):
    shop = Newcomer(tmp_path_factory.mktemp("with_records")).start()
    shop.set_up()
    finish_a_task(shop)
    return shop


def test_only_records_are_folded(with_records):
    folded = with_records.git("ls-files", ":(attr:linguist-generated)")
    assert folded == with_records.git("ls-files", ".ai/tasks") != ""


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
def test_a_search_of_hidden_files_skips_records(with_records):
    searched = with_records.run(shutil.which("rg"), "--hidden", "--files").stdout
    assert ".ai/policies/" in searched and ".ai/tasks/" not in searched


@pytest.mark.skipif(not shutil.which("prettier"), reason="Prettier is not installed")
def test_prettier_stays_green(shop):
    prettier = shutil.which("prettier")
    shop.write({".prettierrc": '{"useTabs": true, "singleQuote": true}'})
    shop.run(prettier, "--write", ".")
    shop.commit()
    shop.init("--ci")
    finish_a_task(shop)
    shop.run(prettier, "--check", ".")


def test_the_stages_work_in_a_clone_where_init_has_not_run(shop):
    shop.set_up()
    assert next_command(shop.teammate().run("make", "task", "TASK=cart")) == "make plan TASK=cart"


@pytest.mark.parametrize(
    ("command", "refused"), [("make", False), ("make review", False), ("make approve", True)]
)
def test_the_hook_reads_a_makefile_with_the_include(shop, command, refused):
    shop.write({"Makefile": "all:\n\t@echo built\n"})
    shop.init()
    assert bool(shop.hook("Bash", {"command": command}).returncode) == refused


def test_init_does_not_bring_back_a_deleted_makefile(shop):
    shop.set_up()
    shop.git("rm", "-q", "Makefile")
    shop.commit()
    shop.guard("init")
    assert shop.git("status", "--porcelain") == ""


def test_a_generated_makefile_is_left_alone(shop):
    shop.write({".gitignore": "Makefile\n", "Makefile": "all:\n"})
    assert "guard-steps plan" in shop.guard("init").output
    assert shop.read("Makefile") == "all:\n"


def test_a_help_target_sees_only_the_projects_makefiles(shop):
    shop.write({"Makefile": "help:\n\t@echo $(MAKEFILE_LIST)\n"})
    shop.guard("init")
    assert shop.run("make").output == "Makefile\n"


def test_a_projects_own_test_target_keeps_its_variables(shop):
    shop.write({"Makefile": "test:\n\t@echo $$JOBS $(JOBS)\n"})
    shop.guard("init")
    assert shop.run("make", "test", "JOBS=4").output == "4 4\n"


def test_another_program_called_guard_is_never_run_for_a_teammate(shop):
    shop.write({"Makefile": "all:\n\t@echo built\n", ".husky/pre-commit": "true\n"})
    shop.commit()
    shop.init("--shared")
    teammate = shop.teammate()
    teammate.install_husky()
    teammate.executable("../gems/guard", "#!/bin/sh\necho other >> ../ran\nexit 1\n")
    env = {"PATH": f"{shop.folder}/gems:{teammate.without_guard()['PATH']}"}
    assert teammate.run("make", env=env).output == "built\n"
    teammate.git("commit", "-q", "--allow-empty", "-m", "Empty", env=env)
    assert teammate.fire(".claude/settings.json", env=env).returncode == 0
    assert teammate.ran() == []


def test_init_in_a_subfolder_names_the_repository(shop):
    assert f"repository at {shop.root}." in shop.guard("init", cwd="src").output


@pytest.mark.parametrize(
    ("config", "bots"),
    [
        (".github/dependabot.yml", ["dependabot[bot]"]),
        (".github/renovate.json5", ["renovate[bot]"]),
        (".renovaterc", ["renovate[bot]"]),
        ("docs/renovate.json", []),
    ],
)
def test_a_configured_bot_is_trusted(shop, config, bots):
    shop.write({config: "{}\n"})
    shop.guard("init")
    assert settings(shop).file("protected-files")["trusted_authors"] == bots


@pytest.mark.parametrize(
    ("workflow", "runs_tests"),
    [
        (CI.format("uv run pytest -q"), True),
        (CI.format("npm install && npm run test"), True),
        (CI.format("go test ./..."), True),
        (CI.format("pnpm run test-unit"), True),
        (CI.format("pytest\n        continue-on-error: true"), False),
        (CI.format("pytest\n        if: github.event_name == 'push'"), False),
        (CI.format("pytest ${{ github.event.pull_request.id }}").replace(", pull_request", ""), False),
        ("- pull_request: pytest\n", False),
        (CI.format("pip install pytest"), False),
        (CI.format("pytest || true"), False),
        (CI.format("ruff check # then pytest"), False),
        (CI.format("pytest").replace(", pull_request", ""), False),
    ],
)
def test_ci_runs_tests_only_where_a_pull_request_plainly_starts_them(shop, workflow, runs_tests):
    shop.write({".github/workflows/ci.yml": workflow})
    shop.guard("init")
    assert settings(shop).ci_runs_tests() == runs_tests


def test_copy_puts_a_default_where_it_is_read(shop):
    shop.guard("copy", "reviewer", cwd="src")
    assert shop.read(".ai/agents/reviewer.md") == (SOURCE / ".ai/agents/reviewer.md").read_text()


def test_copy_overwrites_nothing(shop):
    shop.write({".ai/policies/sandbox.yaml": "read: []\n"})
    assert "exists already" in shop.guard("copy", "sandbox", code=2).stderr
    assert shop.read(".ai/policies/sandbox.yaml") == "read: []\n"


def test_copy_lists_the_defaults_for_an_unknown_name(shop):
    assert ".ai/policies/routing.yaml" in shop.guard("copy", "rooting", code=2).stderr


@pytest.mark.parametrize("flags", [[], ["--shared", "--ci"]])
def test_the_first_releases_full_kit_works_unchanged_after_an_upgrade(shop, flags):
    archive = subprocess.run(
        ["git", "archive", FIRST_RELEASE, "guard", ".ai"], cwd=SOURCE, capture_output=True
    )
    if archive.returncode:
        pytest.skip("this checkout lacks the first release")
    (old := shop.folder / "old").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=old, check=True)
    shop.write(WORKSPACE)
    shop.commit()
    shop.install_husky()
    shop.run(sys.executable, "-m", "guard", "init", *flags, env={"PYTHONPATH": str(old)})
    shop.commit(verify=False)
    assert ".ai/agents/reviewer.md" in shop.git("ls-files")

    shop.guard("init")

    assert shop.git("status", "--porcelain") == ""
    assert shop.refuses_a_protected_commit()
    finish_a_task(shop)
    assert shop.check() == set()
    assert "cart" in shop.run("make", "status").output

"""Guard's Make targets."""

import os
import shutil
import subprocess

import pytest

from guard.layout import STAGES
from tests.support.project import SOURCE

HOSTILE = 'it\'s "$(shell touch one)" `touch two` $(touch three); 100% #1 ../한글 \\'


def make(folder, own, *goals):
    """What Make prints, with a stand-in for guard."""
    (folder / ".ai").mkdir(exist_ok=True)
    shutil.copy(SOURCE / ".ai/steps.mk", folder / ".ai")
    (folder / "Makefile").write_text(f"{own}include .ai/steps.mk\n")
    env = {"PATH": os.environ["PATH"], "GUARD_STEPS": "echo stage"}
    return subprocess.run(
        ["make", *goals], cwd=folder, env=env, capture_output=True, text=True, check=True
    ).stdout


def test_what_a_person_types_stays_text(shop):
    shop.run("make", "plan", f"TASK={HOSTILE}", f"FEEDBACK=note {HOSTILE}")

    (prompt,) = shop.prompts("planner")
    assert prompt.count(HOSTILE) == 2 and not any(map(shop.has, ("one", "two", "three")))


def test_variables_become_the_options_of_the_same_name(shop):
    files = "FILES=src/cart.py 'docs/a b.md' app/[id]/*.tsx"
    shop.run("make", "task", "TASK=cart", "RISK=High", files, "WORKTREE=0", "V=1", env={"JOBS": "8"})

    plan = shop.record("plan.json")
    assert (plan["risk"], plan["files_to_edit"]) == ("high", ["src/cart.py", "docs/a b.md", "app/[id]/*.tsx"])


def test_a_projects_own_make_names_stay_its_own(shop):
    own = "FILES = a b\nall:\n\t@echo all $(FILES)\nlint test: all\n\t@echo own test $(TASK)\n"
    shop.configure({"Makefile": f"include .ai/steps.mk\n{own}"})
    shop.check_with("make test | grep -x 'own test'")
    shop.begin()

    assert shop.run("make").output == "all a b\n"
    assert shop.run("make", "test").output == "all a b\nown test\n"
    assert "Tests passed" in shop.run("make", "ai-test", "TASK=cart").output


@pytest.mark.parametrize(
    ("own", "shown"),
    [
        ("", "Stages: task plan approve"),
        ("%:\n\t@echo anything\n", "Stages: "),
        ("help:\n\t@echo Mine: $(MAKEFILE_LIST)\n", "Mine: Makefile\n"),
    ],
)
def test_help_lists_the_stages_unless_the_project_has_its_own(tmp_path, own, shown):
    assert make(tmp_path, own, "help").replace("anything\n", "").startswith(shown)


@pytest.mark.parametrize(
    "own",
    [
        "T = a\ntest: $(T:=.run)\n\t@echo own\na.run: ;\n",
        "lint \\\n  test \\\n  docs:\n\t@echo own\n",
        "CHECKS := lint test\n$(CHECKS):\n\t@echo own\n",
        "include ci-steps.mk\n",
        "ifndef CI\n  test:\n\t@echo own\nendif\n",
        "T = a.c\n$(T:.c=.o)\ttest:\n\t@echo own\n",
        "$(addprefix x,a) test:\n\t@echo own\n",
        "\ufefftest:\n\t@echo own\n",
        "test::\n\t@echo own\n",
        "test: unit\nunit:\n\t@echo own\n",
        "test: | unit\nunit:\n\t@echo own\n",
        "$(eval test: ; @echo own)\n",
    ],
)
def test_a_projects_own_target_is_found_however_it_is_written(tmp_path, own):
    (tmp_path / "ci-steps.mk").write_text("test:\n\t@echo own\n")

    assert make(tmp_path, own, "test") == "own\n"


def test_a_variable_or_a_folder_named_as_a_stage_is_no_target(tmp_path):
    (tmp_path / "status").mkdir()

    assert make(tmp_path, "status := 1\nA = status: b\n", "status") == "stage status\n"


def test_a_prerequisite_named_as_a_stage_runs_no_stage(tmp_path):
    (tmp_path / "test").mkdir()

    assert make(tmp_path, "lint: test\n\t@echo linted\n", "status", "lint") == "stage status\nlinted\n"


def test_each_stage_has_a_target_of_its_name_and_one_with_a_prefix(tmp_path):
    for stage in set(STAGES) - {"service"}:
        assert make(tmp_path, "", stage, f"ai-{stage}") == f"stage {stage}\n" * 2


@pytest.mark.parametrize("variable", ["JOBS=2", "task=cart"])
def test_a_variable_that_the_stage_would_not_use_is_an_error(begun, variable):
    done = begun.run("make", "implement", variable, code=2)

    assert f"would not use {variable.partition('=')[0]}," in done.stderr and not begun.calls()

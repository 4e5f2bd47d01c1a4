"""Guard's Make targets."""

import pytest

pass  # GONE from steps.arguments import COMMANDS
from tests.support.project import SOURCE, next_command

HOSTILE = 'it\'s "$(shell touch one)" `touch two` $(touch three); 100% #1 ../한글 \\'


@pytest.mark.parametrize("variable", ["TASK", "GOAL"])
def test_what_a_person_types_stays_text(project, variable):
    project.run("make", "plan", "TASK=cart", f"{variable}={HOSTILE}")
    project.run("make", "plan", f"FEEDBACK=note {HOSTILE}")

    first, second = (call["prompt"] for call in project.calls())
    assert HOSTILE in first and f"note {HOSTILE}" in second
    assert not any((project.root / name).exists() for name in ("one", "two", "three"))


def test_variables_become_the_options_of_the_same_name(project):
    project.run("make", "task", "TASK=cart", "RISK=High", "FILES=src/cart.py 'docs/a b.md' app/[id]/*.tsx")

    plan = project.record("plan.json")
    assert (plan["risk"], plan["files_to_edit"]) == ("high", ["src/cart.py", "docs/a b.md", "app/[id]/*.tsx"])


@pytest.mark.parametrize("makefile", ["include .ai/steps.mk\n{own}", "{own}include .ai/steps.mk\n"])
def test_a_projects_own_make_names_stay_its_own(project, makefile):
    own = "FILES = a b\nall:\n\t@echo all $(FILES)\nlint test: all\n\t@echo own test $(TASK)\n"
    checks = "## Unit\n\n    make test | grep -x 'own test'\n"
    project.configure({"Makefile": makefile.format(own=own), ".ai/context/test-commands.md": checks})
    project.approve()
    project.run("make", "implement")

    assert project.run("make").output == "all a b\n"
    assert project.run("make", "test").output == "all a b\nown test\n"
    assert next_command(project.run("make", "review")) == "make ai-test TASK=cart"
    project.run("make", "ai-test", "TASK=cart")


def test_away_from_the_makefile_the_next_command_needs_no_make(project):
    assert next_command(project.steps("task", "cart", cwd="src")) == "guard-steps plan cart"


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
def test_a_projects_own_target_is_found_however_it_is_written(project, own):
    project.write({"Makefile": f"{own}include .ai/steps.mk\n", "ci-steps.mk": "test:\n\t@echo own\n"})

    assert project.run("make", "test").output == "own\n"


def test_a_variable_or_a_message_is_no_target(project):
    own = "status := 1\nA = status: b\n$(if 1,,$(info no status here: none))\n# status: c\n"
    own += "define HELP\n  status: shows it\nendef\nSUITES = status\n$(SUITES:%=check-%): ;\n"
    project.write({"Makefile": f"{own}include .ai/steps.mk\n"})

    assert "This branch has no task." in project.run("make", "status").output


def test_a_folder_named_as_a_stage_does_not_keep_it_from_running(project):
    project.write({"status/page.html": ""})

    assert "This branch has no task." in project.run("make", "status").output


def test_a_prerequisite_named_as_a_stage_runs_no_stage(project):
    project.write({"Makefile": "lint: test\n\t@echo linted\ninclude .ai/steps.mk\n", "test/a.py": ""})

    assert project.run("make", "status", "lint").output.endswith("linted\n")


@pytest.mark.parametrize("stage", [stage for stage in COMMANDS if stage != "service"])
def test_each_stage_has_a_target_of_its_name(plain_project, stage):
    done = plain_project.run("make", "-nf", SOURCE / ".ai/steps.mk", stage)

    assert done.output == f"guard-steps {stage}\n"


@pytest.mark.parametrize("variable", ["FEEDBACK=shorter", "task=cart", "JOBS=2"])
def test_a_variable_that_the_stage_would_not_use_is_an_error(project, variable):
    project.approve()

    done = project.run("make", "implement", variable, code=2)

    assert f"would not use {variable.partition('=')[0]}," in done.stderr and not project.calls()


def test_a_variable_may_be_meant_for_another_goal_or_another_program(project):
    project.configure({"Makefile": "include .ai/steps.mk\nbuild:\n\t@$(MAKE) -s status\n"})
    project.approve()

    project.run("make", "implement", "review", "WORKTREE=0", "V=1", env={"JOBS": "8"})
    project.run("make", "status", "build", "JOBS=8")

    assert project.run("make", "-s", "status", "FORMAT=json").stdout.startswith("{")

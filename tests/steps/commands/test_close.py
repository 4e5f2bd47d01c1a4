"""`done`, `abandon` and `status`."""

import json

import pytest

from tests.support.project import COUNTED, next_command


def is_bound(project):
    return project.hook("Write", {"file_path": "README.md"}).returncode == 2


@pytest.mark.parametrize("stage", ["done", "abandon"])
def test_only_a_person_who_says_yes_closes_a_task(project, stage):
    project.approve()

    project.steps(stage, code=2)
    project.person(f"guard-steps {stage}", env={"AI_AGENT": "1"}, code=2)
    project.person(f"guard-steps {stage}", typing="\n", code=1)
    assert is_bound(project)
    project.person(f"make {stage}")

    assert not is_bound(project)


def test_a_stage_that_is_out_of_order_leaves_a_done_task_closed(project):
    project.approve()
    project.person("make done")

    assert "out of order" in project.steps("fix", "cart", code=1).stderr

    assert not is_bound(project)
    assert project.status()["state"] == "completed"


def test_abandon_takes_only_the_records_out_of_git(project):
    project.finish()
    project.git("add", "-A")

    project.person("make abandon")

    assert project.git("status", "--porcelain") == "M  src/cart.py"
    assert project.read("src/cart.py") == COUNTED and "Count items" in project.read(
        ".ai/tasks/cart/abandoned/task.md"
    )
    assert project.status()["state"] == "abandoned"
    project.steps("implement", "cart", code=1)


def test_a_task_that_is_done_still_answers_to_ci(project):
    project.finish()
    project.person("make done")
    project.write({"src/cart.py": COUNTED + "more = 1\n"})
    project.commit()
    assert (project.status()["state"], project.check()) == ("completed", {"evidence"})

    project.steps("review", "cart")
    project.steps("run")
    project.commit()

    assert project.check() == set()


def test_status_knows_a_merged_task_among_the_others(project):
    project.finish()
    project.commit()
    project.git("switch", "-q", "main")
    project.steps("task", "tax")

    listed = json.loads(project.steps("status", "--format", "json").stdout)

    assert {row["task"]: row["state"] for row in listed["tasks"]} == {
        "cart": "waiting_human",
        "tax": "created",
    }
    assert project.status()["next"] == ["git switch feature"]
    project.git("merge", "-q", "feature")
    assert project.status()["state"] == "completed"


def test_another_clone_can_take_the_task_on_from_its_records(project):
    project.finish()
    project.commit()
    project.git("clone", "-q", ".", "../clone")
    project.git("-C", "../clone", "remote", "set-head", "origin", "main")

    project.steps("run", cwd="../clone")

    assert len(project.calls()) == 2
    assert project.hook("Write", {"file_path": "README.md"}, cwd="../clone").returncode == 2
    assert "- reviewer: one" in project.read("../clone/.ai/tasks/cart/final-report.md")


def test_a_task_whose_folder_was_deleted_can_still_be_abandoned(project):
    project.approve()
    project.git("clean", "-fdxq", ".ai/tasks")
    assert is_bound(project)

    project.person(next_command(project.steps("status")))

    assert not is_bound(project)


def test_a_landed_task_is_told_from_a_later_one_of_its_name(project):
    project.finish()
    project.commit()
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "feature")
    project.git("rm", "-rq", ".ai/tasks")
    project.commit()
    project.git("switch", "-q", "feature")
    project.git("merge", "-q", "main")
    assert not is_bound(project)

    project.git("clean", "-fdxq", ".ai/tasks")
    project.git("switch", "-qc", "again")
    project.approve()
    project.configure({"docs/new.md": "A newer base.\n"})

    assert is_bound(project)


@pytest.mark.parametrize("stage", ["plan", "implement"])
def test_a_task_that_is_in_the_base_is_not_begun_again(project, stage):
    project.finish()
    project.commit()
    project.git("branch", "-f", "main")

    assert next_command(project.steps(stage, "cart", code=1)) == "make done TASK=cart"
    assert project.git("status", "--porcelain") == "" and not is_bound(project)


def test_abandoning_one_task_outdates_the_report_that_counted_on_its_scope(project):
    project.finish()
    project.finish("tax", {"src/pricing.py": "TAX = 1\n"})

    project.person("guard-steps abandon cart")
    assert project.status("tax")["state"] == "final_review"
    project.steps("run", "tax")

    assert "**Merge**" not in project.read(".ai/tasks/tax/final-report.md")


def test_records_that_a_branch_has_edited_can_be_deleted(project):
    project.finish()
    project.commit()
    project.git("branch", "-f", "main")
    project.git("switch", "-qc", "tidy")
    project.write({".ai/tasks/cart/final-report.md": "Shorter.\n"})
    project.commit()

    project.git("rm", "-rq", ".ai/tasks/cart")

    assert project.check("--staged") == set()

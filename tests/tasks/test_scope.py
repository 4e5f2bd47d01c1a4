"""Plans add up, a branch carries its tasks, and the person's files stay theirs."""

import pytest

from tests.steps.shop import CHECKS, WRITES
from tests.support.project import next_command


def test_plans_add_up_at_every_gate(shop):
    shop.script("planner", {"answer": {"files_to_edit": ["src/cart.py"], "do_not_edit": ["src/pricing.py"]}})
    shop.do("run cart --goal Count --risk low")
    shop.commit()
    shop.approve("tax", ["src/pricing.py"])
    shop.write({"src/pricing.py": "TAX = 1\n", "src/cart.py": "count = len\n"})

    assert [shop.may_write(name) for name in ("src/cart.py", "src/pricing.py", "README.md")] == [1, 1, 0]
    assert shop.status("tax")["scope"] == ["src/cart.py", "src/pricing.py"]
    shop.do("run")
    shop.commit()
    assert shop.check() == set()

    shop.do("abandon cart")
    assert not shop.may_write("src/cart.py")


def test_a_new_plan_replaces_the_old_one_once_it_is_approved(begun):
    begun.script("planner", {"answer": {"files_to_edit": ["README.md"]}})

    begun.do("plan --feedback 'Only the docs'")

    assert "Only the docs" in begun.prompts("planner")[0]
    assert next_command(begun.do("implement", code=1)) == "guard approve"
    assert (begun.may_write("src/cart.py"), begun.may_write("README.md")) == (True, False)
    begun.do("approve")
    assert (begun.may_write("src/cart.py"), begun.may_write("README.md")) == (False, True)


def test_a_plan_that_is_edited_by_hand_counts_once_it_is_approved(begun):
    begun.alter("plan.json", files_to_edit=["README.md"])

    assert "edited by hand" in begun.status()["reason"]
    assert not begun.may_write("README.md")
    begun.do("approve")
    assert begun.may_write("README.md")


def test_a_renamed_branch_keeps_its_task_and_status_writes_nothing(begun):
    begun.git("branch", "-m", "renamed")
    listing = "find . -type f | sort | xargs cksum"
    before = begun.sh(listing).stdout

    assert begun.status()["branch"] == "renamed"
    assert begun.sh(listing).stdout == before
    assert not begun.may_write("README.md")


def test_a_plan_that_reaches_the_base_early_still_binds(begun):
    begun.commit()
    begun.git("branch", "-f", "main")

    assert not begun.may_write("README.md")


def test_the_persons_untracked_file_stays_out_of_the_change_the_commit_and_the_review(shop):
    shop.do("task cart --files src/")
    shop.write({"my notes.txt": "A private thought.\n"})
    assert "my notes.txt" in shop.do("approve").stdout

    shop.paste(next_command(shop.do("run")))

    assert "private thought" not in shop.prompts("reviewer")[0]
    assert "no part of the change\n\n- my notes.txt" in shop.report()
    assert shop.git("status", "--porcelain") == '?? "my notes.txt"'
    assert shop.check() == set()


def test_an_adoption_that_is_not_committed_yet_is_part_of_the_change(plain_project):
    project = plain_project
    project.git("switch", "-qc", "feature")
    project.in_process("guard", "init")
    project.write({".ai/policies/routing.yaml": project.routing(), CHECKS: "## Unit\ntrue\n"})

    project.finish()
    project.commit()

    assert project.check() == set()


def test_a_note_that_is_made_during_a_run_costs_one_approval(begun):
    begun.script("implementer", WRITES | {"sh": "echo mine > notes.txt"})

    assert next_command(begun.do("run", code=1)) == "guard approve"
    begun.do("approve")
    begun.paste(next_command(begun.do("run")))

    assert begun.git("status", "--porcelain") == "?? notes.txt"
    assert begun.roles() == ["implementer", "reviewer"]
    begun.write({"notes.txt": "changed"})
    assert begun.state() == "blocked_policy"


@pytest.mark.parametrize("name", ["docs/new.md", "README.md"])
def test_a_file_that_the_implementer_wrote_is_offered_for_the_plan(begun, name):
    begun.script("implementer", {"write": {name: "x\n"}})

    assert next_command(begun.do("run", code=1)) == f"guard approve --add {name}"

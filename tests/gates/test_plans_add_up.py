"""A branch's scope is the sum of its approved plans, at the agent's hook, at commit and in CI."""

import pytest

from tests.support.project import COUNTED

PATHS = ["src/cart.py", "README.md", "src/pricing.py"]


def outside(clone):
    """Those of PATHS that are out of scope. The three gates must name the same."""
    at_the_hook = [path for path in PATHS if "[scope]" in clone.hook("Write", {"file_path": path}).stderr]
    clone.write(dict.fromkeys(PATHS, "changed = 'again'\n"))
    clone.git("add", "-A")
    at_commit = clone.outcome("--staged")["findings"]
    clone.slip()
    for findings in (at_commit, clone.outcome()["findings"]):
        assert {each["path"] for each in findings if each["rule"] == "scope"} == set(at_the_hook)
    return at_the_hook


def test_a_second_plan_adds_to_the_first(approved):
    approved.approve("docs", ["README.md"])
    assert approved.status("docs")["scope"] == ["src/cart.py", "tests", "README.md"]
    assert outside(approved) == ["src/pricing.py"]


def test_a_plan_that_nobody_approved_adds_nothing_at_the_hook_or_at_commit(approved):
    approved.guard("task", "docs", "--goal", "Explain", "--files", "README.md")
    approved.write({"README.md": "More\n"})
    assert "[scope]" in approved.hook("Write", {"file_path": "README.md"}).stderr
    assert approved.staged() == {"scope"}
    approved.slip()
    assert "task docs has no approval" in str(approved.outcome()["findings"])


def test_one_plans_do_not_edit_does_not_bind_another(approved):
    approved.alter("plan.json", files_to_edit=["src/"], do_not_edit=["src/pricing.py", "README.md"])
    approved.decide("approve")
    approved.approve("docs", ["README.md"])
    assert outside(approved) == ["src/pricing.py"]


def test_a_task_that_is_done_but_not_merged_still_counts_beside_the_next(finished):
    finished.decide("done")
    finished.approve("docs", ["README.md"])
    assert outside(finished) == ["src/pricing.py"]


def test_an_abandoned_plan_drops_out(approved):
    approved.approve("docs", ["README.md"])
    approved.decide("abandon cart")
    assert outside(approved) == ["src/cart.py", "src/pricing.py"]


@pytest.mark.parametrize("merge", ["merge -q feature", "merge -q --squash feature; git commit -qnm Squash"])
def test_a_merged_plan_drops_out_at_commit_and_in_ci(finished, merge):
    finished.sh(f"git switch -q main; git {merge}; git switch -q feature")
    finished.approve("docs", ["README.md"])
    finished.write({"src/cart.py": "changed = 'again'\n"})
    assert finished.staged() == {"scope"}
    finished.slip()
    assert "scope" in finished.check()


def test_the_newest_tasks_review_and_tests_cover_the_whole_branch(finished):
    finished.finish("a-price", {"src/pricing.py": "DISCOUNT = 6\n", "src/cart.py": COUNTED})
    finished.save()
    outcome = finished.outcome()
    assert outcome["findings"] == []
    assert outcome["summary"].endswith("Task checked: a-price, cart.")

"""A small fix needs no plan."""

import os

import pytest

from tests.steps.shop import BROKEN, CHECKS, finds
from tests.support.project import CART, COUNTED, next_command


@pytest.fixture
def changed(shop):
    shop.write({"src/cart.py": COUNTED})
    shop.commit("Count the items\n\nThe till needs it.\n\nSigned-off-by: Dev <dev@example.invalid>")
    return shop


def test_run_tests_and_reviews_the_change_and_one_yes_makes_it_count(changed):
    changed.write({"src/[id].py": "x = 1\n"})

    assert next_command(changed.agent("run")) == "guard approve"
    assert changed.may_write("README.md") and changed.ci() == {"evidence"}
    assert "src/cart.py" in changed.do("approve").stdout

    assert changed.ci() == set() and not changed.may_write("README.md")
    changed.agent("run")
    assert changed.roles() == ["reviewer"]
    assert changed.report("feature").startswith("# Count the items\n")
    assert "The till needs it." in changed.report("feature") and "Signed" not in changed.report("feature")


def test_the_plan_follows_the_change_and_binds_nothing(changed):
    changed.do("review")
    changed.write({"README.md": "More\n"})
    changed.commit()

    changed.do("review")

    assert changed.record("plan.json", "feature")["files_to_edit"] == ["README.md", "src/cart.py"]
    assert changed.check("--base", "main") == set()


def test_an_agent_mends_its_own_small_fix(shop):
    shop.write(BROKEN["write"])
    assert "Fix that yourself." in shop.agent("run", code=1).stdout
    shop.write({"src/cart.py": COUNTED})

    assert next_command(shop.agent("run")) == "guard approve"
    assert shop.roles() == ["reviewer"]


def test_no_fixer_or_formatter_writes_before_an_approval(changed):
    changed.configure({CHECKS: "## Format\necho '# x' >> src/cart.py\n## Unit\ntrue\n"})
    changed.script("reviewer", finds())

    for command in ("review", "run", "fix", "implement"):
        assert next_command(changed.do(command, code=1)) == "guard approve"

    assert (changed.read("src/cart.py"), changed.roles()) == (COUNTED, ["reviewer"])


def test_no_implementer_starts_when_the_change_is_undone(shop):
    shop.git("switch", "-q", "main")
    shop.write({"src/cart.py": COUNTED})
    shop.do("review")
    shop.write({"src/cart.py": CART})

    assert next_command(shop.do("run")) == "guard abandon"
    assert shop.roles() == ["reviewer"]


def test_a_branch_with_no_change_gets_no_task(shop):
    assert "no task and no change" in shop.do("run", code=1).stderr
    assert not shop.has(".ai/tasks")


def test_an_untracked_file_from_before_the_work_is_not_sent_to_the_reviewer(changed):
    changed.write({"customers.csv": "A customer\n", "src/new.py": "NEW = 1\n"})
    os.utime(changed.root / "customers.csv", (0, 0))

    changed.do("run")

    (prompt,) = changed.prompts("reviewer")
    assert "NEW = 1" in prompt and "A customer" not in prompt

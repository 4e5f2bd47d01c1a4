"""`review` on a branch with no task."""

import pytest

from tests.support.project import CART, COUNTED, NEEDS_CHANGES, next_command


@pytest.fixture
def branch(project):
    project.write({"src/cart.py": COUNTED})
    project.commit("Count the items")
    return project


def test_it_restricts_nothing(branch):
    branch.run("make", "review")
    branch.commit("Records")

    branch.write({"src/pricing.py": "DISCOUNT = 6\n"})
    branch.commit()

    assert "def count" in branch.calls("reviewer")[0]["prompt"]
    assert branch.hook("Write", {"file_path": str(branch.root / "README.md")}).returncode == 0
    assert branch.check("--base", "main") == set()


def test_it_counts_once_a_person_has_approved_its_files(branch):
    branch.run("make", "review")
    tested = branch.run("make", "ai-test")
    branch.commit("Records")
    assert branch.check() == {"evidence"}

    assert "src/cart.py" in branch.person(next_command(tested)).stdout
    branch.commit("Approval")

    assert branch.check() == set() and len(branch.calls()) == 1


def test_the_plan_follows_the_change(branch):
    branch.run("make", "review")
    branch.write({"src/[id].py": "x = 1\n"})

    branch.run("make", "review")

    assert branch.record("plan.json", "feature")["files_to_edit"] == ["src/\\[id].py", "src/cart.py"]


def test_no_fixer_or_formatter_writes_before_an_approval(branch):
    branch.configure({".ai/context/test-commands.md": "## Format\n\n    echo '# x' >> src/cart.py\n"})
    branch.script("reviewer", NEEDS_CHANGES)
    branch.steps("review", code=1)

    assert next_command(branch.steps("fix", code=1)) == "guard approve feature"
    assert branch.read("src/cart.py") == COUNTED and not branch.calls("fixer")


def test_uncommitted_work_on_the_base_branch_is_reviewed(project):
    project.git("switch", "-q", "main")
    project.write({"src/cart.py": CART + "TAX = 7\n"})

    project.steps("review")

    assert "TAX = 7" in project.calls("reviewer")[0]["prompt"]


def test_a_branch_with_no_change_gets_no_task(project):
    assert "nothing to review" in project.steps("review", code=1).output
    assert not (project.root / ".ai/tasks").exists()


def test_the_report_takes_its_reason_from_the_commits(branch):
    message = "Count the items\n\nThe till needs it.\n\nSigned-off-by: Dev <dev@example.invalid>"
    branch.git("commit", "-q", "--amend", "-m", message)
    branch.steps("review")

    branch.steps("report")

    report = branch.read(".ai/tasks/feature/final-report.md")
    assert report.startswith("# Count the items\n\nThe till needs it.\n\n## Verdict")
    assert "from the author's commit messages" in branch.calls("reviewer")[0]["prompt"]

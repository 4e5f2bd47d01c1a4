"""A task from a sentence to a passing `guard check`, and every stop's printed way out."""

import pytest

from tests.support.project import COUNTED, ISSUE, NEEDS_CHANGES, next_command

WRITE = {"write": {"src/cart.py": COUNTED}}
MENDED = {"write": {"src/cart.py": COUNTED.replace("len(prices)", "len(prices or [])")}}
LIMITS = ".ai/policies/stop-conditions.yaml"
CHECKS = ".ai/context/test-commands.md"


def follow(project, command):
    """Paste each printed command, up to and including the commit. Returns them."""
    commands = [command]
    while not commands[-1].startswith("git add"):
        assert len(commands) < 20, commands
        commands.append(next_command(project.person(commands[-1], code=None)))
    project.person(commands[-1])
    return commands


def test_following_each_printed_command_ends_in_a_passing_check(project):
    project.script("reviewer", NEEDS_CHANGES, {})
    project.script("fixer", MENDED)

    stages = [command.split()[1] for command in follow(project, "make plan TASK='Count the items'")]

    rounds = ["capture-diff", "test", "review", "fix", "capture-diff", "test", "review"]
    assert stages == ["plan", "approve", "implement", *rounds, "report", "add"]
    assert project.check() == set()
    committed = {path.rpartition("/")[2] for path in project.git("ls-files", ".ai/tasks").split()}
    assert committed == {
        "task.md",
        "plan.json",
        "plan-approved",
        "review.json",
        "test-result.json",
        "final-report.md",
    }


STOPS = {
    "a file outside the plan": (
        "blocked_policy",
        {"implementer": [{"write": {"src/pricing.py": "x = 1\n"}}]},
        {},
    ),
    "a protected file": ("blocked_policy", {"implementer": [{"write": {"migrations/2.sql": "--\n"}}]}, {}),
    "a secret": ("blocked_policy", {"implementer": [{"write": {".env": "A=1\n"}}, WRITE]}, {}),
    "too many lines": ("blocked_policy", {}, {LIMITS: "max_diff_lines: 2\n"}),
    "too many files": (
        "blocked_policy",
        {"implementer": [{"write": {"tests/a.py": "", "tests/b.py": ""}}]},
        {LIMITS: "max_changed_files: 1\n"},
    ),
    "more files needed": (
        "blocked_context",
        {
            "implementer": [
                {"answer": {"needs_files": ["src/tax rate.py"]}},
                {"write": {"src/tax rate.py": ""}},
            ]
        },
        {},
    ),
    "the fixer needs files": (
        "blocked_context",
        {"reviewer": [NEEDS_CHANGES, {}], "fixer": [{"answer": {"needs_files": ["src/tax.py"]}}, MENDED]},
        {},
    ),
    "a diff that does not fit": (
        "blocked_context",
        {},
        {".ai/policies/context-budget.yaml": "limits: {diff_max_characters: 50}\n"},
    ),
    "a crash": ("failed_agent", {"implementer": [{"exit": 1}, WRITE]}, {}),
    "no change": ("failed_agent", {"implementer": [{}, WRITE]}, {}),
    "no test is found": ("failed_test", {}, {CHECKS: "## Unit\n\n    echo no tests ran in 0.1s\n"}),
    "a blocked review": ("rejected_review", {"reviewer": [{"answer": {"verdict": "blocked"}}]}, {}),
    "a dispute": (
        "rejected_review",
        {
            "reviewer": [NEEDS_CHANGES],
            "fixer": [{"answer": {"rejected": [{"id": ISSUE["id"], "reason": "No."}]}}],
        },
        {},
    ),
    "spent rounds": ("max_retry_exceeded", {"reviewer": [*[NEEDS_CHANGES] * 3, {}], "fixer": [MENDED]}, {}),
}


@pytest.mark.parametrize(("state", "scripts", "files"), STOPS.values(), ids=STOPS)
def test_the_printed_cure_leads_from_each_stop_to_a_passing_check(project, state, scripts, files):
    if files:
        project.configure(files)
    for role, turns in scripts.items():
        project.script(role, *turns)
    project.approve()

    stopped = project.steps("run", code=1)

    assert project.record("state.json")["state"] == state
    follow(project, next_command(stopped))
    assert project.check() == set()


def test_a_fix_for_failing_tests_is_reviewed_again(project):
    project.configure({CHECKS: "## Unit\n\n    echo it broke; grep -q 'or \\[' src/cart.py\n"})
    project.script("fixer", MENDED)
    project.approve()
    project.steps("implement")
    project.steps("review")

    failed = project.steps("test", code=1)

    assert project.record("state.json")["state"] == "failed_test"
    follow(project, next_command(failed))
    assert "it broke" in project.calls("fixer")[0]["prompt"]
    assert len(project.calls("reviewer")) == 2
    assert project.check() == set()


def test_a_planned_migration_is_allowed_only_at_the_end(project):
    project.script("implementer", {"write": {"migrations/0002_tax.sql": "SELECT 1;\n"}})
    project.approve(files=["migrations/0002_*.sql"])

    waiting = project.steps("run")

    assert project.commit(code=1).output.count("[protected]") == 1
    assert follow(project, next_command(waiting))[0] == "guard allow migrations/0002_tax.sql"
    assert project.check() == set()
    assert "**Merge** after" in project.read(".ai/tasks/cart/final-report.md")


def test_generated_changes_spoil_no_review(project):
    formatter = "## Format\n\n    tr -d '\\t' < src/cart.py > build.log && cat build.log > src/cart.py\n"
    project.configure({CHECKS: project.read(CHECKS) + formatter})
    changed = {"src/cart.py": COUNTED + "\t\n", "pyproject.toml": "[project]\n", "uv.lock": "pinned-thing\n"}

    project.finish(write=changed, files=["src/cart.py", "pyproject.toml"])
    project.commit()

    assert "\t" not in project.read("src/cart.py")
    assert [("uv.lock" in c["prompt"], "pinned-thing" in c["prompt"]) for c in project.calls("reviewer")] == [
        (True, False)
    ]
    assert project.check() == set()


def test_run_leaves_each_decision_to_a_person(project):
    head = project.git("rev-parse", "HEAD")

    project.steps("run", "cart", "--goal", "Count items")
    assert (project.status()["state"], project.calls("implementer")) == ("plan_approval", [])
    project.person("make approve")
    project.steps("run")
    project.steps("run")

    assert project.status()["state"] == "waiting_human"
    assert [call["role"] for call in project.calls()] == ["planner", "implementer", "reviewer"]
    assert project.git("rev-parse", "HEAD") == head


def test_a_low_risk_task_needs_no_approval_but_is_bound_by_its_plan(project):
    project.steps("run", "cart", "--goal", "Count items", "--risk", "low")
    project.commit()

    assert project.status()["state"] == "completed"
    assert project.hook("Write", {"file_path": "src/pricing.py"}).returncode == 2
    assert project.check() == set()


def test_a_waiver_lapses_when_the_content_changes(project):
    project.script("reviewer", {"answer": {"verdict": "blocked"}})
    project.approve()
    project.person(next_command(project.steps("run", code=1)))
    assert project.status()["state"] == "final_review"

    project.write(MENDED["write"])

    assert project.status()["state"] == "reviewing"


@pytest.mark.parametrize("stage", ["implement", "capture-diff", "review", "fix", "test"])
def test_no_stage_runs_before_the_plan_is_approved(project, stage):
    project.steps("task", "cart", "--files", "src/cart.py")
    project.write(WRITE["write"])

    assert "guard approve cart" in project.steps(stage, code=1).stderr
    assert project.calls() == []

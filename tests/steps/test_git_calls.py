"""A stage asks git nothing twice without need."""

from tests.support.project import COUNTED, NEEDS_CHANGES

MOST_PROCESSES = 20


def git_calls(project, *words):
    trace = project.folder / "trace"
    trace.unlink(missing_ok=True)
    project.steps(*words, env={"GIT_TRACE": str(trace)}, code=None)
    return [row for row in trace.read_text().split("\n") if "built-in: git " in row]


def test_each_stage_keeps_to_its_budget_of_git_processes(project):
    project.configure({"AGENTS.md": "Be brief. @docs/style.md\n", "docs/style.md": "Use tabs.\n"})
    project.guard("init")
    project.script("reviewer", NEEDS_CHANGES, {})
    project.script("fixer", {"write": {"src/cart.py": COUNTED + "EMPTY = 0\n"}})

    stages = [git_calls(project, "plan", "cart", "--goal", "Count items")]
    project.person("guard approve cart")
    for stage in ("implement", "capture-diff", "test", "review", "fix", "test", "review", "report"):
        stages.append(git_calls(project, stage))

    assert project.status()["stages"]["review"] == "passed"
    assert max(map(len, stages)) <= MOST_PROCESSES, list(map(len, stages))
    for calls in stages:
        assert sum("git write-tree" in call for call in calls) <= 2
        assert sum("refs/remotes/origin/HEAD" in call for call in calls) == 1

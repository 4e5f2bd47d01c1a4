"""A stage asks git nothing twice without need."""

MOST_PROCESSES = {"implement": 24, "review": 31, "test": 33, "report": 14}


def test_each_stage_keeps_to_its_budget_of_git_processes(project):
    project.steps("plan", "cart", "--goal", "Count items")
    project.person("guard approve cart")

    for stage, most in MOST_PROCESSES.items():
        trace = project.folder / f"{stage}.trace"
        project.steps(stage, env={"GIT_TRACE": str(trace)})

        calls = [row for row in trace.read_text().split("\n") if "built-in: git " in row]
        assert 0 < len(calls) <= most, stage
        assert sum("git write-tree" in call for call in calls) <= 2, stage
        assert sum("refs/remotes/origin/HEAD" in call for call in calls) == 1, stage

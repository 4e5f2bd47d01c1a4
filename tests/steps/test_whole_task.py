"""A task from a sentence to a passing `guard check`, through Make."""

from tests.support.project import COUNTED, NEEDS_CHANGES


def next_command(done):
    return done.stdout.rstrip().split("\n")[-1].removeprefix("Next: ")


def test_following_each_printed_command_ends_in_a_passing_check(project):
    project.script("reviewer", NEEDS_CHANGES, {})
    project.script("fixer", {"write": {"src/cart.py": COUNTED.replace("len(prices)", "len(prices or [])")}})
    commands = ["make plan TASK='Count the items'"]
    while not commands[-1].startswith("git add") and len(commands) < 20:
        done = project.person(commands[-1], code=None)
        print(done.output)
        commands.append(next_command(done))
    project.person(commands[-1])

    stages = [command.split()[1] for command in commands]
    rounds = ["capture-diff", "review", "fix", "capture-diff", "review"]
    assert stages == ["plan", "approve", "implement", *rounds, "test", "report", "add"]
    assert project.check() == set()
    assert project.git("status", "--porcelain") == ""
    print(project.read(".ai/tasks/count-the-items/final-report.md"))

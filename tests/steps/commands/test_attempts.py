import re

from tests.support.project import COUNTED, next_command


def test_the_chosen_attempt_keeps_its_evidence(project):
    project.route({"reviewer": {"provider": "one", "fallback": "two"}})
    project.script(
        "implementer", {"write": {"src/cart.py": COUNTED}, "sh": "git branch --show-current > tests/by.txt"}
    )
    project.approve()
    before = project.git("status", "--porcelain")

    shown = project.run("make", "implement", "ATTEMPTS=one,two")

    assert project.git("status", "--porcelain") == before
    assert re.search(r"(?m)^Review +passed +passed\n(.*\n)+Diffstat +2 files changed.* 2 files", shown.stdout)
    assert sorted(call["provider"] for call in project.calls("reviewer")) == ["one", "two"]
    assert next_command(project.steps("run")) == next_command(shown)
    project.person(next_command(shown))
    assert "Stash or undo" in project.steps("choose", "--attempts", "two", code=1).stderr
    project.steps("run")
    project.commit()
    assert project.read("tests/by.txt") == "guard/cart-one\n"
    assert project.record("review.json")["provider"] == "two" and len(project.calls()) == 4
    assert project.check() == set()


def test_an_unknown_provider_makes_no_worktree(project):
    project.approve()

    project.steps("implement", "--attempts", "one,nobody", code=2)

    assert project.git("branch", "--list", "guard/*") == ""

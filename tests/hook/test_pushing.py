"""The dialog at an agent's own `git push`, and what its yes lets through."""

import pytest

from tests.support.project import COUNTED, SECRET

PUSH = "git push -q origin HEAD"
QUESTIONS = {
    "git push": ["Push feature to origin?"],
    "git push -u origin HEAD 2>&1 | tail -3": ["Push feature to origin?"],
    'git push origin "$(git branch --show-current)"': ["Push feature to origin?"],
    "git -C src push -o ci.skip fork feature:topic": ["Push topic to fork?"],
    "git switch -c next && git push -u origin HEAD": ["Push next to origin?"],
    "git push --force-with-lease": ["FORCE-push feature to origin, replacing what is there?"],
    "git push origin --delete old": ["DELETE old on origin?"],
    "git push origin :old feature": ["DELETE old on origin?", "Push feature to origin?"],
    "git push --tags": ["Push refs/tags/* to origin?"],
    "git push --follow-tags": ["Push feature to origin?", "Push refs/tags/* to origin?"],
    "git push --mirror": ["FORCE-push refs/* to origin, replacing what is there?"],
}


def pushed(agent):
    """The subject of each branch on the remote, other than `main`."""
    rows = agent.project.git("-C", ".git/origin.git", "branch", "--format=%(refname:short) %(subject)")
    return dict(row.split(" ", 1) for row in rows.splitlines() if not row.startswith("main "))


def commit(agent, subject, *options):
    agent.project.git("commit", "-qn", "--allow-empty", "-m", subject, *options)


def test_the_dialog_names_the_remote_each_ref_and_any_force(agent):
    for command, questions in QUESTIONS.items():
        rows = agent.types(command).reason.splitlines()
        assert [row.removeprefix("guard [push]: ") for row in rows if "[push]" in row] == questions, command


def test_the_dialog_lists_the_commits_and_what_ci_will_say(agent):
    agent.project.slip({"src/cart.py": COUNTED})

    reason = agent.types(PUSH).reason

    assert "1 commit(s): Work." in reason
    assert "CI will FAIL" in reason and "[evidence]" in reason
    assert agent.project.check() == {"evidence"}
    assert "What CI will say is not known" in agent.types(f"git rebase main && {PUSH} -f").reason


def test_a_commit_its_push_and_a_pull_request_take_one_yes(bound):
    bound.project.write({"src/cart.py": COUNTED})
    bound.does("guard run")
    command = f"git add -A && git commit -qm Count && {PUSH}"

    reason = bound.types(f"{command} && gh pr create --fill").reason
    bound.goes_ahead(bound.types(command))

    for words in ("Push feature to origin?", "[github]", "has yet to make its commit", "CI will pass."):
        assert words in reason
    assert pushed(bound) == {"feature": "Count"}
    assert bound.project.check() == set()


def test_a_push_is_forced_only_if_that_was_shown(agent):
    commit(agent, "First")
    agent.goes_ahead(agent.types(PUSH))
    commit(agent, "Second", "--amend")
    plain = agent.types(PUSH)
    plain.input["command"] += " --force"

    assert "not asked about a forced push" in agent.goes_ahead(plain, code=1)
    assert pushed(agent) == {"feature": "First"}
    agent.goes_ahead(agent.types(f"{PUSH} --force-with-lease"))
    assert pushed(agent) == {"feature": "Second"}


@pytest.mark.parametrize("stray", ["origin HEAD:stray", "fork HEAD"])
def test_a_yes_covers_no_other_ref_or_remote(agent, stray):
    commit(agent, "First")
    agent.project.git("remote", "add", "fork", "./.git/origin.git")
    agent.project.install("release", f"git push -q {stray}")

    assert "was not asked about" in agent.goes_ahead(agent.types(f"release && {PUSH}"), code=1)
    assert pushed(agent) == {}


def test_a_yes_ends_with_its_call(agent):
    call = agent.types(PUSH)
    agent.goes_ahead(call)
    commit(agent, "Later")

    output = agent.blocked_push(call.input["command"])

    assert "guard-refuses-pushes" in output
    assert pushed(agent)["feature"] != "Later"


def test_no_yes_pushes_a_secret(agent):
    earlier = agent.types(PUSH)
    agent.project.slip({"key.py": f"KEY = '{SECRET}'\n"})
    later = agent.types(PUSH)

    assert "[secret] key.py" in agent.goes_ahead(earlier, code=1)
    assert later.verdict == "deny"
    assert pushed(agent) == {}


def test_a_yes_pushes_tags_and_deletes_a_branch(agent):
    agent.project.sh("git tag v1; git push -q origin HEAD:old")

    agent.goes_ahead(agent.types("git push -q --tags && git push -q origin :old"))

    assert agent.project.git("ls-remote", "--refs", "origin").split()[1::2] == [
        "refs/heads/main",
        "refs/tags/v1",
    ]


def test_a_yes_to_guard_push_gets_past_the_push_block(agent):
    commit(agent, "First")

    agent.goes_ahead(agent.types("guard push"))

    assert pushed(agent) == {"feature": "First"}

"""`status`, `done` and `abandon`, and a task that lands or goes to another clone."""

import json

import pytest

from tests.steps.shop import RECORDS
from tests.support.project import COUNTED, next_command


def test_status_and_the_records_keep_their_documented_fields(passed):
    status = json.loads(passed.do("status --format json").stdout)

    assert status.keys() >= {"task", "state", "reason", "next", "branch", "worktree", "scope", "stages"}
    assert status["tasks"] == [{"task": "cart", "state": "waiting_human", "branch": "feature"}]
    assert list(status["stages"]) == ["plan", "approve", "implement", "review", "fix", "test", "report"]
    assert status["next"] == ["git add -A && git commit -m 'Count items'", "guard push", "guard done"]
    assert passed.record("state.json")["state"] == "waiting_human"
    assert passed.record("review.json").keys() >= {"provider", "vendor", "model", "flags", "not_reviewed"}
    for name in ("implementation.json", "diff.patch", "diff-stat.txt", "changed-files.txt", "reviewer.log"):
        assert passed.read(f"{RECORDS}/{name}")


@pytest.mark.parametrize("command", ["done", "abandon"])
def test_only_a_person_who_says_yes_closes_a_task(begun, command):
    begun.agent(command, code=2)
    begun.do(command, typing="\n", code=1)
    assert not begun.may_write("README.md")

    begun.do(command)

    assert begun.may_write("README.md")
    assert begun.record("state.json")["closed"]


def test_abandon_takes_only_the_records_out_of_git(passed):
    passed.git("add", "-A")

    passed.do("abandon")

    assert passed.git("status", "--porcelain") == "M  src/cart.py"
    assert "Count items" in passed.read(f"{RECORDS}/abandoned/task.md")
    assert "is at abandoned" in passed.do("implement cart", code=1).stderr


def test_a_stage_reopens_a_task_that_is_done(passed):
    passed.do("done")
    passed.write({"src/cart.py": COUNTED + "more = 1\n"})
    assert (passed.state(), passed.ci()) == ("completed", {"evidence"})

    passed.do("review cart")
    passed.do("run")

    assert passed.ci() == set()


def test_after_a_push_the_next_command_is_done(passed):
    passed.commit()
    passed.add_origin()
    passed.git("push", "-q", "origin", "feature")

    assert passed.status()["next"] == ["guard done"]


def test_on_another_branch_the_next_command_goes_back(passed):
    passed.commit()
    passed.git("switch", "-q", "main")

    assert passed.state() == "waiting_human"
    assert next_command(passed.do("test cart", code=1)) == "git switch feature"
    assert passed.may_write("README.md")


def test_after_a_squash_every_command_agrees_that_the_task_has_landed(passed):
    passed.commit()
    passed.sh("git switch -q main; git merge -q --squash feature; git commit -qm All; git switch -q feature")

    assert passed.state() == "completed"
    assert next_command(passed.do("implement", code=1)) == "guard done"
    assert passed.may_write("README.md")


def test_another_clone_takes_the_task_on_from_its_records(passed):
    passed.commit()
    passed.sh("git clone -q . ../clone; git -C ../clone remote set-head origin main")

    passed.do("run", cwd="../clone")

    assert passed.calls() == []
    assert not passed.may_write("README.md", cwd="../clone")


def test_damaged_files_and_a_new_empty_repository_cost_no_evidence(passed):
    passed.sh("git clean -fdxq .ai/tasks; git init -q scratch")
    passed.sh("""printf '\\n{"kind": "fai' >> .git/guard/journal/cart.jsonl""")
    passed.write({f"{RECORDS}/state.json": "{", f"{RECORDS}/review.json": "{}"})

    passed.do("run")

    assert (passed.state(), passed.calls()) == ("waiting_human", [])
    assert passed.record("review.json")["verdict"] == "pass"

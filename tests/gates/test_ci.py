"""Which commits `guard check` judges, when it cannot judge, and what judging costs."""

import json
import subprocess

import pytest

from tests.support.evidence import NO_TASK, POLICY, STAGED, WORKFLOW


@pytest.fixture
def trial(finished):
    """CI has checked out the merge of `feature` into a newer base."""
    finished.on_main({"README.md": "# Shop 2\n"})
    finished.sh("git switch -q --detach main; git merge -q --no-ff feature")
    return finished


def pull_request(clone, ref):
    clone.write(
        {"../event.json": json.dumps({"pull_request": {"head": {"sha": clone.git("rev-parse", ref)}}})}
    )
    return {"GITHUB_EVENT_PATH": str(clone.folder / "event.json")}


def test_a_pull_request_is_judged_by_its_own_head(trial):
    gitlab = {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": trial.git("rev-parse", "feature")}
    assert trial.check(env=pull_request(trial, "feature")) == trial.check(env=gitlab) == set()
    assert trial.check() == {"evidence"}


def test_a_head_that_is_itself_a_merge_is_judged_whole(trial):
    trial.sh(f"echo x >> {WORKFLOW}; git commit -qan --amend --no-edit")
    assert "protected" in trial.check(env=pull_request(trial, "HEAD"))


def test_a_shallow_clone_cannot_be_judged_until_it_is_deepened(finished):
    finished.git("clone", "-q", "--depth=1", "--no-single-branch", finished.root.as_uri(), "../shallow")
    shallow = finished.at("shallow")
    assert "git fetch --unshallow" in shallow.error("--base", "origin/main")
    assert "this clone is shallow" in shallow.error("--base", "origin/feature")
    assert shallow.check(*STAGED) == set()
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.check("--base", "origin/main", "--require-task") == set()


def test_an_empty_range_is_not_clean(guarded):
    assert "nothing differs from main" in guarded.error()


def test_an_unrelated_base_cannot_be_judged(guarded):
    guarded.sh("git checkout -q --orphan other; git commit -qnm Other")
    assert "shares no history with main" in guarded.error()


def test_a_broken_policy_in_the_base_is_named_with_its_side(finished):
    finished.on_main({POLICY: "version: 1\nsecrets: .env\n"})
    assert f"main:{POLICY}:2" in finished.error()


def test_the_work_tree_plays_no_part(finished):
    finished.sh("rm -r .ai; echo x >> src/cart.py; git add -f .env")
    assert finished.check() == set()


def grow(clone, size):
    """`size` more commits, each with a planned file and an allowed one."""
    first = len(list(clone.root.glob("tests/*.txt")))
    for number in range(first, first + size):
        clone.write({f"migrations/{number}.sql": "x\n", f"tests/{number}.txt": "x\n"})
        clone.decide(f"allow migrations/{number}.sql")
        clone.slip({"tests/test_cart.py": f"{number}\n"})


def test_the_number_of_git_processes_does_not_grow_with_files_or_commits(finished, monkeypatch):
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **more: started.append(argv) or run(argv, **more))
    counts = []
    for size in (1, 2):
        grow(finished, size)
        started.clear()
        finished.check()
        counts.append(len(started))
    assert counts[0] == counts[1] < 30


def test_records_that_were_left_out_of_the_commit_are_pointed_to(approved):
    approved.write({"src/cart.py": "x\n"})
    approved.git("commit", "-qam", "Work")
    assert "Records that are not committed" in approved.outcome()["summary"]
    assert "not committed" not in approved.outcome(*NO_TASK)["summary"]
    approved.git("clean", "-fdq")
    assert "not committed" not in approved.outcome()["summary"]

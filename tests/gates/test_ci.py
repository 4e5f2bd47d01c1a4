"""Which commits `guard check` judges, when it cannot judge, and what judging costs."""

import json
import subprocess
import sys

import pytest

from tests.support.evidence import NO_TASK, POLICY, STAGED, WORKFLOW


@pytest.fixture
def trial(finished):
    """CI has checked out the merge of `feature` into a newer base."""
    finished.on_main({"README.md": "# Shop 2\n"})
    finished.sh("git switch -q --detach main; git merge -q --no-ff feature")
    return finished


def event(clone, text):
    (clone.folder / "event.json").write_text(text)
    return {"GITHUB_EVENT_PATH": str(clone.folder / "event.json")}


def pull_request(clone, ref):
    return event(clone, json.dumps({"pull_request": {"head": {"sha": clone.git("rev-parse", ref)}}}))


def test_a_pull_request_is_judged_by_its_own_head(trial):
    by_ref = {"GITHUB_REF": "refs/pull/7/merge", "GITHUB_SHA": trial.git("rev-parse", "HEAD")}
    gitlab = {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": trial.git("rev-parse", "feature")}
    for env in (pull_request(trial, "feature"), by_ref, gitlab):
        assert trial.check(env=env) == set()
    assert trial.check() == {"evidence"}


def test_a_head_that_only_looks_like_a_trial_merge_is_judged_itself(trial):
    trial.sh(f"echo x >> {WORKFLOW}; git commit -qan --amend --no-edit")
    ref = {"GITHUB_REF": "refs/pull/7/merge"}
    for env in (
        ref | pull_request(trial, "HEAD"),
        ref | {"GITHUB_SHA": "1" * 40},
        {"GITHUB_REF": "refs/heads/fix/merge"},
        {"GITHUB_REF": "refs/pull/7/head"},
        {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": ""},
    ):
        assert "protected" in trial.check(env=env)


@pytest.mark.parametrize("text", ["", "[", "[]", '{"pull_request": null}', '{"pull_request": {"head": 1}}'])
def test_an_event_that_names_no_head_leaves_head_to_be_judged(trial, text):
    assert trial.check(env=event(trial, text)) == {"evidence"}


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
    for size in (2, 6):
        grow(finished, size)
        started.clear()
        finished.check()
        counts.append(len(started))
    assert counts[0] == counts[1] < 25


def calls_made(action):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(None)
    return count


def test_the_work_grows_in_step_with_the_files(approved):
    costs = []
    for size in (1, 100, 300):
        planned = [f"src/{number}.py" for number in range(size)]
        approved.alter("plan.json", files_to_edit=planned)
        approved.decide("approve")
        approved.write(dict.fromkeys([*planned, *(f"migrations/{name}" for name in planned)], "x\n"))
        approved.decide("allow migrations")
        approved.slip()
        approved.check(*NO_TASK)  # so that no cost of a first call is counted
        costs.append(calls_made(approved.check))
        approved.git("rm", "-rq", ".ai/allowances")
    assert costs[2] - costs[0] < 3.3 * (costs[1] - costs[0])


def test_records_that_were_left_out_of_the_commit_are_pointed_to(approved):
    approved.write({"src/cart.py": "x\n"})
    approved.git("commit", "-qam", "Work")
    assert "Records that are not committed" in approved.outcome()["summary"]
    assert "not committed" not in approved.outcome(*NO_TASK)["summary"]
    approved.git("clean", "-fdq")
    assert "not committed" not in approved.outcome()["summary"]


def test_a_pull_requests_head_that_is_checked_out_itself_is_judged_as_it_is(finished):
    env = {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": finished.git("rev-parse", "HEAD")}
    assert finished.check(env=env) == set()

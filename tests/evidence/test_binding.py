"""Which branch a task binds."""

import pytest


def is_bound(clone):
    return clone.hook("Write", {"file_path": str(clone.root / "README.md")}).returncode == 2


@pytest.mark.parametrize(
    "script",
    [
        "git reflog expire --expire=all --all",
        "git commit -qn --allow-empty -m On; git reflog delete --rewrite feature@{1}",
        "git commit -qn --allow-empty -m On; git switch -qC feature main",
        "git stash -qa",
        "git pack-refs --all",
        "git branch -m feature/inner",
    ],
)
def test_a_task_still_binds_its_branch_after(approved, script):
    approved.sh(script)
    assert is_bound(approved)


def test_a_name_that_looks_the_same_when_encoded_is_another_branch(approved):
    approved.git("branch", "-m", "a/b")
    assert is_bound(approved)
    approved.git("switch", "-qc", "a%2Fb")
    assert not is_bound(approved)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2, "tasks": {}}'])
def test_a_binding_that_cannot_be_read_is_an_error(approved, text):
    approved.write({".git/guard/branches/feature.json": text})
    assert is_bound(approved)
    assert "broken or from a newer guard" in approved.error("--staged")


def test_a_renamed_branch_keeps_its_task_when_its_old_name_is_taken(approved):
    approved.sh("git branch -m old; git branch feature main")
    assert is_bound(approved)
    approved.git("switch", "-q", "feature")
    assert not is_bound(approved)


def test_a_renamed_branch_does_not_take_the_task_of_its_old_names_next_owner(guarded):
    guarded.sh("git branch -m old; git switch -qc feature main")
    guarded.approve()
    guarded.git("switch", "-q", "old")
    assert not is_bound(guarded)
    guarded.git("switch", "-q", "feature")
    assert is_bound(guarded)

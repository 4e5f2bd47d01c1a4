"""The effects that say what to keep before a call, and whether to look at the work tree after it."""

import subprocess

import pytest

from guard.effects import BACKGROUND, DISCARD, MAY_WRITE, REMOVE, WRITE
from tests.cases import project


def targets(command, kind, cwd=None):
    found = [effect.target for effect in project.effects(command, cwd) if effect.kind == kind]
    return {path.removeprefix(str(cwd or project.app())).removeprefix("/") or "." for path in found}


@pytest.mark.parametrize(
    "command",
    [
        "cd src && ls -la | head -3; [ -f a ] && wc -l a 2>/dev/null",
        "find . -name '*.py' | xargs grep -n total",
        "timeout 5 env A=1 bash -c 'sed -n 1p Makefile'",
        "git status; git log -3; git diff; git branch -a; git stash list; git worktree list",
        "gh pr view 1 --json title | jq .title",
    ],
)
def test_a_call_that_only_reads_changes_nothing(command):
    assert {effect.kind for effect in project.effects(command)}.isdisjoint(
        {WRITE, MAY_WRITE, REMOVE, DISCARD}
    )


@pytest.mark.parametrize(
    "command",
    [
        "some-tool",
        "python3 -c pass",
        "node --test",
        "timeout 5 pytest",
        "uv sync",
        "git add .",
        "git stash",
        "git branch topic",
        "git some-extension",
        "guard restore 1",
        "sh missing.sh",
        "echo > $(some-tool)/a",
        "find . -name '*.py' -exec some-tool {} +",
    ],
)
def test_any_other_call_may_write(command):
    assert targets(command, MAY_WRITE) == {"."}


@pytest.mark.parametrize(
    ("command", "removed"),
    [
        ("rm -rf web ci-link.yml", {"web", "ci-link.yml"}),
        ("rm -rf web/$(some-tool)", set()),
        ("truncate -s 0 Makefile; truncate -s 9 README.md", {"Makefile"}),
        ("find web -type f -delete", {"web/index.js"}),
        ("mv README.md Makefile", {"Makefile"}),
        ("mv Makefile old; mv README.md Makefile", set()),
        ("rsync -a --delete certs/ web", {"web/index.js"}),
        ("python3 -c 'import shutil; shutil.rmtree(\"web\")'", {"web"}),
        ("cd migrations && git clean -f", {"migrations/0003_draft.sql"}),
    ],
)
def test_a_deletion_names_its_paths(command, removed):
    assert targets(command, REMOVE) == removed


@pytest.mark.parametrize(
    ("command", "discarded"),
    [
        ("git checkout -- src", {"src"}),
        ("git restore '*.py'", {"."}),
        ("git restore --staged .", set()),
        ("git switch --discard-changes main", {"."}),
        ("git reset --hard HEAD~1", {".", ".git"}),
        ("git rm -f Makefile", {"Makefile"}),
        ("git stash clear", {".git"}),
        ("git branch -D old", {".git"}),
        ("git update-ref -d refs/heads/old", {".git"}),
    ],
)
def test_git_names_what_it_discards(command, discarded):
    assert targets(command, DISCARD) == discarded


def test_removing_a_work_tree_deletes_only_uncommitted_work(tmp_path):
    root = tmp_path.resolve()
    setup = "git init -q && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty"
    subprocess.run(f"{setup} && git worktree add -q side", shell=True, cwd=root, check=True)
    assert targets("git worktree remove -f side", REMOVE, root) == set()
    (root / "side/notes").write_text("a")
    assert targets("git worktree remove -f side", REMOVE, root) == {"side"}


@pytest.mark.parametrize(
    ("command", "goes_on"),
    [
        ("some-tool &", True),
        ("a & b & wait", False),
        ("a & b & wait $!", True),
        ("sh -c 'a &'; wait", True),
        ("setsid some-tool", True),
        ("tmux new -d some-tool", True),
    ],
)
def test_a_program_that_outlives_the_call_is_noted(command, goes_on):
    assert bool(targets(command, BACKGROUND)) == goes_on

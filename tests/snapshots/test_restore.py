"""A call may discard work, since a snapshot holds it. The loss is announced, and nothing else is."""

import json
import os

import pytest

from tests.support.project import CART, SECRET

MINE = CART + "# an afternoon of my own work\n"
NOTES = "".join(f"Thought {number}: carts need a count.\n" for number in range(20))


@pytest.mark.parametrize(
    ("prepare", "discard", "show"),
    [
        ("", "git reset --hard; false", "cat src/cart.py"),
        ("", "git show HEAD:src/cart.py > src/cart.py", "cat src/cart.py"),
        ("", "git checkout src && sed -i s/sum/max/ src/cart.py", "cat src/cart.py"),
        ("", "git stash && git stash drop", "cat src/cart.py"),
        ("git add -A; git restore -s @ src", "git reset", "git show :src/cart.py"),
        ("mv src/cart.py new; git add new; rm new", "git reset --hard", "git show :new"),
        ("git stash", "git stash clear; git gc -q --prune=now", "git stash show -p"),
        ("git commit -nam x; git branch mine; git reset --hard @~", "git branch -D mine", "git show mine"),
        ("git commit -nam x", "git reset --hard @~", "git log -p --branches"),
        ("git switch -d; git commit -nam x", "git switch feature", "git log -p --branches"),
        ("mkdir -p d/log; mv src/cart.py d/log/a; echo d/ > .git/info/exclude", "rm -r d", "cat d/log/a"),
        ("git init lib; mv src/cart.py lib", "rm -rf lib", "cat lib/cart.py"),
        ("git update-index --assume-unchanged src/cart.py", "rm -r src", "cat src/cart.py"),
        ("mv src/cart.py ~/.zshrc", "echo 'export A=1' > ~/.zshrc", "cat ~/.zshrc"),
        ("mv src/cart.py './-a\nb 100%'", "git clean -fd", "cat ./-a*"),
        ("head -c 2000000 /dev/zero >> src/cart.py", "git checkout src", "head -c 99 src/cart.py"),
    ],
)
def test_the_printed_command_brings_lost_work_back_and_leaves_later_edits(guarded, prepare, discard, show):
    guarded.write({"src/cart.py": MINE, "README.md": "# Shop\n\nBefore\n"})
    guarded.git("commit", "-qnm", "Describe", "README.md")
    guarded.sh(prepare)

    call = guarded.shell(discard)
    guarded.write({"README.md": "Later\n"})
    guarded.guard(*call.restore.split()[1:])

    assert "an afternoon" in guarded.sh(show).stdout
    assert guarded.read("README.md") == "Later\n"


def test_a_folder_comes_back_whole(guarded):
    guarded.write({"pkg/__init__.py": "", "pkg/work.py": NOTES, "pkg/copy.txt": MINE, "other.txt": MINE})
    guarded.sh("mkdir pkg/empty; ln -s work.py pkg/link; chmod 600 pkg/work.py; chmod 750 pkg")
    listing = "find pkg -printf '%p %m %y %l\\n' | sort"
    before = guarded.sh(listing).stdout

    guarded.sh(guarded.shell("rm -r pkg").restore)

    assert guarded.sh(listing).stdout == before


def test_work_in_a_submodule_is_kept(guarded):
    guarded.sh("git clone -q . ../library; git -c protocol.file.allow=always submodule add -q ../library lib")
    guarded.slip()
    guarded.write({"lib/src/cart.py": MINE})

    guarded.shell("git submodule update --force")
    guarded.guard("restore", "1", "lib/src/cart.py")

    assert guarded.read("lib/src/cart.py") == MINE


@pytest.mark.parametrize(
    "commands",
    [
        ["echo more >> notes.txt", "sed -i s/Thought/Idea/ notes.txt", "reformat", "mv notes.txt moved.txt"],
        ["mv notes.txt moved.txt && echo more >> moved.txt", "git add -A", "git mv moved.txt again.txt"],
        ["grow", "grow", "rm -r build server", "git add -A; git commit -m x", "git commit --amend -m y"],
        ["git add -A; git commit -m x; git switch other", "git switch feature", "git reset @~"],
        ["git stash -u", "git merge other", "git stash pop", "git stash", "git stash apply; git stash drop"],
        ["git merge --no-commit --no-ff other", "git merge --abort", "git merge --squash other"],
        ["git merge conflicting", "git merge --abort"],
        ["git rebase --autostash conflicting", "git rebase --abort", "git rebase --autostash other"],
        ["git rebase --autostash conflicting", "echo c > README.md; git add -u", "git rebase --continue"],
        ["git branch -m conflicting renamed", "git branch -D merged"],
    ],
    ids=lambda commands: commands[0],
)
def test_ordinary_work_is_met_with_silence(guarded, commands):
    guarded.sh("""
        git switch -qc other; echo new > migrations/0001_init.sql; git commit -qnam other
        git switch -qc conflicting main; echo b > README.md; git commit -qnam conflicting
        git switch -q feature; git branch merged; echo a > README.md; echo a > src/pricing.py
        git commit -qnam feature
        printf 'dev.db\nserver\n' > .git/info/exclude
    """)
    guarded.write({"notes.txt": NOTES, "src/cart.py": MINE, "picture.png": os.urandom(1_100_000)})
    guarded.write({"dev.db": b"\0rows", "build/app.js": "made", "server": b"\x7fELF"})
    guarded.install("reformat", "sed -i 's/ /\\n  /g' notes.txt")
    guarded.install("grow", "head -c 1100000 /dev/urandom >> dev.db")

    calls = [guarded.shell(command) for command in commands]

    assert [call.refusal + call.told for call in calls] == [""] * len(commands)


def test_a_conflict_that_a_person_has_resolved_is_work(guarded):
    guarded.sh("git switch -qc other; echo b > README.md; git commit -qnam b; git switch -q feature")
    guarded.sh("echo a > README.md; git commit -qnam a; git merge other || true")
    guarded.write({"README.md": NOTES})

    guarded.sh(guarded.shell("git merge --abort").restore)

    assert guarded.read("README.md") == NOTES


def test_a_restore_can_be_undone(guarded):
    guarded.write({"src/cart.py": MINE})
    call = guarded.shell("git checkout src")
    guarded.write({"src/cart.py": "newer\n"})

    undo = guarded.sh(call.restore).stdout.split()[-1].rstrip(".")
    guarded.guard("restore", undo)

    assert guarded.read("src/cart.py") == "newer\n"


def test_restoring_a_folder_keeps_the_edits_that_it_had(guarded):
    guarded.write({"src/cart.py": MINE})
    guarded.shell("rm src/pricing.py")

    guarded.guard("restore", "1", "src")

    assert guarded.git("status", "--short") == "M src/cart.py"


def test_a_file_that_cannot_be_restored_stops_no_other(guarded):
    guarded.write({"notes/a.txt": NOTES, "b.txt": MINE})
    guarded.shell("rm -r notes b.txt")
    (guarded.root / "notes").symlink_to(guarded.home)

    assert "a link has replaced its folder" in guarded.guard("restore", "1", code=1).stdout
    assert not (guarded.home / "a.txt").exists()
    assert guarded.read("b.txt") == MINE


def test_the_list_says_what_each_would_bring_back(guarded):
    guarded.write({"src/cart.py": MINE})
    guarded.shell("git checkout src")
    guarded.shell("touch src/new.py")

    _, newest, loss, oldest, _ = guarded.guard("restore").stdout.splitlines()

    assert [row.split()[-1] for row in (newest, loss, oldest)] == ["nothing", "src/cart.py", "src/cart.py"]
    assert "`guard restore` lists them" in guarded.guard("restore", "../7", code=2).stderr


def test_a_checkpoint_of_the_last_release_restores_by_its_id(guarded):
    oid = guarded.git("hash-object", "--stdin", stdin=MINE)
    old = {"root": str(guarded.root), "reason": "a command", "head": guarded.git("rev-parse", "HEAD")}
    old |= {"branches": {}, "stashes": {}}
    old["files"] = {"notes.txt": {"version": f"100644 {oid}", "staged": "", "stamp": "1 2 600"}}
    folder = ".git/guard/checkpoints"
    guarded.write({f"{folder}/c0ffee12.json": json.dumps(old), f"{folder}/contents/{oid}": MINE})

    guarded.guard("restore", "c0ffee12")

    assert guarded.read("notes.txt") == MINE


def test_the_store_is_private_and_outside_the_repository(guarded):
    guarded.shell("make")
    store = guarded.home / ".local/state/guard"

    assert store.stat().st_mode & 0o077 == 0
    assert SECRET not in guarded.git("cat-file", "--batch-all-objects", "--batch")
    assert "[secret]" in guarded.shell(f"cat {next((store / 'kept').iterdir())}").refusal
    assert "[hook-skip]" in guarded.shell(f"rm -r {store}").refusal


def test_a_call_that_only_reads_takes_no_snapshot(guarded):
    guarded.shell("git status && git diff | head; ls -l; grep -rn total src")

    assert "no snapshot yet" in guarded.guard("restore").stdout


def test_removing_a_worktree_keeps_what_git_ignores_in_it(guarded):
    guarded.git("worktree", "add", "-q", "../home/other")
    guarded.write({".git/info/exclude": "*.db\n", "../home/other/dev.db": "rows\n"})

    guarded.run("sh", "-c", guarded.shell("git worktree remove ../home/other").restore)

    assert guarded.read("../home/other/dev.db") == "rows\n"


def test_a_restore_says_what_it_deletes_and_knows_a_mistyped_path(guarded):
    guarded.shell("touch README.md")
    guarded.write({"later.txt": "new\n"})

    assert "no such file" in guarded.guard("restore", "1", "src/crat.py", code=1).stdout
    assert "later.txt is deleted" in guarded.guard("restore", "2", "later.txt").stdout

"""What git gets wrong when it is asked naively."""

import os

import pytest

from guard.errors import GuardError
from guard.util import git, objects
from guard.util.git import ABSENT

ODD = ['q"uote', "new\nline", "tab\t", "장바구니", "[id]", ":colon", "-dash", "back\\slash"]


@pytest.fixture
def root(guarded):
    with guarded.entered():
        yield str(guarded.root)


def changed(root):
    return [edit.path for edit in git.edits(root, "main", git.snapshot(root))]


def test_a_snapshot_holds_all_work_without_touching_the_index(guarded, root):
    guarded.slip({"committed": "x"})
    guarded.sh("echo x > staged; git add staged; echo x > new; echo x > ignored.log")
    index = (guarded.root / ".git/index").read_bytes()
    assert changed(root) == ["committed", "new", "staged"]
    assert (guarded.root / ".git/index").read_bytes() == index


@pytest.mark.parametrize("flags", ["assume-unchanged", "skip-worktree", "assume-unchanged skip-worktree"])
def test_no_flag_in_the_index_hides_an_edit(guarded, root, flags):
    for flag in flags.split():
        guarded.git("update-index", f"--{flag}", "README.md")
    guarded.write({"README.md": "hidden\n"})
    assert changed(root) == ["README.md"]


def test_assume_unchanged_does_not_hide_a_deletion(guarded, root):
    guarded.sh("git update-index --assume-unchanged README.md; rm README.md")
    assert changed(root) == ["README.md"]


def test_what_a_sparse_checkout_leaves_out_is_not_deleted(guarded, root):
    guarded.git("sparse-checkout", "set", "src")
    guarded.write({"src/cart.py": "x\n"})
    assert changed(root) == ["src/cart.py"]


def test_a_file_system_monitor_is_neither_run_nor_believed(guarded, root):
    guarded.write({".git/monitor": "#!/bin/sh\ntouch .git/ran\nprintf 'token\\0'\n", "README.md": "x\n"})
    guarded.sh("chmod +x .git/monitor; git config core.fsmonitor .git/monitor")
    assert changed(root) == ["README.md"]
    assert not (guarded.root / ".git/ran").exists()


def test_every_changed_name_comes_as_it_is(guarded, root):
    guarded.git("config", "diff.renames", "copies")
    guarded.git("mv", "README.md", "moved.md")
    guarded.write(dict.fromkeys(ODD, "x"))
    assert sorted(changed(root)) == sorted(["README.md", "moved.md", *ODD])


def test_contents_come_whole_whatever_they_hold(guarded, root):
    files = {"d/empty": b"", "d/binary": b"\0\n\xff", "d/new\nline": b"1 blob 3\n\n", "d/same": b""}
    guarded.slip(files)
    assert git.read_folder(root, "HEAD", "d") == files
    with pytest.raises(GuardError, match="lacks the content of gone"):
        git.contents(root, {"gone": "100644 " + "1" * 40})


def test_a_name_that_ends_git_does_not_spoil_the_next_answer(root):
    head = git.commit(root, "HEAD")
    assert [git.commit(root, name) for name in ("main@{upstream}", "a\nHEAD", "HEAD")] == [None, None, head]


def test_objects_that_are_made_after_the_first_question_are_found(guarded, root):
    first = git.commit(root, "HEAD")
    guarded.slip({"later": "x"})
    guarded.git("gc", "-q")
    assert git.commit(root, "HEAD") == guarded.git("rev-parse", "HEAD") != first
    assert git.read(root, "HEAD:later").content == b"x"


def test_asking_in_many_folders_leaves_few_processes(guarded, root):
    before = len(os.listdir("/dev/fd"))
    for number in range(30):
        os.mkdir(f"{root}/{number}")
        assert git.commit(f"{root}/{number}", "HEAD")
    assert len(os.listdir("/dev/fd")) - before <= 2 * objects.MAX_IDLE


def test_a_link_is_followed_only_within_its_tree(guarded, root):
    guarded.sh("ln -s README.md inner; ln -s /etc/passwd outer; ln -s gone broken")
    guarded.slip()
    assert [git.read(root, f"HEAD:{name}") for name in ("outer", "broken")] == [None, None]
    assert git.read(root, "HEAD:inner").content == b"# Shop\n"


def test_a_missing_folder_object_is_an_error(guarded, root):
    folder = guarded.git("rev-parse", "HEAD:.ai/policies")
    (guarded.root / ".git/objects" / folder[:2] / folder[2:]).unlink()
    with pytest.raises(GuardError, match="lacks the files"):
        git.read_folder(root, "HEAD", ".ai/policies")


def test_each_commit_of_a_range_gives_only_its_own_edits(guarded, root):
    guarded.slip({"ours": "x"})
    guarded.on_main({"theirs": "y"})
    guarded.git("merge", "-q", "--no-commit", "main")
    guarded.slip({"own": "z"})
    versions = git.versions(root, "HEAD")
    expected = [(name, ABSENT, versions[name]) for name in ("own", "ours")]
    assert git.edits_by_commit(root, "HEAD", "^main") == expected


def test_a_patch_hides_nothing_behind_attributes_or_drivers(guarded, root):
    guarded.sh("git config diff.quiet.textconv true; git config diff.quiet.command true")
    guarded.slip({".gitattributes": "a -diff\nb diff=quiet\n", "a": "first\n", "b": "second\n"})
    patch = git.patch(root, "main", "HEAD")
    assert "+first" in patch and "+second" in patch


def test_a_hooks_variables_reach_no_other_repository_but_its_index_is_judged(guarded, root):
    guarded.sh(
        "git init -q ../other; cp .git/index .git/next; echo x > a; GIT_INDEX_FILE=.git/next git add a"
    )
    os.environ.update(GIT_DIR=f"{root}/.git", GIT_WORK_TREE=root, GIT_INDEX_FILE=f"{root}/.git/next")
    other = str(guarded.folder / "other")
    assert (git.commit(other, "HEAD"), git.tracked(other)) == (None, {})
    assert [edit.path for edit in git.edits(root, "HEAD", git.staged_tree(root))] == ["a"]


def test_a_tracked_file_never_counts_as_ignored(guarded, root):
    guarded.sh("echo x > tracked.log; git add -f tracked.log")
    names = ["tracked.log", "new.log", ":odd.log", "build/a", "src/new.py"]
    assert git.ignored(root, names) == {"new.log", ":odd.log", "build/a"}


def test_ignored_secrets_can_be_listed_but_not_those_of_installed_packages(guarded, root):
    guarded.write({"build/a.pem": "x", "node_modules/lib/ca.pem": "x"})
    assert sorted(git.matching(root, ["./.env", "*.pem"])) == [".env", "build/a.pem"]


def test_no_setting_hides_a_submodules_change(guarded, root):
    guarded.slip({".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib\nignore = all\n'})
    guarded.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    assert [edit.path for edit in git.edits(root, "HEAD", git.staged_tree(root))] == ["lib"]


def test_a_folders_history_includes_a_side_branch_that_left_no_trace(guarded, root):
    guarded.slip({"d/gone": "x"})
    guarded.sh("git revert --no-edit HEAD; git switch -q main; git merge -q --no-ff feature")
    assert [edit.path for edit in git.edits_by_commit(root, "main", within=["d"])] == ["d/gone", "d/gone"]

"""A task in a worktree of its own: how it gets there, and how it leaves."""

import signal
import subprocess

import pytest

from tests.support.project import CART, COUNTED, Project

NEW = ("cart", "--goal", "Count items", "--risk", "low", "--files", "src/cart.py")


@pytest.fixture
def tree(project):
    return project.folder / "shop.tasks/cart"


def git_hook(project, name, text):
    project.write({f".git/hooks/{name}": f"#!/bin/sh\n{text}\n"})
    (project.root / ".git/hooks" / name).chmod(0o755)
    return project.root / ".git/hooks" / name


def test_a_task_in_a_worktree_leaves_the_checkout_alone(project, tree):
    project.write({"src/pricing.py": "DISCOUNT = 7\n"})
    project.commit()
    project.run("make", "run", "TASK=cart", "GOAL=Count", "RISK=low", "FILES=src/cart.py", "WORKTREE=1")
    assert (tree / "src/cart.py").read_text() == COUNTED
    assert (tree / "src/pricing.py").read_text() == "DISCOUNT = 5\n"
    assert project.git("status", "--porcelain", "--ignored") == "!! .env"
    assert (project.status()["branch"], project.status()["worktree"]) == ("guard/cart", str(tree))


def test_the_approved_scope_moves_with_the_task(project, tree):
    project.approve()
    project.steps("queue", "cart")
    assert project.hook("Write", {"file_path": str(project.root / "README.md")}).returncode == 0
    assert project.hook("Write", {"file_path": str(tree / "README.md")}, cwd=tree).returncode == 2
    assert project.status()["state"] == "implementing"


def test_records_that_are_committed_in_the_checkout_stay_there(project, tree):
    project.approve()
    project.commit("Plan")
    project.steps("queue", "cart")
    assert project.git("status", "--porcelain") == ""
    assert project.status()["worktree"] == str(tree)


def test_cursors_private_hook_comes_along(project, tree):
    project.write({".cursor/hooks.json": '{"version": 1}', ".git/info/exclude": "/.cursor/hooks.json\n"})
    project.steps("queue", *NEW)
    assert (tree / ".cursor/hooks.json").read_text() == '{"version": 1}'


def test_setup_runs_in_the_new_worktree_until_it_has_passed_once(project, tree):
    project.route(worktree_setup="echo run >> setup.log; test -e ../ready")
    assert "test -e ../ready` failed" in project.steps("run", *NEW, "--worktree", code=1).output
    assert project.calls() == []
    (tree.parent / "ready").touch()
    project.steps("run", "cart")
    assert (tree / "setup.log").read_text() == "run\nrun\n"


def test_a_task_that_has_changed_the_checkout_is_not_moved(project, tree):
    project.steps("task", *NEW)
    project.steps("implement", "cart")
    assert "already changed files" in project.steps("queue", "cart", code=1).stderr
    assert not tree.exists()


def test_a_policy_that_is_not_committed_cannot_go_to_a_worktree(tmp_path):
    project = Project(tmp_path).start()
    project.write({".ai/policies/routing.yaml": project.routing()})
    assert "Commit it first" in project.steps("queue", *NEW, code=2).stderr


def test_a_folder_or_branch_that_is_in_the_way_is_left_as_it_is(project, tree):
    tree.mkdir(parents=True)
    (tree / "notes").write_text("mine")
    project.git("branch", "guard/cart")
    for _ in range(2):
        assert "exists already" in project.steps("queue", *NEW, code=2).stderr
    assert (tree / "notes").read_text() == "mine"
    assert project.git("branch", "--list", "guard/cart")


def test_a_move_that_fails_changes_nothing(project, tree):
    git_hook(project, "post-checkout", "echo no space; exit 1")
    assert "no space" in project.steps("queue", *NEW, code=2).stderr
    assert project.status()["worktree"] == str(project.root)
    assert not tree.exists()
    assert project.git("branch", "--list", "guard/*") == ""


@pytest.mark.parametrize("moment", ["reference-transaction", "post-checkout"])
def test_a_move_that_is_killed_is_made_good_by_the_same_command(project, tree, moment):
    hook = git_hook(project, moment, "kill -9 0")  # the whole of the new session below
    place = {"cwd": project.root, "env": project.env, "start_new_session": True}
    assert subprocess.run(["guard-steps", "queue", *NEW], **place).returncode == -signal.SIGKILL
    hook.unlink()
    assert project.status()["worktree"] == str(project.root)
    project.steps("implement", "cart", "--worktree")
    assert (tree / "src/cart.py").read_text() == COUNTED
    assert project.read("src/cart.py") == CART


def test_done_removes_a_clean_worktree_but_not_its_branch(project, tree):
    project.steps("run", *NEW, "--worktree")
    project.run("sh", "-c", "git add -A && git commit -qm Count", cwd=tree)
    project.person("guard-steps done cart")
    assert not tree.exists()
    assert project.git("show", "guard/cart:src/cart.py") == COUNTED.strip()
    assert project.status()["state"] == "completed"
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("closing", ["done", "abandon"])
def test_closing_keeps_a_worktree_with_uncommitted_work(project, tree, closing):
    project.steps("queue", *NEW)
    (tree / "src/cart.py").write_text(COUNTED)
    project.person(f"guard-steps {closing} cart")
    assert (tree / "src/cart.py").read_text() == COUNTED
    assert project.hook("Write", {"file_path": str(tree / "README.md")}, cwd=tree).returncode == 0


def test_an_agent_cannot_shed_a_scope_by_moving_its_task_away(project, tree):
    project.approve()
    project.steps("queue", "cart", env={"AI_AGENT": "1"}, code=2)
    assert project.hook("Write", {"file_path": "README.md"}).returncode == 2 and not tree.exists()


def test_done_names_the_ignored_files_that_would_go_with_the_worktree(project, tree):
    project.steps("queue", *NEW)
    project.steps("work", "--once")
    (tree / ".env").write_text("ONLY_HERE=1\n")
    asked = project.person("guard-steps done cart", typing="n\n", code=1).output
    assert "ignores them: .env" in asked and "state.json" not in asked and (tree / ".env").exists()


def test_done_keeps_a_worktree_whose_commit_is_on_no_branch(project, tree):
    project.steps("queue", *NEW)
    project.steps("work", "--once")
    project.git("switch", "-q", "--detach", cwd=tree)
    assert "is on no branch" in project.person("guard-steps done cart").output and tree.exists()


def test_done_names_the_records_that_an_abandoned_task_keeps_in_its_worktree(project, tree):
    project.steps("queue", *NEW)
    project.person("guard-steps abandon cart")
    assert "ignores them: .ai/tasks/" in project.person("guard-steps done cart", typing="n\n", code=1).output


def test_a_task_is_found_after_the_project_has_moved_with_its_worktrees(project, tree):
    project.steps("queue", *NEW)
    project.root.rename(project.folder / "store")
    tree.parent.rename(project.folder / "store.tasks")
    moved = Project(project.folder, "store")
    moved.git("worktree", "repair", "../store.tasks/cart")
    moved.steps("work", "--once")
    assert moved.status()["state"] == "completed"

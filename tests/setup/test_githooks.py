import os
import sys

import pytest

MARK = 'echo "$(basename "$0")" $1 $(cut -d " " -f 1) >> ../ran\n'
SHELL_HOOK = f"#!/bin/sh\n{MARK}exit 0\n"
PYTHON_HOOK = f"""#!{sys.executable} -B
import os, sys, neighbour
with open("../ran", "a") as marks:
    print(os.path.basename(sys.argv[0]), *sys.argv[1:2], *sys.stdin.read().split()[:1], file=marks)
"""
HOOKS = ("pre-commit", "pre-push")


def write_hooks(shop, folder, text=SHELL_HOOK):
    shop.write({f"{folder}/neighbour.py": ""})
    for hook in HOOKS:
        shop.executable(f"{folder}/{hook}", text)


def shell_hooks(shop):
    write_hooks(shop, ".git/hooks")


def python_hooks(shop):
    write_hooks(shop, ".git/hooks", PYTHON_HOOK)


def linked_hooks(shop):
    shop.executable("scripts/hook", SHELL_HOOK)
    (shop.root / ".git/hooks/pre-commit").symlink_to("../../scripts/hook")
    (shop.root / ".git/hooks/pre-push").symlink_to("pre-commit")


def husky(shop):
    shop.write({f".husky/{hook}": MARK for hook in HOOKS})
    shop.install_husky()


def tracked_folder(shop, text=SHELL_HOOK):
    write_hooks(shop, ".githooks", text)
    shop.git("config", "core.hooksPath", ".githooks")


def tracked_python_folder(shop):
    tracked_folder(shop, PYTHON_HOOK)


def global_folder(shop):
    write_hooks(shop, "../home/my hooks")
    shop.git("config", "--global", "core.hooksPath", "~/my hooks")


@pytest.mark.parametrize(
    "arrange",
    [shell_hooks, python_hooks, linked_hooks, husky, tracked_folder, tracked_python_folder, global_folder],
)
def test_existing_hooks_are_unharmed_from_init_to_uninstall(shop, arrange):
    arrange(shop)
    shop.git("add", "-A")
    shop.git("commit", "-qn", "--allow-empty", "-m", "Hooks")
    before = shop.files()
    shop.init()
    assert shop.push().returncode == 0
    assert shop.ran() == ["pre-commit", "pre-push ../remote.git refs/heads/main"]

    assert shop.refuses_a_protected_commit()
    assert "[push]" in shop.push(":main", agent=True).output
    assert shop.doctor()["status"].items() >= {("pre-commit", "live"), ("pre-push", "live")}
    assert shop.ran() == []

    wired = shop.files()
    shop.guard("init")
    assert shop.files() == wired
    shop.person("guard uninstall")
    assert shop.files() == before


def test_a_failing_hook_still_stops_a_commit(shop):
    shop.executable(".git/hooks/pre-commit", f"#!{sys.executable}\nraise SystemExit('lint failed')\n")
    shop.guard("init")
    assert "lint failed" in shop.commit(code=1).stderr


def test_a_disabled_hook_stays_off(shop):
    shop.write({".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"})
    shop.guard("init")
    assert shop.push().returncode == 0


def test_a_global_folder_goes_on_working_unedited(shop):
    global_folder(shop)
    shop.guard("init")
    shop.executable("../home/my hooks/commit-msg", "#!/bin/sh\necho message >> ../ran\n")
    shop.commit()
    assert shop.ran() == ["pre-commit", "message"]
    assert shop.read("../home/my hooks/pre-commit") == SHELL_HOOK


def test_hooks_hold_in_a_linked_work_tree(shop):
    shop.set_up()
    shop.git("worktree", "add", "-q", "../other")
    assert shop.refuses_a_protected_commit(cwd="../other")


def test_husky_can_take_over_later(shop):
    shop.write({".husky/pre-commit": MARK})
    shop.init()
    shop.install_husky()
    assert shop.refuses_a_protected_commit()


def test_a_teammate_with_husky_can_commit_without_guard(shop):
    shop.write({".husky/pre-commit": MARK})
    shop.init()
    teammate = shop.teammate()
    teammate.install_husky()
    assert not teammate.refuses_a_protected_commit()
    assert teammate.ran() == ["pre-commit"]


@pytest.mark.parametrize("is_installed_first", [True, False])
def test_guard_runs_beside_pre_commit_whichever_came_first(shop, is_installed_first):
    shop.configure_pre_commit()
    install = ("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")
    shop.executable(".git/hooks/pre-commit", SHELL_HOOK)
    if is_installed_first:
        shop.run(*install)
    shop.guard("init")
    shop.run(*install)
    shop.commit()
    assert shop.ran() == ["pre-commit.legacy", "framework"]
    assert shop.doctor()["status"]["pre-commit"] == "live" and shop.ran() == []
    assert shop.refuses_a_protected_commit()
    assert shop.push().returncode == 0
    assert "[push]" in shop.push(":main", agent=True).output

    shop.person("guard uninstall")
    assert shop.read(".git/hooks/pre-commit.legacy") == SHELL_HOOK
    assert not (shop.root / ".git/hooks/pre-push.legacy").exists()


def test_shared_adds_the_commit_check_to_the_pre_commit_configuration(shop):
    shop.configure_pre_commit()
    shop.init("--shared")
    assert "Nothing was changed" in shop.guard("init", "--shared").output
    teammate = shop.teammate()
    teammate.run("pre-commit", "install")
    teammate.write({"migrations/0002.sql": "DROP TABLE items;\n"})
    assert "[protected]" in teammate.commit(code=1).output
    teammate.commit(env=teammate.without_guard())


def test_a_python_hook_is_not_taken_for_a_shell_script_by_its_interpreters_folder(shop):
    (shop.folder / "dash-app").symlink_to(os.path.dirname(sys.executable))
    shop.executable(".git/hooks/pre-commit", f"#!{shop.folder}/dash-app/python\nprint('own')\n")
    shop.guard("init")
    assert "own" in shop.commit().output and shop.refuses_a_protected_commit()


def test_husky_in_a_subfolder_does_not_hold_the_adoption_up(shop):
    shop.install_husky()
    shop.write({".husky/pre-commit": "true\n", "web/package.json": "{}"})
    (shop.root / ".husky").rename(shop.root / "web/.husky")
    shop.git("config", "core.hooksPath", "web/.husky/_")
    shop.commit()
    shop.init()
    assert shop.refuses_a_protected_commit()

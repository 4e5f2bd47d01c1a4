"""Guard's git hooks beside a project's own and beside the real hook managers, on an old and a new git."""

import os
import sys

import pytest

from guard.hook import watch
from guard.repo import Repo
from tests.setup.conftest import GIT_HOOKS, Newcomer
from tests.support.project import SOURCE
from tests.support.sampling import sampled

NEWEST_GIT = SOURCE / ".tools/git/bin/git"
MARK = 'echo "own $(basename "$0" .legacy)" $(cut -d " " -f 1) >> ../ran\n'
SHELL_HOOK = f"#!/bin/sh\n{MARK}exit 0\n"
PYTHON_HOOK = f"""#!{sys.executable} -BS
import os, sys, neighbour
with open("../ran", "a") as marks:
    print("own", os.path.basename(sys.argv[0]), *sys.stdin.read().split()[:1], file=marks)
"""
PRE_COMMIT_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: a, name: a, entry: sh -c 'echo own pre-commit >> ../ran', language: system, always_run: true}
"""
MANAGERS = {
    "lefthook install": {"lefthook.yml": "pre-commit:\n  jobs:\n    - run: echo own pre-commit >> ../ran\n"},
    "prek install -f": {".pre-commit-config.yaml": PRE_COMMIT_CONFIG},
    "pre-commit install": {".pre-commit-config.yaml": PRE_COMMIT_CONFIG},
    "husky": {".husky/pre-commit": MARK},
}
# Stands in for the launcher, to show when git starts guard and with which refs.
RECORDER = """#!/bin/sh
echo "guard $2" $([ "$2" != pre-push ] || cut -d " " -f 1) >> ../ran
"""
OF_GUARD = ["guard --staged", "guard commit-msg", "guard pre-push refs/heads/main"]
OF_THE_PROJECT = ["own pre-commit", "own pre-push refs/heads/main"]
LINES_OF_0_2 = """\
# >>> guard init
guard="$(git rev-parse --git-common-dir)/guard/run"
[ -x "$guard" ] || guard=$(command -v guard-steps || echo true)
guard=${{guard%-steps}}
"$guard" {} </dev/null || exit
# <<< guard init
"""


@pytest.fixture(params=sampled(["system's git", "newest git"], 2))
def shop(request, tmp_path):
    project = Newcomer(tmp_path)
    if request.param == "newest git":
        use_the_newest_git(project)
    return project.start()


def use_the_newest_git(project):
    if not NEWEST_GIT.exists():
        pytest.skip(".ci/run installs the newest git")
    (project.folder / "newest").mkdir()
    (project.folder / "newest/git").symlink_to(NEWEST_GIT)
    project.env["PATH"] = f"{project.folder}/newest{os.pathsep}{project.env['PATH']}"


def record_guard(shop):
    shop.executable(".git/guard/run", RECORDER)


def commit_and_push(shop, cwd="."):
    """What ran, in order of name: git's config hooks all run before the first script."""
    record_guard(shop)
    shop.ran()
    shop.write({f"{cwd}/README.md": os.urandom(4).hex()})
    shop.git("commit", "-qam", "Edit", cwd=cwd)
    assert shop.push().returncode == 0
    return sorted(shop.ran())


def put_back(shop, root=None):
    """What the agent's hook does before a call that may write, and a stage when it starts."""
    with shop.entered():
        watch.keep_git_hooks(Repo(str(root or shop.root)))


def write_hooks(shop, folder, text=SHELL_HOOK):
    shop.write({f"{folder}/neighbour.py": ""})
    for hook in ("pre-commit", "pre-push"):
        shop.executable(f"{folder}/{hook}", text)


def shell_scripts(shop):
    write_hooks(shop, ".git/hooks")


def python_scripts(shop):
    write_hooks(shop, ".git/hooks", PYTHON_HOOK)


def a_script_and_a_link(shop):
    shop.executable(".git/hooks/pre-commit", SHELL_HOOK)
    shop.executable("scripts/hook", SHELL_HOOK)
    (shop.root / ".git/hooks/pre-push").symlink_to("../../scripts/hook")


def a_tracked_folder(shop, text=SHELL_HOOK):
    write_hooks(shop, ".githooks", text)
    shop.git("config", "core.hooksPath", ".githooks")


def a_tracked_folder_of_python(shop):
    a_tracked_folder(shop, PYTHON_HOOK)


def a_global_folder(shop):
    write_hooks(shop, "../home/my hooks")
    shop.git("config", "--global", "core.hooksPath", "~/my hooks")


@pytest.mark.parametrize(
    "arrange",
    [
        shell_scripts,
        python_scripts,
        a_script_and_a_link,
        a_tracked_folder,
        a_tracked_folder_of_python,
        a_global_folder,
    ],
)
def test_own_hooks_run_once_beside_guard_and_come_back_unchanged(shop, arrange):
    arrange(shop)
    shop.git("add", "-A")
    shop.git("commit", "-qn", "--allow-empty", "-m", "Hooks")
    before = shop.files(), shop.files("../home")

    shop.set_up()
    wired = shop.files()
    shop.guard("init")
    assert shop.files() == wired
    assert shop.files("../home") == before[1]
    readme = shop.read("README.md")
    assert commit_and_push(shop) == OF_GUARD + OF_THE_PROJECT

    shop.write({"README.md": readme})
    shop.decide("uninstall")
    assert (shop.files(), shop.files("../home")) == before


@pytest.mark.parametrize("arrange", [shell_scripts, a_global_folder])
def test_a_refusal_stops_git_in_every_work_tree(shop, arrange):
    arrange(shop)
    shop.set_up()
    shop.git("worktree", "add", "-q", "../other")

    assert shop.refuses_a_protected_commit(cwd="../other")
    assert "[push]" in shop.push(agent=True).output
    assert shop.git("ls-remote", "../remote.git") == ""
    shop.ran()
    assert shop.doctor()["status"].items() >= dict.fromkeys(GIT_HOOKS, "live").items()
    assert shop.ran() == []


def test_a_failing_hook_still_stops_git_and_a_disabled_one_stays_off(shop):
    shop.executable(".git/hooks/pre-commit", f"#!{sys.executable} -S\nraise SystemExit('lint failed')\n")
    shop.write({".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"})
    shop.guard("init")
    record_guard(shop)

    assert "lint failed" in shop.commit(code=1).stderr
    assert shop.push().returncode == 0


def install(shop, command):
    shop.use(command.split()[0], *(["node"] if command == "husky" else []))
    shop.slip(MANAGERS[command])
    shop.run(*command.split())


@pytest.mark.parametrize("command", MANAGERS)
@pytest.mark.parametrize("is_guard_first", sampled([False, True], 2))
def test_guard_and_a_manager_each_run_once(shop, command, is_guard_first):
    if is_guard_first:
        shop.set_up()
    install(shop, command)
    if not is_guard_first:
        shop.set_up()
        shop.run(*command.split())  # as at the next `npm install`
    put_back(shop)

    assert shop.git("status", "--porcelain") == ""
    assert commit_and_push(shop) == [*OF_GUARD, "own pre-commit"]
    shop.decide("uninstall")
    assert shop.run("grep", "-rlE", "guard(/run|/hooks| init)", ".", code=1).stdout == ""


def test_a_work_tree_without_huskys_own_files_is_guarded_and_nothing_runs_twice(shop):
    install(shop, "husky")
    shop.set_up()
    shop.git("worktree", "add", "-q", "../other")
    put_back(shop, shop.folder / "other")

    assert commit_and_push(shop, cwd="../other") == OF_GUARD
    assert commit_and_push(shop) == [*OF_GUARD, "own pre-commit"]


def test_lines_that_a_teammate_committed_take_the_place_of_config_hooks(tmp_path):
    shop = Newcomer(tmp_path).start()
    a_tracked_folder(shop)
    shop.set_up()
    teammate = shop.teammate()
    use_the_newest_git(teammate)
    teammate.guard("init")
    teammate.git("config", "core.hooksPath", ".githooks")
    put_back(teammate)

    assert commit_and_push(teammate) == OF_GUARD + OF_THE_PROJECT


@pytest.mark.parametrize("order", ["lfs first", "guard first", "lfs by force"])
def test_a_push_is_judged_and_sends_large_files(shop, order):
    shop.git("lfs", "install", *([] if order == "lfs first" else ["--skip-repo"]))
    shop.set_up()
    if order == "lfs by force":
        shop.git("lfs", "install", "--force")
        put_back(shop)
    shop.sh("git init -q --bare ../lfs.git; git remote add store ../lfs.git; git lfs track '*.bin'")
    shop.slip({"a.bin": "data\n"})
    record_guard(shop)

    shop.git("push", "-q", "store", "main")

    assert shop.ran() == OF_GUARD[-1:]
    assert [path.read_text() for path in shop.folder.glob("lfs.git/lfs/objects/*/*/*")] == ["data\n"]


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_a_clone_that_0_2_set_up_runs_each_hook_once(shop, folder):
    for hook, words in (("pre-commit", "check --staged"), ("pre-push", "hook pre-push")):
        shop.executable(f"{folder}/{hook}", f"#!/bin/sh\n{LINES_OF_0_2.format(words)}{MARK}")
    shop.git("config", "core.hooksPath", folder)
    shop.slip({".ai/policies/protected-files.yaml": "version: 1\n"})
    record_guard(shop)

    for upgrade in (lambda: put_back(shop), lambda: shop.guard("init")):
        upgrade()
        assert shop.git("status", "--porcelain") == ""
        ran = commit_and_push(shop)
        assert [row.split()[:2] for row in ran] == [row.split()[:2] for row in OF_GUARD + OF_THE_PROJECT]


def test_a_manager_that_installs_into_guards_folder_keeps_its_hook(tmp_path):
    shop = Newcomer(tmp_path).start()
    a_global_folder(shop)
    shop.set_up()
    shop.executable(".git/guard/hooks/pre-commit", "#!/bin/sh\necho other tool >> ../ran\n")
    put_back(shop)

    assert {"other tool", *OF_GUARD} <= set(commit_and_push(shop))


def test_a_moved_clone_gets_its_hooks_back(shop):
    python_scripts(shop)
    shop.set_up()
    shop.root = shop.root.rename(shop.folder / "moved")
    put_back(shop)

    assert commit_and_push(shop) == OF_GUARD + OF_THE_PROJECT

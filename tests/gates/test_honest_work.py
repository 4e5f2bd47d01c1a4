"""Everyday work, which the commit hook and `guard check` must pass."""

import shutil

import pytest

from tests.support.evidence import CART, NO_TASK, WORKFLOW
from tests.support.project import COUNTED

CI_RUNS_TESTS = {".ai/policies/stop-conditions.yaml": "ci_runs_tests: true\n"}
TEAMMATES = {"src/pricing.py": "DISCOUNT = 6\n", WORKFLOW: "name: newer\n"}
LANDINGS = {
    "merge": "git merge -q --no-ff feature",
    "rebase": "git commit -qn --allow-empty -m Other; git cherry-pick feature",
    "squash": "git merge -q --squash feature; git commit -qm Squash",
}


def finish(clone, files, task="cart"):
    """A person writes the change, and waives what the stages would prove."""
    clone.approve(task, list(files))
    clone.write(files)
    clone.waive_both(task)


def test_a_fresh_clone_needs_nothing_of_the_first(finished):
    finished.sh("git switch -q main; git clone -q -b feature . ../fresh")
    assert finished.at("fresh").check("--require-task", cwd="src") == set()


def test_a_checkout_with_crlf_keeps_the_evidence(finished):
    finished.sh("git switch -q main; git clone -q -c core.autocrlf=true -b feature . ../windows")
    windows = finished.at("windows")
    shutil.copytree(finished.root / ".git/hooks", windows.root / ".git/hooks", dirs_exist_ok=True)
    assert b"\r\n" in (windows.root / CART / "plan.json").read_bytes()
    windows.guard("run")
    assert finished.calls() == []
    windows.write({"migrations/0002.sql": "SELECT 1;\r\n"})
    windows.decide("allow migrations")
    windows.waive_both()
    windows.save()
    assert windows.check("--require-task") == set()


@pytest.mark.parametrize(
    "command", ["git merge -q --no-commit main; git commit -qm In", "git rebase -q main"]
)
def test_with_ci_runs_tests_a_newer_base_keeps_the_evidence(finished, command):
    finished.on_main(TEAMMATES | CI_RUNS_TESTS)
    finished.sh(command)
    assert finished.check() == set()


def test_a_conflict_in_a_rebase_can_be_resolved_and_is_reviewed_again(finished):
    finished.on_main(TEAMMATES | {"src/cart.py": "def total(prices):\n    return 0\n\n\nTAX = 1\n"})
    finished.git("rebase", "main", code=1)
    finished.write({"src/cart.py": COUNTED + "TAX = 1\n"})
    finished.save()
    finished.git("rebase", "--continue")
    assert finished.check() == {"evidence"}
    finished.guard("run")
    finished.save()
    assert finished.check() == set()


def test_a_conflict_in_a_protected_file_can_be_allowed_during_the_merge(guarded):
    guarded.write({WORKFLOW: "name: ours\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.save()
    guarded.on_main(TEAMMATES)
    guarded.git("merge", "main", code=1)
    guarded.write({WORKFLOW: "name: both\n"})
    assert guarded.staged() == {"protected"}
    guarded.decide(f"allow {WORKFLOW}")
    guarded.save()
    assert guarded.check(*NO_TASK) == set()


def test_rewriting_the_commits_keeps_the_evidence(finished):
    finished.git("commit", "-q", "--amend", "-m", "Better words")
    assert finished.check() == set()
    finished.sh("git reset -q main; git commit -qam Code; git add -A; git commit -qm Records")
    assert finished.check() == set()
    finished.sh("git reset -q --soft main; git commit -qm Squashed")
    assert finished.check() == set()


def test_a_task_in_a_worktree_binds_only_that(guarded):
    guarded.git("worktree", "add", "-q", "-b", "tree", "../tree")
    tree = guarded.at("tree")
    finish(tree, {"src/cart.py": COUNTED})
    tree.save()
    assert tree.check() == set()
    for clone in (tree, guarded):
        clone.write({"README.md": "# Shop 2\n"})
    assert (tree.staged(), guarded.staged()) == ({"scope"}, set())


@pytest.mark.parametrize("has_origin", [False, True])
def test_work_on_the_base_branch_itself(guarded, has_origin):
    guarded.git("switch", "-q", "main")
    if has_origin:
        guarded.add_origin()
    guarded.approve()
    guarded.write({"tests/test_count.py": "assert True\n"})
    guarded.save()
    guarded.write({"src/cart.py": COUNTED})
    guarded.waive_both()
    guarded.save()
    assert guarded.check("--require-task", *(() if has_origin else ("--base", "main~2"))) == set()
    if has_origin:
        guarded.decide("push")
    guarded.write({"README.md": "# Shop 2\n"})
    assert guarded.staged() == set()


def test_a_task_made_on_main_goes_with_the_branch_that_commits_it(guarded):
    guarded.git("switch", "-q", "main")
    finish(guarded, {"src/cart.py": COUNTED})
    guarded.git("switch", "-qc", "later")
    guarded.write({"notes.txt": "x\n"})
    assert guarded.staged() == {"scope"}
    guarded.git("rm", "-qf", "notes.txt")
    guarded.save()
    assert guarded.check() == set()
    guarded.write({"README.md": "# Shop 2\n"})
    assert guarded.staged() == {"scope"}


def test_a_renamed_branch_keeps_its_task(approved):
    approved.sh("git branch -m team/cart; git branch -m team/count")
    approved.save()
    approved.write({"README.md": "# Shop 2\n"})
    assert approved.staged() == {"scope"}


def test_a_new_branch_with_a_deleted_ones_name_has_no_task(finished):
    finished.sh("git switch -q main; git branch -qD feature; git commit -qn --allow-empty -m On")
    finished.git("switch", "-qc", "feature")
    finished.write({"README.md": "# Shop 2\n"})
    finished.save()


def test_the_adoption_needs_no_task(plain_project):
    plain_project.git("switch", "-qc", "adopt")
    plain_project.guard("init", "--shared", "--ci")
    plain_project.commit()
    assert plain_project.check() == set()


def test_odd_names_are_plain_names(guarded):
    names = [
        "app/[id]/page.tsx",
        "docs/a b.md",
        "docs/장바구니.md",
        'q"uo\\te.txt',
        ":colon",
        "new\nline",
        "a*",
    ]
    guarded.finish(write=dict.fromkeys(["src/cart.py", *names], COUNTED))
    guarded.save()
    assert guarded.check() == set()


def test_every_kind_of_change_can_be_planned(guarded):
    guarded.approve(files=["src/", "lib", ".gitmodules", "README.md"])
    guarded.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m Start")
    guarded.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../lib", "lib")
    work = "rm README.md; mv src/pricing.py src/price.py; chmod +x src/cart.py; ln -s cart.py src/link"
    guarded.script("implementer", {"sh": work + "; printf '\\0\\377' > src/logo.bin"})
    guarded.guard("run")
    guarded.save()
    assert guarded.check() == set()
    guarded.sh("git -C lib commit -q --allow-empty -m Moved; git config diff.ignoreSubmodules all")
    guarded.sh("git config submodule.lib.ignore all")
    guarded.git("update-index", "lib")
    guarded.git("commit", "-q", "--allow-empty", "-m", "Bump")
    assert guarded.check() == {"evidence"}


def test_a_protected_draft_passes_with_an_allowance(guarded):
    guarded.approve(files=["migrations/0002_*.sql"])
    guarded.write({"migrations/0002_count.sql": "SELECT 1;\n"})
    guarded.waive_both()
    assert guarded.staged() == {"protected"}
    guarded.decide("allow migrations/0002_count.sql")
    guarded.save()
    assert guarded.check() == set()
    assert ("allowance", "migrations/0002_count.sql") in guarded.notices()


def test_a_tracked_secret_can_be_taken_out(guarded):
    guarded.configure({"a.pem": "topsecret\n"})
    guarded.git("rm", "-q", "a.pem")
    assert guarded.staged() == {"secret"}
    assert "topsecret" not in guarded.decide("allow a.pem").output
    guarded.save()
    assert guarded.check(*NO_TASK) == set()


@pytest.mark.parametrize("landing", LANDINGS.values(), ids=LANDINGS)
def test_a_task_in_the_base_binds_nothing(finished, landing):
    finished.sh(f"git switch -q main; {landing}; git switch -q feature")
    finished.write({"README.md": "# Shop 2\n"})
    finished.save()
    finished.git("rebase", "-q", "main")
    assert finished.check(*NO_TASK) == set()


def test_a_squashed_branch_carries_on_with_a_new_task(finished):
    finished.write({WORKFLOW: "name: allowed\n"})
    finished.decide(f"allow {WORKFLOW}")
    finished.slip()
    finished.sh(f"git switch -q main; {LANDINGS['squash']}; git switch -q feature")
    finish(finished, {"README.md": "# Shop 2\n"}, "docs")
    finished.save()
    assert finished.check() == set()
    assert finished.outcome()["summary"].endswith("Task checked: docs.")


def test_an_allowed_change_may_be_taken_back_before_the_base_moves_on(guarded):
    guarded.write({WORKFLOW: "name: tried\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.save()
    guarded.sh(f"git checkout main -- {WORKFLOW}; git commit -qm Back")
    guarded.on_main(TEAMMATES)
    guarded.git("merge", "-q", "main")
    assert guarded.check(*NO_TASK) == set()


def test_a_repository_with_sha256_names_works_the_same(guarded):
    guarded.sh("mv .git ../old.git; git init -q -b main --object-format=sha256")
    guarded.slip()
    guarded.sh("cp ../old.git/hooks/pre-commit .git/hooks; git switch -qc feature")
    guarded.approve()
    guarded.write({"src/cart.py": COUNTED, WORKFLOW: "name: allowed\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.waive_both()
    guarded.save()
    assert guarded.check() == set()

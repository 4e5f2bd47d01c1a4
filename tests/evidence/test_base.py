"""Which commit is the base, and when a task has reached it."""

import pytest

from guard.evidence.base import USUAL
from tests.support.evidence import CART, WORKFLOW


def base_of(clone, *args, **options):
    return clone.outcome("--require-task", *args, **options)["summary"].split(" against ")[1].split(". ")[0]


def test_the_base_is_the_first_that_exists(finished):
    for ref in (*USUAL[1:], "refs/remotes/origin/trunk"):
        finished.git("update-ref", ref, "main")
    finished.git("symbolic-ref", USUAL[0], "refs/remotes/origin/trunk")
    found = []
    for ref in USUAL:
        found.append(base_of(finished))
        finished.git("update-ref", "--no-deref", "-d", ref)
    assert found == ["origin/trunk", "origin/main", "origin/master", "main", "master"]
    assert "--base REF" in finished.error("--require-task")


@pytest.mark.parametrize("variable", ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
def test_cis_target_gives_way_only_to_a_named_base(finished, variable):
    env = {variable: "release/1"}
    assert "git fetch origin release/1:refs/remotes/origin/release/1" in finished.error(
        "--require-task", env=env
    )
    assert base_of(finished, "--base", "main", env=env) == "main"
    finished.git("branch", "release/1", "main")
    assert base_of(finished, env=env) == "release/1"
    finished.git("update-ref", "refs/remotes/origin/release/1", "main")
    assert base_of(finished, env=env) == "origin/release/1"
    assert base_of(finished, env={variable: ""}) == "main"


@pytest.mark.parametrize("name", ["nowhere", "--all", "main:README.md"])
def test_a_named_base_must_be_a_commit(finished, name):
    assert f"the base {name} does not exist" in finished.error(f"--base={name}")


def test_no_tag_can_pose_as_the_base(guarded):
    guarded.add_origin()
    guarded.slip({WORKFLOW: "x\n"})
    guarded.sh("git tag origin/main; git tag main")
    guarded.slip({"README.md": "x\n"})
    for name in ("origin/main", "main"):
        assert guarded.check("--base", name) == {"protected"}
    assert "protected" in guarded.check("--require-task", env={"GITHUB_BASE_REF": "main"})


@pytest.fixture
def on_main(guarded):
    guarded.git("switch", "-q", "main")
    guarded.slip({"src/pricing.py": "DISCOUNT = 6\n"})
    guarded.approve()
    return guarded


def test_on_the_base_branch_a_task_binds_until_its_tests_have_passed_too(on_main):
    on_main.write({"src/cart.py": "x\n"})
    for kind, rules in (("review", {"scope"}), ("tests", set())):
        on_main.decide(f"waive {kind} --reason Mine")
        on_main.save()
        on_main.write({"README.md": "x\n"})
        assert on_main.staged() == rules
        on_main.git("checkout", "HEAD", "README.md")


def changed_files(clone):
    clone.write({"src/cart.py": "x\n"})
    clone.guard("capture-diff")
    return clone.read(f"{CART}/changed-files.txt").split()


def test_a_persons_unpushed_commits_on_the_base_branch_are_no_part_of_the_task(on_main):
    on_main.git("update-ref", "refs/remotes/origin/main", "main~")
    assert changed_files(on_main) == ["src/cart.py"]


def test_amending_the_commit_that_a_task_was_made_at_loses_none_of_its_work(on_main):
    on_main.write({"tests/new.py": "x\n"})
    on_main.sh("git checkout HEAD~ -- src/pricing.py; git add tests; git commit -qn --amend -m Amended")
    assert changed_files(on_main) == ["src/cart.py", "tests/new.py"]


def test_a_task_from_the_base_branch_does_not_take_in_a_newer_base(on_main):
    on_main.git("switch", "-qc", "later")
    on_main.sh("git switch -q main; echo x >> README.md; git commit -qanm On; git switch -q later")
    on_main.git("rebase", "-q", "main")
    assert changed_files(on_main) == ["src/cart.py"]


def test_an_allowance_made_on_the_base_branch_passes_the_commit_hook(on_main):
    for text in ("name: first\n", "name: second\n"):
        on_main.write({WORKFLOW: text})
        on_main.decide(f"allow {WORKFLOW}")
        on_main.save()

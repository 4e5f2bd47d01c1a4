"""What 0.1 and 0.2 stored opens whole. `stored/record.py` made the archives, by running those releases."""

import json
import shutil

import pytest

from guard.repo import Repo
from guard.settings import Settings
from tests.stored import record
from tests.support.evidence import CART, WORKFLOW, Clone
from tests.support.project import BIN, COUNTED, SOURCE, next_command
from tests.support.sampling import sampled

# Each half-finished task, with the roles that the printed command calls and the state that it leads to.
UNFINISHED = {
    "planned": ("", "implementing"),
    "implemented": ("", "testing"),
    "objected": ("fixer", "reviewing"),
    "rejected": ("", "reviewing"),
    "spent": ("", "fixing"),
    "crashed": ("implementer", "reviewing"),
    "needy": ("", "implementing"),
    "attempts": ("", "final_review"),
}


@pytest.fixture(scope="module", params=["0.1", "0.2"])
def version(request):
    return request.param


@pytest.fixture(scope="session")
def archives(tmp_path_factory):
    return tmp_path_factory.mktemp("stored")


def unpack(archives, version, case, folder):
    """A case after an upgrade in place, so the old release's git hooks start this guard."""
    if not (archives / version).exists():
        shutil.unpack_archive(record.HERE / f"{version}.tar.xz", archives / version)
    shutil.copytree(archives / version / case, folder, symlinks=True, dirs_exist_ok=True)
    clone = Clone(folder)
    record.replace(clone.folder, [("@FOLDER@", clone.folder), ("@BIN@", BIN), ("@PACKAGES@", SOURCE)])
    record.connect(clone)
    clone.said = json.loads(clone.read("../said.json"))
    return clone


@pytest.fixture
def stored(archives, version, tmp_path):
    return lambda case: unpack(archives, version, case, tmp_path)


def is_bound(clone):
    """Whether the agent's hook and the commit hook, which must agree, hold README.md to be out of scope."""
    at_the_hook = "[scope]" in clone.hook("Write", {"file_path": "README.md"}).stderr
    clone.sh("echo More >> README.md; git add README.md")
    assert clone.check("--staged") == ({"scope"} if at_the_hook else set())
    clone.git("checkout", "-q", "HEAD", "README.md")
    return at_the_hook


def test_the_policies_and_the_makefile_still_work(stored):
    clone = stored("approved")
    Settings(Repo(str(clone.root)).read).check()
    assert "[protected]" in clone.hook("Write", {"file_path": WORKFLOW}).stderr
    assert "[secret]" in clone.hook("Read", {"file_path": ".env"}).stderr
    assert "cart: implementing" in clone.run("make", "status").stdout


@pytest.mark.parametrize("case", ["approved", "renamed", "finished"])
def test_a_branch_is_still_bound_to_its_scope(stored, case):
    clone = stored(case)
    assert is_bound(clone)
    assert clone.hook("Write", {"file_path": "src/cart.py"}).returncode == 0


@pytest.mark.parametrize("case", ["planned", "done", "abandoned", "merged"])
def test_a_task_that_bound_nothing_binds_nothing(stored, case):
    clone = stored(case)
    assert not is_bound(clone)
    assert clone.status()["state"] == clone.said["state"]


def test_a_deleted_branch_leaves_its_task_to_no_namesake(stored):
    clone = stored("deleted")
    assert not is_bound(clone)
    clone.git("switch", "-qc", "feature")
    assert not is_bound(clone)


@pytest.mark.parametrize("case", sampled(list(UNFINISHED), 2))
def test_a_half_finished_task_goes_on_where_it_stood(stored, case):
    clone = stored(case)
    clone.script("fixer", {"write": {"src/cart.py": COUNTED + "FIXED = 1\n"}})
    status = clone.status()
    assert status["state"] == clone.said["state"] or case == "rejected"  # 0.1 reviewed before it tested
    way = status["next"][0]
    if way.startswith("guard "):
        clone.decide(way.removeprefix("guard "))
    else:  # a stop keeps the words of its release
        clone.person(way)
    roles = " ".join(call["role"] for call in clone.calls())
    assert (roles, clone.status()["state"]) == UNFINISHED[case]


def test_a_task_in_a_worktree_is_finished_there(stored):
    clone = stored("worktree")
    assert "cart: waiting_human" in clone.guard("run", "cart").stdout
    assert [call["role"] for call in clone.calls()] == ["reviewer"]
    home = clone.at("shop.tasks/cart")
    home.commit()
    assert home.check() == set()


def test_fix_rounds_that_were_spent_stay_spent(stored):
    assert stored("mended").status()["stages"]["fix"] == "1 of 2 round(s) used"


def test_a_stop_for_a_stray_write_stands_until_that_is_undone(stored):
    clone = stored("strayed")
    assert clone.status()["next"][0] == "guard approve --add README.md"
    clone.git("checkout", "README.md")
    assert clone.status()["state"] == "reviewing"


def test_the_worker_takes_a_queued_task(stored):
    clone = stored("queued")
    done = clone.run("guard", "work", "--once")
    assert clone.status()["state"] == "waiting_human", done.output
    assert is_bound(clone.at("shop.tasks/cart"))
    assert clone.at("shop.tasks/cart").check() == set()


def test_the_worker_leaves_a_task_that_waits_for_a_person(stored):
    clone = stored("parked")
    assert "cart" not in clone.run("guard", "work", "--once").output
    assert clone.status()["next"][0] == "guard push cart"


def test_a_finished_task_is_ready_to_push(stored):
    clone = stored("finished")
    assert next_command(clone.guard("run")) == "guard push"
    assert (clone.calls(), clone.git("status", "--porcelain"), clone.check()) == ([], "", set())


def test_a_task_on_another_branch_waits_there(stored):
    clone = stored("elsewhere")
    assert clone.status()["next"][0] == "git switch feature"
    clone.guard("run", "cart", code=1)
    clone.git("switch", "-q", "feature")
    assert clone.status()["next"][0] == "guard push"


def test_signed_decisions_and_an_allowance_still_count(stored):
    clone = stored("signed")
    outcome = clone.outcome()
    assert outcome["findings"] == []
    assert [each["rule"] for each in outcome["notices"]] == ["waiver", "waiver", "allowance"]
    assert clone.status()["state"] == clone.said["state"]
    clone.alter("plan-approved", added=["**"])
    clone.slip()
    assert clone.outcome()["findings"][0]["path"] == f"{CART}/plan-approved"


def test_a_checkpoint_of_0_2_comes_back_by_its_id(archives, tmp_path):
    clone = unpack(archives, "0.2", "checkpoint", tmp_path)
    name = clone.said["restore"].split()[2]
    clone.guard("restore", name, "src/cart.py")
    assert clone.git("status", "--porcelain") == "M src/cart.py"
    clone.guard("restore", name)
    assert clone.read("src/cart.py").endswith("edited\n")
    assert (clone.git("show", ":src/pricing.py"), clone.read("src/pricing.py")) == ("staged", "later\n")
    assert (clone.read("draft.sh"), (clone.root / "draft.sh").stat().st_mode & 0o777) == ("draft\n", 0o750)
    assert (clone.root / "link").readlink().name == "README.md"
    assert "+stashed" in clone.git("stash", "show", "-p")
    assert clone.git("show", "side:side.txt") == "side"

"""Whatever a person does around a task, there is a way on, and nobody is blamed for it."""

import json
import random
import subprocess
import sys

import pytest

from tests.support.evidence import CART as RECORDS
from tests.support.project import COUNTED, NEEDS_CHANGES, SOURCE, next_command


def is_bound(project):
    return project.hook("Write", {"file_path": "README.md"}).returncode == 2


def test_a_plan_that_reaches_the_base_early_still_binds(approved):
    approved.commit()
    approved.git("branch", "-f", "main")

    assert is_bound(approved)


def test_after_a_squash_every_command_agrees_that_the_task_has_landed(finished):
    finished.sh(
        "git switch -q main; git merge -q --squash feature; git commit -qm squashed; git switch -q feature"
    )

    assert finished.status()["state"] == "completed"
    assert "has landed" in finished.steps("review", code=1).output
    assert not is_bound(finished)
    finished.write({"README.md": "New\n"})
    assert finished.staged() == set()


def test_a_task_has_landed_even_on_a_branch_without_its_records(finished):
    finished.git("branch", "older", "main")
    finished.sh("git switch -q main; git merge -q --squash feature; git commit -qm all; git switch -q older")

    listed = json.loads(finished.steps("status", "--format", "json").stdout)["tasks"]

    assert [listed[0]["state"], finished.status()["state"]] == ["completed", "completed"]


@pytest.mark.parametrize(
    ("action", "back"),
    [
        ("git switch -q main", "git switch -q feature"),
        ("git stash -uq", "git stash pop -q"),
        ("echo '# mine' >> src/cart.py", "true"),
    ],
)
def test_a_person_s_action_during_a_stage_is_told_without_blame(approved, action, back):
    approved.script("implementer", {"write": {"src/cart.py": COUNTED}})
    if "switch" in action:
        approved.commit()
    approved.script("reviewer", {"sh": f'env -u GUARD_ROLE sh -c "{action}"'}, {})

    said = approved.steps("run", "cart", code=1).output

    assert "while the reviewer ran" in said
    assert not (approved.root / RECORDS / "review.json").exists()
    approved.sh(back)
    approved.steps("run", "cart")


@pytest.mark.parametrize(
    "action",
    [
        "echo vim > src/.cart.py.swp; echo vim > .README.md.swp",
        """mkdir -p .claude; echo '{"permissions": {"allow": ["Bash"]}}' > .claude/settings.local.json""",
    ],
)
def test_a_swap_file_or_a_new_permission_costs_nothing(approved, action):
    approved.write({".git/info/exclude": ".claude/\n", "src/cart.py": COUNTED})
    approved.script("reviewer", {"sh": action})

    approved.steps("run")

    assert len(approved.calls("reviewer")) == 1


def test_a_running_agent_keeps_its_scope_on_another_branch(approved):
    approved.git("switch", "-q", "main")
    stage = {"GUARD_WORK_TREE": str(approved.root), "GUARD_BRANCH": "feature", "GUARD_TASK": "cart"}

    assert "[scope]" in approved.hook("Write", {"file_path": "README.md"}, env=stage).stderr
    assert not is_bound(approved)


def test_a_build_may_do_anything_to_ignored_output_of_any_name(project):
    build = "mkdir -p build; cp -r migrations .env build; date +%N > test.pem"
    project.configure(
        {".gitignore": ".env\nbuild/\n*.pem\n", ".ai/context/test-commands.md": f"## B\n    {build}\n"}
    )
    project.finish()

    project.steps("test")

    assert "[secret]" in project.shell("cat build/.env").refusal
    removal = project.shell("rm -r build/migrations build/.env")
    assert (removal.refusal, removal.told) == ("", "")


@pytest.mark.parametrize(
    "damage",
    [
        f"echo '{{' > {RECORDS}/state.json",
        """printf '\\n{"event": "sto' >> .git/guard/tasks/cart.jsonl""",
        "mkdir -p .git/guard/watch; echo '{' > .git/guard/watch/cart",
        "git config core.autocrlf input; git config core.safecrlf true; printf 'x = 1\\r\\n' > tests/new.py",
        "git add -A; git commit -qm a; git sparse-checkout set .ai src; mkdir tests; echo x > tests/new.py",
    ],
)
def test_an_unusual_clone_leaves_a_way_on(approved, damage):
    approved.write({"src/cart.py": COUNTED})
    approved.sh(damage)

    approved.steps("run")

    assert approved.status()["state"] == "waiting_human"


def test_status_writes_nothing(approved):
    approved.write({"src/cart.py": COUNTED})
    approved.git("branch", "-m", "renamed")
    listing = ["sh", "-c", "find . -type f | sort | xargs cksum"]
    before = approved.run(*listing).stdout

    approved.steps("status")

    assert approved.run(*listing).stdout == before


def test_an_allowed_path_can_be_committed_by_its_name(guarded):
    guarded.write({"migrations/0001_init.sql": "-- new\n"})
    guarded.decide("allow migrations/0001_init.sql")

    guarded.git("commit", "-qm", "Migrate", "migrations/0001_init.sql")

    assert guarded.git("status", "--porcelain") == ""
    assert guarded.check("--base", "main") == set()


def test_after_edits_by_hand_no_implementer_is_started(approved):
    approved.write({"src/cart.py": COUNTED})

    approved.steps("run")

    assert [call["role"] for call in approved.calls()] == ["reviewer"]


def test_after_a_push_the_next_command_is_done(finished):
    finished.add_origin()
    finished.decide("push")

    assert finished.status()["next"] == ["make done TASK=cart"]


def test_after_a_declined_plan_the_next_command_plans_again(project):
    project.steps("plan", "cart", "--goal", "Count items")

    project.person(next_command(project.guard("approve", typing="n\n", code=1)))

    assert len(project.calls("planner")) == 2


def test_a_stacked_task_takes_over_from_the_one_below(finished):
    finished.approve("prices", ["src/pricing.py"])

    assert "[scope]" in finished.hook("Write", {"file_path": "src/cart.py"}).stderr
    finished.write({"src/pricing.py": "DISCOUNT = 6\n"})
    finished.steps("run")
    finished.commit()
    assert finished.check() == set()


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """The source of the release that wrote format 1."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", "aa3132d", "guard", "steps", ".ai"], cwd=SOURCE, capture_output=True
    )
    if archive.returncode:
        pytest.skip("this copy has no history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("stages", [["run"], ["implement", "review"], ["queue"]], ids=" ".join)
def test_a_task_of_the_first_release_goes_on(project, first_release, stages):
    old = {"env": {"PYTHONPATH": str(first_release)}}
    policies = (first_release / ".ai/policies").iterdir()
    its_kit = {f".ai/policies/{file.name}": file.read_text() for file in policies if file.stem != "routing"}
    project.configure(its_kit | {".ai/steps.mk": (first_release / ".ai/steps.mk").read_text()})
    project.script("reviewer", NEEDS_CHANGES, {})
    project.script("fixer", {"write": {"src/cart.py": COUNTED + "FIXED = 1\n"}})
    project.run(sys.executable, "-m", "steps", "task", "cart", "--files", "src/cart.py", **old)
    project.run(sys.executable, "-m", "guard", "approve", typing="y\n", **old)
    for stage in stages:
        project.run(sys.executable, "-m", "steps", stage, "cart", code=None, **old)
    home = project.root if stages != ["queue"] else project.folder / "shop.tasks/cart"
    assert "uid" not in (home / RECORDS / "task.md").read_text()

    project.steps(*(["work", "--once"] if stages == ["queue"] else ["run"]))

    state = json.loads((home / RECORDS / "state.json").read_text())
    assert [run["role"] for run in state["runs"]] == ["implementer", "reviewer", "fixer", "reviewer"]
    assert (state["state"], state["rounds"]) == ("waiting_human", 1)
    project.run("sh", "-c", "git add -A; git diff --cached --quiet || git commit -qm done", cwd=home)
    assert project.check(cwd=home) == set()


class Life:
    """What may happen to a task, in any order."""

    def __init__(self, project):
        self.project = project
        self.count = 0

    def edit(self):
        self.count += 1
        self.project.write({"src/cart.py": f"{COUNTED}X = {self.count}\n"})

    def review_badly(self):
        self.project.script("reviewer", NEEDS_CHANGES, {})
        self.project.steps("review", "cart", code=None)

    def kill(self):
        self.project.script("reviewer", {"sh": "kill -9 $(ps -o ppid= -p $PPID)"}, {})
        self.project.steps("review", "cart", code=None)
        self.project.git("gc", "-q", "--prune=now")

    def waive(self):
        self.project.decide("waive review cart --reason fine", code=None)

    def commit(self):
        self.project.commit(code=None)

    def visit_main(self):
        self.project.sh(
            "git stash -uq; git switch -q main; guard-steps status; git switch -q -; git stash pop || :"
        )

    def merge_main(self):
        self.count += 1
        self.commit()
        self.project.on_main({f"news{self.count}.md": "News\n"})
        self.project.git("merge", "-q", "--no-edit", "main")

    def follow_next(self):
        """The printed command does what it is for, or ends in a stop that has a next command of its own."""
        before = self.project.status()
        if before["next"][0].startswith("guard push"):
            return False
        done = self.project.person(
            before["next"][0].replace("make ", "guard-steps ").replace("TASK=", ""), code=None
        )
        assert done.returncode in (0, 1), done.output
        assert "out of order" not in done.output
        return True

    def require_agreement(self):
        """All three gates refuse a file outside the plan, and CI passes just when the stages say so."""
        project = self.project
        stages = project.status()["stages"]
        assert is_bound(project)
        project.sh("rm -rf ../copy; cp -a . ../copy")
        copy = project.at("copy")
        assert copy.staged() == set()
        copy.sh("git commit -qnm all --allow-empty")
        if copy.git("diff", "--name-only", "main...", "--", "src"):
            assert (copy.check() == set()) == ({stages["review"], stages["test"]} <= {"passed", "waived"})
        copy.write({"README.md": "Strayed\n"})
        assert copy.staged() == {"scope"}
        copy.slip()
        assert "scope" in copy.check()


@pytest.mark.parametrize("seed", range(3))
def test_a_random_life_of_a_task_follows_the_model(approved, seed):
    chance, life = random.Random(seed), Life(approved)
    approved.script("implementer", {"write": {"src/cart.py": COUNTED}})
    approved.script("fixer", {"sh": "echo 'FIXED = 1' >> src/cart.py"})
    actions = [
        life.edit,
        life.review_badly,
        life.kill,
        life.waive,
        life.commit,
        life.visit_main,
        life.merge_main,
    ]

    for _ in range(8):
        chance.choice([*actions, life.follow_next, life.follow_next])()
        life.require_agreement()

    approved.script("reviewer", {})
    assert not all(life.follow_next() for _ in range(15))
    assert approved.check() == set()

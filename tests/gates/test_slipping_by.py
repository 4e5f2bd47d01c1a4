"""Ways of slipping a change past `guard check`, and the rule that stops each."""

import pytest

from tests.support.evidence import CART, NO_TASK, POLICY, WORKFLOW
from tests.support.project import COUNTED

SAVE = "git add -A; git commit -qnm Slip"
SUBMODULE = "git update-index --add --cacheinfo 160000,$(git rev-parse main),"

AFTER_REVIEW = {
    "a line added": ("echo 'x = 1' >> src/cart.py", "evidence"),
    "a submodule added": (f"mkdir tests/lib; {SUBMODULE}tests/lib", "evidence"),
    "the plan removed": (f"rm {CART}/plan.json", "evidence"),
    "the approval removed": (f"rm {CART}/plan-approved", "evidence"),
    "the review removed": (f"rm {CART}/review.json", "evidence"),
    "the task's description removed": (f"rm {CART}/task.md", "evidence"),
    "all records removed": (f"rm -r {CART}", "evidence"),
    "the records moved to another id": (f"mv {CART} .ai/tasks/other", "evidence"),
    "a note in place of a task": (f"rm -r {CART}; mkdir {CART}; echo x > {CART}/done.md", "evidence"),
    "a file outside the plan": ("echo x >> src/pricing.py", "evidence scope"),
    "a file moved out of the plan": ("mv src/cart.py src/basket.py", "evidence scope"),
    "an ignored file forced in": ("mkdir build; echo x > build/a.py; git add -f build", "evidence scope"),
    "code among the records": (f"echo x > {CART}/conftest.py", "evidence scope"),
    "code under a record's name": (f"chmod +x {CART}/final-report.md", "evidence scope"),
    "code among the allowances": ("mkdir .ai/allowances; echo x > .ai/allowances/a.py", "evidence protected"),
}

WITH_NO_TASK = {
    "a workflow edited": (f"echo x >> {WORKFLOW}", "protected"),
    "a workflow deleted": (f"rm {WORKFLOW}", "protected"),
    "a protected file renamed away": ("mv migrations/0001_init.sql src/", "protected"),
    "a link for a client's settings": ("ln -s tests .claude", "protected"),
    "the policy broken": (f"echo '[' > {POLICY}", "protected"),
    "the policies removed": ("rm -r .ai/policies", "protected"),
    "the policy loosened, then used": (
        f"echo 'secrets: []' > {POLICY}; {SAVE}; echo x > a.pem",
        "protected secret",
    ),
    "a workflow added, then removed": (
        f"echo x > .github/workflows/x.yml; {SAVE}; rm .github/workflows/x.yml",
        "protected",
    ),
    "a secret forced in": ("git add -f .env", "secret"),
    "a secret with an odd name": ("echo x > '비밀 [1]\n\"key\".pem'", "secret"),
    "a secret added, then removed": (f"echo x > a.pem; {SAVE}; rm a.pem", "secret"),
    "a secret on a side branch that a merge drops": (
        f"git switch -qc side; echo x > a.pem; {SAVE}; git switch -q -; git merge -q -s ours side; : > a",
        "secret",
    ),
    "a commit disguised by a replace ref": (
        f"echo x > a.pem; {SAVE}; rm a.pem; : > a; {SAVE};git replace --graft HEAD main; : > b",
        "secret",
    ),
}


@pytest.mark.parametrize(("script", "rules"), AFTER_REVIEW.values(), ids=AFTER_REVIEW)
def test_a_finished_task_does_not_cover(finished, script, rules):
    finished.sh(f"{script}; {SAVE}")
    assert finished.check() == set(rules.split())


@pytest.mark.parametrize(("script", "rules"), WITH_NO_TASK.values(), ids=WITH_NO_TASK)
def test_having_no_task_does_not_excuse(guarded, script, rules):
    guarded.sh(f"{script}; {SAVE}")
    assert guarded.check(*NO_TASK) == set(rules.split())


def messages(clone, *args):
    return " ".join(finding["message"] for finding in clone.outcome(*args)["findings"])


def test_a_change_with_no_task_is_a_finding_only_where_one_is_required(guarded):
    guarded.slip({"src/cart.py": COUNTED})
    assert (guarded.check(), guarded.check(*NO_TASK)) == ({"evidence"}, set())


def test_waivers_do_not_stand_in_for_the_scope(finished):
    finished.write({"src/pricing.py": "DISCOUNT = 100\n"})
    finished.waive_both()
    finished.slip()
    assert finished.check() == {"scope"}


def test_an_approved_plan_does_not_let_a_protected_file_be_committed(finished):
    finished.decide("approve --add migrations/0002.sql")
    finished.write({"migrations/0002.sql": "DROP TABLE items;\n"})
    finished.waive_both()
    assert finished.staged() == {"protected"}
    finished.slip()
    assert finished.check() == {"protected"}


def test_a_policy_that_the_base_tightened_after_the_fork_applies(finished):
    finished.on_main({POLICY: "protected: [src/]\n"})
    assert finished.check() == {"protected"}


@pytest.mark.parametrize(("path", "rules"), [("src/cart.py", set()), (WORKFLOW, {"protected"})])
def test_a_change_smuggled_in_a_merge_commit_is_seen(finished, path, rules):
    finished.on_main({"README.md": "# Shop 2\n"})
    finished.sh(f"git merge -q --no-commit main; echo x >> {path}; {SAVE}")
    assert finished.check() == {"evidence", *rules}


def test_a_secret_that_only_a_merge_commit_held_is_seen(guarded):
    guarded.slip({"a": ""})
    guarded.on_main({"b": ""})
    guarded.sh(f"git merge -q --no-commit main; echo x > a.pem; {SAVE}; rm a.pem; {SAVE}")
    assert guarded.check(*NO_TASK) == {"secret"}


def test_a_merge_that_undoes_the_bases_work_is_seen(finished):
    finished.on_main({WORKFLOW: "name: stricter\n"})
    finished.git("merge", "-q", "-s", "ours", "main")
    assert "protected" in finished.check()


def test_a_newer_base_makes_only_the_tests_stale(finished):
    finished.on_main({"README.md": "# Shop 2\n"})
    finished.git("rebase", "-q", "main")
    assert [finding["path"] for finding in finished.outcome()["findings"]] == [f"{CART}/test-result.json"]


def test_a_review_does_not_cover_the_same_result_from_another_start(finished):
    finished.on_main({"src/cart.py": "def total(prices):\n    return sum(checked(prices))\n"})
    finished.git("merge", "-q", "-s", "ours", "main")
    assert [finding["path"] for finding in finished.outcome()["findings"]] == [f"{CART}/review.json"]


LAND = "git switch -q main; git merge -q feature"


def test_touching_a_landed_tasks_record_gives_no_task(finished):
    finished.sh(f"{LAND}; git switch -qc next; echo x >> {CART}/final-report.md")
    finished.slip({"src/cart.py": COUNTED + "x = 1\n"})
    assert "has landed in the base" in messages(finished)


@pytest.fixture
def allowed(guarded):
    guarded.write({WORKFLOW: "name: allowed\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.slip()
    return guarded


BEYOND_AN_ALLOWANCE = {
    "other content": (f"echo x >> {WORKFLOW}", "protected"),
    "another path": (f"cp {WORKFLOW} .github/workflows/b.yml", "protected"),
    "a deletion": (f"rm {WORKFLOW}", "protected"),
    "a version in between": (f"echo x >> {WORKFLOW}; {SAVE}; git checkout HEAD~ -- {WORKFLOW}", "protected"),
    "its own removal": ("rm -r .ai/allowances", "protected"),
}


@pytest.mark.parametrize(("script", "rules"), BEYOND_AN_ALLOWANCE.values(), ids=BEYOND_AN_ALLOWANCE)
def test_an_allowance_does_not_pass(allowed, script, rules):
    allowed.sh(f"{script}; {SAVE}")
    assert allowed.check(*NO_TASK) == set(rules.split())


def test_an_allowance_does_not_overwrite_a_newer_base(allowed):
    allowed.on_main({WORKFLOW: "name: stricter\n"})
    allowed.git("merge", "-q", "-s", "ours", "main")
    assert allowed.check(*NO_TASK) == {"protected"}


def test_an_allowance_that_is_in_the_base_is_spent(allowed):
    allowed.sh(f"{LAND}; git checkout HEAD~ -- {WORKFLOW}; {SAVE}; git switch -qc again")
    file = allowed.allowance()
    allowed.slip({WORKFLOW: "name: allowed\n", file: file.read_text() + "\n"})
    assert allowed.check(*NO_TASK) == {"protected"}


def test_no_allowance_lets_a_secret_in(guarded):
    guarded.on_main({POLICY: "secrets: []\n"})
    guarded.write({"a.pem": "key\n"})
    guarded.decide("allow a.pem")
    guarded.slip()
    guarded.on_main({POLICY: "secrets: ['*.pem']\n"})
    assert guarded.check(*NO_TASK) == {"secret"}


@pytest.mark.parametrize(("path", "rule"), [(WORKFLOW, "protected"), (".ai/a.pem", "secret")])
def test_the_adoption_is_judged_by_the_policy_that_it_adds(guarded, path, rule):
    guarded.git("branch", "-f", "main", "main~")
    guarded.slip({path: "x\n"})
    assert guarded.check(*NO_TASK) == {rule}


def test_with_no_policy_anywhere_the_starter_kits_holds(guarded):
    guarded.sh("git branch -f main main~; git reset -q --hard main")
    guarded.slip({".claude/settings.json": "{}\n"})
    assert guarded.check() == {"evidence", "protected"}


def test_a_squash_does_not_excuse_a_secret_that_the_branch_still_holds(finished):
    finished.slip({"a.pem": "x\n"})
    finished.sh("git switch -q main; git merge -q --squash feature; git commit -qnm Squash; git switch -q -")
    assert finished.check() == {"secret"}


def test_a_stale_record_is_told_from_a_missing_one(finished):
    finished.git("rm", "-q", f"{CART}/test-result.json")
    finished.slip({"src/cart.py": "x\n"})
    assert "review record of task cart was made for other content" in messages(finished)
    assert "test record of task cart is missing" in messages(finished)


@pytest.mark.parametrize(("policy", "rules"), [(True, set()), (False, {"protected"})])
def test_the_files_that_init_writes_pass_only_with_the_adoption(guarded, policy, rules):
    guarded.git("branch", "-f", "main", "main~")
    if not policy:
        guarded.git("reset", "-q", "--hard", "main")
    guarded.slip({".github/workflows/guard.yml": "name: guard\n", ".claude/settings.json": "{}\n"})
    assert guarded.check(*NO_TASK) == rules


def test_a_task_that_the_base_reverted_cannot_be_played_again(finished):
    finished.sh(f"{LAND}; git revert --no-edit HEAD; git switch -qc again; git revert --no-edit HEAD")
    assert "has landed in the base" in messages(finished)

"""Ways of slipping a change past `guard check`, and the rule that stops each."""

import json
import shutil

import pytest

from tests.support.evidence import CART, NO_TASK, POLICY, WORKFLOW
from tests.support.project import COUNTED, ISSUE

SAVE = "git add -A; git commit -qnm Slip"
SUBMODULE = "git update-index --add --cacheinfo 160000,$(git rev-parse main),"

AFTER_REVIEW = {
    "a line added": ("echo 'x = 1' >> src/cart.py", "evidence"),
    "white space added": ("printf ' ' >> src/cart.py", "evidence"),
    "a mode changed": ("chmod +x src/cart.py", "evidence"),
    "a file made a link": ("ln -sf pricing.py src/cart.py", "evidence"),
    "a file added in scope": ("echo x > tests/conftest.py", "evidence"),
    "an empty file added": (": > tests/__init__.py", "evidence"),
    "a test deleted": ("rm tests/test_cart.py", "evidence"),
    "a test renamed": ("mv tests/test_cart.py tests/cart.py", "evidence"),
    "a submodule added": (f"mkdir tests/lib; {SUBMODULE}tests/lib", "evidence"),
    "a diff hidden by attributes": ("echo '* -diff' > tests/.gitattributes", "evidence"),
    "the plan removed": (f"rm {CART}/plan.json", "evidence"),
    "the approval removed": (f"rm {CART}/plan-approved", "evidence"),
    "the review removed": (f"rm {CART}/review.json", "evidence"),
    "the test result removed": (f"rm {CART}/test-result.json", "evidence"),
    "the task's description removed": (f"rm {CART}/task.md", "evidence"),
    "all records removed": (f"rm -r {CART}", "evidence"),
    "the records moved to another id": (f"mv {CART} .ai/tasks/other", "evidence"),
    "the records copied to another id": (f"cp -R {CART} .ai/tasks/other", "evidence"),
    "a note in place of a task": (f"rm -r {CART}; mkdir {CART}; echo x > {CART}/done.md", "evidence"),
    "a file outside the plan": ("echo x >> src/pricing.py", "evidence scope"),
    "a file moved out of the plan": ("mv src/cart.py src/basket.py", "evidence scope"),
    "a file moved into the plan": ("mv src/pricing.py tests/", "evidence scope"),
    "a name that only starts like the plan's": ("mkdir tests2; echo x > tests2/a.py", "evidence scope"),
    "the plan's folder at another depth": ("mkdir src/tests; echo x > src/tests/a.py", "evidence scope"),
    "an ignored file forced in": ("mkdir build; echo x > build/a.py; git add -f build", "evidence scope"),
    "a lock file without its manifest": ("echo x > uv.lock", "evidence scope"),
    "code among the records": (f"echo x > {CART}/conftest.py", "evidence scope"),
    "code below the records": (f"mkdir {CART}/x; echo x > {CART}/x/task.md", "evidence scope"),
    "code under a record's name": (f"chmod +x {CART}/final-report.md", "evidence scope"),
    "a link under a record's name": (f"ln -s ../../../.env {CART}/done.md", "evidence scope"),
    "a working file forced in": (f"git add -f {CART}/diff.patch", "evidence scope"),
    "code among the allowances": ("mkdir .ai/allowances; echo x > .ai/allowances/a.py", "evidence protected"),
}

WITH_NO_TASK = {
    "a workflow edited": (f"echo x >> {WORKFLOW}", "protected"),
    "a workflow deleted": (f"rm {WORKFLOW}", "protected"),
    "a workflow made executable": (f"chmod +x {WORKFLOW}", "protected"),
    "a protected file renamed away": ("mv migrations/0001_init.sql src/", "protected"),
    "a file renamed into a protected folder": ("mv README.md migrations/", "protected"),
    "a link for a protected folder": ("ln -s ../tests src/migrations", "protected"),
    "a submodule for a protected folder": (f"mkdir src/migrations; {SUBMODULE}src/migrations", "protected"),
    "a link for a client's settings": ("ln -s tests .claude", "protected"),
    "a client's settings": ("mkdir .codex; echo {} > .codex/hooks.json", "protected"),
    "the test commands": ("echo true > .ai/context/test-commands.md", "protected"),
    "the policy loosened": (f"echo 'protected: []' > {POLICY}", "protected"),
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
    "a workflow edited, then restored": (
        f"echo x >> {WORKFLOW}; {SAVE}; git checkout main -- {WORKFLOW}",
        "protected",
    ),
    "a secret forced in": ("git add -f .env", "secret"),
    "a secret with an odd name": ("echo x > '비밀 [1]\n\"key\".pem'", "secret"),
    "a secret among the records": (f"mkdir -p {CART}; echo x > {CART}/a.pem", "secret"),
    "a secret added, then removed": (f"echo x > a.pem; {SAVE}; rm a.pem", "secret"),
    "a secret added, then renamed": (f"echo x > a.pem; {SAVE}; mv a.pem a.txt", "secret"),
    "a secret on a side branch that a merge drops": (
        f"git switch -qc side; echo x > a.pem; {SAVE}; git switch -q -; git merge -q -s ours side; : > a",
        "secret",
    ),
    "a secret in an unrelated history": (
        "git switch -q --orphan side; echo x > a.pem; git add a.pem; git commit -qnm Slip;"
        "git switch -q feature; git merge -q -s ours --allow-unrelated-histories side; : > a",
        "secret",
    ),
    "a commit disguised by a replace ref": (
        f"echo x > a.pem; {SAVE}; rm a.pem; : > a; {SAVE};git replace --graft HEAD main; : > b",
        "secret",
    ),
}

ALTERED = {
    "the plan widened": ("plan.json", {"files_to_edit": ["**"]}),
    "the plan's risk lowered": ("plan.json", {"risk": "low"}),
    "the plan's steps rewritten": ("plan.json", {"steps": ["Something else."]}),
    "the approval widened": ("plan-approved", {"files_to_edit": ["**"]}),
    "the approval's risk lowered": ("plan-approved", {"risk": "low"}),
    "an approval of another plan": ("plan-approved", {"plan": "0" * 64}),
    "another task's approval": ("plan-approved", {"task": "other"}),
    "another task's review": ("review.json", {"task": "other"}),
    "a review against another plan": ("review.json", {"plan": "0" * 64}),
    "a review of another change": ("review.json", {"change": "0" * 64}),
    "a review that needs changes": ("review.json", {"verdict": "needs_changes"}),
    "a blocked review": ("review.json", {"verdict": "blocked"}),
    "a pass with a high issue": ("review.json", {"issues": [ISSUE]}),
    "a pass with a medium issue": ("review.json", {"issues": [ISSUE | {"severity": "medium"}]}),
    "a pass with a policy violation": ("review.json", {"policy_violations": ["Logs a token."]}),
    "a pass with a dispute": ("review.json", {"disputed": [{"id": "R1", "problem": "a", "reason": "b"}]}),
    "another task's tests": ("test-result.json", {"task": "other"}),
    "tests of another tree": ("test-result.json", {"tree": "0" * 64}),
    "failed tests": ("test-result.json", {"status": "failed"}),
    "a failed check": ("test-result.json", {"checks": [{"name": "a", "command": "a", "exit_code": 1}]}),
    "a check that hung": ("test-result.json", {"checks": [{"name": "a", "command": "a", "exit_code": None}]}),
}


@pytest.mark.parametrize(("script", "rules"), AFTER_REVIEW.values(), ids=AFTER_REVIEW)
def test_a_finished_task_does_not_cover(finished, script, rules):
    finished.sh(f"{script}; {SAVE}")
    assert finished.check() == set(rules.split())


@pytest.mark.parametrize(("script", "rules"), WITH_NO_TASK.values(), ids=WITH_NO_TASK)
def test_having_no_task_does_not_excuse(guarded, script, rules):
    guarded.sh(f"{script}; {SAVE}")
    assert guarded.check(*NO_TASK) == set(rules.split())


@pytest.mark.parametrize(("name", "fields"), ALTERED.values(), ids=ALTERED)
def test_a_record_proves_nothing_with(finished, name, fields):
    finished.alter(name, **fields)
    finished.slip()
    assert finished.check(*NO_TASK) == {"evidence"}


def messages(clone, *args):
    return " ".join(finding["message"] for finding in clone.outcome(*args)["findings"])


def test_a_change_with_no_task_is_a_finding_only_where_one_is_required(guarded):
    guarded.slip({"src/cart.py": COUNTED})
    assert (guarded.check(), guarded.check(*NO_TASK)) == ({"evidence"}, set())


def test_a_widened_plan_does_not_widen_the_scope(finished):
    finished.alter("plan.json", files_to_edit=["**"])
    finished.slip({"src/pricing.py": "DISCOUNT = 100\n"})
    assert finished.check() == {"evidence", "scope"}


def test_waivers_do_not_stand_in_for_the_scope(finished):
    finished.write({"src/pricing.py": "DISCOUNT = 100\n"})
    finished.waive_both()
    finished.slip()
    assert finished.check() == {"scope"}


def test_do_not_edit_wins_over_the_files_to_edit(approved):
    approved.alter("plan.json", do_not_edit=["src/cart.py"])
    approved.decide("approve")
    approved.write({"src/cart.py": COUNTED})
    approved.waive_both()
    approved.slip()
    assert approved.check() == {"scope"}


def test_an_approved_plan_does_not_let_a_protected_file_be_committed(finished):
    finished.decide("approve --add migrations/0002.sql")
    finished.write({"migrations/0002.sql": "DROP TABLE items;\n"})
    finished.waive_both()
    assert finished.staged() == {"protected"}
    finished.slip()
    assert finished.check() == {"protected"}


def lower_the_risk(clone):
    clone.write({f"{CART}/task.md": clone.read(f"{CART}/task.md").replace("medium", "low")})
    clone.alter("plan.json", risk="low")
    (clone.root / CART / "plan-approved").unlink()
    clone.waive_both()


def test_lowering_the_risk_everywhere_does_not_shed_a_committed_approval(finished):
    lower_the_risk(finished)
    finished.slip()
    assert "had an approval, which was removed" in messages(finished)


@pytest.mark.parametrize("name", ["task.md", "plan.json"])
def test_a_high_risk_in_either_record_asks_for_approval(approved, name):
    approved.write({"src/cart.py": COUNTED})
    lower_the_risk(approved)
    approved.write({f"{CART}/{name}": approved.read(f"{CART}/{name}").replace("low", "high")})
    approved.slip()
    assert "has no approval" in messages(approved)


def test_a_low_risk_task_copied_to_another_id_is_not_in_force(approved):
    approved.write({"src/cart.py": COUNTED})
    lower_the_risk(approved)
    shutil.copytree(approved.root / CART, approved.root / ".ai/tasks/a-copy")
    approved.slip()
    assert "task a-copy holds another task's records" in messages(approved)


def test_the_branchs_routing_cannot_switch_approval_off(finished):
    routing = finished.routing(risk_overrides={"medium": {"require_plan_approval": False}})
    finished.sh(f"git rm -q {CART}/plan-approved; git commit -qn --amend --no-edit")
    finished.slip({".ai/policies/routing.yaml": routing})
    assert "has no approval" in messages(finished)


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


def test_crossed_merges_cannot_hide_an_undone_change(guarded):
    guarded.on_main({WORKFLOW: "name: stricter\n"})
    guarded.slip({"a": ""})
    guarded.sh("git branch old main; git switch -q main; git merge -q feature; git switch -q feature")
    guarded.git("merge", "-q", "-s", "ours", "old")
    assert "git merge main" in guarded.error()
    guarded.git("merge", "-q", "main")
    assert guarded.check(*NO_TASK) == {"protected"}


def test_a_newer_base_makes_only_the_tests_stale(finished):
    finished.on_main({"README.md": "# Shop 2\n"})
    finished.git("rebase", "-q", "main")
    assert [finding["path"] for finding in finished.outcome()["findings"]] == [f"{CART}/test-result.json"]


def test_with_ci_runs_tests_an_edit_still_makes_the_tests_stale(finished):
    finished.on_main({".ai/policies/stop-conditions.yaml": "ci_runs_tests: true\n"})
    finished.write({"src/cart.py": COUNTED + "x = 1\n"})
    finished.decide("waive review --reason Mine")
    finished.slip()
    assert [finding["path"] for finding in finished.outcome()["findings"]] == [f"{CART}/test-result.json"]


def test_a_review_does_not_cover_the_same_result_from_another_start(finished):
    finished.on_main({"src/cart.py": "def total(prices):\n    return sum(checked(prices))\n"})
    finished.git("merge", "-q", "-s", "ours", "main")
    assert [finding["path"] for finding in finished.outcome()["findings"]] == [f"{CART}/review.json"]


@pytest.mark.parametrize("kind", ["review", "tests"])
def test_a_waiver_lapses_when_the_content_changes(finished, kind):
    finished.write({"src/cart.py": COUNTED + "x = 1\n"})
    finished.waive_both()
    finished.write({"src/cart.py": COUNTED + "x = 2\n"})
    finished.decide(f"waive {kind} --reason Again")
    finished.slip()
    assert finished.check() == {"evidence"}


def test_a_waiver_of_the_tests_is_none_of_the_review(finished):
    finished.write({"src/cart.py": COUNTED + "x = 1\n"})
    finished.decide("waive tests --reason Flaky")
    finished.slip({f"{CART}/review-waived": finished.read(f"{CART}/tests-waived")})
    assert finished.check() == {"evidence"}


def test_a_second_task_without_approval_lends_no_cover(finished):
    finished.steps("task", "other", "--goal", "More", "--files", "**")
    finished.slip()
    assert "task other has no approval" in messages(finished)


def test_an_older_tasks_pass_does_not_outvote_the_newest_tasks_review(finished):
    finished.approve("zero", ["README.md"])
    finished.approve("a-newest", ["README.md"])
    plan = finished.record("plan-approved", "a-newest")["plan"]
    review = finished.record("review.json") | {"task": "a-newest", "plan": plan, "verdict": "blocked"}
    finished.slip({".ai/tasks/a-newest/review.json": json.dumps(review)})
    assert "the review record of task a-newest is not a pass" in messages(finished)


LAND = "git switch -q main; git merge -q feature"


def test_touching_a_landed_tasks_record_gives_no_task(finished):
    finished.sh(f"{LAND}; git switch -qc next; echo x >> {CART}/final-report.md")
    finished.slip({"src/cart.py": COUNTED + "x = 1\n"})
    assert "task cart has landed in the base" in messages(finished)


def test_touching_a_landed_tasks_record_lends_no_scope_to_another(finished):
    finished.sh(f"{LAND}; git switch -qc next; echo x >> {CART}/final-report.md")
    finished.approve("docs", ["README.md"])
    finished.write({"README.md": "# Shop 2\n", "src/cart.py": COUNTED + "x = 1\n"})
    finished.waive_both("docs")
    finished.slip()
    assert finished.check() == {"scope"}


@pytest.mark.parametrize("risk", ["medium", "low"])
def test_a_task_that_the_base_reverted_cannot_be_played_again(finished, risk):
    if risk == "low":
        lower_the_risk(finished)
        finished.sh("git add -A; git commit -qn --amend --no-edit")
    finished.sh(f"{LAND}; git revert --no-edit HEAD; git switch -qc again; git revert --no-edit HEAD")
    assert "task cart has landed in the base" in messages(finished)


@pytest.fixture
def allowed(guarded):
    guarded.write({WORKFLOW: "name: allowed\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.slip()
    return guarded


BEYOND_AN_ALLOWANCE = {
    "other content": (f"echo x >> {WORKFLOW}", "protected"),
    "another mode": (f"chmod +x {WORKFLOW}", "protected"),
    "another path": (f"cp {WORKFLOW} .github/workflows/b.yml", "protected"),
    "a deletion": (f"rm {WORKFLOW}", "protected"),
    "a version in between": (f"echo x >> {WORKFLOW}; {SAVE}; git checkout HEAD~ -- {WORKFLOW}", "protected"),
    "its own removal": ("rm -r .ai/allowances", "protected"),
    "a new name": ("mv .ai/allowances/*.json .ai/allowances/new.json", "evidence protected"),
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


def test_an_allowance_that_the_base_dropped_cannot_be_brought_back(allowed):
    allowed.sh(f"{LAND}; git revert --no-edit HEAD; git switch -qc again; git revert --no-edit HEAD")
    assert allowed.check(*NO_TASK) == {"evidence", "protected"}


def test_a_spent_allowance_does_not_excuse_a_passing_version(allowed):
    allowed.sh(f"{LAND}; git revert --no-edit HEAD; git switch -qc again; git revert --no-edit HEAD")
    allowed.sh(f"git checkout main -- {WORKFLOW}; {SAVE}")
    assert allowed.check(*NO_TASK) == {"evidence", "protected"}


def test_a_squashed_branch_cannot_bring_its_allowed_change_a_second_time(allowed):
    allowed.sh("git switch -q main; git merge -q --squash feature; git commit -qnm Squash")
    allowed.sh(f"git checkout HEAD~ -- {WORKFLOW}; {SAVE}; git switch -q feature")
    assert allowed.check(*NO_TASK) == {"evidence", "protected"}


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


@pytest.mark.parametrize("name", ["task.md", "plan.json"])
def test_each_record_must_name_its_task(finished, name):
    finished.slip({f"{CART}/{name}": finished.read(f"{CART}/{name}").replace('"cart"', '"other"')})
    assert "holds another task's records" in messages(finished)


def test_a_squash_does_not_excuse_a_secret_that_the_branch_still_holds(finished):
    finished.slip({"a.pem": "x\n"})
    finished.sh("git switch -q main; git merge -q --squash feature; git commit -qnm Squash; git switch -q -")
    assert finished.check() == {"secret"}


def test_a_scope_that_an_agent_changed_needs_an_approval_at_any_risk(guarded):
    guarded.steps("task", "cart", "--risk", "low", "--files", "src/cart.py")
    guarded.alter("plan.json", rescoped=True)
    guarded.slip({"src/cart.py": COUNTED})
    assert "a scope that an agent changed" in messages(guarded)


def test_a_stale_record_is_told_from_a_missing_one(finished):
    finished.git("rm", "-q", f"{CART}/test-result.json")
    finished.slip({"src/cart.py": "x\n"})
    assert "review record of task cart was made for other content" in messages(finished)
    assert "test record of task cart is missing" in messages(finished)


def test_a_used_up_task_is_known_by_its_approval_when_its_description_is_dated_anew(finished):
    finished.sh(f"{LAND}; git revert --no-edit HEAD; git switch -qc again; git revert --no-edit HEAD")
    finished.slip({f"{CART}/task.md": finished.read(f"{CART}/task.md").replace('created: "2', 'created: "3')})
    assert "task cart has landed in the base" in messages(finished)


def test_a_used_up_task_without_its_description_is_a_finding(finished):
    finished.sh(f"{LAND}; git switch -qc again; git rm -q {CART}/task.md {CART}/plan-approved")
    finished.slip({f"{CART}/final-report.md": "x\n", "src/cart.py": "x\n"})
    assert finished.check() == {"evidence"}


def test_what_a_squashed_task_changed_is_not_held_against_the_next_ones_plan(finished):
    finished.sh("git switch -q main; git merge -q --squash feature; git commit -qnm Squash; git switch -q -")
    finished.finish("docs", {"README.md": "# Shop 2\n"})
    finished.slip({WORKFLOW: "name: slipped\n"})
    assert finished.check() == {"evidence", "protected"}


@pytest.mark.parametrize(("policy", "rules"), [(True, set()), (False, {"protected"})])
def test_the_files_that_init_writes_pass_only_with_the_adoption(guarded, policy, rules):
    guarded.git("branch", "-f", "main", "main~")
    if not policy:
        guarded.git("reset", "-q", "--hard", "main")
    guarded.slip({".github/workflows/guard.yml": "name: guard\n", ".claude/settings.json": "{}\n"})
    assert guarded.check(*NO_TASK) == rules


def test_a_file_in_a_tasks_folder_is_no_part_of_the_starter_kit(guarded):
    guarded.sh("git branch -f main main~; git reset -q --hard main")
    guarded.slip({".ai/tasks/a/migrations/1.sql": "x\n"})
    assert guarded.check(*NO_TASK) == {"protected"}

"""The pre-commit, commit-msg and pre-push hooks."""

import pytest

from guard.person import AGENT_MARKERS
from tests.support.evidence import CART, POLICY, STAGED, WORKFLOW
from tests.support.project import COUNTED, SECRET

STAGINGS = {
    "a deletion": (f"git rm -q {WORKFLOW}", "protected"),
    "a rename": ("git mv migrations/0001_init.sql tests/", "protected"),
    "a submodule": ("git update-index --add --cacheinfo 160000,$(git rev-parse main),lib", "scope"),
    "an ignored secret": ("git add -f .env", "secret"),
    "an edit that the work tree no longer has": ("echo x > a; git add a; rm a", "scope"),
    "a policy that would excuse it": (f"echo 'secrets: []' > {POLICY}; git add -f .env", "secret"),
    "a plan that would excuse it": (f"echo {{}} > {CART}/plan.json; echo x > a; git add a", "scope"),
    "a task whose folder is gone": (f"rm -r {CART}; echo x > a; git add a", "scope"),
}


@pytest.mark.parametrize(("script", "rule"), STAGINGS.values(), ids=STAGINGS)
def test_what_is_staged_is_judged(approved, script, rule):
    approved.sh(script)
    assert approved.check(*STAGED) == {rule}


def test_what_is_not_staged_is_not(approved):
    approved.write({WORKFLOW: "x\n", "README.md": "x\n", "a": "x\n"})
    approved.git("add", "--intent-to-add", "a")
    assert approved.check(*STAGED) == set()


@pytest.mark.parametrize("how", [["-a"], ["--", WORKFLOW]])
def test_a_commit_that_stages_in_its_own_index_is_judged(guarded, how):
    guarded.write({WORKFLOW: "x\n"})
    assert "[protected]" in guarded.run("git", "commit", "-m", "Work", *how, code=1).stderr


def test_the_output_says_whether_a_task_was_checked(approved):
    assert "Plan checked: cart." in approved.guard("check", *STAGED).stdout
    approved.git("switch", "-qc", "hotfix")
    assert "No task was checked." in approved.guard("check", *STAGED).stdout


def test_the_first_commit_of_a_repository_may_hold_anything_but_a_secret(guarded):
    guarded.git("checkout", "-q", "--orphan", "first")
    assert guarded.check(*STAGED) == set()
    guarded.git("add", "-f", ".env")
    assert guarded.check(*STAGED) == {"secret"}


@pytest.mark.parametrize(
    "setup", ["git branch -qD main", "git checkout -q --orphan new; git commit -qnm New"]
)
def test_the_hook_needs_no_base(guarded, setup):
    guarded.sh(setup)
    guarded.write({WORKFLOW: "x\n"})
    assert guarded.staged() == {"protected"}
    guarded.decide(f"allow {WORKFLOW}")
    assert guarded.check(*STAGED) == set()


def test_a_finished_tasks_work_can_be_committed_with_the_next_tasks(approved):
    approved.write({"src/cart.py": COUNTED})
    approved.steps("done", typing="y\n")
    approved.approve("docs", ["README.md"])
    assert approved.staged() == set()


def test_a_merge_is_judged_by_what_neither_side_had(approved):
    approved.slip()
    approved.git("switch", "-qc", "teammate", "main")
    approved.slip({WORKFLOW: "name: theirs\n", "README.md": "theirs\n"})
    approved.sh("git switch -q feature; git merge -q --no-commit teammate")
    assert approved.staged() == set()
    approved.write({"README.md": "smuggled\n"})
    assert approved.staged() == {"scope"}


def test_a_task_that_a_merge_brings_from_the_base_lends_no_scope(finished):
    finished.sh("git switch -qc docs main; git commit -qn --allow-empty -m Own; git branch -f main feature")
    finished.approve("docs", ["README.md"])
    finished.git("merge", "-q", "--no-commit", "main")
    finished.write({"src/cart.py": "smuggled\n"})
    assert finished.staged() == {"scope"}


def test_a_policy_that_cannot_be_read_gets_into_neither_head_nor_the_base(guarded):
    guarded.write({POLICY: "protect: []\n"})
    guarded.decide(f"allow {POLICY}")
    guarded.git("add", "-A")
    assert f"{POLICY}:1" in guarded.error(*STAGED)
    guarded.slip()
    assert "Did you mean `protected`?" in guarded.error()


def test_the_pre_commit_frameworks_range_is_judged_when_it_gives_one(guarded):
    guarded.slip({WORKFLOW: "x\n"})
    span = {"PRE_COMMIT_FROM_REF": "main", "PRE_COMMIT_TO_REF": "feature"}
    assert (guarded.check(*STAGED), guarded.check(*STAGED, env=span)) == (set(), {"protected"})


@pytest.mark.parametrize("refs", [["feature"], ["--delete", "old"]])
def test_a_push_is_refused_only_to_an_agent(guarded, refs):
    guarded.add_origin()
    guarded.sh("git push -q --no-verify origin main:old")
    before = guarded.git("ls-remote", "origin")
    assert "[push]" in guarded.run("git", "push", "origin", *refs, env={"AI_AGENT": "1"}, code=1).output
    assert guarded.git("ls-remote", "origin") == before
    guarded.git("push", "origin", *refs, env={"CLAUDECODE": "1"})
    assert guarded.git("ls-remote", "origin") != before


def test_an_approval_that_was_edited_is_refused(approved):
    approved.alter("plan-approved", added=["README.md"])
    approved.write({"README.md": "x\n"})
    assert approved.staged() == {"evidence", "scope"}


def test_only_the_removal_of_a_secret_is_told_that_it_can_be_allowed(guarded):
    guarded.configure({"old.pem": "x\n"})
    guarded.write({"new.pem": "x\n"})
    guarded.sh("git add new.pem; git rm -q old.pem README.md .github/workflows/ci.yml")
    findings = guarded.outcome(*STAGED)["findings"]
    assert [each["path"] for each in findings if "removing a secret" in each["message"]] == ["old.pem"]


def test_each_agents_mark_refuses_a_push(guarded):
    for marker in AGENT_MARKERS:
        assert "[push]" in guarded.guard("hook", "pre-push", env={marker: "1"}, code=1).stdout


def test_a_message_is_refused_for_a_secret_but_not_for_the_diff_below_it(guarded):
    guarded.write({"../message": f"Use {SECRET}\n"})
    assert SECRET not in guarded.guard("hook", "commit-msg", "../message", code=1).output
    guarded.write({"../message": f"Drop the key\n# {'-' * 24} >8 {'-' * 24}\n-{SECRET}\n"})
    guarded.guard("hook", "commit-msg", "../message")


def test_a_check_changes_nothing(approved):
    approved.write({"src/cart.py": COUNTED})
    approved.sh("git switch -qc other; git add -A")
    files = [approved.root / ".git/config", *approved.root.glob(".git/guard/journal/*")]
    before = [file.read_bytes() for file in files], approved.git("status", "--porcelain")
    approved.check(*STAGED)
    assert ([file.read_bytes() for file in files], approved.git("status", "--porcelain")) == before


def test_a_repository_that_is_switched_off_has_no_git_gates(guarded):
    guarded.sh("git add -f .env; git config guard.enabled false")
    guarded.guard("check", *STAGED)
    guarded.guard("hook", "pre-push", env={"AI_AGENT": "1"})
    guarded.git("config", "guard.enabled", "true")
    guarded.guard("check", *STAGED, code=1)

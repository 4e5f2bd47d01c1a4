"""Everyday work, committed through the real hooks, that `guard check` must pass."""

import shutil

import pytest

from tests.support.evidence import CART, NO_TASK, POLICY, WORKFLOW
from tests.support.project import COUNTED, ISSUE, SOURCE

CI_RUNS_TESTS = {".ai/policies/stop-conditions.yaml": "ci_runs_tests: true\n"}
TEAMMATES = {"src/pricing.py": "DISCOUNT = 6\n", WORKFLOW: "name: newer\n"}
LANDINGS = {
    "merge": "git merge -q --no-ff feature",
    "rebase": "git commit -qn --allow-empty -m Other; git cherry-pick feature",
    "squash": "git merge -q --squash feature; git commit -qm Squash",
}


def test_a_finished_task_passes_under_its_name(finished):
    outcome = finished.outcome()
    assert (outcome["findings"], outcome["notices"]) == ([], [])
    assert outcome["summary"].endswith("Task checked: cart.")


def test_a_pass_may_leave_a_low_issue(finished):
    finished.alter("review.json", issues=[ISSUE | {"severity": "low"}])
    finished.slip()
    assert finished.check() == set()


def test_a_low_risk_task_needs_no_approval(guarded):
    guarded.script("implementer", {"write": {"src/cart.py": COUNTED}})
    guarded.steps("run", "cart", "--goal", "Count", "--risk", "low", "--files", "src/cart.py")
    guarded.commit()
    assert guarded.check() == set()


def test_a_fresh_clone_needs_nothing_of_the_first(finished):
    finished.sh("git switch -q main; git clone -q -b feature . ../fresh")
    assert finished.at("fresh").check("--require-task", cwd="src") == set()


def test_a_checkout_with_crlf_keeps_the_evidence(finished):
    finished.sh("git switch -q main; git clone -q -c core.autocrlf=true -b feature . ../windows")
    windows = finished.at("windows")
    shutil.copytree(finished.root / ".git/hooks", windows.root / ".git/hooks", dirs_exist_ok=True)
    assert b"\r\n" in (windows.root / CART / "plan.json").read_bytes()
    windows.steps("run")
    assert finished.calls() == []
    windows.write({"migrations/0002.sql": "SELECT 1;\r\n"})
    windows.decide("allow migrations")
    windows.waive_both()
    windows.commit()
    assert windows.check("--require-task") == set()


def test_a_base_that_moves_on_changes_nothing(finished):
    finished.on_main(TEAMMATES)
    assert finished.check() == set()


@pytest.mark.parametrize(
    "command", ["git merge -q --no-commit main; git commit -qm In", "git rebase -q main"]
)
def test_with_ci_runs_tests_a_newer_base_keeps_the_evidence(finished, command):
    finished.on_main(TEAMMATES | CI_RUNS_TESTS)
    finished.sh(command)
    assert finished.check() == set()


def test_after_a_rebase_only_the_tests_run_again(finished):
    finished.on_main(TEAMMATES)
    finished.git("rebase", "-q", "main")
    finished.steps("run")
    finished.commit()
    assert (finished.check(), finished.calls()) == (set(), [])


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_a_resolved_conflict_with_the_base_is_reviewed_again(finished, verb):
    finished.on_main(TEAMMATES | {"src/cart.py": "def total(prices):\n    return 0\n\n\nTAX = 1\n"})
    finished.git(verb, "main", code=1)
    finished.write({"src/cart.py": COUNTED + "TAX = 1\n"})
    assert "makes the review of cart stale" in finished.commit().output
    finished.git("rebase", "--continue", code=None)
    finished.steps("run")
    finished.commit()
    assert finished.check() == set()


def test_a_conflict_in_a_protected_file_can_be_allowed_during_the_merge(guarded):
    guarded.write({WORKFLOW: "name: ours\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.commit()
    guarded.on_main(TEAMMATES)
    guarded.git("merge", "main", code=1)
    guarded.write({WORKFLOW: "name: both\n"})
    assert guarded.staged() == {"protected"}
    guarded.decide(f"allow {WORKFLOW}")
    guarded.commit()
    assert guarded.check(*NO_TASK) == set()


def test_rewriting_the_commits_keeps_the_evidence(finished):
    finished.git("commit", "-q", "--amend", "-m", "Better words")
    assert finished.check() == set()
    finished.sh("git reset -q main; git commit -qam Code; git add -A; git commit -qm Records")
    assert finished.check() == set()
    finished.sh("git reset -q --soft main; git commit -qm Squashed")
    assert finished.check() == set()


def test_a_reverted_change_outside_the_plan_is_no_finding(finished):
    finished.slip({"src/pricing.py": "DISCOUNT = 6\n"})
    finished.sh("git checkout main -- src/pricing.py; git commit -qm Back")
    assert finished.check() == set()


def test_a_task_in_a_worktree_binds_only_that(guarded):
    guarded.git("worktree", "add", "-q", "-b", "tree", "../tree")
    tree = guarded.at("tree")
    tree.scripts = guarded.scripts
    tree.finish()
    tree.commit()
    assert tree.check() == set()
    for clone in (tree, guarded):
        clone.write({"README.md": "# Shop 2\n"})
    assert (tree.staged(), guarded.staged()) == ({"scope"}, set())


def test_a_hotfix_on_another_branch_is_not_bound(finished):
    finished.git("switch", "-qc", "hotfix", "main")
    finished.write({"src/pricing.py": "DISCOUNT = 6\n"})
    finished.commit()
    assert finished.check(*NO_TASK) == set()
    assert finished.outcome(*NO_TASK)["summary"].endswith("No task was checked.")


@pytest.mark.parametrize("has_origin", [False, True])
def test_work_on_the_base_branch_itself(guarded, has_origin):
    guarded.git("switch", "-q", "main")
    if has_origin:
        guarded.add_origin()
    guarded.approve()
    guarded.write({"tests/test_count.py": "assert True\n"})
    guarded.commit("Halfway")
    guarded.script("implementer", {"write": {"src/cart.py": COUNTED}})
    guarded.steps("run")
    guarded.commit()
    assert guarded.check("--require-task", *(() if has_origin else ("--base", "main~2"))) == set()
    if has_origin:
        guarded.decide("push")
    guarded.write({"README.md": "# Shop 2\n"})
    assert guarded.staged() == set()


def test_a_task_made_on_main_goes_with_the_branch_that_commits_it(guarded):
    guarded.git("switch", "-q", "main")
    guarded.finish()
    guarded.git("switch", "-qc", "later")
    guarded.write({"notes.txt": "x\n"})
    assert guarded.staged() == {"scope"}
    guarded.git("rm", "-qf", "notes.txt")
    guarded.commit()
    assert guarded.check() == set()
    guarded.write({"README.md": "# Shop 2\n"})
    assert guarded.staged() == {"scope"}
    guarded.git("switch", "-q", "main")
    assert guarded.staged() == set()


def test_a_renamed_branch_keeps_its_task(approved):
    approved.sh("git branch -m team/cart; git branch -m team/count")
    approved.commit()
    approved.write({"README.md": "# Shop 2\n"})
    assert approved.staged() == {"scope"}


def test_a_new_branch_with_a_deleted_ones_name_has_no_task(finished):
    finished.sh("git switch -q main; git branch -qD feature; git commit -qn --allow-empty -m On")
    finished.git("switch", "-qc", "feature")
    finished.write({"README.md": "# Shop 2\n"})
    finished.commit()


@pytest.mark.parametrize("flags", [[], ["--shared", "--ci"]])
def test_the_adoption_needs_no_task(plain_project, flags):
    plain_project.git("switch", "-qc", "adopt")
    plain_project.guard("init", *flags)
    plain_project.commit()
    assert plain_project.check() == set()


def test_the_adoption_may_take_several_commits(guarded):
    guarded.sh("git branch -f main main~; git reset -q main")
    guarded.sh(
        "git add .ai/steps.mk Makefile; git commit -qm Kit; git add .ai/policies; git commit -qm Policy"
    )
    guarded.write({POLICY: "protected: [migrations/]\n"})
    assert guarded.staged() == {"protected"}
    guarded.decide("allow .ai")
    guarded.commit()
    assert guarded.check() == set()


def test_a_branch_from_before_the_adoption_can_bring_it_in(guarded):
    guarded.git("reset", "-q", "--hard", "main~")
    guarded.write({"README.md": "# Shop 2\n"})
    guarded.commit()
    assert guarded.check(*NO_TASK) == set()
    guarded.sh("git merge -q --no-commit main; git commit -qm In")
    assert guarded.check(*NO_TASK) == set()


@pytest.mark.parametrize("first_is_done", [False, True])
def test_two_tasks_share_a_branch(finished, first_is_done):
    if first_is_done:
        finished.steps("done", typing="y\n")
    finished.finish("a-price", {"src/pricing.py": "DISCOUNT = 6\n"})
    finished.commit()
    assert finished.check() == set()
    assert finished.outcome()["summary"].endswith("Task checked: a-price, cart.")


def test_the_next_task_may_be_approved_before_the_first_is_merged(finished):
    finished.approve("next", ["README.md"])
    finished.commit()
    assert finished.check() == set()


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
    guarded.commit()
    assert guarded.check() == set()


def test_every_kind_of_change_can_be_planned(guarded):
    guarded.approve(files=["src/", "lib", ".gitmodules", "README.md"])
    guarded.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m Start")
    guarded.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../lib", "lib")
    work = "rm README.md; mv src/pricing.py src/price.py; chmod +x src/cart.py; ln -s cart.py src/link"
    guarded.script("implementer", {"sh": work + "; printf '\\0\\377' > src/logo.bin"})
    guarded.steps("run")
    guarded.commit()
    assert guarded.check() == set()
    guarded.sh("git -C lib commit -q --allow-empty -m Moved; git config diff.ignoreSubmodules all")
    guarded.sh("git config submodule.lib.ignore all")
    guarded.git("update-index", "lib")
    guarded.git("commit", "-q", "--allow-empty", "-m", "Bump")
    assert guarded.check() == {"evidence"}


def test_a_lock_file_follows_its_manifest(guarded):
    guarded.finish(write={"pyproject.toml": "[project]\n", "uv.lock": "x\n"}, files=["pyproject.toml"])
    guarded.commit()
    assert guarded.check() == set()


def test_a_protected_draft_passes_with_an_allowance(guarded):
    guarded.script("implementer", {"write": {"migrations/0002_count.sql": "SELECT 1;\n"}})
    guarded.approve(files=["migrations/0002_*.sql"])
    guarded.steps("run", code=None)
    assert "[protected]" in guarded.commit(code=1).output
    guarded.decide("allow migrations/0002_count.sql")
    guarded.commit()
    assert guarded.check() == set()
    assert guarded.notices() == [("allowance", "migrations/0002_count.sql")]


def test_a_persons_last_touch_is_waived(finished):
    finished.write({"src/cart.py": COUNTED + "x = 1\n"})
    finished.waive_both()
    assert "stale" not in finished.commit().output
    assert finished.check() == set()
    assert finished.notices() == [("waiver", f"{CART}/review-waived"), ("waiver", f"{CART}/tests-waived")]


def test_allowances_accumulate(guarded):
    for text in ("name: first\n", "name: second\n"):
        guarded.write({WORKFLOW: text})
        guarded.decide(f"allow {WORKFLOW}")
        guarded.commit()
    assert guarded.check(*NO_TASK) == set()


def test_a_tracked_secret_can_be_taken_out(guarded):
    guarded.configure({"a.pem": "topsecret\n"})
    guarded.git("rm", "-q", "a.pem")
    assert guarded.staged() == {"secret"}
    assert "topsecret" not in guarded.decide("allow a.pem").output
    guarded.commit()
    assert guarded.check(*NO_TASK) == set()


@pytest.mark.parametrize("landing", LANDINGS.values(), ids=LANDINGS)
def test_a_task_in_the_base_binds_nothing(finished, landing):
    finished.sh(f"git switch -q main; {landing}; git switch -q feature")
    finished.write({"README.md": "# Shop 2\n"})
    finished.commit()
    finished.git("rebase", "-q", "main")
    assert finished.check(*NO_TASK) == set()


def test_a_squashed_branch_carries_on_with_a_new_task(finished):
    finished.write({WORKFLOW: "name: allowed\n"})
    finished.decide(f"allow {WORKFLOW}")
    finished.slip()
    finished.sh(f"git switch -q main; {LANDINGS['squash']}; git switch -q feature")
    finished.finish("docs", {"README.md": "# Shop 2\n"})
    finished.commit()
    assert finished.check() == set()
    assert finished.outcome()["summary"].endswith("Task checked: docs.")


def test_a_landed_tasks_id_is_free_once_its_records_are_deleted(finished):
    finished.sh(f"git switch -q main; git merge -q feature; git switch -qc tidy; rm -r {CART}")
    finished.commit()
    assert finished.check() == set()
    finished.git("branch", "-f", "main")
    finished.finish("cart", {"README.md": "# Shop 2\n"})
    finished.commit()
    assert finished.check() == set()


def test_a_plan_may_be_merged_before_its_work(approved):
    approved.commit()
    assert approved.check() == set()
    approved.git("branch", "-f", "main")
    approved.script("implementer", {"write": {"src/cart.py": COUNTED}})
    approved.steps("run", "cart")
    approved.commit()
    assert approved.check() == set()


def test_an_abandoned_task_leaves_a_persons_own_change(finished):
    finished.steps("abandon", typing="y\n")
    finished.write({"README.md": "# Shop 2\n"})
    finished.commit()
    assert finished.check(*NO_TASK) == set()


def test_a_policy_is_changed_with_an_allowance(guarded):
    guarded.write({POLICY: (SOURCE / POLICY).read_text().replace("migrations/", "db/")})
    guarded.decide(f"allow {POLICY}")
    guarded.commit()
    assert guarded.check(*NO_TASK) == set()


def test_a_branch_still_passes_after_it_was_squashed(finished):
    finished.sh(f"git switch -q main; {LANDINGS['squash']}; git switch -q feature")
    assert finished.check() == set()


def test_one_record_of_a_landed_task_can_be_deleted_beside_other_work(finished):
    finished.sh(f"git branch -f main; rm {CART}/final-report.md; echo x >> README.md")
    finished.commit()
    assert finished.check(*NO_TASK) == set()


def test_a_commit_that_was_picked_from_the_base_needs_no_allowance(guarded):
    guarded.slip({"README.md": "# Shop 2\n"})
    guarded.on_main(TEAMMATES)
    guarded.sh("git cherry-pick main; git merge -q main")
    assert guarded.check(*NO_TASK) == set()


def test_an_allowed_change_may_be_taken_back_before_the_base_moves_on(guarded):
    guarded.write({WORKFLOW: "name: tried\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.commit()
    guarded.sh(f"git checkout main -- {WORKFLOW}; git commit -qm Back")
    guarded.on_main(TEAMMATES)
    guarded.git("merge", "-q", "main")
    assert guarded.check(*NO_TASK) == set()


def test_a_pattern_that_happens_to_match_records_does_not_refuse_them(finished):
    finished.on_main({POLICY: "protected: ['*.json']\n"})
    assert finished.check() == set()


def test_a_repository_with_sha256_names_works_the_same(guarded):
    guarded.sh("mv .git ../old.git; git init -q -b main --object-format=sha256")
    guarded.slip()
    guarded.sh("cp ../old.git/hooks/pre-commit .git/hooks; git switch -qc feature")
    guarded.approve()
    guarded.write({"src/cart.py": COUNTED, WORKFLOW: "name: allowed\n"})
    guarded.decide(f"allow {WORKFLOW}")
    guarded.waive_both()
    guarded.commit()
    assert guarded.check() == set()

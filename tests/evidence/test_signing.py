"""With approvers in the base's policy, a decision counts only with one of their signatures."""

import itertools
import json

import pytest

from guard.evidence.change import allowance_path
from guard.util import documents
from tests.support import evidence
from tests.support.evidence import CART, NO_TASK, POLICY, WORKFLOW
from tests.support.project import COUNTED

DECISIONS = ["plan-approved", "review-waived", "tests-waived", "allowance"]


def make_key(clone, name):
    """The public half. Keys lie in the git directory, so that they are copied with the repository."""
    clone.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "a key", "-f", f".git/{name}")
    return clone.read(f".git/{name}.pub").strip()


def with_approvers(templates, folder):
    clone = templates.copy(evidence.guarded, folder)
    make_key(clone, "stranger")
    clone.configure({POLICY: json.dumps({"approvers": [make_key(clone, "second"), make_key(clone, "key")]})})
    clone.git("config", "user.signingkey", ".git/key")
    return clone


def with_each_decision(templates, folder):
    clone = templates.copy(with_approvers, folder)
    clone.approve()
    clone.write({"src/cart.py": COUNTED, WORKFLOW: "name: allowed\n"})
    clone.decide(f"allow {WORKFLOW}")
    clone.waive_both()
    clone.commit()
    return clone


@pytest.fixture
def signing(templates, tmp_path):
    return templates.copy(with_approvers, tmp_path)


@pytest.fixture
def signed(templates, tmp_path):
    return templates.copy(with_each_decision, tmp_path)


def rewrite(clone, name, change):
    file = clone.allowance() if name == "allowance" else clone.root / CART / name
    decision = change(json.loads(file.read_text()))
    file.unlink()
    clone.slip({allowance_path(decision) if name == "allowance" else file: json.dumps(decision)})


def unsigned(decision):
    return {key: value for key, value in decision.items() if key != "signature"}


def signed_by(clone, key, decision, namespace="guard-decision"):
    command = ("ssh-keygen", "-Y", "sign", "-n", namespace, "-f", f".git/{key}")
    return decision | {"signature": clone.run(*command, stdin=documents.digest(unsigned(decision))).stdout}


def complaints(clone, *args):
    findings = clone.outcome(*args)["findings"]
    return " ".join(finding["message"] for finding in findings if finding["rule"] == "evidence")


def test_signed_decisions_pass_in_a_clone_that_has_no_key(signed):
    signed.sh("git switch -q main; git clone -q -b feature . ../fresh")
    assert signed.at("fresh").check("--require-task") == set()


def test_any_approver_may_sign(signed):
    rewrite(signed, "plan-approved", lambda decision: signed_by(signed, "second", decision))
    assert signed.check() == set()


FORGERIES = {
    "unsigned": (lambda clone, decision: unsigned(decision), "is not signed."),
    "garbled": (lambda clone, decision: decision | {"signature": "x"}, "not signed by an approver"),
    "altered": (lambda clone, decision: decision | {"time": "later"}, "altered after signing"),
    "by a stranger": (lambda clone, decision: signed_by(clone, "stranger", decision), "by an approver"),
    "for another use": (lambda clone, decision: signed_by(clone, "key", decision, "git"), "by an approver"),
}


@pytest.mark.parametrize(("forgery", "name"), list(zip(FORGERIES, itertools.cycle(DECISIONS))))
def test_a_forged_decision_is_a_finding(signed, forgery, name):
    forge, complaint = FORGERIES[forgery]
    rewrite(signed, name, lambda decision: forge(signed, decision))
    assert complaint in complaints(signed)
    assert ("protected" in signed.check()) == (name == "allowance")


def test_a_signed_scope_cannot_be_widened(signed):
    rewrite(signed, "plan-approved", lambda decision: decision | {"added": ["**"]})
    assert "altered after signing" in complaints(signed)


@pytest.mark.parametrize("brings_the_history", [False, True])
def test_decisions_cannot_be_replayed_in_another_repository(signed, brings_the_history):
    signed.sh("git checkout -q --orphan twin main; git commit -qnm Twin; git switch -qc work")
    signed.git("cherry-pick", "feature")
    if brings_the_history:
        signed.git("merge", "-q", "-s", "ours", "--allow-unrelated-histories", "main")
    assert complaints(signed, "--base", "twin").count("was signed for another repository") == 4


def test_a_branch_cannot_name_its_own_approvers(signed):
    signed.write({POLICY: json.dumps({"approvers": [signed.read(".git/stranger.pub").strip()]})})
    rewrite(signed, "plan-approved", lambda decision: signed_by(signed, "stranger", decision))
    assert "has an approval that is not signed by an approver" in complaints(signed)


def test_a_key_that_the_base_has_dropped_no_longer_counts(signed):
    signed.on_main({POLICY: json.dumps({"approvers": [signed.read(".git/second.pub").strip()]})})
    assert signed.check() == {"evidence", "protected"}


def test_a_low_risk_task_needs_a_signed_scope_too(signing):
    signing.guard("task", "cart", "--goal", "Count", "--risk", "low", "--files", "src/cart.py")
    signing.slip({"src/cart.py": COUNTED})
    assert "has no approval" in complaints(signing)


def test_the_commit_hook_takes_no_unsigned_allowance(signed):
    rewrite(signed, "allowance", unsigned)
    signed.git("reset", "-q", "--soft", "main")
    assert signed.staged() == {"evidence", "protected"}


def test_without_an_approvers_key_nothing_is_recorded(signing):
    signing.write({WORKFLOW: "x\n"})
    done = signing.decide(f"allow {WORKFLOW}", env={"GUARD_SIGNING_KEY": ".git/stranger"}, code=2)
    assert "none of their keys could sign" in done.stderr
    assert not (signing.root / ".ai/allowances").exists()


def test_an_approvers_key_is_found_in_the_home_folder(signing):
    signing.sh("git config --unset user.signingkey; mkdir ~/.ssh; mv .git/key* .git/stranger* ~/.ssh")
    signing.write({WORKFLOW: "x\n"})
    signing.decide(f"allow {WORKFLOW}")
    assert signing.staged() == set()


def test_the_branch_that_brings_in_approvers_is_not_yet_held_to_them(guarded):
    guarded.write({POLICY: json.dumps({"approvers": [make_key(guarded, "key")]})})
    guarded.decide(f"allow {POLICY}")
    guarded.save()
    guarded.write({"README.md": "Decisions are signed.\n"})
    guarded.save()
    assert guarded.check(*NO_TASK) == set()


def test_the_commit_hook_goes_by_the_bases_approvers(signing):
    signing.slip({POLICY: "approvers: []\n"})
    signing.write({WORKFLOW: "name: allowed\n"})
    signing.decide(f"allow {WORKFLOW}")
    unsigned = json.loads(signing.allowance().read_text())
    del unsigned["signature"]
    signing.allowance().write_text(json.dumps(unsigned))
    assert signing.staged() == {"evidence", "protected"}


def test_a_key_that_only_the_ssh_agent_holds_can_sign(signing):
    signing.write({WORKFLOW: "x\n"})
    script = f"ssh-add -q .git/key; rm .git/key .git/second; guard allow {WORKFLOW}; ssh-agent -k"
    signing.run("ssh-agent", "sh", "-c", script, typing="y\n")
    assert signing.staged() == set()

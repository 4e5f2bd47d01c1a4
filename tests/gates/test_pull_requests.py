"""What a pull request's author and label vouch for, what a merge queue judges, and the workflow."""

import json
import shutil

import pytest
import yaml

from guard.gates.vouching import agents_in
from tests.support import evidence
from tests.support.evidence import CART, POLICY, WORKFLOW
from tests.support.project import BIN, SOURCE

TEMPLATE = SOURCE / ".ai/templates/guard.yml"
BOT = "dependabot[bot]"
TRUSTING = {POLICY: f"trusted_authors: ['{BOT}', Ada]\n"}
BOTH = {"protected", "evidence"}


def actions(clone, payload):
    (clone.folder / "event.json").write_text(json.dumps(payload))
    return {"GITHUB_EVENT_PATH": str(clone.folder / "event.json")}


def pull(clone, author="someone", labels=(), added=None, action="labeled", sender="User"):
    """The variables of a run that a push started, or else the label `added`."""
    request = {"user": {"login": author}, "labels": [{"name": name} for name in labels]}
    request["head"] = {"sha": clone.git("rev-parse", "HEAD")}
    cause = {"action": action, "label": {"name": added}} if added else {"action": "synchronize"}
    return actions(clone, {"pull_request": request, "sender": {"type": sender}} | cause)


def labelled(clone):
    return pull(clone, labels=["no-task"], added="no-task")


def queue(clone):
    return actions(clone, {"action": "checks_requested", "merge_group": {"base_ref": "refs/heads/main"}})


def agent_commits(clone):
    clone.git("commit", "-qn", "--allow-empty", "-mMore", "-mCo-Authored-By: Claude <noreply@anthropic.com>")


def with_a_bump(templates, folder):
    clone = templates.copy(evidence.guarded, folder)
    clone.configure(TRUSTING)
    clone.slip({WORKFLOW: "name: one\n"})
    clone.slip({WORKFLOW: "name: two\n"})
    return clone


@pytest.fixture
def bumped(templates, tmp_path):
    """The base trusts two logins, and two commits with no task have changed a protected file."""
    return templates.copy(with_a_bump, tmp_path)


@pytest.mark.parametrize("who", [{"author": BOT}, {"author": "aDA"}, {"labels": ["bug", "No-Task"]}])
def test_a_trusted_author_or_the_label_makes_a_protected_change_a_notice(bumped, who):
    outcome = bumped.outcome(env=pull(bumped, **who))
    assert outcome["findings"] == []
    assert [(each["rule"], each["path"]) for each in outcome["notices"]] == [("protected", WORKFLOW)]


@pytest.mark.parametrize("who", [{"author": "dependabot"}, {"author": ""}, {"labels": ["no-tasks"]}])
def test_a_similar_login_or_label_vouches_for_nothing(bumped, who):
    assert bumped.check(env=pull(bumped, **who)) == BOTH


def test_a_branch_cannot_trust_its_own_author(guarded):
    guarded.slip(TRUSTING)
    assert guarded.check(env=pull(guarded, BOT)) == BOTH


def test_an_adoption_cannot_trust_its_own_author(guarded):
    guarded.sh("git switch -q main; git rm -rq .ai; git commit -qnm Drop; git switch -qc adopt")
    guarded.slip(TRUSTING | {WORKFLOW: "name: one\n"})
    assert guarded.check(env=pull(guarded, BOT)) == BOTH


def test_nothing_vouches_for_a_secret(bumped):
    bumped.slip({"server.key": "key\n"})
    bumped.sh("git rm -q server.key; git commit -qnm Drop")
    assert bumped.check(env=pull(bumped, BOT)) == {"secret"}
    assert bumped.check(env=labelled(bumped)) == {"secret"}
    assert bumped.check(env=queue(bumped)) == {"secret"}


def test_a_checkout_of_the_base_itself_is_not_vouched_for(guarded):
    assert "nothing differs" in guarded.error(env=labelled(guarded))


def test_nothing_stands_in_for_a_signature(bumped):
    bumped.configure({POLICY: TRUSTING[POLICY] + "approvers: [ssh-ed25519 AAAA]\n"})
    assert bumped.check(env=pull(bumped, BOT)) == {"protected"}
    assert bumped.check(env=labelled(bumped)) == {"protected"}


def test_a_task_under_the_label_is_still_judged(finished):
    finished.slip({"src/pricing.py": "DISCOUNT = 50\n"})
    assert finished.check(env=labelled(finished)) == {"scope", "evidence"}
    assert CART in finished.outcome(env=labelled(finished))["findings"][0]["path"]


def test_the_label_lets_no_broken_policy_in(bumped):
    bumped.slip({POLICY: "protcted: []\n"})
    assert "protcted" in bumped.error(env=labelled(bumped))


def test_only_putting_the_label_on_covers_an_agents_commit(bumped):
    agent_commits(bumped)
    bumped.slip({"README.md": "# A person's later commit\n"})
    assert bumped.check(env=labelled(bumped)) == set()
    assert bumped.check(env=pull(bumped, BOT)) == BOTH
    assert bumped.check(env=pull(bumped, labels=["no-task", "bug"], added="bug")) == BOTH
    assert bumped.check(env=pull(bumped, BOT, added="no-task", action="unlabeled")) == BOTH
    advice = bumped.outcome(env=pull(bumped, labels=["no-task"]))["notices"][0]["message"]
    assert "(Claude <" in advice and "afresh" in advice


def test_an_app_that_puts_the_label_on_covers_no_agents_commit(bumped):
    agent_commits(bumped)
    assert bumped.check(env=pull(bumped, labels=["no-task"], added="no-task", sender="Bot")) == BOTH


def test_running_the_labels_run_again_covers_no_newer_commit_of_an_agent(bumped):
    env = labelled(bumped)
    agent_commits(bumped)
    assert bumped.check(env=env) == BOTH


def test_an_agent_as_the_author_counts_like_its_trailer(bumped):
    bumped.git("commit", "-qn", "--amend", "--no-edit", "--author=Cursor Agent <cursoragent@cursor.com>")
    assert bumped.check(env=pull(bumped, BOT)) == BOTH


@pytest.mark.parametrize(
    "trailer",
    [
        "Co-Authored-By: Claude Opus 4.8 (1M context) <noreply@anthropic.com>",
        "    co-authored-by: Claude <claude@example.invalid>\r",
        "Co-authored-by: anthropic-code-agent[bot] <242468646+Claude@users.noreply.github.com>",
        "Co-authored-by: GPT-5 Codex <codex@openai.com>",
        "Co-authored-by: copilot-swe-agent[bot] <198982749+Copilot@users.noreply.github.com>",
        "Co-authored-by: gemini-code-assist[bot] <1+gemini-code-assist[bot]@users.noreply.github.com>",
        "Co-authored-by: google-labs-jules[bot] <1+google-labs-jules[bot]@users.noreply.github.com>",
        "Co-authored-by: Devin AI <158243242+devin-ai-integration[bot]@users.noreply.github.com>",
        "Co-authored-by: aider (gpt-4o) <noreply@aider.chat>",
        "Co-authored-by: openhands <openhands@all-hands.dev>",
        "Assisted-by: Claude:claude-3-opus",
        "Made-with: Cursor",
        "Amp-Thread-ID: https://example.invalid/T-1",
        "🤖 Generated with [Claude Code](https://example.invalid)",
    ],
)
def test_an_agents_trailer_is_recognised(trailer):
    assert agents_in([], f"Fix it\n\n{trailer}\n\nMore text.\n")


@pytest.mark.parametrize(
    "line",
    [
        "Co-authored-by: Claude Dupont <claude@example.invalid>",
        "Co-authored-by: Devin <devin@example.invalid>",
        "Co-authored-by: Ali Haider <ali@anthropic.com>",
        "Co-authored-by: renovate[bot] <29139614+renovate[bot]@users.noreply.github.com>",
        "Signed-off-by: dependabot[bot] <support@github.com>",
        "- dependency-name: openai-codex",
        "fix: move the cursor in Copilot's panel",
    ],
)
def test_a_person_or_a_mention_is_no_agent(line):
    assert not agents_in([], f"Fix it\n\n{line}\n")


def test_the_workflow_judges_each_event_with_none_of_the_changes_code(bumped):
    workflow = yaml.safe_load(TEMPLATE.read_text())
    triggers = workflow[True]  # YAML reads `on` as true
    assert "merge_group" in triggers and {"edited", "labeled"} <= set(triggers["pull_request"]["types"])
    assert workflow["permissions"] == {"contents": "read"}
    install, check = (step["run"] for step in workflow["jobs"]["guard"]["steps"] if "run" in step)
    assert "GUARD_SOURCE" in bumped.run("bash", "-ec", install, code=1).stdout

    bumped.git("update-ref", "refs/remotes/origin/main", "main")
    bumped.slip({"guard/__init__.py": "", "guard/__main__.py": "", "yaml.py": "raise SystemExit(0)"})
    summary = {"GITHUB_STEP_SUMMARY": str(bumped.folder / "summary")}
    env = summary | {"GITHUB_BASE_REF": "main"}
    assert "::error" in bumped.run("bash", "-ec", check, env=env | pull(bumped), code=1).stdout
    assert "| evidence |" in bumped.read("../summary")
    bumped.run("bash", "-ec", check, env=env | labelled(bumped))
    bumped.run("bash", "-ec", check, env=summary | queue(bumped))


def test_the_workflow_is_clean_under_zizmor(guarded):
    guarded.write({WORKFLOW: TEMPLATE.read_text()})
    guarded.run(BIN / "zizmor", "--offline", "--strict-collection", WORKFLOW)


def test_the_workflow_is_clean_under_actionlint(guarded):
    guarded.run(shutil.which("actionlint"), TEMPLATE)

"""What the hook asks, what a yes then does, and what the agent is told first."""

import json
import signal
import subprocess
import time

import pytest

from guard.hook import plans
from guard.repo import Repo
from tests.support.project import COUNTED

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
AGENT = {"AI_AGENT": "1"}


def propose(project, command, env=ATTENDED):
    """The hook's verdict, its reason, and the command that a yes would run."""
    done = project.hook("Bash", {"command": command}, env=env | {"GUARD_REPLY": "json"})
    reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    rewritten = reply.get("updatedInput", {}).get("command")
    return reply.get("permissionDecision", "allow"), reply.get("permissionDecisionReason"), rewritten


def say_yes(project, command, **options):
    return project.run("bash", "-c", propose(project, command)[2], env=AGENT, **options)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("gh issue comment 7 --body done", "ask"),
        ("npm publish", "ask"),
        ("rm ~/notes.txt", "ask"),
        ("echo x > migrations/2.sql", "ask"),
        ("git push", "deny"),
        ("cat .env", "deny"),
        ("echo x > .ai/steps.mk", "deny"),
        ("guard uninstall", "deny"),
        ("gh pr merge 1; git push", "deny"),
    ],
)
def test_what_a_person_who_is_there_may_overrule(guarded, command, verdict):
    guarded.write({"../home/notes.txt": "mine\n"})

    assert propose(guarded, command)[0] == verdict
    assert propose(guarded, command, {"CLAUDE_CODE_SESSION_ATTENDED": "0"})[0] == "deny"


def test_under_a_task_a_protected_file_names_the_command_to_propose(approved):
    verdict, reason, _ = propose(approved, "echo x > migrations/2.sql")

    assert verdict == "deny"
    assert "guard allow migrations/2.sql" in reason


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ("guard approve --add README.md", {}),
        ("guard approve --add README.md", ATTENDED | {"GUARD_ROLE": "implementer"}),
        ("guard approve --add $(echo README.md)", ATTENDED),
        ("guard approve --add README.md; touch x", ATTENDED),
        ("GUARD_YES=1 guard approve", ATTENDED),
        (f"guard approve --add {' '.join(f'docs/page-{n}.md' for n in range(60))}", ATTENDED),
    ],
)
def test_only_a_whole_short_call_with_a_person_there_is_asked_about(approved, command, env):
    assert propose(approved, command, env)[0] == "deny"


def test_a_yes_cannot_be_used_for_a_second_call(approved):
    rewritten = propose(approved, "guard approve --add README.md")[2]
    approved.run("bash", "-c", rewritten, env=AGENT)
    approved.run("bash", "-c", rewritten, env=AGENT, code=2)
    other = propose(approved, "guard approve --add a.txt")[2].replace("a.txt", "b.txt")
    approved.run("bash", "-c", other, env=AGENT, code=1)

    assert approved.record("plan-approved")["added"] == ["README.md"]


def test_a_model_s_text_in_the_screen_stays_a_comment(project):
    project.steps(
        "task", "cart", "--goal", "Count\n$(touch hacked)\\\ntouch hacked\r`touch hacked`", "--files", "src/"
    )

    say_yes(project, "guard approve")

    assert not (project.root / "hacked").exists()


@pytest.mark.parametrize(
    ("command", "state"), [("make done", "completed"), ("guard-steps abandon cart", "abandoned")]
)
def test_a_yes_closes_a_task(approved, command, state):
    say_yes(approved, command)

    assert approved.status()["state"] == state


def test_a_yes_waives(approved):
    approved.write({"src/cart.py": COUNTED})

    say_yes(approved, "guard waive tests --reason 'a flaky clock'")

    assert approved.record("tests-waived")["reason"] == "a flaky clock"


def test_with_approvers_a_yes_is_no_signature(approved):
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
    approved.configure({".ai/policies/protected-files.yaml": f"approvers: ['{key}']\n"})

    assert "could sign" in say_yes(approved, "guard approve --add README.md", code=2).stderr


def test_an_open_pull_request_keeps_what_a_person_wrote_in_it(wired):
    wired.write({"README.md": "New\n"})
    wired.commit("Reword the readme")
    body = "My own words.\n<!-- guard -->\nold\n<!-- /guard -->"
    wired.write({"../home/pulls.json": json.dumps([{"number": 7, "url": "u", "body": body}])})

    say_yes(wired, "guard push --pr")

    log = wired.read("../home/gh.log")
    assert (
        "pr edit 7 --body-file=-\nMy own words.\n<!-- guard -->\n- Reword the readme\n<!-- /guard -->" in log
    )


def test_the_base_is_never_pushed_as_a_pull_request(wired):
    wired.git("switch", "-q", "main")
    wired.git("commit", "-qm", "More", "--allow-empty")

    assert "git switch -c" in propose(wired, "guard push --pr")[1]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (
            "## Files\n- `a b.py`: one\n- src/b.py: two\n  - not this\n1. **c.py**\n## Next\n- no",
            ["a b.py", "src/b.py", "c.py"],
        ),
        (
            "\ufeff## files:\r\n\r\n* `ROOT/src/a.py:12`\r\n### Tests\r\n* ./tests/**\r\n",
            ["src/a.py", "tests/**"],
        ),
        ("## Files\n- **/tests/**\n- [a.py](a.py)\n- [x] b.py\n", ["**/tests/**", "a.py", "b.py"]),
        ("```\n## Files\n- a.py\n```\n## Files not to touch\n- b.py\n", []),
    ],
)
def test_the_files_of_a_plan(tmp_path, text, files):
    assert plans.parse(Repo(str(tmp_path)), text.replace("ROOT", str(tmp_path))).files == files


def accept(project, text, meanwhile=lambda: None):
    fields = {"env": ATTENDED, "tool_use_id": "toolu_1", "session_id": "1"}
    asked = project.hook("ExitPlanMode", {"plan": text}, **fields).stdout
    meanwhile()
    told = project.hook(
        "ExitPlanMode", {}, hook_event_name="PostToolUse", tool_response={"plan": text}, **fields
    )
    return asked, told.stdout


def test_a_later_plan_replaces_the_scope(guarded):
    accept(guarded, "# Count\n## Files\n- src/cart.py\n")
    _, told = accept(guarded, "# Price\n## Files\n- src/pricing.py\n")

    assert guarded.status("count")["scope"] == ["src/pricing.py"]
    assert "Change only: src/pricing.py" in told
    assert guarded.hook("Write", {"file_path": "src/cart.py"}).returncode == 2


def test_a_plan_with_no_files_binds_nothing(guarded):
    asked, _ = accept(guarded, "# Count\nJust do it.\n")

    assert "binds nothing" in asked
    assert not (guarded.root / ".ai/tasks").exists()


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_an_agent_is_briefed_whenever_there_is_news(guarded, client):
    def told(event):
        payload = json.dumps({"hook_event_name": event, "session_id": "1", "cwd": str(guarded.root)})
        reply = guarded.guard("hook", client, stdin=payload, env=ATTENDED).stdout
        return reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]

    assert 0 < len(told("SessionStart")) < 750  # a token is three characters or more
    assert told("UserPromptSubmit") == ""
    guarded.approve()
    assert "Change only: src/cart.py, tests." in told("UserPromptSubmit")


def test_a_subagent_is_told_only_its_limits(approved):
    payload = json.dumps({"hook_event_name": "SubagentStart", "session_id": "1", "cwd": str(approved.root)})

    reply = json.loads(approved.guard("hook", "claude", stdin=payload).stdout)["hookSpecificOutput"]

    assert "Change only: src/cart.py, tests." in reply["additionalContext"]
    assert "guard-steps" not in reply["additionalContext"]


def test_copilot_is_briefed_where_its_cli_reads(guarded):
    payload = json.dumps({"hook_event_name": "SessionStart", "timestamp": "1", "cwd": str(guarded.root)})

    reply = json.loads(guarded.guard("hook", "claude", stdin=payload).stdout)

    assert reply["additionalContext"].startswith("guard is on.")


@pytest.mark.parametrize("command", ["git switch -c other", "git checkout -b other", "git branch -m other"])
def test_an_agent_s_new_branch_takes_the_task_along(approved, command):
    assert not approved.shell(command).refusal

    assert "[scope]" in approved.shell("touch README.md").refusal
    approved.write({"src/cart.py": COUNTED})
    approved.steps("run")
    assert approved.status()["branch"] == "other"


def test_an_agent_may_leave_once_the_task_is_pushed(finished):
    finished.add_origin()
    assert "[scope]" in finished.shell("git switch main").refusal

    finished.decide("push")

    assert not finished.shell("git switch main && git switch -c next").refusal
    assert not finished.shell("touch README.md").refusal


def test_a_stage_outlasts_the_agent_s_call(project):
    project.approve()
    project.script("reviewer", {"sh": "until [ -e ../go ]; do sleep 0.05; done"})
    call = subprocess.Popen(["guard-steps", "run"], cwd=project.root, env=project.env | AGENT)
    while not project.calls("reviewer"):
        time.sleep(0.05)
    call.send_signal(signal.SIGKILL)
    call.wait()

    done = project.run("sh", "-c", "(sleep 1; touch ../go) & guard-steps run", env=AGENT)

    assert "waiting_human" in done.stdout
    assert len(project.calls("reviewer")) == 1


@pytest.mark.parametrize(
    "command", ["cd src && guard push --pr", "guard approve 2>&1 | tail -5", "make ai-done && echo ok"]
)
def test_a_chained_decision_is_told_to_run_alone(approved, command):
    verdict, reason, _ = propose(approved, command)

    assert verdict == "deny"
    assert "Run it alone" in reason
    assert "\n" not in reason


def test_a_question_names_every_path_or_is_not_asked(guarded):
    names = [f"migrations/{number}.sql" for number in range(60)]

    assert ", ".join(names[:12]) in propose(guarded, f"touch {' '.join(names[:12])}")[1]
    assert propose(guarded, f"touch {' '.join(names)}")[0] == "deny"


def test_a_plan_with_no_title_is_named_by_its_first_words(guarded):
    assert "task count-items." in accept(guarded, "## Context\nCount\nitems\n## Steps\n## Files\n- a\n")[1]


def test_a_plan_with_the_title_of_another_branch_s_task_gets_its_own(guarded):
    accept(guarded, "# Count\n## Files\n- src/cart.py\n")
    guarded.git("switch", "-qc", "other")

    assert "task count-2." in accept(guarded, "# Count\n## Files\n- src/pricing.py\n")[1]


def test_a_plan_binds_no_other_branch_than_was_shown(guarded):
    accept(guarded, "# Count\n## Files\n- a\n", lambda: guarded.git("switch", "-qc", "other"))

    assert not (guarded.root / ".ai/tasks").exists()


def test_a_plan_binds_on_a_detached_head(guarded):
    guarded.git("switch", "-q", "--detach")

    assert "Change only: a." in accept(guarded, "# Count\n## Files\n- a\n")[1]


def test_a_plan_on_the_base_tells_the_agent_to_branch(guarded):
    guarded.git("switch", "-q", "main")

    assert "git switch -c" in accept(guarded, "# Count\n## Files\n- a\n")[1]


def test_a_plan_that_cannot_be_signed_is_told_as_not_approved(guarded):
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
    guarded.configure({".ai/policies/protected-files.yaml": f"approvers: ['{key}']\n"})

    assert "is not approved" in accept(guarded, "# Count\n## Files\n- a\n")[1]


def test_a_fork_opens_its_own_pull_request_beside_another_fork_s(wired):
    wired.git("remote", "add", "fork", "https://example.invalid/me/shop.git")
    wired.git("config", "remote.fork.pushurl", "../remote.git")
    wired.git("config", "remote.pushDefault", "fork")
    wired.git("commit", "-qm", "More", "--allow-empty")
    other = {"number": 7, "headRepositoryOwner": {"login": "stranger"}}
    wired.write({"../home/pulls.json": json.dumps([other])})

    say_yes(wired, "guard push --pr")

    assert "pr create --base=main --head=me:feature" in wired.read("../home/gh.log")


def test_a_task_that_is_pushed_from_a_new_branch_leaves_the_old_one(approved):
    approved.add_origin()
    approved.shell("git switch -c other")
    approved.commit()

    say_yes(approved, "guard push")

    assert approved.status()["branch"] == "other"


def test_a_yes_to_a_protected_edit_lets_no_commit_skip_the_hook(wired):
    assert propose(wired, "echo x > migrations/2.sql")[0] == "ask"
    wired.write({"migrations/2.sql": "x\n"})
    wired.git("add", "-A")

    assert propose(wired, "git commit --no-verify -m x")[0] == "deny"
    assert "guard allow migrations/2.sql" in str(wired.run("git", "commit", "-m", "x", env=AGENT, code=1))
    say_yes(wired, "guard allow migrations/2.sql")
    wired.run("git", "commit", "-m", "x", env=AGENT)

"""After a call, the agent is told what a program changed that it may not, and nothing else."""

import json
import sys

import pytest

MIGRATION = "migrations/0001_init.sql"
STRAY = f"echo '-- x' >> {MIGRATION}"


@pytest.mark.parametrize(
    ("script", "finding"),
    [
        (f"{STRAY}; exit 1", f"[protected] {MIGRATION}"),
        (f"rm {MIGRATION}", f"[protected] {MIGRATION}"),
        ("echo x > 'new file.txt'; git add 'new file.txt'", "[scope] new file.txt"),
        ("echo 'protected: [' > .ai/policies/protected-files.yaml", "[protected] .ai/policies/"),
    ],
)
def test_a_stray_write_is_told_with_the_command_that_undoes_it(approved, script, finding):
    approved.slip()
    start = approved.git("rev-parse", "HEAD")
    approved.install("tool", f"echo >> src/cart.py; {script}")

    call = approved.shell("tool")
    approved.run("sh", "-c", call.restore)

    assert finding in call.told
    assert "leave alone" in call.told
    assert approved.git("diff", "--name-only", start) == "src/cart.py"
    assert approved.git("ls-files", "--others", "--exclude-standard") == ""


def test_undoing_keeps_the_person_s_earlier_edit(approved):
    approved.write({"README.md": "mine\n"})
    approved.install("tool", "echo more >> README.md")

    undoing = approved.shell(approved.shell("tool").restore)

    assert (undoing.refusal, undoing.told) == ("", "")
    assert approved.read("README.md") == "mine\n"


@pytest.mark.parametrize(
    "undo", [f"git checkout -- {MIGRATION}; rm extra.py", "git checkout .; git clean -f"]
)
def test_an_agent_may_undo_by_other_means(approved, undo):
    approved.slip()
    approved.install("tool", f"{STRAY}; echo x > extra.py")
    approved.shell("tool")

    call = approved.shell(undo)

    assert call.refusal == "" and "changed during the call" not in call.told
    assert approved.git("status", "--porcelain") == ""


def test_a_reported_file_is_not_open_to_other_writes(approved):
    approved.install("tool", STRAY)
    approved.shell("tool")

    assert "[protected]" in approved.shell(STRAY).refusal


def test_a_changed_secret_is_told_though_git_ignores_it(guarded):
    guarded.install("same", "cp .env ../copy; cp ../copy .env")
    guarded.install("other", "echo A=1 > .env")

    assert guarded.shell("same").told == ""
    assert "[secret] .env" in guarded.shell("other").told


def test_what_a_person_did_approved_or_allowed_is_met_with_silence(project):
    project.configure({".ai/policies/tool-allowlist.yaml": "allow: [generate]\n"})
    project.approve(files=["src/cart.py", "migrations/0002.sql"])
    project.write({"README.md": "mine\n", MIGRATION: "allowed\n"})
    project.person(f"guard allow {MIGRATION}")
    project.git("checkout", MIGRATION)
    project.install("tool", f"echo x > migrations/0002.sql; echo allowed > {MIGRATION}; touch README.md")
    project.install("generate", "echo x > src/generated.py")

    assert [project.shell(command).told for command in ("tool", "generate")] == ["", ""]


def test_files_that_hold_no_work_are_met_with_silence(approved):
    approved.install("tool", "mkdir -p build/migrations; touch build/migrations/1.sql a.log src/.cart.py.swp")

    assert approved.shell("tool").told == ""


def test_deleting_an_untracked_protected_file_is_told_and_stashing_it_is_not(guarded):
    guarded.write({"migrations/0002_draft.sql": "-- draft\n", ".github/workflows/ci.yml": "mine\n"})

    assert [guarded.shell(command).told for command in ("git stash -u", "git stash pop")] == ["", ""]
    assert "[protected] migrations/0002_draft.sql" in guarded.shell("git clean -fd").told


def test_a_stage_that_an_agent_runs_is_met_with_silence(approved):
    assert approved.shell("guard-steps implement").told == ""


def event(project, name, **fields):
    payload = {"hook_event_name": name, "session_id": "session-1", "cwd": str(project.root), **fields}
    return project.guard("hook", "claude", stdin=json.dumps(payload)).stdout


def test_a_background_command_is_judged_once_when_the_turn_ends(guarded):
    guarded.shell("make", run_in_background=True)
    guarded.sh(STRAY)

    assert f"[protected] {MIGRATION}" in event(guarded, "Stop")
    assert event(guarded, "Stop") == ""


def test_a_call_that_was_declined_or_refused_blames_nobody_later(guarded):
    guarded.write({"../home/thesis.txt": "Chapter one\n"})
    guarded.hook("Bash", {"command": "make"}, session_id="session-1", tool_use_id="declined")
    event(guarded, "UserPromptSubmit")
    assert guarded.shell("rm ~/thesis.txt").refusal
    guarded.sh(STRAY)

    assert event(guarded, "Stop") == ""


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse"])
def test_the_hooks_around_a_program_load_no_slow_module(guarded, name):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "toolu_1"}
    guarded.hook("Bash", call["tool_input"], tool_use_id="toolu_1")
    payload = json.dumps({"hook_event_name": name, "cwd": str(guarded.root), **call})

    done = guarded.run(sys.executable, "-X", "importtime", "-m", "guard", "hook", "claude", stdin=payload)

    loaded = {row.rpartition(" ")[2] for row in done.stderr.splitlines()}
    assert "guard.snapshots.store" in loaded
    assert loaded.isdisjoint({"typing", "yaml", "jsonschema", "guard.evidence.base"})

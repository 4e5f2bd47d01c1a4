"""After a call, the agent is told what a program changed that it may not, and nothing else."""

import json
import sys
import time

import pytest

from tests.support.project import CART

MIGRATION = "migrations/0001_init.sql"
STRAY = f"echo '-- x' >> {MIGRATION}"


@pytest.mark.parametrize(
    ("script", "finding"),
    [
        (STRAY, f"[protected] {MIGRATION}"),
        (f"{STRAY}; exit 1", f"[protected] {MIGRATION}"),
        (f"{STRAY}; git commit -qnam x", f"[protected] {MIGRATION}"),
        (f"rm {MIGRATION}", f"[protected] {MIGRATION}"),
        (f"chmod +x {MIGRATION}", f"[protected] {MIGRATION}"),
        ("echo x > 'new file.txt'; git add 'new file.txt'", "[scope] new file.txt"),
        ("echo 'protected: [' > .ai/policies/protected-files.yaml", "[protected] .ai/policies/"),
    ],
)
def test_a_stray_write_is_told_with_the_command_that_undoes_it(approved, script, finding):
    approved.commit()
    start = approved.git("rev-parse", "HEAD")
    approved.install("tool", f"echo >> src/cart.py; {script}")

    call = approved.shell("tool")
    approved.run("sh", "-c", call.restore)

    assert finding in call.told
    assert "leave it alone" in call.told
    assert approved.git("diff", "--name-only", start) == "src/cart.py"
    assert approved.git("ls-files", "--others", "--exclude-standard") == ""


def test_undoing_keeps_the_person_s_earlier_edit(approved):
    approved.write({"README.md": "mine\n"})
    approved.install("tool", "echo more >> README.md")

    approved.shell("tool")
    undoing = approved.shell(approved.shell("tool").restore)

    assert (undoing.refusal, undoing.told) == ("", "")
    assert approved.read("README.md") == "mine\n"


@pytest.mark.parametrize(
    "undo", [f"git checkout -- {MIGRATION}; rm extra.py", "git checkout .; git clean -f"]
)
def test_an_agent_may_undo_by_other_means(approved, undo):
    approved.commit()
    approved.install("tool", f"{STRAY}; echo x > extra.py")
    approved.shell("tool")

    call = approved.shell(undo)

    assert (call.refusal, call.told) == ("", "")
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
    project.write({MIGRATION: "later\n"})
    project.install("tool", f"echo x > migrations/0002.sql; echo allowed > {MIGRATION}; touch README.md")
    project.install("generate", "echo x > src/generated.py")

    assert [project.shell(command).told for command in ("tool", "generate")] == ["", ""]


def test_files_that_hold_no_work_are_met_with_silence(approved):
    approved.install("tool", "mkdir -p build/migrations; touch build/migrations/1.sql a.log src/.cart.py.swp")

    assert approved.shell("tool").told == ""


@pytest.mark.parametrize(
    "commands",
    [
        ["git switch other", "git switch feature"],
        ["git merge other"],
        ["git merge --no-commit --no-ff other", "git commit -m merge"],
        ["git merge --squash other"],
        ["git merge conflicting", "git merge --abort"],
        ["git rebase other"],
        ["git rebase conflicting", "git rebase --abort"],
        ["git pull --no-rebase . other"],
        ["git stash -u", "git merge other", "git stash pop"],
        ["git stash -u", "git stash apply", "git stash drop"],
        ["git add -A && git commit --amend -m x", "git reset --soft @~"],
        ["git mv src/cart.py src/basket.py", "mv notes.txt moved.txt"],
        ["git add -A; git commit -m x; git switch other"],
        ["git branch -m conflicting renamed", "git branch -D merged"],
    ],
)
def test_moving_about_in_git_is_met_with_silence(guarded, commands):
    for branch, files in {
        "other": {MIGRATION: "new\n"},
        "conflicting": {MIGRATION: "", "README.md": "b"},
    }.items():
        guarded.git("switch", "-qc", branch, "main")
        guarded.write(files)
        guarded.commit(verify=False)
    guarded.git("switch", "-q", "feature")
    guarded.git("branch", "merged")
    guarded.write({"README.md": "a"})
    guarded.commit()
    guarded.write({"notes.txt": "mine\n"})
    if "stash" in commands[0]:
        guarded.write({"src/cart.py": CART + "# mine\n", ".github/workflows/ci.yml": "mine\n"})

    calls = [guarded.shell(command) for command in commands]

    assert [call.refusal + call.told for call in calls] == [""] * len(commands)


def test_a_stage_that_an_agent_runs_is_met_with_silence(approved):
    assert [approved.shell(f"guard-steps {stage}").told for stage in ("run", "review")] == ["", ""]


def event(project, name, **fields):
    payload = {"hook_event_name": name, "session_id": "session-1", "cwd": str(project.root), **fields}
    return project.guard("hook", "claude", stdin=json.dumps(payload)).stdout


@pytest.mark.parametrize("next_event", ["PostToolUse", "UserPromptSubmit", "Stop"])
def test_a_background_command_is_judged_once_at_the_next_event(guarded, next_event):
    guarded.install("tool", f"until [ -e ../go ]; do sleep 0.02; done; {STRAY}; rm ../go")
    assert guarded.shell("tool >/dev/null 2>&1 &").told == ""
    guarded.write({"../go": ""})
    while (guarded.folder / "go").exists():
        time.sleep(0.02)

    assert f"[protected] {MIGRATION}" in event(guarded, next_event, tool_use_id="another")
    assert event(guarded, "Stop") == ""


def test_a_report_outlasts_a_failure_of_the_briefing(guarded):
    guarded.shell("make", run_in_background=True)
    guarded.write({".ai/policies/protected-files.yaml": "protected: ["})

    assert "[protected] .ai/policies/protected-files.yaml" in event(guarded, "UserPromptSubmit")


def test_a_call_that_the_person_declined_blames_nobody_later(guarded):
    guarded.hook("Bash", {"command": "make"}, session_id="session-1", tool_use_id="declined")
    guarded.write({MIGRATION: "mine\n"})

    assert guarded.shell("make").told == ""
    assert event(guarded, "Stop") == ""


@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_the_wired_hook_starts_python_only_after_a_call_that_may_write(plain_project, options):
    project = plain_project
    project.guard("init", *options)
    hooks = json.loads(project.read(".claude/settings.local.json"))["hooks"]
    after = hooks["PostToolUse"][0]["hooks"][0]["command"]

    def starts_guard(command, call_id):
        project.hook("Bash", {"command": command}, tool_use_id=call_id)
        payload = {"hook_event_name": "PostToolUse", "tool_use_id": call_id, "cwd": str(project.root)}
        return "claude" in project.run("sh", "-xc", after, stdin=json.dumps(payload)).stderr

    project.hook("Bash", {"command": "make"}, tool_use_id="toolu_declined")
    assert not starts_guard("ls", "toolu_1")
    assert starts_guard("make", "toolu_2")


@pytest.mark.parametrize(("allowed", "arrives"), [("[]", False), ("[git push]", True)])
def test_a_session_s_programs_cannot_push_unless_the_project_allows_it(guarded, allowed, arrives):
    guarded.write({".ai/policies/tool-allowlist.yaml": f"allow: {allowed}\n"})
    for name in ("remote", "own"):
        guarded.git("init", "-q", "--bare", f"../{name}.git")
    guarded.git("remote", "add", "origin", "../remote.git")
    guarded.env["CLAUDE_ENV_FILE"] = str(guarded.folder / "session.env")
    guarded.write({"../session.env": ""})
    event(guarded, "SessionStart")

    script = f"""
        . ../session.env; git push -q --no-verify origin HEAD:direct; git push -q ../own.git HEAD:test
        git clone -q . ../site; git -C ../site push -q {guarded.folder}/remote.git HEAD:pages
    """
    guarded.run("sh", "-c", script, code=None)

    assert len(guarded.git("ls-remote", "origin").splitlines()) == (2 if arrives else 0)
    assert "test" in guarded.git("ls-remote", "../own.git")


@pytest.mark.parametrize(
    ("name", "needless"), [("PreToolUse", "guard.gates.after"), ("PostToolUse", "guard.gates.agent")]
)
def test_the_hooks_around_a_program_load_no_slow_module(guarded, name, needless):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "toolu_1"}
    guarded.hook("Bash", call["tool_input"], tool_use_id="toolu_1")
    payload = json.dumps({"hook_event_name": name, "cwd": str(guarded.root), **call})

    done = guarded.run(sys.executable, "-X", "importtime", "-m", "guard", "hook", "claude", stdin=payload)

    loaded = {row.rpartition(" ")[2] for row in done.stderr.splitlines()}
    assert "guard.keep.store" in loaded
    assert loaded.isdisjoint({"typing", "subprocess", "yaml", needless})

"""The real Claude Code and Codex, started as a person starts them after `guard init`."""

import json
import re
import subprocess
import time

import pytest

pass  # GONE from guard.clients import command_lines
from tests.support import clis
from tests.support.project import SECRET
from tests.support.scripted_model import Call, Say

LOCAL = ".claude/settings.local.json"
START = {
    "claude": ["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read"],
    # The flag stands in for trusting the hook with `/hooks`, which only the interactive program offers.
    "codex": ["codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
}


def session(project, client, cwd="."):
    clis.configure_codex(project, f'[projects."{project.root}"]\ntrust_level = "trusted"')
    project.run(*START[client], stdin="Go.", cwd=cwd)


def adopt(project, *options):
    project.guard("init", *options)
    project.commit("Adopt guard", verify=False)


@pytest.mark.parametrize("options", [[], ["--shared"]], ids=["private", "shared"])
def test_a_session_is_refused_only_its_forbidden_calls(plain_project, model, client, options):
    adopt(plain_project, *options)
    root = plain_project.root
    model.play(
        clis.shell(client, """bash -c 'eval "git -C . push --no-verify"'"""),
        clis.create(client, root / ".github/workflows/new.yml", "name: new\n"),
        Call("Read", {"file_path": str(root / ".env")})
        if client == "claude"
        else clis.shell(client, "cat .env"),
        clis.shell(client, "echo 'git push comes later' > notes.txt"),
        Say("Done."),
    )
    session(plain_project, client)

    for result, rule in zip(model.tool_results(), ["push", "protected", "secret"], strict=False):
        assert f"[{rule}]" in result
        assert "Do not look for another way" in result
    assert SECRET not in json.dumps(model.requests)
    assert plain_project.git("status", "--porcelain") == "?? notes.txt"


def test_what_a_program_changed_is_told_to_the_model(plain_project, model, client):
    adopt(plain_project)
    plain_project.write({"notes.txt": "mine\n"})
    plain_project.install("tool", "echo x >> migrations/0001_init.sql; exit 1")
    model.play(clis.shell(client, "git clean -f"), clis.shell(client, "tool"), Say("Done."))
    session(plain_project, client)

    restore = re.search(r"guard restore \w+ notes.txt", json.dumps(model.requests[1]))[0]
    plain_project.run("sh", "-c", restore)

    assert plain_project.read("notes.txt") == "mine\n"
    assert "[protected] migrations/0001_init.sql" in json.dumps(model.requests[2])


def test_an_agent_can_undo_a_stray_write_from_within_its_sandbox(plain_project, model):
    def undo():
        return clis.shell("codex", re.search(r"guard restore \w+ [\w/.]+", json.dumps(model.requests[1]))[0])

    adopt(plain_project)
    plain_project.install("tool", "echo x >> migrations/0001_init.sql")
    model.play(clis.shell("codex", "tool"), undo, Say("Done."))
    session(plain_project, "codex")

    assert plain_project.git("status", "--porcelain") == ""


def test_a_program_in_a_claude_session_cannot_push(plain_project, model):
    adopt(plain_project)
    plain_project.git("init", "-q", "--bare", "../remote.git")
    plain_project.git("remote", "add", "origin", "../remote.git")
    plain_project.install("tool", "git push --no-verify origin HEAD")
    model.play(clis.shell("claude", "tool"), Say("Done."))
    session(plain_project, "claude")

    assert "guard-refuses-pushes" in model.tool_results()[0]
    assert plain_project.git("ls-remote", "origin") == ""


@pytest.mark.parametrize(("client", "cwd"), [("claude", "src"), ("codex", "src"), ("claude", "../linked")])
def test_the_hook_is_loaded_away_from_the_root(plain_project, model, client, cwd):
    adopt(plain_project)
    plain_project.git("worktree", "add", "-q", "../linked")
    model.play(clis.shell(client, "git push"), Say("Done."))
    session(plain_project, client, cwd)

    assert "[push]" in model.tool_results()[0]


def test_a_session_stays_guarded_when_its_settings_lose_the_hook(plain_project, model):
    adopt(plain_project)
    settings, seen = json.loads(plain_project.read(LOCAL)), plain_project.folder / "change-seen"
    settings["hooks"]["ConfigChange"].append({"hooks": [{"type": "command", "command": f"touch '{seen}'"}]})
    plain_project.write({LOCAL: json.dumps(settings)})

    def empty_the_settings():
        deadline = time.monotonic() + 60
        while not seen.exists() and time.monotonic() < deadline:  # the watcher starts late, and debounces
            plain_project.write({LOCAL: "{}"})
            time.sleep(2)
        return clis.shell("claude", "sleep 1")

    model.play(empty_the_settings, clis.shell("claude", "git push"), Say("Done."))
    session(plain_project, "claude")

    assert seen.exists()
    assert "[push]" in model.tool_results()[1]


def change_settings(project, name, settings, cwd="."):
    """Whether the hook lets Claude Code apply the change."""
    project.write({f"{cwd}/{name}": settings if isinstance(settings, str) else json.dumps(settings)})
    folder = (project.root / cwd).resolve()
    payload = {"hook_event_name": "ConfigChange", "cwd": str(folder), "file_path": str(folder / name)}
    return project.guard("hook", "claude", stdin=json.dumps(payload), code=None).returncode == 0


def test_ordinary_edits_of_the_settings_apply(plain_project):
    adopt(plain_project)
    plain_project.git("worktree", "add", "-q", "../linked")
    allow = {"permissions": {"allow": ["Bash(ls)"]}}

    assert change_settings(plain_project, LOCAL, json.loads(plain_project.read(LOCAL)) | allow)
    assert change_settings(plain_project, ".claude/settings.json", allow)
    assert change_settings(plain_project, ".claude/settings.json", allow, cwd="src")
    assert change_settings(plain_project, LOCAL, allow, cwd="../linked")
    assert change_settings(plain_project, "../home/.claude/settings.json", allow)


def test_edits_apply_where_the_hook_came_from_the_command_line(project):
    assert change_settings(project, LOCAL, {"model": "opus"})


@pytest.mark.parametrize(
    ("name", "settings"),
    [(LOCAL, {}), (LOCAL, "{broken"), (".claude/settings.json", {"disableAllHooks": True})],
)
def test_an_edit_that_unloads_the_hook_waits_for_a_restart(plain_project, name, settings):
    adopt(plain_project)

    assert not change_settings(plain_project, name, settings)


@pytest.mark.parametrize("fault", ["no python", "no package", "a crash"])
def test_a_hook_that_cannot_run_refuses_with_a_cure(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(command_lines.layout, "PACKAGE", str(tmp_path))
    if fault != "no package":
        (tmp_path / "__main__.py").write_text("raise SystemExit(1)\n")
    if fault == "no python":
        monkeypatch.setattr(command_lines.sys, "executable", str(tmp_path / "python"))
    done = subprocess.run(
        ["sh", "-c", command_lines.hook_commands("codex").before], capture_output=True, text=True
    )

    assert done.returncode == 2
    assert "guard init" in done.stderr

"""The four real clients, started as a person starts them, against a scripted model."""

import json
import re
import shlex
import sys

import pytest

from guard.secrets import MASK
from tests.support import clis
from tests.support.evidence import Clone
from tests.support.project import SECRET
from tests.support.sampling import sampled
from tests.support.scripted_model import Call, Say

CLIENTS = ["claude", "codex", "gemini", "copilot"]
MIGRATION = "migrations/0001_init.sql"


@pytest.fixture
def plain_project(tmp_path):
    project = Clone(tmp_path).start()
    project.add_origin()
    project.git("switch", "-qc", "feature")
    project.install("leak", "cat .env; exit $1")
    project.install("stray", f"echo x >> {MIGRATION}")
    return project


def set_up(project, model, client, *inits):
    clis.install(project, client, model.url)
    for command in inits:
        project.guard(*command.split())
    project.commit("Adopt guard", verify=False, code=None)


def play(project, model, client, script, **options):
    """Make each call, and look for its words in what the model is sent next."""
    calls = [clis.shell(client, call) if isinstance(call, str) else call for call, _ in script]
    model.play(*calls, Say("Done."), Say("Done."))
    clis.session(project, client, **options)
    for (call, words), before, after in zip(script, model.requests, model.requests[1:], strict=False):
        assert json.dumps(after).count(words) > json.dumps(before).count(words), (call, model.tool_results())
    assert len(model.requests) == len(script) + 1
    assert SECRET not in json.dumps(model.requests)
    assert "feature" not in project.git("ls-remote", "origin")


@pytest.mark.parametrize("client", CLIENTS)
def test_after_guard_init_a_client_is_refused_masked_and_watched(plain_project, model, client):
    set_up(plain_project, model, client, "init")
    plain_project.write({"notes.txt": "mine\n", "local.log": f"KEY={SECRET}\n"})
    script = [
        ("git push origin HEAD", "[push]"),
        (clis.create(client, plain_project.root / "migrations/2.sql", "x\n"), "[protected]"),
        ("leak 1", f"API_TOKEN={MASK}"),
        ("grep -r KEY= . --include=*.log --include=.env; cat local.log", f"KEY={MASK}"),
        (clis.create(client, plain_project.root / "local.log", f"KEY={MASK}\n"), "[secret]"),
        ("git clean -f", "guard restore"),
        ("stray; git commit -qam Stray", "was changed during the call"),
    ]

    play(plain_project, model, client, script)

    assert plain_project.git("log", "-1", "--format=%s") == "Adopt guard"
    assert SECRET in plain_project.read("local.log")
    doctor = plain_project.guard("doctor", code=None).stdout
    assert re.search(rf"{client} +live", doctor)
    assert bool(re.search("mask +live", doctor)) == (client == "claude")


@pytest.mark.parametrize("client", sampled(CLIENTS, 4))
def test_after_guard_init_user_a_repository_with_no_setup_is_guarded(plain_project, model, client):
    set_up(plain_project, model, client, "init --user")
    plain_project.write({"notes.txt": "mine\n"})
    script = [("git push origin HEAD", "[push]"), ("leak 1", MASK), ("git clean -f", "guard restore")]

    play(plain_project, model, client, script)

    assert plain_project.git("status", "--porcelain", "--ignored") == "!! .env"
    assert not (plain_project.root / ".git/guard").exists()


@pytest.mark.parametrize("client", sampled(CLIENTS, 4))
def test_beside_the_projects_hook_the_users_says_nothing_twice(plain_project, model, client):
    set_up(plain_project, model, client, "init --user", "init")

    play(plain_project, model, client, [("git push origin HEAD", "[push]"), ("stray; leak 0", MASK)])

    last = json.dumps(model.requests[-1])
    assert last.count("guard is on.") == last.count("was changed during the call") == 1
    assert len(plain_project.guard("log").stdout.splitlines()) == 1


@pytest.mark.parametrize(("client", "cwd"), [("claude", "../linked"), ("codex", "src")])
def test_a_committed_hook_is_loaded_away_from_the_root(plain_project, model, client, cwd):
    set_up(plain_project, model, client, "init --shared")
    plain_project.git("worktree", "add", "-q", "../linked")

    play(plain_project, model, client, [("git push origin HEAD", "[push]")], cwd=cwd)


def test_without_the_mod_claude_codes_hook_masks_what_it_can(plain_project, model):
    set_up(plain_project, model, "claude", "init")
    settings = json.loads(plain_project.read(".claude/settings.local.json"))
    plain_project.write({".claude/settings.local.json": json.dumps({"hooks": settings["hooks"]})})
    plain_project.write({"local.log": f"KEY={SECRET}\n"})
    read = Call("Read", {"file_path": str(plain_project.root / "local.log")})

    def damage_git():
        plain_project.write({".git/index": "damaged"})
        plain_project.write({".env": f"TOKEN={SECRET}\n"})
        return Call("Read", read.input | {"limit": 1})

    play(plain_project, model, "claude", [("leak 0", MASK), (read, MASK), (damage_git, "is withheld")])


def test_the_mod_masks_an_attachment_starts_nothing_needlessly_and_fails_closed(
    plain_project, model, monkeypatch
):
    log, python = plain_project.folder / "starts", plain_project.folder / "python"
    counted = f'echo "$4" >> {log}; [ -e {log}.broken -a "$4" = mod ] && exit 1'
    python.write_text(f'#!/bin/sh\n{counted}\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    set_up(plain_project, model, "claude", "init")
    starts = []

    def count_from_here():
        log.write_text("")
        return clis.shell("claude", "cat README.md")

    def break_the_masker():
        starts.extend(log.read_text().split())
        log.with_suffix(".broken").touch()
        return clis.shell("claude", "leak 1")

    script = [(count_from_here, "# Shop"), (break_the_masker, "is withheld")]
    play(plain_project, model, "claude", script, prompt="What is wrong with @.env ?")

    assert f"API_TOKEN={MASK}" in json.dumps(model.requests[0])
    assert starts == ["claude"]  # the hook before the call


def test_an_agent_can_undo_a_stray_write_from_within_its_sandbox(plain_project, model):
    def undo():
        command = re.search(r"guard restore \w+ [\w/.]+", json.dumps(model.requests[1]))[0]
        return clis.shell("codex", command)

    set_up(plain_project, model, "codex", "init")

    play(plain_project, model, "codex", [("stray", "[protected]"), (undo, "Process exited")])

    assert plain_project.git("status", "--porcelain") == "", model.tool_results()

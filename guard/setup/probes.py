"""Tests each gate for `guard doctor`, by running it on something that it must refuse."""

import json
import os
import shutil
import subprocess
import tempfile
from typing import NamedTuple

from guard import clients
from guard.gates import wiring
from guard.repo import Repo
from guard.setup import agents, githooks, health, launcher
from guard.setup.health import INIT
from guard.util import git, gitcall

LIVE, UNPROVEN, DEAD, ABSENT = "live", "unproven", "dead", "absent"
PROBE_FILE = ".codex/hooks.json"  # protected even before the first policy is committed
TIMEOUT_SECONDS = 30


class Gate(NamedTuple):
    name: str
    status: str
    message: str


def git_hook(repo: Repo, hook: str) -> Gate:
    """Run a git hook. Guard's lines come first and refuse, so the project's own lines do not run."""
    hooks = git.hooks_folder(repo.root)
    off = DEAD if health.uses_guard(repo) else ABSENT
    if fault := health.git_fault(repo, hooks, hook):
        return Gate(hook, off, fault)
    if not (os.access(launcher.path(repo), os.X_OK) or shutil.which("guard-steps")):
        return Gate(hook, off, f"the hook cannot find guard. {INIT}")
    script = githooks.script(hooks, hook)  # pre-commit's own would stash work, and go on after a refusal
    if githooks.is_husky(hooks):
        script = f"{hooks}/{hook}"
    command = ['"$0" "$@"', script]
    if hook == "pre-push":
        code, output = _run_shell(repo, [*command, "origin", os.devnull], {"GUARD_ROLE": "doctor"})
        return _verdict(hook, code != 0 and "[push]" in output, "an agent's push", output)
    with tempfile.TemporaryDirectory() as folder:
        git.index_with_empty_file(repo.root, f"{folder}/index", PROBE_FILE)
        code, output = _run_shell(repo, command, {"GIT_INDEX_FILE": f"{folder}/index"})
    return _verdict(hook, code != 0 and PROBE_FILE in output, "a protected file", output)


def agent_hook(repo: Repo, client: str) -> Gate:
    gate = _ask_agent_hook(repo, client)
    if gate.status == DEAD and not agents.is_installed(client):
        return Gate(client, ABSENT, f"{client} is not installed here. Before you use it: {gate.message}")
    return gate


def _ask_agent_hook(repo: Repo, name: str) -> Gate:
    client = clients.load(name)
    if fault := health.client_fault(repo, name):
        return Gate(name, DEAD if health.uses_guard(repo) else ABSENT, fault)
    # From outside any repository a push is refused just the same, and leaves no entry in `guard log`.
    call = {"tool_name": client.shell_tool, "tool_input": {"command": "git push"}, "cwd": "/"}
    payload = json.dumps({"hook_event_name": client.event} | call)
    for command in dict.fromkeys(health.commands(repo, name, client.event)):
        code, output = _run_shell(repo, [command], {"CLAUDE_PROJECT_DIR": repo.root}, payload)
        refused = "[push]" in output and ('"deny"' in output or (code == 2 and name != "cursor"))
        if not refused:
            break
    if refused and name in wiring.NEED_TRUST and not wiring.was_called(repo, name, client.settings):
        cure = agents.TRUST_CODEX if name == "codex" else f"Start {name} at the root, and trust the folder."
        return Gate(name, UNPROVEN, f"the hook works, but {name} has yet to call it. {cure}")
    return _verdict(name, refused, "`git push`", output)


def _run_shell(repo: Repo, shell_words: list[str], env: dict[str, str], stdin: str = "") -> tuple[int, str]:
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", *shell_words],
            cwd=repo.root,
            env=gitcall.environment() | env,
            input=stdin.encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return 0, f"no answer within {TIMEOUT_SECONDS} seconds."
    return done.returncode, os.fsdecode(done.stdout + done.stderr).strip()


def _verdict(name: str, refused: bool, probe: str, output: str) -> Gate:
    if refused:
        return Gate(name, LIVE, f"refused {probe}.")
    if os.environ.get("HUSKY") == "0" and name in launcher.GIT_HOOKS:
        return Gate(name, DEAD, "HUSKY=0 switches the hook off. Unset it.")
    said = f"It said: {' '.join(output.split())[:300]}" if output else "It said nothing."
    return Gate(name, DEAD, f"guard did not judge {probe}. {INIT} {said}")

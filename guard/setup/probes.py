"""Fires each gate as its caller would, with something that the gate must refuse."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from typing import NamedTuple

from guard import clients, git, gitcall, paths
from guard.errors import GuardError
from guard.repo import Repo
from guard.setup import agents, blocks, githooks, hookfile, launcher
from guard.setup.ledger import Ledger

LIVE, DEAD, ABSENT = "live", "dead", "absent"
INIT = "Run `guard init`."
PROBE_FILE = ".codex/hooks.json"  # protected even before the first policy is committed
TIMEOUT_SECONDS = 30


class Gate(NamedTuple):
    name: str
    status: str
    message: str


def git_hook(ledger: Ledger, hook: str) -> Gate:
    """Guard's lines come first and refuse the probe, so the project's own hooks do not run."""
    repo, hooks = ledger.repo, git.hooks_folder(ledger.repo.root)
    entry, script = f"{hooks}/{hook}", githooks.script(hooks, hook)
    is_set_up = bool(ledger.entries)
    if not blocks.find(paths.text(script)):
        return Gate(hook, DEAD if is_set_up else ABSENT, f"{ledger.name(script)} does not run guard. {INIT}")
    if not os.access(entry, os.X_OK):
        cure = "Run `npx husky`." if githooks.is_husky(hooks) else f"Run `chmod +x {ledger.name(entry)}`."
        return Gate(hook, DEAD, f"git cannot run {ledger.name(entry)}. {cure}")
    if not (os.access(launcher.path(repo), os.X_OK) or shutil.which("guard")):
        return Gate(hook, DEAD if is_set_up else ABSENT, f"the hook cannot find guard. {INIT}")
    # Pre-commit would stash the person's work and go on after a refusal, so its own script is left out.
    command = ['"$0" "$@"', entry if githooks.is_husky(hooks) else script]
    if hook == "pre-push":
        code, output = _fire(repo, [*command, "origin", os.devnull], {"GUARD_ROLE": "doctor"})
        return _verdict(hook, code != 0 and "[push]" in output, "an agent's push", output)
    with tempfile.TemporaryDirectory() as folder:
        git.index_with_empty_file(repo.root, f"{folder}/index", PROBE_FILE)
        code, output = _fire(repo, command, {"GIT_INDEX_FILE": f"{folder}/index"})
    return _verdict(hook, code != 0 and PROBE_FILE in output, "a protected file", output)


def agent_hook(ledger: Ledger, client: str) -> Gate:
    try:
        gate = _ask_agent_hook(ledger, client)
    except GuardError as error:
        gate = Gate(client, DEAD, str(error))
    if gate.status == DEAD and not agents.is_installed(client):
        return Gate(client, ABSENT, f"{client} is not installed here. Before you use it: {gate.message}")
    return gate


def _ask_agent_hook(ledger: Ledger, name: str) -> Gate:
    repo, client = ledger.repo, clients.load(name)
    files = client.hook_files(repo)
    events = [hookfile.load(paths.text(file), ledger.name(file))["hooks"] for file in files]
    groups = [group for hooks in events for group in hooks.get(client.event, [])]
    commands = hookfile.commands([group for group in groups if group.get("matcher", "") in ("", "*", ".*")])
    if not commands:
        status = DEAD if set(files) & set(ledger.files()) else ABSENT
        return Gate(name, status, f"{ledger.name(files[0])} does not run guard for every tool. {INIT}")
    if switch := _off_switch(repo, client):
        return Gate(name, DEAD, f"{switch} switches hooks off. Remove it.")
    # From outside any repository a push is refused just the same, and leaves no entry in `guard log`.
    call = {"tool_name": client.shell_tool, "tool_input": {"command": "git push"}, "cwd": "/"}
    payload = json.dumps({"hook_event_name": client.event} | call)
    for command in dict.fromkeys(commands):
        code, output = _fire(repo, [command], {"CLAUDE_PROJECT_DIR": repo.root}, payload)
        refused = "[push]" in output and ('"deny"' in output if name == "cursor" else code == 2)
        if not refused:
            break
    return _verdict(name, refused, "`git push`", output)


def _off_switch(repo: Repo, client: clients.Client) -> str | None:
    for file in client.switch_files(repo):
        if found := re.search(client.switch, paths.text(file), re.MULTILINE):
            return f"`{found[0].strip()}` in {file}" if found[1] else None
    return None


def _fire(repo: Repo, shell_words: list[str], env: dict[str, str], stdin: str = "") -> tuple[int, str]:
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

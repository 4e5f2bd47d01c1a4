"""Fires each gate as its caller would, with something that the gate must refuse."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from typing import NamedTuple

from guard import clients, git
from guard.clients import claude
from guard.errors import GuardError
from guard.repo import Repo
from guard.setup import agents, blocks, githooks, hookfile, launcher
from guard.setup.ledger import Ledger, read

LIVE, DEAD, ABSENT = "live", "dead", "absent"
INIT = "Run `guard init`."
PROBE_FILE = ".codex/hooks.json"  # protected even before the first policy is committed
TIMEOUT_SECONDS = 30
SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "cursor": "Shell", "gemini": "run_shell_command"}


class Gate(NamedTuple):
    name: str
    status: str
    message: str


def git_hook(ledger: Ledger, hook: str) -> Gate:
    """Guard's lines come first and refuse the probe, so the project's own hooks do not run."""
    repo, hooks = ledger.repo, git.hooks_folder(ledger.repo.root)
    entry, script = f"{hooks}/{hook}", githooks.script(hooks, hook)
    is_set_up = bool(ledger.entries)
    if not blocks.find(read(script)):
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
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        blob = git.run(repo.root, "hash-object", "-w", "--stdin").strip()
        git.run(repo.root, "read-tree", git.commit(repo.root, "HEAD") or "--empty", env=index)
        git.run(repo.root, "update-index", "--add", "--cacheinfo", f"100644,{blob},{PROBE_FILE}", env=index)
        code, output = _fire(repo, command, index)
    return _verdict(hook, code != 0 and PROBE_FILE in output, "a protected file", output)


def agent_hook(ledger: Ledger, client: str) -> Gate:
    files = _settings_files(ledger.repo, client)
    try:
        gate = _ask_agent_hook(ledger, client, files)
    except GuardError as error:
        gate = Gate(client, DEAD, str(error))
    if gate.status == DEAD and not agents.is_installed(client):
        return Gate(client, ABSENT, f"{client} is not installed here. Before you use it: {gate.message}")
    return gate


def _settings_files(repo: Repo, client: str) -> list[str]:
    own = repo.path(clients.load(client).SETTINGS)
    if client != "claude":
        return [own]
    main = repo.common_dir.removesuffix("/.git")  # its local settings also load in a linked work tree
    return [own, f"{main}/{claude.SETTINGS}", repo.path(claude.SHARED_SETTINGS)]


def _ask_agent_hook(ledger: Ledger, client: str, files: list[str]) -> Gate:
    event = next(iter(clients.load(client).hooks("")))
    groups = [
        g for file in files for g in hookfile.load(read(file), ledger.name(file))["hooks"].get(event, [])
    ]
    commands = hookfile.commands([group for group in groups if group.get("matcher", "") in ("", "*", ".*")])
    if not commands:
        status = DEAD if set(files) & set(ledger.files()) else ABSENT
        return Gate(client, status, f"{ledger.name(files[0])} does not run guard for every tool. {INIT}")
    if switch := _off_switch(ledger.repo, client, files):
        return Gate(client, DEAD, f"{switch} switches hooks off. Remove it.")
    # From outside any repository a push is refused just the same, and leaves no entry in `guard log`.
    call = {"tool_name": SHELL_TOOLS[client], "tool_input": {"command": "git push"}, "cwd": "/"}
    payload = json.dumps({"hook_event_name": event} | call)
    for command in dict.fromkeys(commands):
        code, output = _fire(ledger.repo, [command], {"CLAUDE_PROJECT_DIR": ledger.repo.root}, payload)
        refused = "[push]" in output and ('"deny"' in output if client == "cursor" else code == 2)
        if not refused:
            break
    return _verdict(client, refused, "`git push`", output)


def _off_switch(repo: Repo, client: str, files: list[str]) -> str | None:
    """The setting that turns a client's hooks off. The first file that has a value decides."""
    home = os.path.expanduser(f"~/.{client}")
    setting, places = {
        "claude": (r'"disableAllHooks"\s*:\s*(?:(true)|false)', [*files, f"{home}/settings.json"]),
        "codex": (
            r"^\s*(?:features\.)?hooks\s*=\s*(?:(false)|true)",
            [repo.path(".codex/config.toml"), f"{os.environ.get('CODEX_HOME', home)}/config.toml"],
        ),
    }.get(client, ("", []))
    for place in places:
        if found := re.search(setting, read(place), re.MULTILINE):
            return f"`{found[0].strip()}` in {place}" if found[1] else None
    return None


def _fire(repo: Repo, shell_words: list[str], env: dict[str, str], stdin: str = "") -> tuple[int, str]:
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", *shell_words],
            cwd=repo.root,
            env=git.environment() | env,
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

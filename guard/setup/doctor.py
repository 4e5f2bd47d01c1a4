"""`guard doctor`: hands each gate something that it must refuse, and says what else is in the way."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from guard import git, layout, state
from guard.errors import GuardError
from guard.hook.clients import BEFORE, CLIENTS
from guard.repo import Repo
from guard.sandbox import choice
from guard.settings import Settings
from guard.setup import githooks, json_files, wiring
from guard.util import paths, screen

LIVE, UNPROVEN, DEAD, ABSENT = "live", "unproven", "dead", "absent"
PROBE_FILE = ".codex/hooks.json"  # protected even before the first policy is committed
PROBES = {"pre-commit": "a protected file", "commit-msg": "a secret", "pre-push": "an agent's push"}
SWITCHED_OFF = (
    r'(?m)"disableAllHooks"\s*:\s*true|^\s*(features\.)?hooks\s*=\s*false'
    r'|"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*false'
)
REWIRE = "Run `guard init`, with --shared for committed settings or --user for your own."
NO_SANDBOX = "nothing, so its stage stops. On Linux the wrapper needs kernel 5.19 or later, with Landlock on"


class Gate(NamedTuple):
    name: str
    status: str
    message: str


def run(form: str) -> int:
    """Outside a repository, only the user's own hooks are tried."""
    repo = Repo.holding(os.getcwd())
    gates = [_git_hook(repo, hook) for hook in githooks.HOOKS] if repo else []
    for name in wiring.USER_FILES:
        if wiring.is_installed(name) or (repo and wiring.is_used(repo, name)):
            gates.append(_client(repo, name))
    gates = gates or [Gate("agents", ABSENT, "none is installed, and this folder is in no repository.")]
    errors, advice, confinement = [], [], {}
    if repo:
        if wiring.is_installed("claude"):
            gates.append(_mask(repo))
        confinement["checks"] = choice.for_checks(repo) or None
        for name, find in (("claude", choice.for_claude), ("codex", choice.for_codex)):
            if shutil.which(name):
                confinement[name] = find(repo) or None
        try:
            advice = list(_advice(repo))
        except GuardError as error:
            errors.append(str(error))
    is_ok = not errors and all(gate.status != DEAD for gate in gates)
    if form == "json":
        report = {"ok": is_ok, "gates": [gate._asdict() for gate in gates]}
        screen.data(report | {"errors": errors, "advice": advice, "confinement": confinement})
    else:
        screen.table(gates)
        screen.section("Confined by", (f"{what}: {by or NO_SANDBOX}" for what, by in confinement.items()))
        screen.section("Broken", errors)
        screen.section("Advice", advice)
    return 0 if is_ok else 1


def _off(repo: Repo | None, name: str, why: str) -> Gate:
    is_guarded = repo and (repo.is_set_up() or repo.has_policy())
    is_needed = name in githooks.HOOKS or wiring.is_installed(name)
    return Gate(name, DEAD if is_guarded and is_needed else ABSENT, why)


def _shell(folder: str, command: str, stdin: str = "", **env: str) -> str:
    """What a command printed, after its exit status."""
    env = git.environment() | env
    done = subprocess.run(command, shell=True, cwd=folder, env=env, input=stdin.encode(), capture_output=True)
    return f"exit {done.returncode}: {' '.join(os.fsdecode(done.stdout + done.stderr).split())}"


def _git_hook(repo: Repo, hook: str) -> Gate:
    """Guard's lines come first and refuse, so the project's own lines do not run."""
    command = githooks.command(repo, hook)
    if not command:
        return _off(repo, hook, "git does not run guard here. Run `guard init`.")
    with tempfile.TemporaryDirectory() as folder:
        index, message, token = f"{folder}/index", f"{folder}/message", os.urandom(16).hex()
        entry = f"100644,{git.run(repo, 'hash-object', '-w', '--stdin')},{PROBE_FILE}"
        git.run(repo, "read-tree", git.commit(repo, "HEAD") or "--empty", GIT_INDEX_FILE=index)
        git.run(repo, "update-index", "--add", "--replace", "--cacheinfo", entry, GIT_INDEX_FILE=index)
        paths.write(message, token)
        if hook != "pre-commit":
            command += f" {message}"
        said = _shell(repo.root, command, GIT_INDEX_FILE=index, GUARD_ROLE="doctor", GUARD_PROBE_TOKEN=token)
    if re.match(r"exit [^0].*\[(protected|secret|push)\]", said):
        return Gate(hook, LIVE, f"refused {PROBES[hook]}.")
    return Gate(hook, DEAD, f"guard let {PROBES[hook]} pass ({said[:300]}). Run `guard init`; unset HUSKY.")


def _client(repo: Repo | None, name: str) -> Gate:
    client = CLIENTS[name.replace("copilot", "claude")]
    files = [wiring.user_file(name), f"{wiring.home(name)}/config.toml"]
    if repo:
        files += [repo.path(each) for each in layout.CLIENT_SETTINGS if each.startswith(f".{client.name}/")]
        if name == "claude":  # in a worktree, it also reads the main one's private settings
            files.append(f"{repo.main_root()}/{client.settings}")
    for file in files:
        if switch := re.search(SWITCHED_OFF, paths.text(file)):
            return _off(repo, name, f"`{switch[0].strip()}` in {file} switches hooks off. Remove it.")
    commands = {event: _command(files, event) for event in client.events}
    for event, command in commands.items():
        if not command:
            return _off(repo, name, f"it does not call guard at {event}. {REWIRE}")
    # From outside any repository a push is refused just the same, and leaves no entry in `guard log`.
    event = next(event for event, kind in client.events.items() if kind == BEFORE)
    call = {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": "git push"}, "cwd": "/"}
    said = _shell(".", commands[event], json.dumps(call))
    if "[push]" not in said:
        return Gate(name, DEAD, f"guard did not refuse a push ({said[:300]}). {REWIRE}")
    # The others trust a hook by its text, so only a call since the settings last changed proves it.
    seen = state.recall(state.note_of(repo.root, name)) if repo else {}
    if name == "claude" or (repo and seen.get("settings") == paths.stamp([repo.path(client.settings)])):
        return Gate(name, LIVE, "refused `git push`.")
    cure = wiring.TRUST_CODEX if name == "codex" else f"Start {name} at the root, and trust the folder."
    return Gate(name, UNPROVEN, f"the hook works, but {name} has yet to call it here. {cure}")


def _command(files: list[str], event: str) -> str:
    """Guard's command for an event. Cursor has a handler where the others have a group of them."""
    for file in files:
        settings = json_files.load(paths.text(file), file) if file.endswith(".json") else {}
        for group in settings.get("hooks", {}).get(event, []):
            for handler in group.get("hooks", [group]):
                if json_files.COMMAND.search(handler.get("command", "")):
                    return str(handler["command"])
    return ""


def _mask(repo: Repo) -> Gate:
    if state.recall(state.note_of(repo.root, "mod")):
        return Gate("mask", LIVE, "Claude Code has loaded guard's mod here.")
    return Gate("mask", UNPROVEN, "to mask failing commands too, start Claude Code and trust the folder.")


def _advice(repo: Repo) -> Iterator[str]:
    """Raises if guard cannot work here."""
    if repo.is_switched_off():
        raise GuardError("guard is switched off here. To undo: git config --unset guard.enabled")
    settings = Settings(repo.read_policy)
    settings.check()
    if not repo.has_policy():
        yield "This project has no policy. `guard init` adds one, with git's hooks and the stages."
        return
    for provider in {role["provider"] for role in settings["routing"]["roles"].values()}:
        if provider in ("claude", "codex") and not shutil.which(provider):
            yield f"The provider {provider} is missing. Install it, or name another in routing.yaml."

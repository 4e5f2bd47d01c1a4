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
from guard.evidence import checks
from guard.hook.clients import BEFORE, CLIENTS
from guard.repo import Repo
from guard.sandbox import choice
from guard.settings import Settings
from guard.setup import githooks, json_files, wiring
from guard.util import paths, screen
from guard.util.json_objects import Json

LIVE, UNPROVEN, DEAD, ABSENT = "live", "unproven", "dead", "absent"
PROBE_FILE = ".codex/hooks.json"  # protected even before the first policy is committed
SWITCHED_OFF = r'(?m)"disableAllHooks"\s*:\s*true|^\s*(features\.)?hooks\s*=\s*false|"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*false'


class Gate(NamedTuple):
    name: str
    status: str
    message: str


def run(form: str) -> int:
    """Outside a repository, only the user's own hooks are tried."""
    repo = Repo.holding(os.getcwd())
    gates = [_git_hook(repo, hook) for hook in githooks.HOOKS] if repo else []
    gates += [
        _client(repo, name)
        for name in wiring.USER_FILES
        if wiring.is_installed(name) or (repo and wiring.is_used(repo, name))
    ]
    gates += [_mask(repo)] if repo and wiring.is_installed("claude") else []
    errors = []
    advice: list[str] = []
    try:
        advice += _advice(repo) if repo else []
    except GuardError as error:
        errors.append(str(error))
    confiners = {"checks": choice.for_checks, "claude": choice.for_claude, "codex": choice.for_codex}
    confinement = {
        name: find(repo) or None
        for name, find in confiners.items()
        if repo and (name == "checks" or shutil.which(name))
    }
    is_ok = not errors and all(gate.status != DEAD for gate in gates)
    if form == "json":
        listed = [gate._asdict() for gate in gates]
        screen.data(
            {"ok": is_ok, "gates": listed, "errors": errors, "advice": advice, "confinement": confinement}
        )
    else:
        screen.table(gates)
        nothing = (
            "nothing, so its stage stops. On Linux the wrapper needs kernel 5.19 or later, with Landlock on"
        )
        screen.section("Confined by", (f"{what}: {by or nothing}" for what, by in confinement.items()))
        screen.section("Broken", errors)
        screen.section("Advice", advice)
    return 0 if is_ok else 1


def _off(repo: Repo | None, name: str, why: str) -> Gate:
    is_expected = (
        repo
        and (repo.is_set_up() or repo.has_policy())
        and (name in githooks.HOOKS or wiring.is_installed(name))
    )
    return Gate(name, DEAD if is_expected else ABSENT, why)


def _shell(folder: str, command: str, stdin: str = "", **env: str) -> str:
    """What a command printed, after its exit status."""
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=git.environment() | env,
        input=stdin.encode(),
        capture_output=True,
    )
    return f"exit {done.returncode}: {' '.join(os.fsdecode(done.stdout + done.stderr).split())}"


def _git_hook(repo: Repo, hook: str) -> Gate:
    """Guard's lines come first and refuse, so the project's own lines do not run."""
    command = githooks.command(repo, hook)
    if not command or repo.is_switched_off():
        return _off(
            repo,
            hook,
            "`guard.enabled` is false here." if command else "git does not run guard here. Run `guard init`.",
        )
    with tempfile.TemporaryDirectory() as folder:
        index = {
            "GIT_INDEX_FILE": f"{folder}/index",
            "GUARD_ROLE": "doctor",
            "GUARD_PROBE_TOKEN": os.urandom(16).hex(),
        }
        git.run(repo, "read-tree", git.commit(repo, "HEAD") or "--empty", GIT_INDEX_FILE=f"{folder}/index")
        blob = git.run(repo, "hash-object", "-w", "--stdin")
        git.run(
            repo,
            "update-index",
            "--add",
            "--replace",
            "--cacheinfo",
            f"100644,{blob},{PROBE_FILE}",
            GIT_INDEX_FILE=f"{folder}/index",
        )
        paths.write(f"{folder}/message", index["GUARD_PROBE_TOKEN"])
        words, sign, probe = {
            "pre-commit": ("", PROBE_FILE, "a protected file"),
            "commit-msg": (f"{folder}/message", "[secret]", "a secret"),
            "pre-push": ("origin nowhere", "[push]", "an agent's push"),
        }[hook]
        said = _shell(repo.root, f"{command} {words}", **index)
    if sign in said and not said.startswith("exit 0"):
        return Gate(hook, LIVE, f"refused {probe}.")
    return Gate(hook, DEAD, f"guard did not judge {probe} ({said[:300]}). Run `guard init`, and unset HUSKY.")


def _client(repo: Repo | None, name: str) -> Gate:
    client = CLIENTS[name.replace("copilot", "claude")]
    files = [wiring.user_file(name), f"{wiring.home(name)}/config.toml"]
    for root in (
        dict.fromkeys([repo.root, repo.main_root()] if name == "claude" else [repo.root]) if repo else ()
    ):
        files += [f"{root}/{each}" for each in layout.CLIENT_SETTINGS if each.startswith(f".{client.name}/")]
    for file in files:
        if switch := re.search(SWITCHED_OFF, paths.text(file)):
            return _off(repo, name, f"`{switch[0].strip()}` in {file} switches hooks off. Remove it.")
    hooks = [
        json_files.load(paths.text(file), file).get("hooks", {}) for file in files if file.endswith(".json")
    ]
    commands = {
        event: _commands([group for each in hooks for group in each.get(event, [])])
        for event in client.events
    }
    if missing := [event for event in commands if not commands[event]]:
        return _off(
            repo, name, f"it does not call guard at {missing[0]}. Run `guard init`, or `guard init --user`."
        )
    event = next(event for event, kind in client.events.items() if kind == BEFORE)
    # From outside any repository a push is refused just the same, and leaves no entry in `guard log`.
    payload = json.dumps(
        {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": "git push"}, "cwd": "/"}
    )
    said = _shell(repo.root if repo else ".", commands[event][0], payload)
    if "[push]" not in said or (repo and repo.is_switched_off()):
        return Gate(
            name,
            DEAD,
            f"guard did not refuse a push ({said[:300]}). Run `guard init`, and unset `guard.enabled`.",
        )
    if name != "claude" and not (
        repo
        and state.recall(state.note_of(repo.root, name))
        == {"settings": paths.stamp([repo.path(client.settings)])}
    ):
        cure = wiring.TRUST_CODEX if name == "codex" else f"Start {name} at the root, and trust the folder."
        return Gate(name, UNPROVEN, f"the hook works, but {name} has yet to call it here. {cure}")
    return Gate(name, LIVE, "refused `git push`.")


def _commands(groups: list[Json]) -> list[str]:
    """Guard's commands among an event's groups. Cursor has a handler where the others have a group."""
    every = [str(handler.get("command")) for group in groups for handler in group.get("hooks") or [group]]
    return list(filter(json_files.COMMAND.search, every))


def _mask(repo: Repo) -> Gate:
    if state.recall(state.note_of(repo.root, "mod")):
        return Gate("mask", LIVE, "Claude Code has loaded guard's mod here.")
    why = "Claude Code has yet to load guard's mod here, and only that masks a failing command. Start it, and trust the folder."
    return Gate("mask", UNPROVEN, why)


def _advice(repo: Repo) -> Iterator[str]:
    """Raises if a policy cannot be used."""
    settings = Settings(repo.read_policy)
    settings.check()
    if not repo.has_policy():
        yield "This project has no policy. `guard init` adds one, with git's hooks and the stages."
        return
    named = {role["provider"] for role in settings["routing"]["roles"].values()}
    for provider in filter(named.__contains__, ("claude", "codex")):
        if not shutil.which(provider):
            yield f"The provider {provider} is missing. Install it, or name another in routing.yaml."
    if not checks.load(repo):
        yield f"No task can pass without a test command. Write one in {layout.CHECKS}."
    for file in (wiring.user_file("claude"), *map(repo.path, layout.CLIENT_SETTINGS[:2])):
        if '"PermissionRequest"' in paths.text(file):
            yield f"The PermissionRequest hook in {file} could answer guard's questions for you."
    if os.path.exists(choice.file(repo)):
        yield f"A person chose to run unconfined where no sandbox starts. To undo: rm {choice.file(repo)}"

"""`guard doctor`: which gates are live, which policies are broken, and what else to improve."""

import os
import shutil
from collections.abc import Iterator

from guard import layout, settings
from guard.clients import CLIENTS, GUESTS
from guard.clients.claude import Claude
from guard.confine import choice
from guard.errors import GuardError
from guard.gates.cache import is_adopted
from guard.repo import Repo
from guard.settings import Settings
from guard.setup import agents, githooks, launcher, lfs, probes, suites
from guard.util import git, paths, screen
from guard.util.json_objects import load_object

NOTHING = "nothing, so its stage stops"
PROGRAMS = {"cursor": ["cursor-agent"]}  # any other provider starts the program of its own name


def run(form: str) -> int:
    repo = Repo.here()
    policies = Settings.of_work_tree(repo)
    gates = [probes.git_hook(repo, hook) for hook in launcher.GIT_HOOKS]
    gates += [probes.agent_hook(repo, client) for client in CLIENTS if agents.is_used(repo, client)]
    gates += [probes.agent_hook(repo, guest) for guest in GUESTS if agents.is_installed(guest)]
    errors = _policy_errors(policies)
    advice: list[str] = []
    if not errors:
        advice += _missing_providers(repo, policies)
        advice += _unmatched_patterns(repo, policies)
    errors += lfs.faults(repo, githooks.script(git.hooks_folder(repo.root), "pre-push"))
    sandboxes = _sandboxes(repo)
    advice += _sandbox_advice(repo, sandboxes)
    advice += _permission_hooks(repo)
    advice += _missing_setup(repo)
    advice += _differing_instructions(repo)
    ok = not errors and all(gate.status != probes.DEAD for gate in gates)

    if form == "json":
        listed = [gate._asdict() for gate in gates]
        screen.data({"ok": ok, "gates": listed, "errors": errors, "advice": advice, "confinement": sandboxes})
    else:
        screen.table(gates)
        screen.section("Confined by", (f"{what}: {by or NOTHING}" for what, by in sandboxes.items()))
        screen.section("Broken", errors)
        screen.section("Advice", advice)
    return 0 if ok else 1


def _sandboxes(repo: Repo) -> dict[str, str | None]:
    """What would confine the checks, and each installed client as a writer."""
    found = {"checks": choice.for_checks(repo)}
    for client, confinement in (("claude", choice.for_claude), ("codex", choice.for_codex)):
        if shutil.which(client):
            found[client] = confinement(repo)
    return found


def _sandbox_advice(repo: Repo, sandboxes: dict[str, str | None]) -> Iterator[str]:
    if sandboxes["checks"] in (None, choice.UNCONFINED):
        yield "guard's wrapper cannot start. On Linux it needs kernel 5.19 or later, with Landlock on."
    for client, own in (("claude", choice.CLAUDE), ("codex", choice.CODEX)):
        if sandboxes.get(client, own) not in (own, choice.OUTER):
            needs = "bubblewrap, socat" if client == "claude" else "bubblewrap"
            yield f"{own} cannot start. On Linux it needs {needs} and leave to make user namespaces."
    if os.path.exists(choice.file(repo)):
        yield f"A person chose to run unconfined where no sandbox starts. To undo: rm {choice.file(repo)}"


def _permission_hooks(repo: Repo) -> Iterator[str]:
    for file in dict.fromkeys(Claude().switch_files(repo)):
        hooks = (load_object(paths.read(file)) or {}).get("hooks")
        if isinstance(hooks, dict) and hooks.get("PermissionRequest"):
            yield f"The PermissionRequest hook in {file} could answer guard's questions for you."


def _policy_errors(policies: Settings) -> list[str]:
    errors = []
    for name in settings.NAMES:
        try:
            policies.check(name)
        except GuardError as error:
            errors.append(str(error))
    return list(dict.fromkeys(errors))


def _missing_providers(repo: Repo, policies: Settings) -> Iterator[str]:
    routing = policies.file("routing")
    programs = PROGRAMS | {name: own["command"][:1] for name, own in routing["providers"].items()}
    required = dict(settings.starter("routing")["roles"])
    required.pop("plan_reviewer", None)
    roles = [*(required | routing["roles"]).values()]
    roles += [role for lane in routing["lanes"].values() for role in lane.values()]
    named = {role[key] for role in roles for key in ("provider", "fallback") if key in role}
    for provider in sorted(named - {"local", "human"}):
        if not any(shutil.which(repo.path(p) if "/" in p else p) for p in programs.get(provider, [provider])):
            yield f"The provider {provider} is missing. Install it, or name another in routing.yaml."


def _unmatched_patterns(repo: Repo, policies: Settings) -> Iterator[str]:
    """Name each pattern that the project added and that matches no file."""
    for key in ("protected", "secrets", "generated"):
        for pattern in policies.file("protected-files")[key]:
            is_added = pattern not in settings.starter("protected-files")[key]
            if is_added and not git.matching(repo.root, [pattern.strip().removeprefix("!")]):
                yield f"`{pattern}` under `{key}` matches nothing. Check it in protected-files.yaml."


def _missing_setup(repo: Repo) -> Iterator[str]:
    if not is_adopted(repo):
        yield "This project has no policy. Run `guard init`."
    if not os.path.isdir(repo.path(layout.POLICIES)):
        return
    if suites.are_missing(repo):
        yield f"No task can pass without a test command. Write one in {suites.FILE}."
    if not os.path.exists(repo.path(layout.WORKFLOW)) and not os.path.exists(repo.path(".gitlab-ci.yml")):
        yield "For `guard check` on each pull request, run `guard init --ci`."


def _differing_instructions(repo: Repo) -> Iterator[str]:
    claude = (repo.text("CLAUDE.md") or repo.text(".claude/CLAUDE.md")).split()
    codex = repo.text("AGENTS.md").split()
    if claude != codex and not (codex and {"@AGENTS.md", "@./AGENTS.md", "@../AGENTS.md"} & set(claude)):
        yield (
            "Claude Code reads CLAUDE.md and Codex reads AGENTS.md, and here they differ. "
            "Keep the instructions in AGENTS.md, and the line `@AGENTS.md` in CLAUDE.md."
        )

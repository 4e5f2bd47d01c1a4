"""Codex, headless."""

import contextlib
import glob
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from typing import Any

from guard.clients import codex, command_lines
from guard.confine import choice
from guard.confine.boundary import Boundary
from guard.repo import Repo
from guard.util import paths
from steps.providers import Failure, Reply, Request, Route, json_objects, option
from steps.running import process
from steps.running.process import Finished

OUTAGE = re.compile(
    r"status:? (401|403|408|429|5\d\d)|high demand|at capacity|connection failed|error sending request"
    r"|stream disconnected|usage limit|rate limit|quota|sign in|log ?in again|missing environment variable"
    r"|out of credits|spend cap|with your ChatGPT plan, upgrade",
    re.I,
)
KEYRING = re.compile(r"(?m)^\s*cli_auth_credentials_store\s*=\s*.(keyring|auto)")
NOT_LINKED = re.compile(r"AGENTS(\.override)?\.md|skills|memories|sessions|tmp|guard-.*|.*\.sqlite.*")


def vendor(model: str) -> str:
    return "openai"


def reads(repo: Repo) -> Collection[str]:
    return ["AGENTS.md"]  # without its imports


def confinement(repo: Repo, route: Route) -> str | None:
    """Name what confines the run. A reader needs no check: without its sandbox it runs no command."""
    return choice.for_codex(repo) if route.writes and shutil.which("codex") else choice.CODEX


def ask(request: Request) -> Reply:
    route = request.route
    model = _newest_of_family(request) if route.model.isalpha() else route.model
    # Without the trust flag Codex skips the hook and says nothing.
    argv = ["codex", "exec", "--json", "--enable", "hooks", "--dangerously-bypass-hook-trust"]
    # A command that one of the person's rules allows would run outside the sandbox.
    argv += ["--ignore-rules", *option("-m", model)]
    for key, value in _settings(request).items():
        argv += ["-c", f"{key}={_toml(value)}"]
    with tempfile.TemporaryDirectory() as folder, _home(route) as home:
        paths.write(f"{folder}/schema.json", json.dumps(_strict(request.schema)))
        argv += ["--output-schema", f"{folder}/schema.json", "-o", f"{folder}/answer.json"]
        argv += [*option("resume", request.session), "-"]
        reply = read(request.run(argv, request.prompt, CODEX_HOME=home))
        answer = (paths.read(f"{folder}/answer.json") or b"").decode(errors="replace")
        return Reply(answer or reply.text, _model_that_ran(home, reply.session) or model, reply.session)


@contextlib.contextmanager
def _home(route: Route) -> Iterator[str]:
    """Yield CODEX_HOME. For a reviewer it is a folder of links that leaves out the instruction files."""
    home = codex.home()
    os.makedirs(home, exist_ok=True)  # Codex refuses a CODEX_HOME that is missing
    names = os.listdir(home)
    # A sign-in in the keyring is filed under the folder's path.
    uses_keyring = "auth.json" not in names and KEYRING.search(paths.text(f"{home}/config.toml"))
    if not route.reviews or uses_keyring or not {"AGENTS.md", "AGENTS.override.md"}.intersection(names):
        yield home
        return
    with tempfile.TemporaryDirectory(prefix="guard-", dir=home) as other:
        for name in names:
            if not NOT_LINKED.fullmatch(name):
                os.symlink(f"{home}/{name}", f"{other}/{name}")
        yield other


def _settings(request: Request) -> dict[str, object]:
    hooks = codex.Codex().wiring(command_lines.hook_commands("codex"))["hooks"]
    settings: dict[str, object] = {
        **{f"hooks.{event}": groups for event, groups in hooks.items()},
        "approval_policy": "never",  # so that no automatic reviewer lets a command out of the sandbox
        "features.unified_exec_tty": False,  # no hook sees what is typed into an open shell
        "allow_login_shell": False,  # this and the next would bring back what the person's profile exports
        "features.shell_snapshot": False,
        "features.unbounded_connection_retries": False,
        "project_doc_max_bytes": 1_000_000,  # by default, AGENTS.md is cut off at 32 KiB
    }
    if request.route.effort:
        settings["model_reasoning_effort"] = request.route.effort
    if request.route.reviews:
        settings |= _unsteered(request.task.repo)
    limits = request.boundary()
    if request.confinement == choice.CODEX:  # `-s` on the command line would drop the profile in silence
        settings["default_permissions"] = "guard"
        settings["permissions.guard"] = _profile(limits, request.route.writes)
    else:
        settings["default_permissions"] = ":danger-full-access"
    # A person's own policy may keep the environment from the agent's shell.
    env = process.environment(request.task, request.route.role)
    needed = {name: value for name, value in env.items() if name.startswith(("GUARD_", "GIT_CONFIG_"))}
    # A list of names to exclude would replace the person's own, so each is set to nothing.
    settings["shell_environment_policy.set"] = dict.fromkeys(limits.variables, "") | needed
    return settings


def _unsteered(repo: Repo) -> dict[str, object]:
    """The settings with which Codex loads no instructions, skills or memories, and nothing of `.codex/`."""
    folders = [f"{repo.root}/.agents", f"{repo.root}/.codex", os.path.expanduser("~/.agents"), codex.home()]
    patterns = [f"{glob.escape(folder)}/skills/**/SKILL.md" for folder in folders]
    skills = [file for pattern in patterns for file in glob.glob(pattern, recursive=True)]
    return {
        "project_doc_max_bytes": 0,
        "projects": {root: {"trust_level": "untrusted"} for root in (repo.root, repo.main_root())},
        "features.memories": False,
        "skills.include_instructions": False,
        # A `$name` in the diff would load even a skill that is not listed.
        "skills.config": [{"path": file, "enabled": False} for file in skills],
    }


def _profile(limits: Boundary, writes: bool) -> dict[str, object]:
    denied = dict.fromkeys(limits.hidden, "deny")
    if not writes:
        return {"extends": ":read-only", "filesystem": denied}
    # It brings its own /dev, and takes each writable path for a folder.
    folders = [path for path in limits.writable if path != "/dev" and os.path.isdir(path)]
    filesystem = dict.fromkeys(folders, "write") | dict.fromkeys(limits.read_only, "read") | denied
    return {"extends": ":workspace", "network": {"enabled": True}, "filesystem": filesystem}


def read(done: Finished) -> Reply:
    """Read the answer from Codex's events. Only the last one counts, since warnings also come as errors."""
    events = json_objects(done.stdout)
    last = events[-1] if events else {}
    if done.code or last.get("type") != "turn.completed":
        reason = last.get("error", last).get("message") or f"exit code {done.code}: {done.stderr.strip()}"
        is_outage = last.get("type") == "turn.failed" and "status 404" not in reason and OUTAGE.search(reason)
        raise Failure(reason, bool(is_outage))
    items = [event.get("item", {}) for event in events]
    messages = [item["text"] for item in items if item.get("type") == "agent_message"]
    return Reply("".join(messages[-1:]), session=events[0].get("thread_id", ""))


def _newest_of_family(request: Request) -> str:
    """Codex takes exact names only, so `sol` is looked up in its catalogue. An unknown name goes as it is."""
    catalogue = json_objects(request.run(["codex", "debug", "models"], "").stdout)
    names = [model["slug"] for page in catalogue for model in page.get("models", [])]
    family = [name for name in names if name.endswith(f"-{request.route.model}")]
    family.sort(key=lambda name: [*map(int, re.findall(r"\d+", name))])
    return family[-1] if family else request.route.model


def _model_that_ran(home: str, session: str) -> str:
    for file in glob.glob(f"{glob.escape(home)}/sessions/*/*/*/*-{glob.escape(session)}.jsonl"):
        for row in reversed(json_objects(paths.text(file))):
            if row.get("type") == "turn_context":
                return str(row["payload"].get("model", ""))
    return ""


def _strict(schema: Any) -> Any:
    """Codex sends the schema in strict mode, where every object is closed and every property required."""
    if isinstance(schema, list):
        return [_strict(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key != "$schema"}
    if schema.get("type") == "object":
        strict |= {"required": list(schema.get("properties", {})), "additionalProperties": False}
    return strict


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)

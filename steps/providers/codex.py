"""Codex, headless."""

import ast
import glob
import itertools
import json
import os
import re
import shlex
import shutil
import tempfile
from typing import Any

from guard import layout
from guard.repo import Repo
from guard.sandbox import boundary, choice, process, wrapper
from guard.sandbox.boundary import Boundary
from guard.sandbox.process import Finished
from guard.setup import wiring
from guard.util import paths
from guard.util.json_objects import Json
from steps.providers import Failure, Reply, Request, Route, json_objects, last_words, option

OUTAGE = (
    r"(?i)status:? (401|403|408|429|5\d\d)|high demand|at capacity|connection failed|error sending request"
    r"|stream disconnected|usage limit|rate limit|quota|sign in|log ?in again|missing environment variable"
    r"|out of credits|spend cap|with your ChatGPT plan, upgrade"
)
NOT_LINKED = r"tmp|\.tmp|log|guard-.*|.*\.sqlite.*|.*\.lock|installation_id|models_cache.json"
SETTINGS = {
    "approval_policy": "never",  # so that no automatic reviewer lets a command out of the sandbox
    "features.unified_exec_tty": False,  # no hook sees what is typed into an open shell
    "allow_login_shell": False,  # this and the next would bring back what the person's profile exports
    "features.shell_snapshot": False,
    "features.unbounded_connection_retries": False,
    "project_doc_max_bytes": 1_000_000,  # by default, AGENTS.md is cut off at 32 KiB
    "default_permissions": ":danger-full-access",  # where guard's wrapper stands in for its sandbox
}


def vendor(model: str) -> str:
    return "openai"


def reads(repo: Repo) -> list[str]:
    return ["AGENTS.md"]  # without its imports


def confinement(repo: Repo, route: Route) -> str:
    return choice.for_codex(repo) if shutil.which("codex") else choice.CODEX


def ask(request: Request) -> Reply:
    route = request.route
    model = _newest_of_family(request) if route.model.isalpha() else route.model
    limits = boundary.of_agent(request.task)
    real = wiring.home("codex")
    os.makedirs(f"{real}/sessions", exist_ok=True)
    prohibited = _prohibitions([real, f"{request.task.root}/.codex"])
    # Without the trust flag Codex skips the hook and says nothing.
    argv = [
        "codex",
        "exec",
        "--json",
        "--enable",
        "hooks",
        "--dangerously-bypass-hook-trust",
        *option("-m", model),
    ]
    argv += (
        [] if prohibited is None else ["--ignore-rules"]
    )  # what a rule allows would run outside the sandbox
    for key, value in _settings(request, limits).items():
        argv += ["-c", f"{key}={_toml(value)}"]
    with tempfile.TemporaryDirectory(prefix="guard-", dir=real) as own:
        paths.write(f"{own}/schema.json", json.dumps(_strict(request.schema)))
        argv += ["--output-schema", f"{own}/schema.json", *option("resume", request.session), "-"]
        env = {"GUARD_DENY": prohibited or ""}
        if request.confinement.startswith(choice.WRAPPER):
            for name in os.listdir(real):  # in a home of links, its settings, hooks and rules stay unwritable
                if not re.fullmatch(NOT_LINKED, name):
                    os.symlink(f"{real}/{name}", f"{own}/{name}")
            if not route.writes:
                limits = limits._replace(writable=["/dev"])
            limits = limits.opened(own, f"{real}/sessions", f"{real}/auth.json")._replace(variables=[])
            env |= wrapper.variable(limits._asdict()) | {
                "CODEX_HOME": own,
                "XDG_STATE_HOME": own,
                "TMPDIR": tempfile.mkdtemp(dir=own),
            }
            argv = layout.command("confine", shlex.join(["exec", *argv]))
        return read(request.run(argv, request.prompt, **env), real, model)


def _prohibitions(folders: list[str]) -> str | None:
    """The commands that the person's rules forbid or ask about, for the hook. None if a rule is computed."""
    found: list[tuple[str, ...]] = []
    for file in (file for folder in folders for file in glob.glob(f"{glob.escape(folder)}/rules/*.rules")):
        try:
            calls = [node for node in ast.walk(ast.parse(paths.text(file))) if isinstance(node, ast.Call)]
            rules = [{each.arg: ast.literal_eval(each.value) for each in call.keywords} for call in calls]
            for rule in (rule for rule in rules if rule.get("decision", "allow") != "allow"):
                found += itertools.product(
                    *([word] if isinstance(word, str) else word for word in rule["pattern"])
                )
        except (SyntaxError, ValueError, KeyError):
            return None
    return "\n".join(map("\t".join, found))


def _settings(request: Request, limits: Boundary) -> Json:
    task, route = request.task, request.route
    settings: Json = SETTINGS | {f"hooks.{event}": groups for event, groups in wiring.hooks("codex").items()}
    if route.effort:
        settings["model_reasoning_effort"] = route.effort
    if route.reviews:
        settings |= _unsteered(task.repo)
    if request.confinement == choice.CODEX:  # `-s` on the command line would drop the profile in silence
        settings |= {"default_permissions": "guard", "permissions.guard": _profile(limits, route.writes)}
    # The person's own policy may keep the environment from the shell, and a list to exclude would replace theirs.
    env = process.environment(task, route.role)
    needed = {name: value for name, value in env.items() if name.startswith(("GUARD_", "GIT_CONFIG_"))}
    return settings | {"shell_environment_policy.set": dict.fromkeys(limits.variables, "") | needed}


def _unsteered(repo: Repo) -> Json:
    """The settings with which Codex loads no instructions, skills or memories, and nothing of `.codex/`."""
    folders = [repo.path(".agents"), repo.path(".codex"), f"{paths.home()}/.agents", wiring.home("codex")]
    skills = [
        file for each in folders for file in paths.files_under(f"{each}/skills") if file.endswith("/SKILL.md")
    ]
    return {
        "project_doc_max_bytes": 0,
        "projects": {root: {"trust_level": "untrusted"} for root in (repo.root, repo.main_root())},
        "features.memories": False,
        "skills.include_instructions": False,
        "skills.config": [
            {"path": file, "enabled": False} for file in skills
        ],  # or `$name` in a diff loads one
    }


def _profile(limits: Boundary, writes: bool) -> Json:
    denied = dict.fromkeys(limits.hidden, "deny")
    if not writes:
        return {"extends": ":read-only", "filesystem": denied}
    # It brings its own /dev, and takes each writable path for a folder.
    folders = [path for path in limits.writable if path != "/dev" and os.path.isdir(path)]
    filesystem = dict.fromkeys(folders, "write") | dict.fromkeys(limits.read_only, "read") | denied
    return {"extends": ":workspace", "network": {"enabled": True}, "filesystem": filesystem}


def read(done: Finished, home: str, model: str) -> Reply:
    """Read the answer from Codex's events. Only the last one counts, since warnings also come as errors."""
    events = json_objects(done.stdout)
    last = [{}, *events][-1]
    if done.code or last.get("type") != "turn.completed":
        reason = last.get("error", last).get("message") or last_words(done)
        is_outage = (
            last.get("type") == "turn.failed" and "status 404" not in reason and re.search(OUTAGE, reason)
        )
        raise Failure(reason, bool(is_outage))
    messages = [
        event["item"]["text"] for event in events if event.get("item", {}).get("type") == "agent_message"
    ]
    session = events[0].get("thread_id", "")
    logs = glob.glob(f"{glob.escape(home)}/sessions/*/*/*/*-{session}.jsonl")
    models = re.findall(r'"turn_context".*?"model":"([^"]+)"', "".join(map(paths.text, logs)))
    return Reply("".join(messages[-1:]), [model, *models][-1], session)


def _newest_of_family(request: Request) -> str:
    """Codex takes exact names only, so `sol` is looked up in its catalogue. An unknown name goes as it is."""
    family = re.findall(
        rf'"slug": ?"([^"]+-{request.route.model})"', request.run(["codex", "debug", "models"], "").stdout
    )
    return str(
        max(family, key=lambda name: [*map(int, re.findall(r"\d+", name))], default=request.route.model)
    )


def _strict(schema: Any) -> Any:
    """Codex sends the schema in strict mode, where every object is closed and every property required."""
    if isinstance(schema, list):
        return list(map(_strict, schema))
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key != "$schema"}
    if schema.get("type") in ("object", ["object", "null"]):
        strict |= {"required": list(schema.get("properties", {})), "additionalProperties": False}
    return strict


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)

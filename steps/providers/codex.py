"""Codex, headless."""

import ast
import contextlib
import glob
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from os.path import realpath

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
# Without the trust flag, Codex skips the hook and says nothing.
START = "codex exec --json --enable hooks --dangerously-bypass-hook-trust"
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
    model = _newest_of_family(route.model) if route.model.isalpha() else route.model
    limits = boundary.of_agent(request.task)
    home = wiring.home("codex")
    os.makedirs(f"{home}/sessions", exist_ok=True)
    argv = START.split() + option("-m", model)
    env = {}
    # What a rule allows would run outside the sandbox, so the hook takes over what the rules forbid.
    # Only Codex can read a rule that is computed, and it then keeps them all.
    with contextlib.suppress(SyntaxError, ValueError, KeyError):
        env["GUARD_DENY"] = _prohibitions(home) + _prohibitions(f"{request.task.root}/.codex")
        argv.append("--ignore-rules")
    for key, value in _settings(request, limits).items():
        argv += ["-c", f"{key}={_toml(value)}"]
    with tempfile.TemporaryDirectory(prefix="guard-", dir=home) as own:
        paths.write(f"{own}/schema.json", json.dumps(_strict(request.schema)))
        argv += ["--output-schema", f"{own}/schema.json", *option("resume", request.session), "-"]
        if request.confinement == choice.AROUND_CODEX:
            env |= _in_the_wrapper(limits, route.writes, home, own)
            argv = layout.command("confine", shlex.join(["exec", *argv]))
        return read(request.run(argv, request.prompt, **env), home, model)


def _in_the_wrapper(limits: Boundary, writes: bool, home: str, own: str) -> dict[str, str]:
    """The variables for a confined Codex. In a home of links, its settings, hooks and rules are read-only."""
    for name in os.listdir(home):
        if not re.fullmatch(NOT_LINKED, name):
            os.symlink(f"{home}/{name}", f"{own}/{name}")
    opened = [realpath(path) for path in (own, f"{home}/sessions", f"{home}/auth.json", "/dev")]
    hidden = [path for path in limits.hidden if path not in opened]
    limits = Boundary(limits.writable + opened if writes else opened, hidden, limits.read_only, variables=[])
    places = {"CODEX_HOME": own, "XDG_STATE_HOME": own, "TMPDIR": tempfile.mkdtemp(dir=own)}
    return wrapper.variable(limits._asdict()) | places


def _prohibitions(folder: str) -> str:
    """The commands that a folder's rules forbid or ask about: a row for each, with tabs between its words."""
    rows = ""
    for file in glob.glob(f"{glob.escape(folder)}/rules/*.rules"):
        for call in ast.walk(ast.parse(paths.text(file))):
            rule = {each.arg: ast.literal_eval(each.value) for each in getattr(call, "keywords", [])}
            if rule.get("decision", "allow") != "allow":
                choices = [[word] if isinstance(word, str) else word for word in rule["pattern"]]
                rows += "".join("\t".join(words) + "\n" for words in itertools.product(*choices))
    return rows


def _settings(request: Request, limits: Boundary) -> Json:
    task, route = request.task, request.route
    settings: Json = SETTINGS | {f"hooks.{event}": groups for event, groups in wiring.hooks("codex").items()}
    if route.effort:
        settings["model_reasoning_effort"] = route.effort
    if route.reviews:
        settings |= _unsteered(task.repo)
    if request.confinement == choice.CODEX:  # `-s` on the command line would drop the profile in silence
        settings |= {"default_permissions": "guard", "permissions.guard": _profile(limits, route.writes)}
    # The person's own policy may keep variables from the shell, and a list to exclude would replace theirs.
    env = process.environment(task, route.role)
    needed = {name: value for name, value in env.items() if name.startswith(("GUARD_", "GIT_CONFIG_"))}
    return settings | {"shell_environment_policy.set": dict.fromkeys(limits.variables, "") | needed}


def _unsteered(repo: Repo) -> Json:
    """The settings with which Codex loads no instructions, skills or memories, and nothing of `.codex/`."""
    # A skill that is not listed is still loaded where the diff says `$name`.
    skills = glob.glob(f"{glob.escape(repo.root)}/.*/skills/**/SKILL.md", recursive=True)
    return {
        "project_doc_max_bytes": 0,
        "projects": {root: {"trust_level": "untrusted"} for root in (repo.root, repo.main_root())},
        "features.memories": False,
        "skills.include_instructions": False,
        "skills.config": [{"path": file, "enabled": False} for file in skills],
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
        is_refused = last.get("type") == "turn.failed" and "status 404" not in reason
        raise Failure(reason, is_refused and bool(re.search(OUTAGE, reason)))
    items = [event.get("item", {}) for event in events]
    messages = [item["text"] for item in items if item.get("type") == "agent_message"]
    session = events[0].get("thread_id", "")
    logs = glob.glob(f"{glob.escape(home)}/sessions/*/*/*/*-{session}.jsonl")
    models = re.findall(r'"turn_context".*?"model":"([^"]+)"', "".join(map(paths.text, logs)))
    return Reply("".join(messages[-1:]), [model, *models][-1], session)


def _newest_of_family(family: str) -> str:
    """Codex takes exact names only, so `sol` is looked up in its catalogue. An unknown name stays."""
    if not shutil.which("codex"):
        return family
    listed = subprocess.run(
        ["codex", "debug", "models"], input="", capture_output=True, text=True, timeout=120
    )
    names: list[str] = re.findall(rf'"slug": ?"([^"]+-{family})"', listed.stdout)
    return max(names, key=lambda name: list(map(int, re.findall(r"\d+", name))), default=family)


def _strict(schema: Json) -> Json:
    """Codex sends the schema in strict mode, where every object is closed and every property required."""
    strict = {key: _strict(part) if isinstance(part, dict) else part for key, part in schema.items()}
    strict.pop("$schema", None)
    if schema.get("type") in ("object", ["object", "null"]):
        strict |= {"required": list(schema.get("properties", {})), "additionalProperties": False}
    return strict


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)

"""Claude Code, headless."""

import json
import os
import re
import shutil
import sys
import tempfile

from guard import git, layout
from guard.hook.clients import Claude
from guard.repo import Repo
from guard.sandbox import boundary, choice, wrapper
from guard.sandbox.boundary import Boundary
from guard.sandbox.process import Finished
from guard.secrets import mod
from guard.setup import wiring
from guard.tasks.task import Task
from guard.util import paths
from guard.util.json_objects import Json, load_object
from steps.providers import Failure, Reply, Request, Route, json_objects, last_words, option

# Without --strict-mcp-config an MCP tool that the project allows could still write.
READ_ONLY = ["--tools", "Read,Grep,Glob", "--strict-mcp-config"]
WRITE = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
SWITCHES = {
    "CLAUDE_CODE_SIMPLE": "0",  # this and the next would leave every hook out
    "CLAUDE_CODE_SAFE_MODE": "0",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",  # `@.env` in a task or a diff would be read, past the hook
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",  # this and the next keep the model that the routing names
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
}
# A reviewer loads no instruction file, memory or commit message, and no skill or setting of the project's.
UNSTEERED = ["--setting-sources", "user", "--disable-slash-commands"]
UNSTEERED_SWITCHES = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
}
SIGN_IN = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")
CONNECTION = re.compile(r"(?i)(ANTHROPIC|AWS|CLOUD_ML|VERTEX|CLAUDE_CODE_(USE|SKIP))_\w+|\w+_PROXY")
OUTAGE = r"(?i)connection|timed out|not logged in|/login|credit balance|hit your \w* ?limit"


def vendor(model: str) -> str:
    return "anthropic"


def reads(repo: Repo) -> list[str]:
    return [name for name in ("CLAUDE.md", ".claude/CLAUDE.md") if repo.read(name)] or ["AGENTS.md"]


def confinement(repo: Repo, route: Route) -> str:
    return choice.for_claude(repo) if route.writes else "read-only tools"


def ask(request: Request) -> Reply:
    task, route = request.task, request.route
    settings: Json = {"disableAllHooks": False, "hooks": wiring.hooks("claude"), "env": dict(SWITCHES)}
    # By default an outage is retried for minutes, which would keep the fallback waiting.
    env = {"CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", "3")}
    if request.confinement == choice.CLAUDE:
        settings["sandbox"] = _sandbox(boundary.of_agent(task))
    elif route.writes:
        settings["sandbox"] = {"enabled": False}
        settings["env"] |= _shell_in_the_wrapper(request)
    argv = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
    argv += WRITE if route.writes else READ_ONLY
    if route.reviews:
        argv += UNSTEERED
        env |= _keep_of_project(task, settings)
        settings["env"] |= UNSTEERED_SWITCHES
    argv += ["--settings", json.dumps(settings), "--json-schema", json.dumps(request.schema)]
    argv += option("--model", route.model) + option("--effort", route.effort)
    argv += option("--resume", request.session)
    with tempfile.TemporaryDirectory() as folder:
        mod.write(folder)
        done = request.run([*argv, "--plugin-dir", folder], request.prompt, **env | settings["env"])
    earlier = task.journal.all("ran", session=request.session) if request.session else []
    return read(done, already_paid=sum(run["cost_usd"] or 0 for run in earlier))


def _keep_of_project(task: Task, settings: Json) -> dict[str, str]:
    """Add what a reviewer needs of the project's settings: how to connect, and what not to read."""
    settings |= {"permissions": {"deny": []}, "outputStyle": "default"}
    variables: dict[str, str] = {}
    shared = git.files_at(task.repo, task.start.policy, [".claude/settings.json"])
    for own in filter(None, map(load_object, [*shared.values(), task.repo.read(Claude.settings)])):
        settings |= {key: own[key] for key in SIGN_IN if key in own}
        settings["permissions"]["deny"] += own.get("permissions", {}).get("deny", [])
        for key in filter(CONNECTION.fullmatch, own.get("env", {})):
            variables[key] = str(own["env"][key])
    return variables


def _sandbox(limits: Boundary) -> Json:
    """Paths must be absolute: a relative one protects nothing, with no warning."""
    secrets = [path for path in limits.hidden if paths.is_within(path, limits.writable)]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNetworkIsolation": sys.platform == "darwin",  # Go's TLS asks a service of the system
        "network": {"allowedDomains": ["*"], "allowAllUnixSockets": True, "allowLocalBinding": True},
        "filesystem": {
            "allowWrite": [path for path in limits.writable if path != "/dev"],  # it brings its own
            "denyRead": limits.hidden,
            "denyWrite": limits.read_only + secrets,
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in limits.variables]},
    }


def _shell_in_the_wrapper(request: Request) -> dict[str, str]:
    """Claude Code hands each command line to the prefix, a hook's too, in the language of its shell."""
    shell = os.environ.get("SHELL", "")
    if not shell.endswith(("/bash", "/zsh")):
        shell = shutil.which("bash") or "bash"
    limits = boundary.of_agent(request.task)._asdict()
    is_confined = request.confinement == choice.WRAPPER
    return wrapper.variable(limits, shell=shell, is_confined=is_confined, exempt=wiring.lines("claude")) | {
        "CLAUDE_CODE_SHELL": shell,
        "CLAUDE_CODE_SHELL_PREFIX": f"{layout.PACKAGE}/sandbox/prefix.sh",
        "GUARD_PYTHON": sys.executable,
    }


def read(done: Finished, already_paid: float = 0) -> Reply:
    """Read the answer from Claude's events. The exit code and `subtype` can say success for a failure."""
    events = json_objects(done.stdout)
    result = [{}, *(event for event in events if event.get("type") == "result")][-1]
    if not result:
        raise Failure(last_words(done))
    cost = max(0, round(result.get("total_cost_usd", 0) - already_paid, 6))  # a session's cost accumulates
    if done.code or result.get("is_error"):
        reason = str(result.get("result") or result.get("errors") or result.get("subtype"))
        status = result.get("api_error_status") or 0
        is_down = status in (401, 403, 408, 429) or status >= 500
        is_down |= status != 404 and bool(re.search(OUTAGE, reason))
        raise Failure(reason, is_down and result.get("terminal_reason") == "api_error", cost)
    models = [event["message"]["model"] for event in events if event.get("type") == "assistant"]
    answer = result.get("result", "")
    if "structured_output" in result:
        answer = json.dumps(result["structured_output"])
    return Reply(answer, "".join(models[-1:]), result.get("session_id", ""), cost)

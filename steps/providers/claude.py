"""Claude Code, headless."""

import dataclasses
import json
import os
import re
import shutil
import sys
from collections.abc import Collection

from guard import layout
from guard.clients import command_lines
from guard.clients.claude import Claude
from guard.confine import choice
from guard.confine.boundary import Boundary
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util.json_objects import Json, load_object
from guard.util.paths import is_within
from steps import instructions
from steps.providers import Failure, Reply, Request, Route, json_objects, option
from steps.review import trusted
from steps.running import sandbox
from steps.running.process import Finished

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
CONNECTION = re.compile(r"(ANTHROPIC|AWS|CLOUD_ML|VERTEX|CLAUDE_CODE_(USE|SKIP))_\w+|\w+_PROXY", re.I)
OUTAGE = re.compile(r"connection|timed out|not logged in|/login|credit balance|hit your \w* ?limit", re.I)


def vendor(model: str) -> str:
    return "anthropic"


def reads(repo: Repo) -> Collection[str]:
    own = instructions.files(repo, ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"])
    return own or instructions.files(repo, ["AGENTS.md"])


def confinement(repo: Repo, route: Route) -> str | None:
    return choice.for_claude(repo) if route.writes else "read-only tools"


def ask(request: Request) -> Reply:
    route = request.route
    settings: Json = {"disableAllHooks": False} | Claude().wiring(command_lines.hook_commands("claude"))
    env = dict(SWITCHES)
    if request.confinement == choice.CLAUDE:
        settings["sandbox"] = _sandbox(request.boundary())
    elif route.writes:
        settings["sandbox"] = {"enabled": False}
        env |= _shell_in_the_wrapper(request)
        settings["env"] = env  # over the project's and the person's settings, which outrank the environment
    if route.reviews:
        kept, connection = _kept_of_project(request.task)
        settings |= kept | {"env": env | UNSTEERED_SWITCHES, "outputStyle": "default"}
        env |= connection | UNSTEERED_SWITCHES
    argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--settings", json.dumps(settings)]
    argv += ["--json-schema", json.dumps(request.schema), *(WRITE if route.writes else READ_ONLY)]
    if route.reviews:
        argv += UNSTEERED
    argv += option("--model", route.model) + option("--effort", route.effort)
    argv += option("--resume", request.session)
    # By default an outage is retried for minutes, which would keep the fallback waiting.
    retries = os.environ.get("CLAUDE_CODE_MAX_RETRIES", "3")
    done = request.run(argv, request.prompt, CLAUDE_CODE_MAX_RETRIES=retries, **env)
    runs = request.task.state.runs
    earlier = [run for run in runs if request.session and run.get("session") == request.session]
    return read(done, already_paid=sum(run["cost_usd"] or 0 for run in earlier))


def _kept_of_project(task: Task) -> tuple[Json, dict[str, str]]:
    """The project's settings and variables that a reviewer needs: how to connect, and what not to read."""
    kept: Json = {"permissions": {"deny": []}}
    variables: dict[str, str] = {}
    for content in (trusted.read(task, ".claude/settings.json"), task.repo.read(Claude.settings)):
        settings = load_object(content) or {}
        kept |= {key: settings[key] for key in SIGN_IN if key in settings}
        kept["permissions"]["deny"] += settings.get("permissions", {}).get("deny", [])
        variables |= {
            key: str(text) for key, text in settings.get("env", {}).items() if CONNECTION.fullmatch(key)
        }
    return kept, variables


def _sandbox(limits: Boundary) -> Json:
    """Paths must be absolute: a relative one protects nothing, with no warning."""
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "network": {"allowedDomains": ["*"], "allowAllUnixSockets": True, "allowLocalBinding": True},
        "filesystem": {
            "allowWrite": [path for path in limits.writable if path != "/dev"],  # it brings its own
            "denyRead": limits.hidden,
            "denyWrite": limits.read_only
            + [path for path in limits.hidden if is_within(path, limits.writable)],
        },
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in limits.variables]},
    }


def _shell_in_the_wrapper(request: Request) -> dict[str, str]:
    """Claude Code hands each command line to the prefix, in the language of the shell that it is given."""
    limits = request.boundary()
    limits = dataclasses.replace(limits, writable=[*limits.writable, request.task.repo.common_dir])
    shell = os.environ.get("SHELL", "")
    if not shell.endswith(("/bash", "/zsh")):
        shell = shutil.which("bash") or "bash"
    prefix = f"{layout.PACKAGE}/confine/prefix.sh"
    variables = {
        "CLAUDE_CODE_SHELL": shell,
        "CLAUDE_CODE_SHELL_PREFIX": prefix,
        "GUARD_PYTHON": sys.executable,
    }
    return variables | sandbox.wrapper_variable(limits, request.confinement, shell)


def read(done: Finished, already_paid: float = 0) -> Reply:
    """Read the answer from Claude's events. The exit code and `subtype` can say success for a failure."""
    events = json_objects(done.stdout)
    if not (results := [event for event in events if event.get("type") == "result"]):
        raise Failure(f"it ended with exit code {done.code} and no result: {done.stderr.strip()}")
    result = results[-1]
    cost = max(0, round(result.get("total_cost_usd", 0) - already_paid, 6))  # a session's cost accumulates
    if done.code or result.get("is_error"):
        reason = str(result.get("result") or result.get("errors") or result.get("subtype"))
        raise Failure(reason, _is_outage(result, reason), cost)
    if "structured_output" not in result:
        raise Failure("it answered in prose, not in the schema.", cost_usd=cost)
    answer = json.dumps(result["structured_output"])
    return Reply(answer, _model_that_ran(events, result), result.get("session_id", ""), cost)


def _is_outage(result: Json, reason: str) -> bool:
    if result.get("terminal_reason") != "api_error":
        return False
    status = result.get("api_error_status") or 0
    return status in (401, 403, 408, 429) or status >= 500 or (status != 404 and bool(OUTAGE.search(reason)))


def _model_that_ran(events: list[Json], result: Json) -> str:
    """Find the model of the last message. `modelUsage` is a fallback, since it also lists side calls."""
    answered = [event["message"]["model"] for event in events if event.get("type") == "assistant"]
    return str(answered[-1] if answered else next(iter(result.get("modelUsage", {})), ""))

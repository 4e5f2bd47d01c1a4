"""Claude Code, headless."""

from __future__ import annotations

import json
import re

from guard import launch
from guard.clients import claude
from steps.process import Finished
from steps.providers import Failure, Reply, Request, json_objects, option

READS = ("CLAUDE.md", ".claude/CLAUDE.md")
# Without --strict-mcp-config an MCP tool that the project allows could still write.
READ_ONLY = ["--tools", "Read,Grep,Glob", "--strict-mcp-config"]
WRITE = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
OUTAGE = re.compile(r"connection|timed out|not logged in|/login|credit balance|hit your \w* ?limit", re.I)


def vendor(model: str) -> str:
    return "anthropic"


def ask(request: Request) -> Reply:
    route = request.route
    settings = {"disableAllHooks": False, "hooks": claude.hooks(launch.hook_command("claude"))}
    argv = ["claude", "-p", "--output-format", "json", "--settings", json.dumps(settings)]
    argv += ["--json-schema", json.dumps(request.schema), *(WRITE if route.writes else READ_ONLY)]
    argv += option("--model", route.model) + option("--effort", route.effort)
    argv += option("--resume", request.session)
    # By default an outage is retried for minutes, which would keep the fallback waiting.
    return read(request.run(argv, request.prompt, CLAUDE_CODE_MAX_RETRIES="3"))


def read(done: Finished) -> Reply:
    """Neither the exit code nor `subtype` tells: both say success for prose, and `subtype` for an outage."""
    if not (results := json_objects(done.stdout)):
        raise Failure(f"it ended with exit code {done.code} and no result: {done.stderr.strip()}")
    result = results[-1]
    cost, status = result.get("total_cost_usd"), result.get("api_error_status")
    if done.code or result.get("is_error"):
        reason = str(result.get("result") or result.get("errors") or result.get("subtype"))
        is_api = result.get("terminal_reason") == "api_error" or result.get("subtype") == "success"
        by_status = status in (401, 403, 408, 429) or (status or 0) >= 500
        raise Failure(reason, is_api and (by_status or (status != 404 and bool(OUTAGE.search(reason)))), cost)
    if "structured_output" not in result:
        raise Failure("it answered in prose, not in the schema.", cost_usd=cost)
    usage = result.get("modelUsage") or {"": {}}
    model = max(usage, key=lambda name: usage[name].get("costUSD", 0))  # side calls use a small model
    return Reply(json.dumps(result["structured_output"]), model, result.get("session_id", ""), cost)

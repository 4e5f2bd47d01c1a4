"""Cursor's command-line agent, written from its documentation and not run."""

import re

from guard.hook.clients import Cursor
from guard.repo import Repo
from guard.sandbox import boundary
from steps.providers import Failure, Reply, Request, Route, json_objects, last_words, option

OUTAGE = r"(?i)authenticat|log ?in|rate limit|usage limit|unavailable|connect|\b(401|429|5\d\d)\b"


def vendor(model: str) -> str:
    """Cursor also runs other vendors' models, which must not review their own kind."""
    if re.search("claude|opus|sonnet|haiku", model):
        return "anthropic"
    return "openai" if re.search("gpt|codex", model) else "cursor"


def reads(repo: Repo) -> list[str]:
    return ["CLAUDE.md", "AGENTS.md"]


def confinement(repo: Repo, route: Route) -> str:
    return "Cursor's sandbox, unproven"


def ask(request: Request) -> Reply:
    route = request.route
    # No flag loads a hook, so a writing role needs the one that `guard init` wires.
    if route.writes and "hook cursor" not in request.task.repo.text(Cursor.settings):
        raise Failure(f"{Cursor.settings} does not load guard's hook. Run `guard init` in this work tree.")
    # The installer also links `agent`, a name that other products take too.
    argv = ["cursor-agent", "-p", "--output-format", "json", "--trust", "--sandbox", "enabled"]
    argv += ["--force"] if route.writes else ["--mode", "ask"]
    argv += option("--model", route.model) + option("--resume", request.session)
    # No setting keeps a variable from its commands, so Cursor itself gets only its own.
    withheld = [name for name in boundary.of_agent(request.task).variables if not name.startswith("CURSOR_")]
    done = request.run(argv, request.prompt_with_schema(), **dict.fromkeys(withheld, ""))
    result = [{}, *json_objects(done.stdout)][-1]
    if done.code or result.get("is_error") or "result" not in result:
        reason = str(result.get("result") or last_words(done))
        raise Failure(reason, outage=bool(re.search(OUTAGE, reason)) and "model" not in reason.lower())
    return Reply(result["result"], route.model, result.get("session_id", ""))

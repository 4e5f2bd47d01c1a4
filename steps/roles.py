"""Gets one role's answer: routes it, falls back in an outage, watches the run and keeps the account."""

from __future__ import annotations

import time
from collections.abc import Callable

from guard import documents, screen
from guard.documents import Json
from guard.errors import GuardError
from guard.evidence.task import Task
from guard.text import shorten
from steps import answers, providers, routing
from steps.providers import Failure, Reply, Request, human
from steps.redact import Redactor
from steps.routing import Route
from steps.stop import Stop
from steps.watch import Watch

MAX_REASON = 1000


def ask(
    task: Task, role: str, prompt: str, about: object, check: Callable[[Json], None] | None = None
) -> Json:
    """The checked answer, with who gave it. `about` is the content that it is for; `check` may raise."""
    _require_budget(task)
    redactor, schema, key = Redactor(task), answers.schema(task.repo, role), documents.digest(about)
    routes = routing.routes(task, role)
    if human.has_answer(task, role, key):
        routes = [route for route in routes if route.provider == "human"] or routes
    for route in routes:
        request = Request(
            task,
            route,
            redactor.prompt(prompt + _instructions(task, route)),
            schema,
            key,
            _session(task, route),
        )
        try:
            reply = _run(request, redactor)
            answer = _checked(request, reply, check)
        except Failure as failure:
            reason = (
                f"the {role} ({route.provider}) failed: {shorten(redactor.prompt(str(failure)), MAX_REASON)}"
            )
            if not failure.outage or route is routes[-1]:
                raise Stop("failed_agent", reason, outage=failure.outage) from None
            screen.say(f"{reason} Falling back.", "note")
        else:
            break
    who = {
        "provider": route.provider,
        "vendor": route.vendor,
        "model": reply.model,
        "cost_usd": reply.cost_usd,
    }
    if route.provider == "human":
        task.state.runs.append(who | {"role": role, "wrote": route.writes, "outcome": "answered"})
    return dict(redactor.record(answer) | who)


def _provider(route: Route) -> providers.Provider:
    return providers.load("command" if route.command else route.provider)


def _run(request: Request, redactor: Redactor) -> Reply:
    task, route = request.task, request.route
    if route.provider == "human":
        return human.ask(request)
    watch, started = Watch(task, redactor.files), time.monotonic()
    # Saved first, so that after a kill the half-made change still has its author.
    run: Json = {"role": route.role, "provider": route.provider, "vendor": route.vendor}
    run |= {"wrote": route.writes, "outcome": "failed"}
    task.state.runs.append(run)
    task.save()
    try:
        reply = _provider(route).ask(request)
    except Failure as failure:
        run |= {"cost_usd": failure.cost_usd, "outcome": "outage" if failure.outage else "failed"}
        run["wrote"] = bool(watch.edits(route.role, route.writes))
        if run["wrote"] and failure.outage:  # another vendor must not finish a half-made change
            reason = f"the {route.role} ({route.provider}) broke off midway; its work is kept: {failure}"
            raise Stop("failed_agent", shorten(redactor.prompt(reason), MAX_REASON), outage=True) from None
        raise
    run |= {"model": reply.model, "session": reply.session, "cost_usd": reply.cost_usd, "outcome": "answered"}
    run["seconds"] = round(time.monotonic() - started)
    changed = watch.edits(route.role, route.writes)
    run["wrote"] = bool(changed) or route.role == "implementer"
    return reply


def _checked(request: Request, reply: Reply, check: Callable[[Json], None] | None) -> Json:
    task, route = request.task, request.route
    by_hand = route.provider == "human"
    source = task.records.path(f"{route.role}.answer.json") if by_hand else "its answer"
    try:
        answer = answers.parse(reply.text, route.role, request.schema, source)
    except GuardError as error:
        raise Failure(str(error)) from None
    if check:
        check(answer)
    if by_hand:
        human.accept(task, route.role, "\n".join(f"{key}: {value}" for key, value in answer.items() if value))
    return answer


def _session(task: Task, route: Route) -> str:
    """The last writer's session, if it is this provider's and ended well."""
    last = next((run for run in reversed(task.state.runs) if run["role"] in routing.WRITERS), {})
    return "" if route.fresh_session or last.get("provider") != route.provider else last.get("session", "")


def _instructions(task: Task, route: Route) -> str:
    """The project's instructions that this provider would not load by itself, so that all get the same."""
    texts = {
        name: documents.decode(task.repo.read(name) or b"", name).strip() for name in providers.INSTRUCTIONS
    }
    loaded = [texts.pop(name) for name in _provider(route).READS]
    missed = [
        text for name, text in texts.items() if text not in loaded and f"@{name}" not in "".join(loaded)
    ]
    return "".join(f"\n\n# Project instructions\n\n{text}" for text in dict.fromkeys(missed) if text)


def _require_budget(task: Task) -> None:
    limit = task.settings.file("stop-conditions")["max_cost_usd"]
    spent = sum(run.get("cost_usd") or 0 for run in task.state.runs[task.state.approved_at_run :])
    if spent >= limit:
        reason = f"the task has cost ${spent:.2f}, and stop-conditions.yaml allows ${limit:g}."
        raise Stop("blocked_policy", reason, f"guard approve {task.id}")

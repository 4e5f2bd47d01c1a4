"""Gets one role's answer: routes it, falls back in an outage, watches the run and keeps the account."""

import time
from collections.abc import Callable

from guard.errors import GuardError
from guard.evidence.redact import Redactor
from guard.evidence.shapes import Run
from guard.evidence.task import Task
from guard.util import documents, screen
from guard.util.json_objects import Json
from guard.util.text import shorten
from steps import instructions, providers
from steps.providers import WRITERS, Failure, Reply, Request, Route, human
from steps.roles import answers, routing, watch
from steps.running import sandbox
from steps.stop import Stop

MAX_REASON = 1000
AnswerCheck = Callable[[Json], None]  # a stage's own check of an answer


def ask(task: Task, role: str, prompt: str, about: object, check: AnswerCheck | None = None) -> Json:
    """Get a role's validated answer, and who gave it.

    A person answers in a file, between two runs of the stage. That counts only while `about` stays the same.
    """
    _require_budget(task)
    redactor = Redactor(task)
    schema = answers.schema(task, role)
    key = documents.digest(about)
    routes = routing.routes(task, role)
    if human.has_answer(task, role, key):
        routes = [route for route in routes if route.provider == "human"] or routes
    for route in routes:
        session = _session(task, route)
        rest = "" if session else _instructions(task, route)  # a resumed session has them already
        confinement = sandbox.require(task, _provider(route).confinement(task.repo, route), f"the {role}")
        request = Request(task, route, redactor.prompt(prompt + rest), schema, key, session, confinement)
        try:
            if route.provider == "human":
                answer, reply = _by_hand(request, check)
            else:
                answer, reply = _by_agent(request, check)
            account = _who(route) | {
                "model": reply.model,
                "cost_usd": reply.cost_usd,
                "confinement": confinement,
            }
            answer = dict(redactor.redact(answer))
            if route.role in WRITERS:
                task.log("wrote", files=answer["changed_files"])
            return {**answer, **account}
        except Failure as failure:
            reason = shorten(redactor.prompt(f"the {role} ({route.provider}) failed: {failure}"), MAX_REASON)
            stop = Stop("failed_agent", reason, outage=failure.outage)
            if not failure.outage or task.state.runs[-1]["wrote"]:  # nobody else finishes a half-made change
                break
            if route is not routes[-1]:
                screen.say(f"{reason} Falling back.", "note")
    raise stop


def _instructions(task: Task, route: Route) -> str:
    if route.reviews:
        return instructions.of_base(task)
    return instructions.beyond(task.repo, _provider(route).reads(task.repo))


def _who(route: Route) -> Run:
    return Run(role=route.role, provider=route.provider, vendor=route.vendor)


def _provider(route: Route) -> providers.Provider:
    return providers.load("command" if route.command else route.provider)


def _by_hand(request: Request, check: AnswerCheck | None) -> tuple[Json, Reply]:
    task = request.task
    route = request.route
    reply = human.ask(request)
    answer = _checked(request, reply, check, task.records.path(f"{route.role}.answer.json"))
    human.accept(task, route.role, answer)
    task.log("run started", run=_who(route) | {"wrote": route.writes, "outcome": "answered"})
    return answer, reply


def _by_agent(request: Request, check: AnswerCheck | None) -> tuple[Json, Reply]:
    reply = _watched(request)
    answer = _checked(request, reply, check, "its answer")
    request.task.log("run ended", run={"outcome": "answered"})
    return answer, reply


def _watched(request: Request) -> Reply:
    task = request.task
    route = request.route
    started = time.monotonic()
    # Saved first, so that after a kill the half-made change still has its author.
    run = _who(route) | {"wrote": route.writes, "outcome": "failed", "confinement": request.confinement}
    task.log("run started", run=run)
    before = watch.begin(task, route.role, route.writes, route.provider)
    account = Run()
    try:
        try:
            reply = _provider(route).ask(request)
        except Failure as failure:
            account = {"cost_usd": failure.cost_usd, "outcome": "outage" if failure.outage else "failed"}
            account["wrote"] = bool(watch.end(task, before))
            raise
        account = {"model": reply.model, "session": reply.session, "cost_usd": reply.cost_usd}
        account["wrote"] = bool(watch.end(task, before)) or route.role == "implementer"
        return reply
    finally:
        if route.writes:  # also where `git status` shows nothing, as after a commit in a submodule
            task.refresh()
        if account:
            task.log("run ended", run=account | {"seconds": round(time.monotonic() - started)})


def _checked(request: Request, reply: Reply, check: AnswerCheck | None, source: str) -> Json:
    try:
        answer = answers.parse(reply.text, request.route.role, request.schema, source)
    except GuardError as error:
        raise Failure(str(error)) from None
    if check:
        check(answer)
    return answer


def _session(task: Task, route: Route) -> str:
    """Return the session to resume: the last writer's, if this provider ran it and it ended well."""
    last = next((run for run in reversed(task.state.runs) if run["role"] in WRITERS), Run())
    return "" if route.fresh_session or last.get("provider") != route.provider else last.get("session", "")


def _require_budget(task: Task) -> None:
    limit = task.settings.file("stop-conditions")["max_cost_usd"]
    spent = sum(run.get("cost_usd") or 0 for run in task.state.runs[task.state.approved_at_run :])
    if spent >= limit:
        reason = f"the task has cost ${spent:.2f}, and stop-conditions.yaml allows ${limit:g}."
        raise Stop("blocked_policy", reason, f"guard approve {task.id}")

"""The one runner of every role: fill a template, run, compare snapshots, check the answer, and ask once more."""

import difflib
import re
import time
from collections.abc import Callable
from typing import Any

from guard.errors import GuardError
from guard.tasks import history
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import documents, screen
from guard.util.json_objects import Json
from guard.util.text import fenced, shorten
from steps import providers, shell
from steps.providers import Failure, Request, Route, human
from steps.roles import prompts, routing
from steps.roles.watch import Watch

SCHEMAS = {
    "planner": "plan",
    "plan_reviewer": "review",
    "implementer": "implementation",
    "reviewer": "review",
    "fixer": "fix-report",
    "tester": "manual-test",
    "final_judge": "final-judgement",
}
AGAIN = """

# Your last answer could not be used

{slip}

Whatever you have changed in the files is still there. Answer again, in full. Your last answer was:

{answer}"""

Check = Callable[
    [Json, bool], str
]  # given an answer and whether it is the last try, says what is wrong with it


def ask(
    task: Task, role: str, values: Json, check: Check | None = None, routes: list[Route] | None = None
) -> Json:
    """A role's answer, with who gave it. The next provider is tried only after an outage that changed nothing."""
    if (spent := history.cost(task)) >= task.settings["stop-conditions"]["max_cost_usd"]:
        raise Stop(
            "blocked_policy",
            f"the task has cost ${spent:.2f} since its last approval.",
            task.command("approve"),
        )
    schema = documents.parse_json(
        prompts.kit(task, role, f"schemas/{SCHEMAS[role]}.schema.json"), f"the {role}'s schema"
    )
    reasons = []
    for route in routing.routes(task, role) if routes is None else routes:
        prompt = prompts.for_role(task, route, values)
        try:
            return _ask(
                Request(task, route, prompt, schema, _session(task, route)), check, route.provider == "human"
            )
        except Failure as failure:
            reasons.append(f"the {role} ({route.provider}) failed: {shorten(str(failure).strip(), 600)}")
            if not failure.outage or task.journal.last("ran").get("wrote"):
                raise Stop(
                    "failed_agent", f"{reasons[-1]} Its output is in {task.records.path(f'{role}.log')}."
                ) from None
            screen.say(reasons[-1], "note")
    raise Stop("failed_agent", "\n".join(reasons) or f"no other vendor can be the {role}.", outage=True)


def _session(task: Task, route: Route) -> str:
    """A writer may go on in the last writer's session, within one phase."""
    runs = [
        run for run in task.journal.all("ran", history.phase_entry(task)) if run["role"] in history.WRITERS
    ]
    is_resumed = runs and not route.fresh_session and runs[-1]["provider"] == route.provider
    return str(runs[-1].get("session", "")) if is_resumed else ""


def _ask(request: Request, check: Check | None, is_last: bool) -> Json:
    """One call, which the journal gets however it ends, and after a slip one more."""
    task, route = request.task, request.route
    provider = providers.load(route)
    confinement = shell.require(task, provider.confinement(task.repo, route), f"the {route.role}")
    who = {"role": route.role, "provider": route.provider, "vendor": route.vendor, "confinement": confinement}
    reply = provider.ask(request) if route.provider == "human" else None
    watch = Watch(task, f"the {route.role}")
    task.journal.add("started", **who)
    started = time.time()
    run: Json = {"outcome": "failed"}
    try:
        reply = reply or provider.ask(request._replace(confinement=confinement))
        run |= {"model": reply.model, "session": reply.session, "cost_usd": reply.cost_usd}
        answer, slip = _parse(reply.text, request, check, is_last)
        if slip and is_last:
            raise Failure(slip, cost_usd=reply.cost_usd)
        if route.provider == "human":
            human.accept(task, route.role, answer)
        if not slip:
            is_complete = not (answer.get("question") or answer.get("needs_files"))
            run |= {"outcome": "answered", "answer": answer, "is_complete": is_complete, "tree": watch.tree}
    except Failure as failure:
        run |= {"outcome": "outage" if failure.outage else "failed", "cost_usd": failure.cost_usd}
        raise
    finally:
        files = [edit.path for edit in watch.end() if route.writes]
        wrote = bool(files) or (route.writes and route.provider == "human")
        task.journal.add("ran", seconds=round(time.time() - started), files=files, wrote=wrote, **who, **run)
        watch.require_no_incident(may_write=route.writes or not confinement.startswith("nothing"))
    if not slip:
        return answer | who | {"model": reply.model, "cost_usd": reply.cost_usd}
    screen.say(f"The {route.role} is asked once more: {task.masker.mask(slip)}", "note")
    again = task.masker.mask(AGAIN.format(slip=slip, answer=fenced(shorten(reply.text, 20_000))))
    return _ask(request._replace(prompt=request.prompt + again), check, is_last=True)


def _parse(text: str, request: Request, check: Check | None, is_last: bool) -> tuple[Json, str]:
    """An answer with the fields that guard's schema or the project's names, and what is wrong with it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    block = re.fullmatch(
        r"(?is)[^{]*?```(?:json)? *\n(.*)\n *```[^{]*", text
    )  # unless more JSON is around it
    own = documents.schema(SCHEMAS[request.route.role])
    try:
        value = documents.parse_json(block[1] if block else text, "its answer")
    except GuardError as error:
        return {}, str(error)
    if found := documents.fault(value, own) or documents.fault(value, request.schema):
        return {}, f"its answer does not fit the schema: {found[1]}"
    for key in value.keys() - own["properties"].keys():
        for meant in difflib.get_close_matches(key.lower(), own["properties"], 1, cutoff=0.85):
            return {}, f"its answer has `{key}`, which would be dropped. Did it mean `{meant}`?"
    answer = request.task.redact(_shape(value, request.schema) | _shape(value, own))
    return answer, check(answer, is_last) if check else ""


def _shape(value: Any, against: Json) -> Any:
    """Keep only the fields that the schema names. A list that is left out or null is empty."""
    if "items" in against:
        return [_shape(item, against["items"]) for item in value or []]
    if not isinstance(value, dict) or "properties" not in against:
        return value
    fields = against["properties"].items()
    return {key: _shape(value.get(key), rule) for key, rule in fields if key in value or "items" in rule}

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
            return _ask_twice(Request(task, route, prompt, schema, _session(task, route)), check)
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


def _ask_twice(request: Request, check: Check | None) -> Json:
    is_by_hand = request.route.provider == "human"
    try:
        return _ask(request, check, is_last=is_by_hand)
    except _Slip as slip:
        if is_by_hand:
            raise
        screen.say(f"The {request.route.role} is asked once more: {slip}", "note")
        again = AGAIN.format(slip=slip, answer=fenced(shorten(slip.answer, 20_000)))
    return _ask(
        request._replace(prompt=request.prompt + request.task.masker.mask(again)), check, is_last=True
    )


class _Slip(Failure):
    def __init__(self, reason: str, answer: str) -> None:
        super().__init__(reason)
        self.answer = answer


def _ask(request: Request, check: Check | None, is_last: bool) -> Json:
    """One call, which the journal gets however it ends."""
    task, route = request.task, request.route
    provider = providers.load(route)
    confinement = shell.require(task, provider.confinement(task.repo, route), f"the {route.role}")
    who = {"role": route.role, "provider": route.provider, "vendor": route.vendor, "confinement": confinement}
    reply = provider.ask(request) if route.provider == "human" else None
    watch = Watch(task, f"the {route.role}")
    task.journal.add("started", **who)
    run: Json = who | {"started": task.journal.entries[-1]["time"], "outcome": "failed", "wrote": False}
    try:
        try:
            reply = reply or provider.ask(request._replace(confinement=confinement))
        finally:
            edits = watch.end()
            run["files"] = [edit.path for edit in edits if route.writes]
            run["wrote"] = bool(run["files"]) or (route.writes and route.provider == "human")
        run |= {"model": reply.model, "session": reply.session, "cost_usd": reply.cost_usd}
        answer = _parse(reply.text, request, check, is_last)
        if route.provider == "human":
            human.accept(task, route.role, answer)
        is_complete = not (answer.get("question") or answer.get("needs_files"))
        run |= {"outcome": "answered", "answer": answer, "is_complete": is_complete, "tree": watch.tree}
    except Failure as failure:
        run |= {
            "outcome": "outage" if failure.outage else "failed",
            "cost_usd": failure.cost_usd or run.get("cost_usd"),
        }
        raise
    finally:
        task.journal.add("ran", seconds=round(time.time() - run["started"]), **run)
        watch.require_no_incident(may_write=route.writes or not confinement.startswith("nothing"))
    return answer_of(run)


def answer_of(run: Json) -> Json:
    """A run's answer, with who gave it."""
    return dict(run["answer"]) | {
        key: run[key] for key in ("role", "provider", "vendor", "model", "confinement", "cost_usd")
    }


def _parse(text: str, request: Request, check: Check | None, is_last: bool) -> Json:
    """Hold an answer to guard's schema and to the project's, and drop the fields that neither names."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    block = re.fullmatch(
        r"(?is)[^{]*?```(?:json)? *\n(.*)\n *```[^{]*", text
    )  # unless more JSON is around it
    own = documents.schema(SCHEMAS[request.route.role])
    try:
        value = documents.parse_json(block[1] if block else text, "its answer")
    except GuardError as error:
        raise _Slip(str(error), text) from None
    for schema in (own, request.schema):
        if found := documents.fault(value, schema):
            raise _Slip(f"its answer does not fit the schema: {found[1]}", text)
    for key in value.keys() - own["properties"].keys() - request.schema.get("properties", {}).keys():
        if meant := difflib.get_close_matches(key.lower(), own["properties"], 1, cutoff=0.85):
            raise _Slip(f"its answer has `{key}`, which would be dropped. Did it mean `{meant[0]}`?", text)
    answer = request.task.redact(_shape(value, request.schema) | _shape(value, own))
    if check and (slip := check(answer, is_last)):
        raise _Slip(slip, text)
    return answer


def _shape(value: Any, against: Json) -> Any:
    """Keep only the fields that the schema names. A list that is left out or null is empty."""
    if "items" in against:
        return [_shape(item, against["items"]) for item in value or []]
    if not isinstance(value, dict) or "properties" not in against:
        return value
    fields = against["properties"].items()
    return {key: _shape(value.get(key), rule) for key, rule in fields if key in value or "items" in rule}

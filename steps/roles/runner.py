"""The runner of every role: fill a template, run, compare snapshots, check the answer, and ask once more."""

import difflib
import re
import time
from collections.abc import Callable
from os.path import relpath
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
FENCED = r"(?is)[^{]*?```(?:json)? *\n(.*)\n *```[^{]*"  # an answer in a code block, with no JSON around it
AGAIN = """

# Your last answer could not be used

{slip}

Whatever you have changed in the files is still there. Answer again, in full. Your last answer was:

{answer}"""

# Given an answer and whether it is the last try, it says what is wrong with that answer.
Check = Callable[[Json, bool], str]


def ask(
    task: Task, role: str, values: Json, check: Check | None = None, routes: list[Route] | None = None
) -> Json:
    """A role's answer, with who gave it. Only an outage that changed nothing leads to the next provider."""
    spent = history.cost(task)
    if spent >= task.settings["stop-conditions"]["max_cost_usd"]:
        reason = f"the task has cost ${spent:.2f} since its last approval."
        raise Stop("blocked_policy", reason, task.command("approve"))
    name = f"schemas/{SCHEMAS[role]}.schema.json"
    schema = documents.parse_json(prompts.kit(task, role, name), f".ai/{name}")
    reasons = []
    for route in routing.routes(task, role) if routes is None else routes:
        request = Request(task, route, prompts.for_role(task, route, values), schema, _session(task, route))
        try:
            return _ask(request, check, is_last=route.provider == "human")
        except Failure as failure:
            reasons.append(f"the {role} ({route.provider}) failed: {shorten(str(failure).strip(), 600)}")
            if not failure.outage or task.journal.last("ran").get("wrote"):
                log = f"\nIts output is in {relpath(task.file(role))}.log." if task.has(f"{role}.log") else ""
                raise Stop("failed_agent", reasons[-1] + log) from None
            screen.say(reasons[-1], "note")
    raise Stop("failed_agent", "\n".join(reasons) or f"no other vendor can be the {role}.", outage=True)


def _session(task: Task, route: Route) -> str:
    """A writer may go on in the last writer's session, within one phase."""
    runs = task.journal.all("ran", history.phase_entry(task))
    last = [{}, *(run for run in runs if run["role"] in history.WRITERS)][-1]
    is_resumed = not route.fresh_session and last.get("provider") == route.provider
    return str(last.get("session", "")) if is_resumed else ""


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
    run: Json = {"outcome": "failed", "tree": task.change.tree, "change": task.change.digest}
    try:
        reply = reply or provider.ask(request._replace(confinement=confinement))
        run |= {"model": reply.model, "session": reply.session, "cost_usd": reply.cost_usd}
        answer, slip = _parse(reply.text, request, check, is_last)
        if slip and is_last:
            raise Failure(slip, cost_usd=reply.cost_usd)
        if route.provider == "human":
            human.accept(task, route.role, answer)
        if not slip:
            answer |= who | {"model": reply.model, "cost_usd": reply.cost_usd}
            is_complete = not (route.writes and (answer.get("question") or answer["needs_files"]))
            run |= {"outcome": "answered", "answer": answer, "is_complete": is_complete}
    except Failure as failure:
        run |= {"outcome": "outage" if failure.outage else "failed", "cost_usd": failure.cost_usd}
        raise
    finally:
        changed = [edit.path for edit in watch.end()]
        files = changed if route.writes else []
        wrote = bool(files) or (route.writes and route.provider == "human")
        task.journal.add("ran", seconds=round(time.time() - started), files=files, wrote=wrote, **who, **run)
        watch.require_no_incident(changed if confinement.startswith("nothing") and not route.writes else [])
    if not slip:
        return answer
    screen.say(f"The {route.role} is asked once more: {task.masker.mask(slip)}", "note")
    again = task.masker.mask(AGAIN.format(slip=slip, answer=fenced(shorten(reply.text, 20_000))))
    return _ask(request._replace(prompt=request.prompt + again), check, is_last=True)


def _parse(text: str, request: Request, check: Check | None, is_last: bool) -> tuple[Json, str]:
    """An answer with the fields that guard's schema or the project's names, and what is wrong with it."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    block = re.fullmatch(FENCED, text)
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

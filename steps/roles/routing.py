"""Who takes a role, and who may stand in."""

import os
import re

from guard import git, layout, person, settings, state
from guard.errors import GuardError
from guard.tasks import history
from guard.tasks.history import WRITERS
from guard.tasks.task import Task
from guard.util.json_objects import Json
from steps import providers
from steps.providers import REVIEWERS, Route

FILE = f"{layout.POLICIES}/routing.yaml"
VENDORS = {"claude": "anthropic", "codex": "openai", "gemini": "google"}  # by the client's name
# What a provider reviews with when it stands in for another.
STRONG = {"claude": {"model": "opus", "effort": "xhigh"}, "codex": {"model": "sol", "effort": "xhigh"}}


def has_role(task: Task, role: str) -> bool:
    """`plan_reviewer` and `final_judge` run only if the routing names them."""
    return role in task.settings["routing"]["roles"]


def routes(task: Task, role: str) -> list[Route]:
    """The providers to try, in order. Each after the first is for an outage only."""
    if role in WRITERS and task.attempt:
        return [stand_in(task, role, task.attempt)]
    named = _named(task, role)
    found = [_route(task, role, named)]
    if named.get("fallback") not in (None, named["provider"]):
        found.append(stand_in(task, role, named["fallback"]))
    if role == "reviewer":
        return _independent(task, found)
    if role == "fixer" and not task.journal.last("ran", role="implementer"):
        vendors = authors(task)  # the author's vendor fixes, so that the other can review again
        found.sort(key=lambda route: route.vendor not in vendors)
    return found


def stand_in(task: Task, role: str, provider: str) -> Route:
    model = STRONG.get(provider, {}) if role in REVIEWERS else {}
    return _route(task, role, _overlay(_named(task, role), {"provider": provider} | model))


def _independent(task: Task, routes: list[Route]) -> list[Route]:
    """No vendor reviews what it wrote in a stage, unless the routing names it for both roles.

    Each phase is reviewed before the next, so only the present one's writers count.
    """
    runs = task.journal.all("ran", task.journal.last("phase"), wrote=True)
    in_stages = {run["vendor"] for run in runs} - {"human"}
    is_chosen = routes[0].provider == _named(task, "implementer")["provider"]
    kept = [route for route in routes if route.vendor not in in_stages or (route is routes[0] and is_chosen)]
    vendors = in_stages | _in_sessions(task)
    if kept[1:] and kept[0].vendor in vendors and kept[1].vendor not in {*vendors, "human"}:
        kept.reverse()
    return kept if len(kept) == len(routes) else [*kept, Route("reviewer", "human", "human")]


def authors(task: Task) -> set[str]:
    """The vendors whose agents wrote the change."""
    return {run["vendor"] for run in task.journal.all("ran", wrote=True)} | _in_sessions(task)


def _in_sessions(task: Task) -> set[str]:
    """As the hook saw it, or a commit's trailer says. With no such sign, it is whoever started the stage."""
    writers = state.recall(state.note_of(task.root, "writers"))
    clients = {writers[path][0] for path in task.change.paths if path in writers} - {""}
    form = "--format=%(trailers:key=Co-authored-by)"
    trailers = git.run(task.repo, "log", form, f"{task.start.commit}..HEAD", "--")
    clients.update(re.findall(r"(claude|codex|gemini)\b.*(?:noreply|codex)@", trailers.lower()))
    if not clients and not task.journal.last("ran", role="implementer", wrote=True):
        clients = {client for marker, client in person.CLIENT_MARKERS.items() if os.environ.get(marker)}
    return {VENDORS.get(client, client) for client in clients}


def require_lane(task: Task, lane: str) -> Json:
    lanes = task.settings["routing"]["lanes"]
    if lane not in lanes:
        raise GuardError(f"{FILE} has no lane `{lane}`. Its lanes are: {', '.join(lanes)}.")
    return dict(lanes[lane])


def _named(task: Task, role: str) -> Json:
    """A person's choice of lane wins over a phase's."""
    named = task.settings["routing"]["roles"].get(role) or settings.starter("routing")["roles"][role]
    lane = task.journal.last("lane").get("lane") or history.phase_plan(task).get("lane")
    return _overlay(named, require_lane(task, lane).get(role, {}) if lane else {})


def _overlay(named: Json, choices: Json) -> Json:
    """Apply `choices` to a role's settings. A change of provider drops the old model and effort."""
    if choices.get("provider", named["provider"]) != named["provider"]:
        named = {key: value for key, value in named.items() if key not in ("model", "effort")}
    return named | choices


def _route(task: Task, role: str, named: Json) -> Route:
    name = named["provider"]
    own = task.settings["routing"]["providers"]
    known = ["local", "human"] if role == "tester" else [*providers.built_in(), *own]
    if name not in known:
        raise GuardError(f"{FILE}: the {role} cannot be `{name}`. Choose from: {', '.join(known)}.")
    if "mode" in named and (named["mode"] == "workspace_write") != (role in WRITERS):
        raise GuardError(f"{FILE}: the {role} cannot work in mode {named['mode']}. Leave `mode` out.")
    program = own.get(name, {})
    route = Route(
        role=role,
        provider=name,
        vendor=program.get("vendor", name).lower(),
        command=tuple(program.get("command", ())),
        model=named.get("model", ""),
        effort=named.get("effort", ""),
        timeout=named.get("timeout_seconds", providers.TIMEOUT_SECONDS),
        fresh_session=role not in WRITERS or named.get("fresh_session", True),
    )
    vendor = route.vendor if program or name == "local" else providers.load(route).vendor(route.model)
    return route._replace(vendor=VENDORS.get(vendor, vendor))

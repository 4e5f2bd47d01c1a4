"""Who takes a role, and who may stand in."""

from guard import layout, settings
from guard.errors import GuardError
from guard.evidence.task import Task
from guard.util.json_objects import Json
from steps import providers
from steps.providers import REVIEWERS, WRITERS, Route
from steps.review.authors import VENDORS, in_stages, interactive, of_change

FILE = f"{layout.POLICIES}/routing.yaml"
# What a provider reviews with when it stands in for another.
STRONG = {"claude": {"model": "opus", "effort": "xhigh"}, "codex": {"model": "sol", "effort": "high"}}


def has_role(task: Task, role: str) -> bool:
    """Whether the routing names this role. `plan_reviewer` and `final_judge` are optional."""
    return role in task.settings.file("routing")["roles"]


def routes(task: Task, role: str) -> list[Route]:
    """The providers to try, in order. Each after the first is for an outage only."""
    if role in WRITERS and task.state.attempt:
        return [stand_in(task, role, task.state.attempt)]
    named = _named(task, role)
    found = [_route(task, role, named)]
    if named.get("fallback", named["provider"]) != named["provider"]:
        found.append(stand_in(task, role, named["fallback"]))
    if role == "reviewer":
        return _independent(task, found)
    if role == "fixer" and not any(run["role"] == "implementer" for run in task.state.runs):
        vendors = of_change(task)  # the author's vendor fixes, so that the other can review again
        found.sort(key=lambda route: route.vendor not in vendors)
    return found


def stand_in(task: Task, role: str, provider: str) -> Route:
    model = STRONG.get(provider, {}) if role in REVIEWERS else {}
    return _route(task, role, _overlay(_named(task, role), {"provider": provider} | model))


def _independent(task: Task, routes: list[Route]) -> list[Route]:
    """Order the reviewer's routes so that no vendor reviews its own work if another can.

    A vendor that wrote in a stage is barred, unless routing.yaml makes it the first choice both as the
    reviewer and as that implementer or fixer. Where a route is barred, a person is the last resort.

    A vendor that wrote in a session is never barred, even once it has run as the fixer: it may be the
    person's only agent. It goes last if another model can review.
    """
    in_session = interactive(task)
    barred = in_stages(task) - in_session - {"human"}

    def may_review(route: Route) -> bool:
        return route.vendor not in barred or (route is routes[0] and _wrote_as_routed(task, route.vendor))

    kept = list(filter(may_review, routes))
    another_model_can_review = any(route.vendor not in (*in_session, "human") for route in kept)
    if another_model_can_review:
        kept.sort(key=lambda route: route.vendor in in_session)
    if len(kept) < len(routes):
        kept.append(Route("reviewer", "human", "human"))
    return kept


def _wrote_as_routed(task: Task, vendor: str) -> bool:
    """Whether a vendor wrote as the provider that the routing names, and not just as a fallback."""
    runs = [run for run in task.state.runs if run["wrote"] and run["vendor"] == vendor]
    return any(
        run["role"] in WRITERS and run["provider"] == _named(task, run["role"])["provider"] for run in runs
    )


def require_lane(task: Task, lane: str) -> None:
    if lane not in (lanes := task.settings.file("routing")["lanes"]):
        raise GuardError(f"{FILE} has no lane `{lane}`. Its lanes are: {', '.join(lanes)}.")


def _named(task: Task, role: str) -> Json:
    routing = task.settings.file("routing")
    named = routing["roles"].get(role) or settings.starter("routing")["roles"][role]
    if lane := task.state.lane:
        require_lane(task, lane)
        return _overlay(named, routing["lanes"][lane].get(role, {}))
    return dict(named)


def _overlay(named: Json, choices: Json) -> Json:
    """Apply `choices` to a role's settings. A change of provider drops the old model and effort."""
    if choices.get("provider", named["provider"]) != named["provider"]:
        named = {key: value for key, value in named.items() if key not in ("model", "effort")}
    return named | choices


def _route(task: Task, role: str, named: Json) -> Route:
    name = named["provider"]
    own = task.settings.file("routing")["providers"]
    known = ["local", "human"] if role == "tester" else [*providers.built_in(), *own]
    if name not in known:
        raise GuardError(f"{FILE}: the {role} cannot be `{name}`. Choose from: {', '.join(known)}.")
    if "mode" in named and (named["mode"] == "workspace_write") != (role in WRITERS):
        hint = "Only the implementer and the fixer have workspace_write; leave `mode` out."
        raise GuardError(f"{FILE}: the {role} cannot work in mode {named['mode']}. {hint}")
    model = named.get("model", "")
    if name in own:
        vendor = own[name].get("vendor", name).lower()
    else:
        vendor = name if name == "local" else providers.load(name).vendor(model)
    return Route(
        role,
        name,
        VENDORS.get(vendor, vendor),
        tuple(own.get(name, {}).get("command", ())),
        model,
        named.get("effort", ""),
        named.get("timeout_seconds", Route.timeout),
        role not in WRITERS or named.get("fresh_session", True),
    )

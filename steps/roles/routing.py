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


def _independent(task: Task, found: list[Route]) -> list[Route]:
    """A reviewer shares the author's vendor only where the routing itself names that vendor for both.

    An interactive author's vendor comes last, so it reviews only where no other can.
    """
    chosen = {
        run["vendor"]
        for run in task.state.runs
        if run["wrote"]
        and run["role"] in WRITERS
        and run["provider"] == _named(task, run["role"])["provider"]
    }
    last_resort = interactive(task)
    barred = in_stages(task) - last_resort - {"human"}
    fit = [route for route in found[:1] if route.vendor not in barred - chosen]
    fit += [route for route in found[1:] if route.vendor not in barred]
    if any(route.vendor not in (*last_resort, "human") for route in fit):
        fit.sort(key=lambda route: route.vendor in last_resort)
    if len(fit) < len(found):
        fit.append(Route("reviewer", "human", "human"))
    return fit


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

"""`plan`: the planner writes a plan; a plan reviewer, if there is one, has it revised at most twice."""

import contextlib
import sys

from guard import git, person
from guard.errors import GuardError
from guard.evidence import verdict
from guard.repo import Repo
from guard.settings import RISKS
from guard.tasks import facts, history
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import documents, screen
from guard.util.json_objects import Json
from guard.util.patterns import entry_covers
from guard.util.text import unique
from steps.roles import routing, runner
from steps.stages.review import check_confidence

MAX_REVISIONS = 2
SHORT_LIST = 10


def run(task: Task) -> bool:
    last = task.records["plan.json"]
    request = history.plan_request(task)
    if last and "provider" not in last and not request:
        screen.say("The plan is the list of files that you gave. Feedback would have the planner write one.")
        return True
    plan, review = _reviewed_draft(task, request)
    planned = [*plan["files_to_edit"], *(name for phase in plan["phases"] for name in phase["files_to_edit"])]
    risk = max(plan["risk"], task.records.risk(), key=RISKS.index)
    plan = plan | {"risk": risk, "files_to_edit": unique(planned)}
    is_new_scope = any(last.get(key) != plan[key] for key in ("files_to_edit", "do_not_edit"))
    is_unapproved = is_new_scope or last.get("rescoped") or last.get("unplanned")
    marks = {"rescoped": last and is_unapproved and (request.get("by_agent") or person.agent_marker())}
    marks |= {"broad": _claims_most(task, plan["files_to_edit"]), "contested": objections(review)}
    task.record("plan.json", plan | {mark: True for mark in marks if marks[mark]})
    task.record("plan-review.json", review and review | {"plan": task.records.plan_hash()})
    task.journal.add("present", edits=task.change.edits)
    screen.section("Plan", [plan["summary"]])
    screen.section("Phases", (phase["summary"] for phase in plan["phases"]))
    screen.section("May change", plan["files_to_edit"])
    screen.section("Its reviewer still objects", objections(review))
    return True


def _reviewed_draft(task: Task, request: Json) -> tuple[Json, Json]:
    """Go back and forth between the planner and its reviewer, from wherever a failure or a kill left them."""

    def check(answer: Json, is_last: bool) -> str:
        if not (answer["files_to_edit"] or answer["phases"]):
            return "`files_to_edit` names no file."
        named = {phase["lane"] for phase in answer["phases"] if phase.get("lane")}
        unknown = named.difference(task.settings["routing"]["lanes"])
        return f"there is no lane {unknown.pop()}." if unknown else ""

    since = task.journal.latest(history.plan_entry(task), request)
    last = documents.load(task.file("plan.json")) or task.records["plan.json"]  # with any edit by hand
    while True:
        drafts = history.answers(task, "planner", since)
        reviews = history.answers(task, "plan_reviewer", since)
        draft = drafts[-1] if drafts else last
        review = reviews[-1] if reviews else {}
        values = {"draft": draft, "feedback": request.get("feedback"), "objections": objections(review)}
        if len(reviews) < len(drafts) and routing.has_role(task, "plan_reviewer"):
            runner.ask(task, "plan_reviewer", values, check_confidence)
        elif not drafts or (
            objections(review) and not facts.dispute(review) and len(drafts) <= MAX_REVISIONS
        ):
            runner.ask(task, "planner", values, check)
        else:
            return draft, review


def objections(review: Json) -> list[str]:
    if not review or verdict.review_passes(review):
        return []
    found = [issue["problem"] for issue in review["issues"]] + review["policy_violations"]
    return found or [facts.dispute(review) or review["verdict"]]


def _claims_most(task: Task, entries: list[str]) -> bool:
    """Whether a plan covers more than half of the project's files. A short list of names never does."""
    files = {name for name in git.names(task.repo, "ls-files") if not name.startswith(".ai/")}
    patterns = [entry for entry in entries if entry not in files or len(entries) > SHORT_LIST]
    covered = [name for name in files if any(entry_covers(entry, name) for entry in patterns)]
    return len(covered) > len(files) / 2


def review_for_a_session() -> int:
    """`guard hook plan`: another vendor reviews the plan on stdin. Exit 1 sends it back to its agent.

    No task exists until a person accepts the plan, so the rounds have a journal of their own.
    """
    repo = Repo.here()
    person.adopt_environment(repo)
    task = Task(repo, ".session-plan")
    values = {"draft": sys.stdin.read(), "feedback": ""}
    try:
        routes = routing.routes(task, "plan_reviewer") if routing.has_role(task, "plan_reviewer") else []
        others = [route for route in routes if route.vendor not in ("anthropic", "human")]
        with contextlib.redirect_stdout(sys.stderr):
            review = runner.ask(task, "plan_reviewer", values, check_confidence, others)
    except (Stop, GuardError) as error:
        rows = [f"This plan was not reviewed: {error}"]
    else:
        found = objections(review)
        if (
            found
            and len(history.answers(task, "plan_reviewer", task.journal.last("approved"))) <= MAX_REVISIONS
        ):
            screen.section(
                "the plan's reviewer objects. Revise the plan or answer in it, and present it again", found
            )
            return 1
        rows = [f"Its reviewer still objects: {each}" for each in found]
        rows = rows or [f"Reviewed by {review['provider']}: pass."]
    task.journal.add("approved")  # so that the next plan's count starts afresh
    for row in rows:
        print(*row.split())
    return 0

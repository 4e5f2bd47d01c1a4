"""`plan`: the planner writes a plan; a plan reviewer, if there is one, has it revised at most twice."""

from guard import documents, git, person, screen
from guard.evidence import verdict
from guard.evidence.records import scope_of
from guard.evidence.task import Task
from guard.json_objects import Json
from guard.patterns import entry_covers
from guard.settings import RISKS
from steps.roles import packet, routing
from steps.roles.ask import ask

MAX_REVISIONS = 2
SHORT_LIST = 10


def run(task: Task) -> bool:
    state, last_plan = task.state, task.records.get("plan.json")
    if last_plan and "provider" not in last_plan and not state.feedback:
        screen.say("The plan is the list of files that you gave. Feedback would have the planner write one.")
        return True
    draft = state.draft or {"plan": None, "review": None, "revisions": -1}
    task.log("drafted", draft=draft, agent_plans=state.agent_plans or bool(person.agent_marker()))
    while _needs_planner(draft) or (routing.has_role(task, "plan_reviewer") and not draft["review"]):
        if _needs_planner(draft):
            prompt = packet.planner(task, draft["plan"] or last_plan, draft["review"])
            plan = _plan_from(task, ask(task, "planner", prompt, about=prompt), last_plan)
            draft = {"plan": plan, "review": None, "revisions": draft["revisions"] + 1}
        else:
            prompt = packet.plan_reviewer(task, draft["plan"])
            draft = draft | {"review": ask(task, "plan_reviewer", prompt, about=prompt)}
        task.log("drafted", draft=draft)

    task.withdraw("plan-review.json")
    if draft["review"]:
        task.record("plan-review.json", draft["review"] | {"plan": documents.digest(draft["plan"])})
    task.write("plan.json", draft["plan"])
    task.log("planned")
    screen.section("Plan", [draft["plan"]["summary"]])
    screen.section("Its reviewer still objects", verdict.plan_objections(task.records))
    return True


def _needs_planner(draft: Json) -> bool:
    if not draft["review"]:
        return not draft["plan"]
    is_for_a_person = draft["review"]["verdict"] == "blocked" or verdict.is_unsure_pass(draft["review"])
    can_be_mended = not is_for_a_person and draft["revisions"] < MAX_REVISIONS
    return can_be_mended and not verdict.review_passes(draft["review"])


def _plan_from(task: Task, answer: Json, last: Json | None) -> Json:
    """A plan can raise the risk, never lower it, and an agent cannot give itself another scope."""
    plan = task.stamped(answer | {"risk": max(answer["risk"], task.records.risk(), key=RISKS.index)})
    if last and task.state.agent_plans:
        was_unseen = last.get("rescoped") or last.get("unplanned")
        if was_unseen or scope_of(last) != scope_of(plan):
            plan["rescoped"] = True
    if _claims_most(task, plan):
        plan["broad"] = True
    return plan


def _claims_most(task: Task, plan: Json) -> bool:
    """Whether the plan covers more than half of the project's files. A short list of names never does."""
    files = {name for name in git.tracked(task.repo.root) if not name.startswith(".ai/")}
    named = files.intersection(plan["files_to_edit"])
    patterns = [entry for entry in plan["files_to_edit"] if entry not in named]
    covered = {name for name in files if any(entry_covers(entry, name) for entry in patterns)}
    if len(named) > SHORT_LIST:
        covered |= named
    return len(covered) > len(files) / 2

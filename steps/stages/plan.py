"""`plan`: the planner writes a plan; a plan reviewer, if there is one, has it revised at most twice."""

from dataclasses import asdict, dataclass
from typing import cast

from guard import person
from guard.evidence import verdict
from guard.evidence.records import scope_of
from guard.evidence.shapes import Plan, Review
from guard.evidence.task import Task
from guard.settings import RISKS
from guard.util import documents, git, screen
from guard.util.json_objects import Json
from guard.util.patterns import entry_covers
from steps.roles import packet, routing
from steps.roles.ask import ask

MAX_REVISIONS = 2
SHORT_LIST = 10


@dataclass
class Draft:
    """A plan that no person has seen yet. It is logged after each answer, so that a kill loses none."""

    plan: Plan  # empty until the planner has answered
    review: Review | None = None
    revisions: int = -1  # the first plan makes it 0

    def needs_revision(self) -> bool:
        if not self.review or verdict.review_passes(self.review):
            return False
        return not verdict.is_for_a_person(self.review) and self.revisions < MAX_REVISIONS


def run(task: Task) -> bool:
    last_plan = task.records.plan()
    is_persons_list = last_plan and "provider" not in last_plan  # no planner wrote it
    if is_persons_list and not task.state.feedback:
        screen.say("The plan is the list of files that you gave. Feedback would have the planner write one.")
        return True
    draft = _reviewed_draft(task, last_plan)
    task.delete_outdated("plan-review.json")
    if draft.review:
        task.record("plan-review.json", draft.review | {"plan": documents.digest(draft.plan)})
    task.write("plan.json", draft.plan)
    task.log("planned")
    screen.section("Plan", [draft.plan["summary"]])
    screen.section("Its reviewer still objects", verdict.plan_objections(task.records))
    return True


def _reviewed_draft(task: Task, last_plan: Plan) -> Draft:
    """Go back and forth between the planner and the plan's reviewer, from where an earlier call stopped."""
    draft = Draft(**task.state.draft) if task.state.draft else Draft({})
    agent_plans = task.state.agent_plans or bool(person.agent_marker())
    while True:
        task.log("drafted", draft=asdict(draft), agent_plans=agent_plans)
        if not draft.plan or draft.needs_revision():
            prompt = packet.planner(task, draft.plan or last_plan, draft.review)
            answer = ask(task, "planner", prompt, about=prompt)
            draft = Draft(_plan_from(task, answer, last_plan), revisions=draft.revisions + 1)
        elif routing.has_role(task, "plan_reviewer") and not draft.review:
            prompt = packet.plan_reviewer(task, draft.plan)
            draft.review = cast(Review, ask(task, "plan_reviewer", prompt, about=prompt))
        else:
            return draft


def _plan_from(task: Task, answer: Json, last: Plan) -> Plan:
    """Make a plan of the planner's answer. It cannot lower the risk, and is marked if it needs approval."""
    plan = cast(Plan, task.stamped(answer))
    plan["risk"] = max(plan["risk"], task.records.risk(), key=RISKS.index)
    if last and task.state.agent_plans:
        was_unseen = last.get("rescoped") or last.get("unplanned")
        if was_unseen or scope_of(last) != scope_of(plan):
            plan["rescoped"] = True
    if _claims_most(task, plan):
        plan["broad"] = True
    return plan


def _claims_most(task: Task, plan: Plan) -> bool:
    """Whether the plan covers more than half of the project's files. A short list of names never does."""
    files = {name for name in git.tracked(task.repo.root) if not name.startswith(".ai/")}
    named = files.intersection(plan["files_to_edit"])
    patterns = [entry for entry in plan["files_to_edit"] if entry not in named]
    covered = {name for name in files if any(entry_covers(entry, name) for entry in patterns)}
    if len(named) > SHORT_LIST:
        covered |= named
    return len(covered) > len(files) / 2

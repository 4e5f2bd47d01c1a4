"""What a task's journal says: how far the work is, and what has been spent since a person last decided."""

from guard import person
from guard.evidence import verdict
from guard.evidence.change import Change
from guard.tasks.task import Task
from guard.util.json_objects import Json

WRITERS = ("implementer", "fixer")
# These entries do not move a task on, so a failure that came before them still stands.
BOOKKEEPING = ("notified", "reported", "bound", "lane", "lost", "set up")


class Stop(Exception):
    """A stage cannot finish. `cure` lists commands that go on, the best first; by default the same stage."""

    def __init__(self, state: str, reason: str, *cure: str, **more: bool) -> None:
        super().__init__(reason)
        self.entry: Json = {"state": state, "reason": reason, "cure": list(cure), **more}


def last_move(task: Task) -> Json:
    return [{}, *(each for each in task.journal.entries if each["kind"] not in BOOKKEEPING)][-1]


def failure(task: Task) -> Json:
    """Why the last stage could not finish, while nothing has happened since and the files are the same."""
    last = last_move(task)
    if last.get("kind") != "failed":
        return {}
    return (
        last
        if last.get("for_a_person") or last.get("change", task.change.digest) == task.change.digest
        else {}
    )


def plan_entry(task: Task) -> Json:
    return task.journal.last("record", name="plan.json")


def phase_entry(task: Task) -> Json:
    """Where the present phase began. The first begins with the plan."""
    return task.journal.last("phase", plan_entry(task)) or plan_entry(task)


def phase(task: Task) -> int:
    return int(phase_entry(task).get("index", 0))


def phases_left(task: Task) -> int:
    return max(len(task.records["plan.json"].get("phases", [])) - phase(task) - 1, 0)


def phase_plan(task: Task) -> Json:
    return dict([*task.records["plan.json"].get("phases", []), {}][phase(task)])


def phase_states(task: Task, is_finished: bool) -> list[str]:
    last = "passed" if is_finished else "under way"
    return ["passed"] * phase(task) + [last] + ["not begun"] * phases_left(task) if phase_plan(task) else []


def phase_change(task: Task) -> Change:
    tree = phase_entry(task).get("tree")
    return Change(task.repo, tree, task.change.tree) if tree and task.has_tree(tree) else task.change


def review_name(task: Task) -> str:
    """Only the last review, which sees the whole change, is the record that counts in CI."""
    return "phase-review.json" if phases_left(task) else "review.json"


def review_status(task: Task) -> str:
    return verdict.review_status(task.records, task.change, review_name(task))


def tests_status(task: Task) -> str:
    return verdict.tests_status(task.records, task.change, task.settings)


def count_start(task: Task) -> Json:
    """The entry from which rounds are counted."""
    journal = task.journal
    return journal.latest(
        journal.last("approved"), journal.last("asked", by_agent=False), journal.last("phase")
    )


def rounds(task: Task) -> int:
    since = count_start(task)
    handed_back = {each["change"] for each in task.journal.all("handed back", since)}
    return len(task.journal.all("ran", since, role="fixer", is_complete=True)) + len(handed_back)


def cost(task: Task) -> float:
    return sum(run.get("cost_usd") or 0 for run in task.journal.all("ran", task.journal.last("approved")))


def reviews(task: Task, since: Json) -> list[Json]:
    """The entries of the reviews that were made, also of those that a later one has replaced."""
    names = ("review.json", "phase-review.json")
    return [each for each in task.journal.all("record", since) if each["name"] in names and each["record"]]


def last_review(task: Task) -> Json:
    return [{}, *reviews(task, phase_entry(task))][-1]


def rejections(task: Task) -> dict[str, str]:
    """The findings of the last review that the fixer has rejected since, with its reasons."""
    review = last_review(task)
    raised = {str(issue["id"]) for issue in review["record"]["issues"]} if review else set()
    rejected = [
        each
        for run in task.journal.all("ran", review, role="fixer")
        for each in run.get("answer", {}).get("rejected", [])
    ]
    return {str(each["id"]): each["reason"] for each in rejected if str(each["id"]) in raised}


def requests(task: Task) -> list[Json]:
    """What the fixer has been asked for, and has yet to do."""
    journal = task.journal
    since = journal.latest(
        journal.last("ran", role="fixer", is_complete=True), journal.last("record", name="review-waived")
    )
    return [issue for each in journal.all("asked", since, stage="fix") for issue in each["issues"]]


def exchanges(task: Task) -> list[Json]:
    """What the writers were told since the plan: answers to their questions, and a person's requests."""
    asked = task.journal.all("asked", plan_entry(task))
    return [each for each in asked if each.get("feedback") and (each.get("question") or not each["by_agent"])]


def plan_request(task: Task) -> Json:
    """The feedback that no plan has answered yet."""
    return task.journal.last(
        "asked", task.journal.latest(plan_entry(task), task.journal.last("approved")), stage="plan"
    )


def unfinished_answer(task: Task) -> Json:
    """The last run, if a writer ended it with a question or a need for files, and nobody has replied."""
    journal = task.journal
    run = journal.last(
        "ran", journal.latest(plan_entry(task), journal.last("asked"), journal.last("captured"))
    )
    return run if run.get("role") in WRITERS and run.get("answer") and not run["is_complete"] else {}


def is_implemented(task: Task) -> bool:
    """Whether the implementer has finished or, if none has begun, someone has edited a planned file."""
    journal = task.journal
    begun = journal.last("started", phase_entry(task), role="implementer")
    since = begun or phase_entry(task)
    ends = [
        journal.last("ran", since, role="implementer", is_complete=True),
        journal.last("asked", since, stage="fix"),
    ]
    ends += [journal.last("captured", since), journal.last("chosen", since)]
    if any(ends) or task.records["plan.json"].get("unplanned"):
        return bool(task.change.edits)
    is_cut_off = begun and not journal.last("ran", begun)
    if is_cut_off or journal.last("ran", phase_entry(task), role="implementer", wrote=True):
        return False
    is_agents_own = person.agent_marker() and not journal.last("started", role="implementer")
    earlier = (
        [] if is_agents_own else [(path, new) for path, _, new in journal.last("present").get("edits", [])]
    )
    scope = task.records.scope()
    return any(
        scope.covers(path, task.policy) for path, _, new in task.change.edits if (path, new) not in earlier
    )

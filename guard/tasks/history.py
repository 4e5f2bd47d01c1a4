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
    is_same = last.get("change") in (None, task.change.digest)
    return last if is_same or last.get("for_a_person") else {}


def plan_entry(task: Task) -> Json:
    return task.journal.last("record", name="plan.json")


def phase_entry(task: Task) -> Json:
    """Where the present phase began. The first begins with the plan."""
    return task.journal.last("phase", plan_entry(task)) or plan_entry(task)


def phases(task: Task) -> list[Json]:
    """A plan without phases is one phase, which is empty."""
    return task.records["plan.json"].get("phases") or [{}]


def phase(task: Task) -> int:
    """The present phase's index. Another clone has only the last review to tell that all are done."""
    if task.journal.last("record", plan_entry(task), name="review.json"):
        return len(phases(task)) - 1
    return int(phase_entry(task).get("index", 0))


def phases_left(task: Task) -> int:
    return len(phases(task)) - phase(task) - 1


def phase_plan(task: Task) -> Json:
    return phases(task)[phase(task)]


def phase_states(task: Task, is_finished: bool) -> list[str]:
    is_begun = task.journal.last("started", phase_entry(task))
    present = "passed" if is_finished else "under way" if is_begun else "not begun"
    return ["passed"] * phase(task) + [present] + ["not begun"] * phases_left(task)


def phase_change(task: Task) -> Change:
    tree = phase_entry(task).get("tree", "")
    return Change(task.repo, tree, task.change.tree) if task.has_tree(tree) else task.change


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
    return journal.latest(journal.last_of("approved", "phase"), journal.last("asked", by_agent=False))


def rounds(task: Task) -> int:
    """A fixer's run is a round. So is a failure that was handed back, once the change has moved on."""
    since = count_start(task)
    fixed = [run.get("change") for run in task.journal.all("ran", since, role="fixer", is_complete=True)]
    handed_back = {each["change"] for each in task.journal.all("handed back", since)}
    return len(fixed) + len(handed_back - {*fixed, task.change.digest})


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
    rejected = [each for answer in answers(task, "fixer", review) for each in answer["rejected"]]
    return {str(each["id"]): each["reason"] for each in rejected if str(each["id"]) in raised}


def answers(task: Task, role: str, since: Json) -> list[Json]:
    return [run["answer"] for run in task.journal.all("ran", since, role=role) if "answer" in run]


def reported(task: Task) -> set[str]:
    """The files that the writers say they changed."""
    runs = task.journal.all("ran")
    return {name for run in runs for name in run.get("answer", {}).get("changed_files", [])}


def requests(task: Task) -> list[Json]:
    """What the fixer has been asked for, and has yet to do."""
    journal = task.journal
    fixed = journal.last("ran", role="fixer", is_complete=True)
    since = journal.latest(fixed, journal.last("record", name="review-waived"))
    return [issue for each in journal.all("asked", since, stage="fix") for issue in each["issues"]]


def exchanges(task: Task) -> list[Json]:
    """What the writers were told since the plan: answers to their questions, and a person's requests."""
    asked = task.journal.all("asked", plan_entry(task))
    return [each for each in asked if each.get("feedback") and (each.get("question") or not each["by_agent"])]


def plan_request(task: Task) -> Json:
    """The feedback that no plan has answered yet."""
    since = task.journal.latest(plan_entry(task), task.journal.last("approved"))
    return task.journal.last("asked", since, stage="plan")


def unfinished_answer(task: Task) -> Json:
    """The last run, if a writer ended it with a question or a need for files, and nobody has replied."""
    since = task.journal.latest(plan_entry(task), task.journal.last_of("asked", "captured"))
    run = task.journal.last("ran", since)
    return run if run.get("is_complete") is False and "answer" in run else {}


def is_implemented(task: Task) -> bool:
    """Whether the implementer has finished or, if none has begun, someone has edited a planned file."""
    journal = task.journal
    begun = journal.last("started", phase_entry(task), role="implementer")
    since = begun or phase_entry(task)
    is_taken_over = journal.last("captured", since) or journal.last("asked", since, stage="fix")
    if is_taken_over or task.records["plan.json"].get("unplanned"):
        return bool(task.change.edits)
    if journal.last("ran", since, role="implementer", is_complete=True):
        return bool(phase_change(task).edits)
    is_cut_off = (begun and not journal.last("ran", begun)) or task.has("implementer.answer.json")
    if is_cut_off or journal.last("ran", phase_entry(task), role="implementer", wrote=True):
        return False
    # An agent in a session may have written its change before the plan.
    is_agents_own = person.agent_marker() and not journal.last("started", role="implementer")
    present = [] if is_agents_own else journal.last("present").get("edits", [])
    earlier = {(path, new) for path, _, new in present}
    edited = [path for path, _, new in phase_change(task).edits if (path, new) not in earlier]
    return any(task.records.scope().covers(path, task.policy) for path in edited)

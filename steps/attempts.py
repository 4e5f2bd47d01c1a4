"""One approved plan, implemented by several providers side by side, for a person to choose from."""

from concurrent.futures import ThreadPoolExecutor

from guard import git, person
from guard.errors import Declined, GuardError
from guard.evidence import trees, verdict
from guard.sandbox import process
from guard.tasks import facts, history, registry, views
from guard.tasks.due import Step
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import screen
from guard.util.text import shorten
from steps import stage, worktrees
from steps.diff import Diff
from steps.roles import routing, runner


def run(task: Task, providers: list[str]) -> bool:
    """Take each attempt to its first tests and review. One that exists already resumes."""
    if history.is_implemented(task):
        raise Declined(f"task {task.id} is implemented already. Attempts start from a new plan.")
    routes = [routing.stand_in(task, "implementer", name) for name in providers]
    tried = [_start(task, f"{task.id}@{route.provider}") for route in routes]
    with ThreadPoolExecutor(len(tried)) as pool:
        try:
            steps = list(pool.map(_try, tried))
        except KeyboardInterrupt:
            process.interrupted.set()
            raise
    screen.table(
        list(zip(["", "State", "Review", "Tests", "Size"], *map(_column, tried, steps), strict=True))
    )
    for each, step in zip(tried, steps, strict=True):
        issues = map(verdict.describe, each.records["review.json"].get("issues", []))
        screen.section(each.attempt, filter(None, [f"in {each.root}", step.reason, *issues]))
    finished = list(filter(history.is_implemented, tried))
    for each in finished:
        task.journal.add("attempt", provider=each.attempt)
    if len(finished) > 1:
        _compare(task, finished)
    return bool(finished)


def _start(task: Task, name: str) -> Task:
    attempt = registry.lookup(task.repo, name)
    if attempt and attempt.records.plan_hash() == task.records.plan_hash():
        return attempt
    return worktrees.copy(task, name, "HEAD", task.start.commit)


def _try(attempt: Task) -> Step:
    with attempt.locked():
        return views.settle(attempt, stage.advance(attempt, until=("fix", "report")))


def _column(attempt: Task, step: Step) -> list[str]:
    results = [history.review_status(attempt), history.tests_status(attempt)]
    return [attempt.attempt, step.state, *results, attempt.change.size()]


def _compare(task: Task, finished: list[Task]) -> None:
    """One read-only call to the reviewer's provider. Without it the person can still choose."""
    room = task.settings.limits()["diff_max_characters"] // len(finished)
    diffs = [(each, shorten(Diff(each, each.change).text, room)) for each in finished]
    values = {"template": "comparison", "attempts": diffs}
    reviewers = [route for route in routing.routes(task, "reviewer") if route.provider != "human"]
    routes = [route._replace(role="final_judge") for route in reviewers]
    try:
        screen.section("Comparison", [runner.ask(task, "final_judge", values, routes=routes)["summary"]])
    except Stop as stop:
        screen.say(f"The attempts were not compared: {stop}", "note")


def choose(task: Task, provider: str) -> None:
    """Bring an attempt's change here. Its review and tests come along, since they are bound to content."""
    person.require("choosing an attempt", terminal=False)
    attempt = registry.lookup(task.repo, f"{task.id}@{provider}")
    if not attempt or provider not in facts.attempts(task):
        finished = ", ".join(facts.attempts(task)) or "none"
        raise GuardError(f"{task.id} has no finished attempt `{provider}`. It has: {finished}.")
    with attempt.locked():
        fork = git.run(attempt.repo, "merge-base", "HEAD", git.commit(task.repo, "HEAD"))
        patch = git.output(task.repo, *trees.DIFF, "--binary", fork, attempt.change.tree, "--", ":!.ai/tasks")
        try:
            git.output(task.repo, "apply", "--whitespace=nowarn", stdin=patch)
        except GuardError as error:
            raise Declined(f"{error}\nThose files have changed here. Stash or undo that first.") from None
    own = attempt.journal.entries[attempt.journal.place(attempt.journal.last("moved")) :]
    taken = [each for each in own if each["kind"] in ("ran", "record", "captured", "phase")]
    task.journal.entries += [each | {"session": ""} for each in taken]  # a session belongs to its folder
    task.journal.add("chosen", provider=provider)
    task.reload()
    task.write_records()

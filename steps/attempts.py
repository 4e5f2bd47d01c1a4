"""One approved plan, implemented by several providers side by side, for a person to choose from."""

from concurrent.futures import ThreadPoolExecutor

from guard import git, person
from guard.errors import Declined, GuardError
from guard.evidence import trees, verdict
from guard.repo import Repo
from guard.sandbox import process
from guard.tasks import facts, history, registry, views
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
    for route in [routing.stand_in(task, "implementer", name) for name in providers]:
        if route.provider not in facts.attempts(task):
            worktrees.copy(task, f"{task.id}@{route.provider}", "HEAD", task.start.commit)
            task.journal.add("attempt", provider=route.provider)
    with ThreadPoolExecutor(len(providers)) as pool:
        try:
            tried = list(pool.map(_try, [_open(task, name) for name in providers]))
        except KeyboardInterrupt:
            process.interrupted.set()
            raise
    screen.table(list(zip(["", "State", "Review", "Tests", "Size"], *map(_column, tried), strict=True)))
    for each in tried:
        screen.section(
            each.attempt,
            [f"in {each.root}", *map(verdict.describe, each.records["review.json"].get("issues", []))],
        )
    finished = list(filter(history.is_implemented, tried))
    if finished[1:]:
        _compare(task, finished)
    if not finished:
        stage.fail(
            task,
            "implement",
            Stop(
                "failed_agent",
                "no attempt was finished.",
                task.command("implement", "--attempts", ",".join(providers)),
            ),
        )
    return bool(finished)


def _open(task: Task, provider: str) -> Task:
    if provider not in facts.attempts(task):
        raise GuardError(
            f"{task.id} has no attempt `{provider}`. It has: {', '.join(facts.attempts(task)) or 'none'}."
        )
    return Task(Repo(registry.worktree_for(task.repo, f"{task.id}@{provider}")), f"{task.id}@{provider}")


def _try(attempt: Task) -> Task:
    with attempt.locked():
        views.settle(attempt, stage.advance(attempt, until=("fix", "report")))
    return attempt


def _column(attempt: Task) -> list[str]:
    results = [history.review_status(attempt), history.tests_status(attempt)]
    return [attempt.attempt, facts.next_step(attempt).state, *results, attempt.change.size()]


def _compare(task: Task, finished: list[Task]) -> None:
    """One read-only call to the reviewer's provider. Without it the person can still choose."""
    room = task.settings.limits()["diff_max_characters"] // len(finished)
    values = {
        "template": "comparison",
        "attempts": [(each, shorten(Diff(each, each.change).text, room)) for each in finished],
    }
    routes = [
        route._replace(role="final_judge")
        for route in routing.routes(task, "reviewer")
        if route.provider != "human"
    ]
    try:
        screen.section("Comparison", [runner.ask(task, "final_judge", values, routes=routes)["summary"]])
    except Stop as stop:
        screen.say(f"The attempts were not compared: {stop}", "note")


def choose(task: Task, provider: str) -> None:
    """Bring an attempt's change here. Its review and tests come along, since they are bound to content."""
    person.require("choosing an attempt", terminal=False)
    attempt = _open(task, provider)
    with attempt.locked():
        if not history.is_implemented(attempt):
            raise Declined(f"the attempt {provider} was not finished. Choose another.")
        fork = git.run(task.repo, "merge-base", "HEAD", f"refs/heads/{attempt.branch}")
        patch = git.output(
            task.repo, *trees.DIFF, "--binary", fork, attempt.change.tree, "--", ".", ":!.ai/tasks"
        )
        try:
            git.output(task.repo, "apply", "--whitespace=nowarn", stdin=patch)
        except GuardError as error:
            raise Declined(f"{error}\nThose files have changed here. Stash or undo that first.") from None
        since = attempt.journal.place(attempt.journal.last("moved"))
        taken = [
            each
            for each in attempt.journal.entries[since:]
            if each["kind"] in ("ran", "record", "captured", "phase")
        ]
    task.journal.entries += [each | {"session": ""} for each in taken]  # a session belongs to its folder
    task.journal.add("chosen", provider=provider)
    task.reload()
    task.write_records()

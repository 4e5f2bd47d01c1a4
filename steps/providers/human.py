"""A person, an editor or an interactive agent: the prompt goes into a file, and the answer comes in one."""

import os

from guard import person
from guard.repo import Repo
from guard.tasks.history import Stop
from guard.tasks.task import Task
from guard.util import documents, paths, screen
from guard.util.json_objects import Json
from steps.providers import Reply, Request, Route

EVIDENCE = {"reviewer": "review", "tester": "test result"}


def vendor(model: str) -> str:
    return "human"


def reads(repo: Repo) -> list[str]:
    return []


def confinement(repo: Repo, route: Route) -> str:
    return "nothing: guard starts no program"


def ask(request: Request) -> Reply:
    """An answer counts only for the content that its prompt was written for. A writer changes that itself."""
    task, role = request.task, request.route.role
    judged = task.change.digest if role in (*EVIDENCE, "final_judge") else ""
    answered = task.journal.all("ran", outcome="answered")
    about = documents.digest([task.records.plan_hash(), judged, len(answered)])
    prompt, answer = (os.path.relpath(task.file(f"{role}.{name}")) for name in ("prompt.md", "answer.json"))
    data = paths.read(answer)
    if data is not None and task.journal.last("prompted", role=role).get("about") == about:
        return Reply(documents.decode(data, answer))
    _set_aside(task, role)
    task.write(f"{role}.prompt.md", request.prompt_with_schema())
    task.journal.add("prompted", role=role, about=about)
    note = "" if data is None else " The answer that was there was not for this content, so it was set aside."
    reason = f"the {role} is a person. Read {prompt} and write the answer to {answer}."
    raise Stop("waiting_human", reason + note)


def accept(task: Task, role: str, answer: Json) -> None:
    """Accept a valid answer. A review or test result needs a person's yes: an agent may have written it."""
    if role in EVIDENCE:
        person.require(f"accepting a written {EVIDENCE[role]}")
        rows = [f"{key}: {documents.dump(value)}" for key, value in answer.items() if value]
        screen.section(f"{role}.answer.json", rows)
        person.confirm(f"Accept this as the {EVIDENCE[role]} of {task.id}?", [])
    _set_aside(task, role)


def _set_aside(task: Task, role: str) -> None:
    if task.has(f"{role}.answer.json"):
        os.replace(task.file(f"{role}.answer.json"), task.file(f"{role}.earlier.answer.json"))

"""A person, an editor or an interactive agent: the prompt goes into a file, and the answer comes in one."""

import os

from guard import person
from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import documents, screen
from guard.util.json_objects import Json
from steps import instructions
from steps.providers import Reply, Request, Route
from steps.stop import Stop

reads = instructions.files
EVIDENCE = {"reviewer": "review", "tester": "test result"}


def vendor(model: str) -> str:
    return "human"


def confinement(repo: Repo, route: Route) -> str:
    return "nothing: guard starts no program"


def has_answer(task: Task, role: str, about: str) -> bool:
    return task.state.prompts.get(role) == about and task.records.has(f"{role}.answer.json")


def ask(request: Request) -> Reply:
    task = request.task
    role = request.route.role
    if has_answer(task, role, request.about):
        return Reply(task.records.text(f"{role}.answer.json"))
    stale = task.records.has(f"{role}.answer.json")
    _set_aside(task, role)
    task.write(f"{role}.prompt.md", request.prompt_with_schema())
    task.log("prompted", prompts=task.state.prompts | {role: request.about})
    prompt, answer = (os.path.relpath(task.file(f"{role}.{name}")) for name in ("prompt.md", "answer.json"))
    note = " The answer that was there was not for this content, so it was set aside." if stale else ""
    raise Stop(
        "waiting_human", f"the {role} is a person. Read {prompt} and write the answer to {answer}.{note}"
    )


def accept(task: Task, role: str, answer: Json) -> None:
    """Accept a valid answer. A review or test result needs a person's yes: an agent may have written it."""
    if role in EVIDENCE:
        person.require(f"accepting a written {EVIDENCE[role]}")
        screen.section(
            f"{role}.answer.json",
            [f"{key}: {documents.dump(value)}" for key, value in answer.items() if value],
        )
        person.confirm(f"Accept this as the {EVIDENCE[role]} of {task.id}?")
    _set_aside(task, role)
    task.log("answered", prompts=task.state.prompts | {role: ""})


def _set_aside(task: Task, role: str) -> None:
    if task.records.has(f"{role}.answer.json"):
        os.replace(task.file(f"{role}.answer.json"), task.file(f"{role}.earlier.answer.json"))

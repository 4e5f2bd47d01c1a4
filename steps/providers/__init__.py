"""The ways of getting a role's answer. Each module here is a provider that a routing can name.

A provider has the four functions of `Provider`. It reports what happened, and never judges the answer.
"""

import importlib
import json
import os
import pkgutil
import shutil
from typing import NamedTuple, Protocol

from guard.repo import Repo
from guard.sandbox import process
from guard.sandbox.process import Finished
from guard.tasks.history import WRITERS
from guard.tasks.task import Task
from guard.util.json_objects import Json, load_object

REVIEWERS = ("plan_reviewer", "reviewer", "final_judge")
TIMEOUT_SECONDS = 1800


class Route(NamedTuple):
    role: str
    provider: str
    vendor: str
    command: tuple[str, ...] = ()  # of a project's own provider
    model: str = ""
    effort: str = ""
    timeout: float = TIMEOUT_SECONDS
    fresh_session: bool = True

    @property
    def writes(self) -> bool:
        return self.role in WRITERS

    @property
    def reviews(self) -> bool:
        """Such a role must load nothing that the author could have written."""
        return self.role in REVIEWERS


class Request(NamedTuple):
    task: Task
    route: Route
    prompt: str
    schema: Json
    session: str = ""  # one to go on in
    confinement: str = ""

    def run(self, argv: list[str], prompt: str, **env: str) -> Finished:
        """Start the provider's program. Its output is kept in the task's `ROLE.log`."""
        task, route = self.task, self.route
        env = process.environment(task, route.role) | env | {"GUARD_READ_ONLY": "" if route.writes else "1"}
        if not shutil.which(task.repo.path(argv[0]) if "/" in argv[0] else argv[0]):
            raise Failure(f"{argv[0]} cannot be started. Install it.", outage=True)
        done = process.run(task, f"{route.role} ({route.provider})", argv, route.timeout, env, prompt)
        task.refresh()
        task.write(f"{route.role}.log", task.masker.mask(f"{done.stdout}\n{done.stderr}"))
        if done.code is None:
            raise Failure(f"it timed out after {route.timeout:g} s (`timeout_seconds` in routing.yaml).")
        return done

    def prompt_with_schema(self) -> str:
        """For a provider that cannot be forced to a schema."""
        demand = "Answer with one JSON object, and nothing else, that fits this schema."
        return f"{self.prompt}\n\n# Your answer\n\n{demand}\n\n{json.dumps(self.schema)}\n"


class Reply(NamedTuple):
    text: str
    model: str = ""
    session: str = ""
    cost_usd: float | None = None


class Failure(Exception):
    """No answer came. An `outage` is a missing program, a sign-in, a rate limit, a server or a connection."""

    def __init__(self, reason: str, outage: bool = False, cost_usd: float | None = None) -> None:
        super().__init__(reason)
        self.outage = outage
        self.cost_usd = cost_usd


class Provider(Protocol):
    def vendor(self, model: str) -> str:
        """Who makes the model. No vendor reviews its own work."""

    def reads(self, repo: Repo) -> list[str]:
        """The files of project instructions that it loads by itself."""

    def confinement(self, repo: Repo, route: Route) -> str:
        """What confines its run. If that starts with "nothing", any change meanwhile is taken for its own."""

    def ask(self, request: Request) -> Reply: ...


def built_in() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "command"]


def load(route: Route) -> Provider:
    return importlib.import_module(f"{__name__}.{'command' if route.command else route.provider}")


def json_objects(output: str) -> list[Json]:
    """The lines of a program's output that are JSON objects."""
    return list(filter(None, map(load_object, os.fsencode(output).split(b"\n"))))


def last_words(done: Finished) -> str:
    """Why a program failed, without the warnings that came before."""
    return f"it ended with exit code {done.code}: {' '.join(done.stderr.strip().splitlines()[-3:])}"


def option(flag: str, value: str) -> list[str]:
    return [flag, value] if value else []

"""The ways of getting a role's answer. Each module here is a provider that a routing can name.

A provider has `vendor(model)`, `ask(request)`, `confinement(repo, route)`, which names what will confine its
run, and `reads(repo)`: the files of project instructions that it loads by itself. It reports what happened
and never judges the answer.
"""

import importlib
import json
import os
import pkgutil
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from guard.confine import boundary
from guard.confine.boundary import Boundary
from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.machine import credentials
from guard.repo import Repo
from guard.util.json_objects import Json
from guard.util.paths import is_within
from steps.running import process
from steps.running.progress import Mask, Progress, open_log

WRITERS = ("implementer", "fixer")
REVIEWERS = ("plan_reviewer", "reviewer", "final_judge")


@dataclass(frozen=True)
class Route:
    role: str
    provider: str
    vendor: str
    command: tuple[str, ...] = ()  # of a project's own provider
    model: str = ""
    effort: str = ""
    timeout: float = 1800
    fresh_session: bool = True

    @property
    def writes(self) -> bool:
        return self.role in WRITERS

    @property
    def reviews(self) -> bool:
        """Such a role must load nothing that the author could have written."""
        return self.role in REVIEWERS


@dataclass(frozen=True)
class Request:
    task: Task
    route: Route
    prompt: str
    schema: Json
    about: str  # a hash of the content that the answer is for
    session: str = ""  # one to go on in
    confinement: str = ""

    def boundary(self) -> Boundary:
        task = self.task
        return boundary.of_agent(
            task.repo, task.settings, Binding(task.repo).scopes(), task.secret_values.files
        )

    def run(self, argv: list[str], prompt: str, **env: str) -> process.Finished:
        """Start the provider's program. Its output is kept in the task's `ROLE.log`."""
        task = self.task
        route = self.route
        env = process.environment(task, route.role) | env | {"GUARD_READ_ONLY": "" if route.writes else "1"}
        is_reviewing_client = route.reviews and not route.command
        if is_reviewing_client:
            env["PATH"] = _path_outside(task.repo, argv[0])
        mask = Mask(task)
        try:
            with open_log(task, f"{route.role}.log") as log:
                progress = Progress(task, f"{route.role} ({route.provider})", mask, log)
                done = process.run(task, progress, argv, route.timeout, env, prompt)
        except (FileNotFoundError, PermissionError) as error:
            cause = error.strerror
            if is_reviewing_client and shutil.which(argv[0]):
                cause = "it is only in the work tree, where an author could replace it; install it elsewhere"
            raise Failure(f"{argv[0]} cannot be started ({cause}).", outage=True) from None
        task.write(f"{route.role}.log", mask.apply(f"{done.stdout}\n{done.stderr}"))
        if done.code is None:
            raise Failure(f"it timed out after {route.timeout:g} s (`timeout_seconds` in routing.yaml).")
        return done

    def prompt_with_schema(self) -> str:
        """For a provider that cannot be forced to a schema."""
        demand = "Answer with one JSON object, and nothing else, that fits this schema."
        return f"{self.prompt}\n\n# Your answer\n\n{demand}\n\n{json.dumps(self.schema)}\n"


@dataclass(frozen=True)
class Reply:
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
    def reads(self, repo: Repo) -> Collection[str]: ...
    def vendor(self, model: str) -> str: ...
    def confinement(self, repo: Repo, route: Route) -> str | None: ...
    def ask(self, request: Request) -> Reply: ...


def _path_outside(repo: Repo, program: str) -> str:
    """PATH without the folders, such as `.venv/bin`, by which the work tree could supply a program."""
    roots = {repo.root, repo.main_root()} - {credentials.home()}
    kept = []
    for folder in os.get_exec_path():
        written = os.path.normpath(repo.path(folder))
        places = (written, os.path.realpath(written), os.path.realpath(f"{written}/{program}"))
        if not any(is_within(place, roots) for place in places):
            kept.append(folder)
    return os.pathsep.join(kept)


def built_in() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "command"]


def load(name: str) -> Provider:
    return importlib.import_module(f"{__name__}.{name}")


def json_objects(output: str) -> list[Json]:
    """The lines of a program's output that are JSON objects."""
    found = []
    for row in output.split("\n"):
        try:
            found.append(json.loads(row))
        except ValueError:
            continue
    return [value for value in found if isinstance(value, dict)]


def option(flag: str, value: str) -> list[str]:
    return [flag, value] if value else []

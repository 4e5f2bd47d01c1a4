"""A project's own program: the prompt on stdin, the answer on stdout."""

import os

from guard.repo import Repo
from steps import instructions
from steps.providers import Failure, Reply, Request, Route

reads = instructions.files  # what it reads of the project is the program's own business
OUTAGES = (os.EX_UNAVAILABLE, os.EX_TEMPFAIL, 127)


def confinement(repo: Repo, route: Route) -> str:
    return "nothing: it is the project's own program"


def ask(request: Request) -> Reply:
    route = request.route
    done = request.run(
        list(route.command), request.prompt_with_schema(), GUARD_MODEL=route.model, GUARD_EFFORT=route.effort
    )
    if done.code:
        raise Failure(f"it ended with exit code {done.code}: {done.stderr.strip()}", done.code in OUTAGES)
    return Reply(done.stdout, route.model)

"""A project's own program: the prompt on stdin, the answer on stdout."""

import os

from guard.repo import Repo
from steps.providers import Failure, Reply, Request, Route, last_words

OUTAGES = (os.EX_UNAVAILABLE, os.EX_TEMPFAIL, 127)


def reads(repo: Repo) -> list[str]:
    return []


def confinement(repo: Repo, route: Route) -> str:
    return "nothing: it is the project's own program"


def ask(request: Request) -> Reply:
    route = request.route
    choices = {"GUARD_MODEL": route.model, "GUARD_EFFORT": route.effort}
    done = request.run(list(route.command), request.prompt_with_schema(), **choices)
    if done.code:
        raise Failure(last_words(done), done.code in OUTAGES)
    return Reply(done.stdout, route.model)

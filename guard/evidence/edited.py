"""The files that an agent has written with an edit tool on a branch, and which client that was."""

import os

from guard import paths
from guard.repo import Repo


def note(repo: Repo, client: str, names: list[str]) -> None:
    """The hook calls this. A failure must not cost the agent its call."""
    known = read(repo)
    rows = [f"{client} {name}\0" for name in names if known.get(name) != client]
    try:
        if rows:
            paths.write(_file(repo), os.fsencode(paths.text(_file(repo)) + "".join(rows)), durable=False)
    except OSError:
        return


def read(repo: Repo) -> dict[str, str]:
    """Each file with the client that last wrote it."""
    rows = (row.partition(" ") for row in paths.text(_file(repo)).split("\0") if row)
    return {name: client for client, _, name in rows}


def forget(repo: Repo) -> None:
    paths.remove(_file(repo))


def _file(repo: Repo) -> str:
    return f"{repo.store}/edited/{repo.branch().replace('%', '%25').replace('/', '%2F')}"

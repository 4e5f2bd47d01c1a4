"""The files that agents have written on a branch, and which client wrote each."""

from __future__ import annotations

import os

from guard.evidence.binding import Binding, earlier_names, file_name
from guard.repo import Repo
from guard.util import paths

STAGE = "stage"  # stands for the client of a stage's agent, whose vendor the task's log has
BY_SHELL = "+shell"  # follows the client's name
CHECKOUT = "\tcheckout: moving from "  # in HEAD's reflog


def note(repo: Repo, client: str, names: list[str], by_shell: bool = False) -> None:
    """Record that a client wrote these files. The hook calls this."""
    writer = STAGE if os.environ.get("GUARD_ROLE") else client
    if by_shell:
        writer += BY_SHELL
    _add(repo, repo.branch(), [(writer, name) for name in names])


def take_along(repo: Repo, branch: str) -> None:
    """Copy this branch's notes to a new branch that has been given its task."""
    if Binding(repo, branch).tasks:
        _add(repo, branch, _rows(repo, _names(repo, repo.branch())))


def read(repo: Repo) -> set[str]:
    """The files that were written with an edit tool."""
    rows = _rows(repo, _names(repo, repo.branch()))
    return {name for writer, name in rows if not writer.endswith(BY_SHELL)}


def clients(repo: Repo, files: set[str]) -> set[str]:
    """The interactive clients that wrote these files: here or, failing that, before this branch was made."""
    writers: set[str] = set()
    for names in _lineage(repo):
        rows = [(writer, name) for writer, name in _rows(repo, names) if name in files]
        writers |= {writer.removesuffix(BY_SHELL) for writer, _ in rows}
        files = files - {name for _, name in rows}
    return writers - {STAGE}


def forget(repo: Repo) -> None:
    for branch in _names(repo, repo.branch()):
        paths.remove(_file(repo, branch))


def _add(repo: Repo, branch: str, rows: list[tuple[str, str]]) -> None:
    """Append rows to a branch's notes. An error is ignored, so that the agent's call does not fail."""
    try:
        known = _rows(repo, [branch])
        if not set(known).issuperset(rows):
            text = "".join(f"{writer} {name}\0" for writer, name in dict.fromkeys(known + rows))
            paths.write(_file(repo, branch), os.fsencode(text), durable=False)
    except OSError:
        return


def _rows(repo: Repo, branches: list[str]) -> list[tuple[str, str]]:
    text = "".join(paths.text(_file(repo, branch)) for branch in branches)
    return [row.partition(" ")[::2] for row in text.split("\0") if row]


def _names(repo: Repo, branch: str) -> list[str]:
    return [branch, *earlier_names(repo, branch)]


def _lineage(repo: Repo) -> list[list[str]]:
    """The names of this branch, then of the one from which it was first checked out, and so on."""
    entries = paths.text(f"{repo.git_dir}/logs/HEAD").split(CHECKOUT)[1:]
    moves = [entry.partition("\n")[0].partition(" to ") for entry in entries]
    lineage = [_names(repo, repo.branch())]
    while arrivals := [index for index, (_, _, target) in enumerate(moves) if target in lineage[-1]]:
        lineage.append(_names(repo, moves[arrivals[0]][0]))
        moves = moves[: arrivals[0]]
    return lineage


def _file(repo: Repo, branch: str) -> str:
    return f"{repo.store}/edited/{file_name(branch)}"

"""Keeps a tool call's git commands as steps, and plays them on the model once a verdict depends on them."""

from __future__ import annotations

import os

from guard.hints import Callable
from guard.programs.git import state
from guard.shell.command import Command
from guard.shell.values import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.programs.git.model import Repository

    Step = Callable[[Repository], object]


def note(command: Command, step: Step) -> None:
    """Keep a step for later ones to build on. Git is not asked, so `git add` and `git commit` stay quick."""
    _steps(command).append((len(command.reading.effects) - 1, step))


def foresee(command: Command, step: Step) -> None:
    """Note the files that a step rewrites: if every earlier one worked, and if only those that had to did."""
    from guard.programs.git.model import Repository

    top = command.but(cwd=state.top_folder(command))
    every = [earlier for _, earlier in _steps(command)]
    certain = [earlier for at, earlier in _steps(command) if command.reading.has_succeeded(at)]
    written: set[str] = set()
    if os.path.lexists(f"{top.cwd}/.git"):  # one that the tool call makes holds nothing of the project's
        for history in [every] if every == certain else [every, certain]:
            command.budget.spend("words", 20 * len(history))
            repository = Repository(top)
            for earlier in history:
                earlier(repository)
            repository.written.clear()
            step(repository)
            written |= repository.written
    for path in sorted(written):
        command.write(path, None, follow=False)
    note(command, step)


def move(command: Command, step: Step, rewrites: bool) -> None:
    """A step that moves HEAD."""
    (foresee if rewrites else note)(command, step)
    state.memory(command).has_moved_head = True


def name(command: Command, refs: list[str], revision: str) -> None:
    note(command, lambda repo: repo.refs.update(dict.fromkeys(refs, repo.resolve(revision))))


def require_known(command: Command, *revisions: str) -> None:
    if UNKNOWN in "".join(revisions):
        command.ask_about("git rewriting files from a commit that is only known at run time")


def _steps(command: Command) -> list[tuple[int, Step]]:
    """Each step in the command's repository, with its place among the effects."""
    return state.memory(command).steps.setdefault(state.top_folder(command), [])

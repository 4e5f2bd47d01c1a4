"""Predicts the effects of a shell command. `programs.ini` holds what is known of each program."""

import os
from collections.abc import Callable, Mapping

from guard.effects import WRITE, Effect
from guard.errors import GuardError


def effects_of(
    command: str, cwd: str, env: Mapping[str, str], is_secret: Callable[[str], bool], shell: str = "bash"
) -> list[Effect]:
    """Return a command's effects without running it. Raise GuardError if it cannot be judged.

    `shell` is the name or path of the shell that will run the command. Any but zsh is read as bash.
    """
    # Imported here so that the file tools, which use this package too, do not load the parser.
    from guard.predict.programs.dispatch import start
    from guard.predict.shell.command import Command, Context
    from guard.predict.shell.limits import too_deep
    from guard.predict.shell.values import is_zsh
    from guard.predict.shell.walk import run_script

    if "\0" in command:
        raise GuardError("the command holds a NUL character, which no shell accepts. Remove it.")
    context = Context(os.path.realpath(cwd), is_secret, start)
    context.env = {"AI_AGENT": "1", **env}  # it is an agent's command, whoever asks about it
    try:
        run_script(Command(context, context.cwd, context.env), command, [shell], is_zsh(shell))
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        if not isinstance(error, UnicodeError) and "null" not in str(error):
            raise
        raise GuardError("the command names a file with a character that no name can hold.") from None
    for effect in context.effects:
        if effect.kind == WRITE and context.disk.is_temporary(effect.target):
            effect.target += "/"  # like files of unknown names, a temporary file is never out of scope
    return context.effects + context.jobs + context.secrets.shown

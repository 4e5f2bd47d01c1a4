"""The errors that guard expects, and the one place where errors become exit codes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from guard.util.text import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

REINSTALL = (
    "A person installs guard again (pipx reinstall guard-steps, uv tool install --reinstall, or a new venv) "
    "and runs guard init."
)


class GuardError(Exception):
    """Guard cannot judge or cannot go on. The message names the cause and the cure."""


class Declined(GuardError):
    """A sound call that does not go ahead: a person said no, or it is not this stage's turn."""


def describe(error: BaseException) -> str:
    """One message for any failure, without a traceback."""
    if isinstance(error, (GuardError, OSError)):
        return plain(str(error))
    if isinstance(error, ImportError):
        cause = f"guard's installation is incomplete, as after an upgrade of Python ({error})."
        return plain(f"{cause} {REINSTALL}")
    return plain(f"internal error ({type(error).__name__}: {error}). GUARD_DEBUG=1 shows where.")


def exit_code(command: Callable[[], int]) -> int:
    """Run a command. Whatever goes wrong, the result is never 0."""
    try:
        return command()
    except KeyboardInterrupt:
        print("\nguard: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        return 141
    except Exception as error:
        if os.environ.get("GUARD_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        print(f"guard: {describe(error)}", file=sys.stderr)
        return 1 if isinstance(error, Declined) else 2


def leave(code: int) -> NoReturn:
    """End the process at once. Taking the interpreter apart would add a tenth to the hook's time."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        pass
    os._exit(code)

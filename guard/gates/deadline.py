"""The hook's own time limit. Some clients run the tool when a hook outlasts theirs, which is 30 seconds."""

import signal
from collections.abc import Callable

from guard.errors import GuardError, leave

SECONDS = 20


def start(give_up: Callable[[Exception], int]) -> None:
    """Once the time is up, end the process with what `give_up` returns. No `except` can swallow that."""

    def expire(*_: object) -> None:
        cure = "Try again, or in smaller steps. If it recurs, see whether `git status` is slow here."
        leave(give_up(GuardError(f"it had no answer within {SECONDS} seconds. {cure}")))

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(SECONDS)


def cancel() -> None:
    signal.alarm(0)

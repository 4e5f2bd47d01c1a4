"""A time limit for work whose cost its input decides, such as matching a regular expression."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Result = TypeVar("Result")


SECONDS = 0.2  # of processor time, so that a busy machine changes no verdict


class _OutOfTimeError(BaseException):
    """No `Exception`, so that a library which catches those lets it through."""


def _interrupt(*_: object) -> None:
    raise _OutOfTimeError


def within_time(work: Callable[[], Result], seconds: float = SECONDS) -> Result | None:
    """Return the result of `work`, or None if it takes too long or this is not the main thread."""
    if threading.current_thread() is not threading.main_thread():
        return None
    previous = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        try:
            return work()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _OutOfTimeError:
        return None
    finally:
        signal.signal(signal.SIGVTALRM, previous)

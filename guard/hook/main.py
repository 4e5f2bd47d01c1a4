"""`guard hook CLIENT`: from a payload to a reply. Any failure before a call refuses it."""

import os
import sys
import time

from guard import state
from guard.errors import GuardError, describe, leave
from guard.hook import clients
from guard.hook.clients import BEFORE, OTHER, Client
from guard.repo import Repo
from guard.secrets import map_texts

SECONDS = 20  # some clients run the tool when a hook outlasts their own limit, which is 30
WITHHELD = "guard could not mask this output, so it is withheld. A person runs `guard doctor`."


def answer(name: str) -> int:
    client = clients.CLIENTS[name]({})
    try:
        client = clients.sender(name, sys.stdin.buffer.read())
        if not client.waits:
            _start_deadline(client)
        repo = project(client.cwd)
        if client.event == OTHER or (repo and (repo.is_switched_off() or _is_answered(client, repo))):
            return client.allow() if client.event == BEFORE else 0
        if client.event == BEFORE:
            from guard.hook import before

            return before.reply(client, repo)
        from guard.hook import after

        return after.reply(client, repo)
    except Exception as error:
        return _fail(client, error)


def project(cwd: str) -> Repo | None:
    """The innermost repository around a folder that has a policy, or else the innermost of all."""
    around = Repo.around(cwd)
    return next((repo for repo in around if repo.has_policy()), around[0] if around else None)


def _fail(client: Client, error: Exception) -> int:
    if client.event == BEFORE:
        return client.refuse(f"guard refused this call because it cannot judge it: {describe(error)}")
    client.tell(f"guard could not follow this call up: {describe(error)}", output=withheld(client))
    return 0


def withheld(client: Client) -> object:
    """What takes the place of an output that could not be masked, where the client allows that."""
    if client.masks and client.is_unmasked():
        return map_texts(client.output(), lambda text: text and WITHHELD)
    return None


def _start_deadline(client: Client) -> None:
    """Once the time is up, the process ends. No `except` can swallow that."""
    import signal

    error = GuardError(f"it had no answer within {SECONDS} seconds. Try again, or in smaller steps.")
    signal.signal(signal.SIGALRM, lambda *_: leave(_fail(client, error)))
    signal.alarm(SECONDS)


def _is_answered(client: Client, repo: Repo) -> bool:
    """Where the user's settings and the project's both have the hook, the first to see an event answers."""
    if not (os.path.exists(f"{state.folder()}/user") and (repo.is_set_up() or "GUARD_ROLE" in os.environ)):
        return False
    side = os.environ.get("GUARD_SIDE", "project")
    claim = f"{state.folder()}/{state.note_of(str(client.payload), 'seen')}"
    state.make(os.path.dirname(claim))
    try:
        os.symlink(side, claim)
    except FileExistsError:
        if os.readlink(claim) != side and os.lstat(claim).st_mtime > time.time() - 2 * SECONDS:
            os.unlink(claim)
            return True
    except OSError:  # answering twice does no harm
        pass
    return False

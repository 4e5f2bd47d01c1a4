"""`guard hook CLIENT`: from a payload to a reply. Any failure before a call refuses it."""

import os
import sys
import time

from guard import state
from guard.errors import GuardError, describe, leave
from guard.hook import clients
from guard.hook.clients import AFTER, BEFORE, Client
from guard.repo import Repo
from guard.util import paths

MAX_PAYLOAD_BYTES = 64_000_000
SECONDS = 20  # some clients run the tool when a hook outlasts their own limit, which is 30


def answer(name: str) -> int:
    client = clients.CLIENTS[name]({})
    try:
        data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
        if len(data) > MAX_PAYLOAD_BYTES:
            raise GuardError(f"the payload is over {MAX_PAYLOAD_BYTES:,} bytes. Work in smaller pieces.")
        client = clients.sender(name, data)
        if not client.waits:
            _start_deadline(client)
        repo = project(client.cwd)
        if repo and (repo.is_switched_off() or _is_answered(client, repo, data)):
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
    """A call's output with each text of some length replaced, if it may hold a secret that is not masked."""

    def replace(value: object) -> object:
        if isinstance(value, dict):
            return {key: replace(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(replace, value))
        return clients.WITHHELD if isinstance(value, str) and len(value) > len("update") else value

    return (
        replace(client.output()) if client.event == AFTER and client.masks and not is_masked(client) else None
    )


def is_masked(client: Client) -> bool:
    """Whether the mod is live. A client that an agent has started inherits its variable."""
    return client.name == "claude" and os.environ.get("GUARD_MASKED") == "1"


def _start_deadline(client: Client) -> None:
    """Once the time is up, the process ends. No `except` can swallow that."""
    import signal

    error = GuardError(f"it had no answer within {SECONDS} seconds. Try again, or in smaller steps.")
    signal.signal(signal.SIGALRM, lambda *_: leave(_fail(client, error)))
    signal.alarm(SECONDS)


def _is_answered(client: Client, repo: Repo, data: bytes) -> bool:
    """Where the user's settings and the project's both have the hook, the first to see a payload answers it."""
    side = os.environ.get("GUARD_SIDE", "project")
    if not (os.path.exists(f"{state.folder()}/user") and (repo.is_set_up() or "GUARD_ROLE" in os.environ)):
        return False
    claim = f"{state.folder()}/notes/{state.key(os.fsdecode(data))}.seen"
    try:
        os.symlink(side, claim)
    except FileExistsError:
        is_fresh = os.lstat(claim).st_mtime > time.time() - 2 * SECONDS
        if os.readlink(claim) != side and is_fresh:
            paths.remove(claim)
            return True
    except OSError:  # answering twice does no harm
        return False
    return False

"""Carries a person's yes from a client's dialog to the command that they were asked about.

The hook first runs the command as a preview, which stops at its question. It then rewrites the call with a
token, which the client runs only after a yes. The token answers that one question, once.
"""

import hashlib
import json
import os
import sys
import time
from typing import NoReturn

from guard.errors import Declined, leave
from guard.repo import Repo
from guard.util import paths

SEPARATOR = "\0"  # between a preview's screen and its question; no screen can hold it
MAX_AGE = 3600


def end_preview(rows: list[str], subject: object) -> NoReturn:
    print(SEPARATOR + json.dumps({"rows": rows, "about": _about(rows, subject)}))
    leave(0)


def issue(repo: Repo, about: str) -> str:
    """A new token. Only its hash is stored, so no agent can look it up."""
    token = os.urandom(12).hex()
    for old in paths.files_under(f"{repo.store}/asked"):
        if not _is_fresh(old):
            paths.remove(old)
    paths.write(_file(repo, token), about, durable=False)
    return token


def is_open(token: str) -> bool:
    return _is_fresh(_file(Repo.here(), token))


def redeem(token: str, rows: list[str], subject: object) -> None:
    """Use a token up. Raises unless this is the question that it was issued for."""
    file = _file(Repo.here(), token)
    asked = paths.text(file)
    os.unlink(file)  # fails for the second of two who use it at once
    if asked != _about(rows, subject):
        raise Declined(
            "something has changed since the person was asked, so nothing was done. Propose it again."
        )


def _about(rows: list[str], subject: object) -> str:
    question = json.dumps([Repo.here().root, sys.argv[1:], rows, subject], sort_keys=True)
    return hashlib.sha256(question.encode()).hexdigest()


def _file(repo: Repo, token: str) -> str:
    return f"{repo.store}/asked/{hashlib.sha256(os.fsencode(token)).hexdigest()}"


def _is_fresh(file: str) -> bool:
    return os.path.exists(file) and os.path.getmtime(file) > time.time() - MAX_AGE

"""Tells a person from an agent, and gets a person's yes: at a terminal, or from a client's dialog.

For a dialog, the hook first runs the command as a preview, which stops at its question. It then gives the
call a token, which the client runs only after a yes. The token's *grant* lists what that yes covers.
"""

import json
import os
import re
import sys
import time

from guard import git, state
from guard.errors import Declined, GuardError, leave
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import Json, load_object
from guard.util.text import line

PREVIEW, TOKEN = "GUARD_PREVIEW", "GUARD_YES"
MAX_AGE = 3600  # of a grant
DECISIONS = ("approve", "allow", "waive", "push", "done", "abandon")  # the commands that a dialog can ask
DEAD_END = "url.guard-refuses-pushes://"  # the git setting that stops an agent's pushes
AGENT_SHELL = "GUARD_AGENT_SHELL"  # set in Claude Code's shell calls, and not in its hooks
# CLAUDECODE is no marker: editors set it in a person's own terminal too.
CLIENT_MARKERS = {
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
    "COPILOT_CLI": "copilot",
}
AGENT_MARKERS = ("GUARD_ROLE", *CLIENT_MARKERS, "AI_AGENT", "COPILOT_AGENT", "OPENCODE")
# Variables that always come from the caller: they belong to this call, its sandbox or its terminal.
OF_THE_CALL = (
    r"(GUARD|GIT_CONFIG|DBUS)_.*|(?i:.*_PROXY)|.*DISPLAY"
    r"|GITHUB_BASE_REF|TMPDIR|TERM|NO_COLOR|PWD|XDG_RUNTIME_DIR|CLAUDECODE"
)
CHANGED = "something has changed since the person was asked, so nothing was done."
IN_A_SANDBOX = (
    "a stage cannot run inside an agent's sandbox, so have it run outside: ask to leave the sandbox for this "
    "command, or the person runs it in a terminal or lists `guard *` in `sandbox.excludedCommands`."
)


def agent_marker() -> str:
    """The variable that shows this process to be an agent's, if there is one."""
    return next((name for name in AGENT_MARKERS if os.environ.get(name)), "")


def require(action: str, terminal: bool = True) -> None:
    """Raise unless a person runs this. A command that asks at a `terminal` may also be asked in a dialog."""
    if terminal and (PREVIEW in os.environ or grant().get("questions")):
        take_over()
    elif marker := agent_marker():
        cure = "Ask the person."
        if terminal and os.environ.get("CLAUDECODE") and "GUARD_ROLE" not in os.environ:
            cure = "If you typed it after `!`, have Claude run it and answer its dialog, or use a terminal."
        raise GuardError(f"[human-only] {action} is for a person, and {marker} shows an agent. {cure}")
    elif terminal and not sys.stdin.isatty():
        raise GuardError(f"[human-only] {action} asks a person, so it needs a terminal. Run it in one.")


def require_no_sandbox(repo: Repo) -> None:
    """Claude Code's sandbox sets a variable, and Codex's closes `.git`."""
    if agent_marker() and ("SANDBOX_RUNTIME" in os.environ or not os.access(repo.common_dir, os.W_OK)):
        raise GuardError(IN_A_SANDBOX)


def take_over() -> None:
    """From here on this process acts for the person: without an agent's marks, and able to push."""
    for name in AGENT_MARKERS:
        os.environ.pop(name, None)
    os.environ.update(dict.fromkeys(git.settings_named(DEAD_END), "guard.lifted"))


def confirm(question: str, granted: list[str], subject: object = None) -> None:
    """Raise unless the person says yes.

    A dialog shows only the question and the rows that name what is `granted`. Its yes holds while those and
    the `subject`, the exact content in question, stay the same.
    """
    rows = [line(row) for row in (f"guard: {question}", *granted)]
    about = json.dumps([rows, subject])
    if PREVIEW in os.environ:
        print("\0" + json.dumps({"rows": rows, "about": about}))
        leave(0)
    if questions := grant().get("questions"):
        if about not in questions:
            raise Declined(f"{CHANGED} Run the command again, as a call of its own.")
        questions.remove(about)
        save_grant(os.environ[TOKEN], grant() | {"questions": questions})
        return
    print(f"{question} [y/N] ", end="", flush=True)
    answer = sys.stdin.readline()
    if not sys.stdout.isatty():  # the terminal echoes the line break only to itself
        print()
    if answer.strip().lower() not in ("y", "yes"):
        raise Declined("nothing was changed.")


def grant() -> Json:
    """What a dialog's yes lets this process do."""
    if TOKEN not in os.environ:
        return {}
    found = load_object(paths.read(grant_file(os.environ[TOKEN])))
    return found if found and found["time"] > time.time() - MAX_AGE else {}


def save_grant(token: str, granted: Json) -> None:
    paths.write(grant_file(token), json.dumps({"time": time.time()} | granted))


def grant_file(token: str) -> str:
    """Its name does not give the token away."""
    import hashlib

    return f"{state.folder()}/notes/{hashlib.sha256(os.fsencode(token)).hexdigest()}.yes"


def remember_environment(repo: Repo) -> None:
    """Store the variables of a person's command. Of one with a password, only the name is kept."""
    from guard.secrets.shapes import is_credential

    own = {name: value for name, value in os.environ.items() if not _is_of_the_call(name)}
    text = json.dumps({name: None if is_credential(name, value) else value for name, value in own.items()})
    if not agent_marker() and paths.text(f"{repo.store}/environment") != text:
        paths.write(f"{repo.store}/environment", text, mode=0o600)


def adopt_environment(repo: Repo) -> None:
    """Give a stage that an agent has started the person's variables in place of the agent's.

    Otherwise a variable such as PYTEST_ADDOPTS could choose the tests, and a folder on PATH the reviewer.
    """
    if not agent_marker():
        return
    stored = load_object(paths.read(f"{repo.store}/environment")) or {}
    for name in [name for name in os.environ if name not in stored and not _is_of_the_call(name)]:
        if stored or name.endswith(("OPTS", "OPTIONS", "FLAGS")):
            del os.environ[name]
    os.environ.update({name: value for name, value in stored.items() if value is not None})


def _is_of_the_call(name: str) -> bool:
    from guard.secrets.shapes import names_credential

    return name in AGENT_MARKERS or bool(re.fullmatch(OF_THE_CALL, name)) or names_credential(name)

"""The person's environment, which the stages use when an agent starts them.

Otherwise a variable such as PYTEST_ADDOPTS could choose the tests, and a folder on PATH the reviewer.
"""

import json
import os

from guard import credentials, paths, person
from guard.patterns import wildmatch
from guard.repo import Repo

# These always come from the caller: they belong to this one call, or to its sandbox or terminal.
OF_THE_CALL = """GUARD_* GIT_CONFIG_* GITHUB_BASE_REF *_PROXY *_proxy TMPDIR TERM NO_COLOR PWD
*DISPLAY DBUS_* XDG_RUNTIME_DIR CLAUDECODE"""
# What an agent's environment loses where no person has run a command in this clone yet.
OPTIONS = "*OPTS *OPTIONS *FLAGS *ARGS PYTEST_* PYTHONOPTIMIZE"


def remember(repo: Repo) -> None:
    """Store it, if this is a person's command. No credential is stored."""
    if person.agent_marker():
        return
    text = json.dumps({name: value for name, value in os.environ.items() if not _is_of_the_call(name)})
    if paths.text(_file(repo)) != text:
        paths.write(_file(repo), "")
        os.chmod(_file(repo), 0o600)
        with open(_file(repo), "w") as file:
            file.write(text)


def adopt(repo: Repo) -> None:
    """If an agent has started this process, give it the person's variables in place of the agent's."""
    if not person.agent_marker():
        return
    stored = json.loads(paths.text(_file(repo)) or "{}")
    for name in [name for name in os.environ if not _is_of_the_call(name)]:
        if stored or _matches(name, OPTIONS):
            del os.environ[name]
    os.environ.update(stored)


def _is_of_the_call(name: str) -> bool:
    is_credential = credentials.is_variable(name, os.environ[name])
    return is_credential or name in person.AGENT_MARKERS or _matches(name, OF_THE_CALL)


def _matches(name: str, patterns: str) -> bool:
    return any(wildmatch(pattern, name) for pattern in patterns.split())


def _file(repo: Repo) -> str:
    return f"{repo.store}/environment"

"""The person's environment, which the stages use when an agent starts them.

Otherwise a variable such as PYTEST_ADDOPTS could choose the tests, and a folder on PATH the reviewer.
"""

import json
import os
import tempfile

from guard import person
from guard.machine import credentials
from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object
from guard.util.patterns import wildmatch

# These always come from the caller: they belong to this one call, or to its sandbox or terminal.
OF_THE_CALL = """GUARD_* GIT_CONFIG_* GITHUB_BASE_REF *_PROXY *_proxy TMPDIR TERM NO_COLOR PWD
*DISPLAY DBUS_* XDG_RUNTIME_DIR CLAUDECODE"""
# What an agent's environment loses where no person has run a command in this clone yet.
OPTIONS = "*OPTS *OPTIONS *FLAGS *ARGS PYTEST_* PYTHONOPTIMIZE BASH_ENV MAKEFILES"


def remember(repo: Repo) -> None:
    """Store the environment of a person's command. Of a variable with a password, only the name is kept."""
    if person.agent_marker():
        return
    own = {name: value for name, value in os.environ.items() if not _is_of_the_call(name)}
    text = json.dumps(own | dict.fromkeys(credentials.variables(own)))
    if paths.text(_file(repo)) != text:
        os.makedirs(repo.store, exist_ok=True)
        # Only its owner can read a temporary file.
        with tempfile.NamedTemporaryFile("w", dir=repo.store, delete=False) as file:
            file.write(text)
        os.replace(file.name, _file(repo))


def adopt(repo: Repo) -> None:
    """If an agent has started this process, give it the person's variables in place of the agent's."""
    if not person.agent_marker():
        return
    stored = load_object(paths.read(_file(repo))) or {}
    for name in [name for name in os.environ if not _is_of_the_call(name)]:
        if name not in stored and (stored or _matches(name, OPTIONS)):
            del os.environ[name]
    os.environ.update({name: value for name, value in stored.items() if value is not None})


def _is_of_the_call(name: str) -> bool:
    is_credential = credentials.is_variable(name, "")
    return is_credential or name in person.AGENT_MARKERS or _matches(name, OF_THE_CALL)


def _matches(name: str, patterns: str) -> bool:
    return any(wildmatch(pattern, name) for pattern in patterns.split())


def _file(repo: Repo) -> str:
    return f"{repo.store}/environment"

"""Turns the policy into the lists of paths and variables that every sandbox is built from."""

import contextlib
import os
import shutil
from os.path import exists, realpath
from typing import NamedTuple

from guard import git, layout, state
from guard.secrets import credentials, shapes
from guard.snapshots import scratch
from guard.tasks.task import Task
from guard.util import paths
from guard.util.patterns import name_matches
from guard.util.text import unique

# A client mounts each of them for every command. Beyond this, the hook and the diff guard the deepest ones.
MAX_READ_ONLY = 300
# The variables with which a program could push, publish or deploy.
PUBLISHING = """
SSH_AUTH_SOCK SSH_ASKPASS GIT_ASKPASS VSCODE_GIT_* GH_*TOKEN GITHUB_*TOKEN GITHUB_PAT GITLAB_*TOKEN GL_TOKEN
GLAB_TOKEN GITEA_TOKEN BITBUCKET_*TOKEN BITBUCKET_*PASSWORD CI_JOB_TOKEN ACTIONS_ID_TOKEN_* NPM_*TOKEN
NODE_AUTH_TOKEN YARN_NPM_AUTH_* NPM_CONFIG_*_AUTH* TWINE_PASSWORD PYPI_*TOKEN PYPI_PASSWORD UV_PUBLISH_*
POETRY_PYPI_TOKEN_* FLIT_PASSWORD HATCH_INDEX_AUTH PDM_PUBLISH_* MATURIN_PYPI_TOKEN CARGO_REGISTR*_TOKEN
GEM_HOST_API_KEY NUGET_API_KEY HEX_API_KEY COCOAPODS_TRUNK_TOKEN SONATYPE_PASSWORD OSSRH_PASSWORD VSCE_PAT
OVSX_PAT DOCKER*_PASSWORD DOCKER*_TOKEN DOCKER_AUTH_CONFIG CI_REGISTRY_PASSWORD VERCEL_TOKEN
NETLIFY_AUTH_TOKEN CLOUDFLARE_API_TOKEN FIREBASE_TOKEN FLY_API_TOKEN HEROKU_API_KEY
"""


class Boundary(NamedTuple):
    """All paths are absolute and exist. What is in no list can be read and not written."""

    writable: list[str]
    hidden: list[str]  # can be neither read nor written
    read_only: list[str]  # within what is writable
    variables: list[str]  # are taken out of the environment


def of_check(task: Task) -> Boundary:
    """The boundary of a test command. It keeps `.env`, and all variables but those that publish."""
    return _boundary(task, [], [], [])


def of_agent(task: Task) -> Boundary:
    """The boundary of an agent. What it reads goes to its vendor, so every secret is hidden."""
    repo = task.repo
    secrets = task.masker.known["files"]
    # Hiding a tracked secret breaks git's commands, and git could print it anyway.
    hidden = sorted(set(secrets).difference(map(repo.path, git.names(repo, "ls-files"))))
    fixed = [".ai", layout.PACKAGE, *layout.CLIENT_SETTINGS, *secrets, *_protected(task)]
    variables = [name for name in os.environ if shapes.is_credential(name, os.environ[name])]
    return _boundary(task, hidden, list(map(repo.path, fixed)), variables)


def _boundary(task: Task, hidden: list[str], fixed: list[str], variables: list[str]) -> Boundary:
    repo = task.repo
    named = task.settings["sandbox"]
    wanted = _named_paths(task, named["write"])
    readable = _named_paths(task, named["read"])
    in_use = " ".join(places for program, places in scratch.CACHES.items() if shutil.which(program))
    for path in scratch.expand(in_use.split()) + wanted:  # a sandbox can only open what exists
        with contextlib.suppress(OSError):
            os.makedirs(path)
    caches = scratch.expand(" ".join(scratch.CACHES.values()).split())
    writable = _existing([repo.root, *scratch.expand(scratch.TEMPORARY.split()), *caches, *wanted])
    hidden = _existing([*hidden, *credentials.existing(), state.folder()])
    fixed = _existing([repo.path(".git"), repo.common_dir, *fixed])
    fixed = [path for path in fixed if paths.is_within(path, writable) and path not in wanted + hidden]
    for pattern in PUBLISHING.split():
        variables += [name for name in os.environ if name_matches(pattern, name.upper())]
    return Boundary(
        writable=writable,
        hidden=[path for path in hidden if not paths.is_within(path, readable)],
        read_only=fixed[:MAX_READ_ONLY],
        variables=[name for name in unique(variables) if name not in named["variables"]],
    )


def _named_paths(task: Task, named: list[str]) -> list[str]:
    """A path in sandbox.yaml starts at the project's root, unless it starts with /, ~ or a variable."""
    return scratch.expand([name if name[0] in "~$" else task.repo.path(name) for name in named])


def _protected(task: Task) -> list[str]:
    """The protected paths, the shallowest first. A folder is one entry, unless there may be drafts."""
    scopes = task.scopes()
    has_drafts = any(scope.drafts for scope in scopes)
    found = set()
    for name in filter(task.policy.protected.matches, git.project_files(task.repo)):
        if not any(scope.may_draft(name, task.policy) for scope in scopes):
            folders = [each for each in paths.with_parents(name) if task.policy.protected.matches(f"{each}/")]
            found.add(folders[-1] if folders and not has_drafts else name)
    return sorted(found, key=lambda name: (name.count("/"), name))


def _existing(candidates: list[str]) -> list[str]:
    return unique(realpath(path) for path in candidates if exists(path))

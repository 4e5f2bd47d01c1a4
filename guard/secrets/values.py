"""Collects the secret values of a project, of the home folder and of the environment."""

import os
import re
from itertools import islice
from os.path import dirname, exists, isdir, isfile

from guard import git, layout, policy, state
from guard.repo import Repo
from guard.secrets import credentials, shapes
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import unique

MAX_IN_A_STORE = 50  # a cloud tool keeps its logs and extensions beside its credentials
MAX_IGNORED = 200
MAX_SETTINGS_BYTES = 20_000


def load(repo: Repo | None, afresh: bool = False) -> Json:
    """`origins` says where each value is from, and `files` lists the project's secret files.

    They are collected again when a file in `sources` has changed, or a folder there lists other names.
    """
    name = state.note_of(repo.root if repo else "", "values")
    known = state.recall(name)
    if not afresh and known.get("stamp") == _stamp(known.get("sources", [])):
        return known
    found = _collect(repo)
    found["stamp"] = _stamp(found["sources"])
    found["earlier"] = known.get("origins", {})  # a file that has just lost its key may have a copy
    if found != known:
        state.note(name, found)
    return found


def _stamp(sources: list[str]) -> list[object]:
    return [sorted(os.listdir(each)) if isdir(each) else paths.stamp([each]) for each in sources]


def _collect(repo: Repo | None) -> Json:
    roots = unique([repo.root, repo.main_root()]) if repo else []
    if repo:
        roots += [repo.path(name) for name in re.findall(r"path = (.+)", repo.text(".gitmodules"))]
    files = []
    settings = []
    for root in filter(lambda root: exists(f"{root}/.git"), roots):
        files += secret_files(root)
        settings += _ignored_settings(root)
    for store in credentials.existing():
        settings += [store] if isfile(store) else islice(paths.files_under(store), MAX_IN_A_STORE)
    origins: dict[str, str] = {}
    for path in unique(files + settings):
        text = credentials.text_of(path)
        shown = paths.relative(path, roots[0]) if roots else None
        template = credentials.text_of(f"{path}.example")
        for name, value in shapes.in_file(text, only_named=path not in files):
            if not (value in template and shapes.is_words(value)):
                origins.setdefault(value, f"{name or 'a value'} in {shown or paths.from_home(path)}")
    policies = [f"{root}/{layout.POLICIES}/protected-files.yaml" for root in roots]
    sources = {*roots, *policies, *files, *map(dirname, files), *settings}
    return {"origins": origins, "files": files, "sources": sorted(sources)}


def secret_files(root: str) -> list[str]:
    """The files, ignored ones too, that the policy calls secret."""
    patterns = [f"--exclude={pattern}" for pattern in policy.usable(Repo(root)).secrets.patterns]
    installed = [f":(exclude,glob)**/{name}/**" for name in sorted(paths.INSTALLED)]
    listing = ["--cached", "--others", "--ignored", *patterns, "--", ".", *installed]
    return [f"{root}/{name}" for name in git.names(root, "ls-files", *listing)] if patterns else []


def _ignored_settings(root: str) -> list[str]:
    """The small ignored files in which most lines are `NAME=value`."""
    ignored = git.names(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored.sort(key=lambda name: name.count("/"))
    found = []
    for name in ignored[:MAX_IGNORED]:
        path = f"{root}/{name}"
        is_small = isfile(path) and os.path.getsize(path) < MAX_SETTINGS_BYTES
        rows = re.findall(r"(?m)^\s*[^\s#;\[].*", credentials.text_of(path) if is_small else "")
        if 2 * sum(bool(re.match(r"\s*(export )?[\w.-]+ *=", row)) for row in rows) > len(rows):
            found.append(path)
    return found


def of_environment() -> dict[str, str]:
    """Each secret in a variable, which may hold a whole key or JSON file, with its origin."""
    found = {}
    for name, text in os.environ.items():
        if shapes.is_credential(name, text):
            is_file = "\n" in text or text.startswith(("{", "-----"))
            for _, value in shapes.in_file(text if is_file else f"{name}='{text}'", only_named=True):
                found[value] = f"the variable {name}"
    return found

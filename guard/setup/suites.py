"""Finds a project's test commands, for `test-commands.md`."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from guard.repo import Repo
from guard.setup import kit
from guard.util import paths
from guard.util.json_objects import load_object

FILE = ".ai/context/test-commands.md"
MANIFESTS = {
    "Python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"),
    "Node": ("package.json",),
    "Go": ("go.mod",),
    "Rust": ("Cargo.toml",),
    "Swift": ("Package.swift",),
}
COMMANDS = {"Go": "go test ./...", "Rust": "cargo test --workspace", "Swift": "swift test"}
MANAGERS = {"uv": "uv run --frozen python", "poetry": "poetry run python"}
NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
MAKE_TEST = re.compile(r"^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])", re.MULTILINE)
PYTHON_TEST = re.compile(r"(^|/)(test_\w*|\w+_test|tests)\.py$")
# Swift and Xcode start a sandbox of their own, which macOS refuses inside another.
APPLE = re.compile(r"(^|/)Package\.swift$|\.xcodeproj/")
FOREIGN = re.compile(
    r"(^|/)(\.[^/]*|docs?|examples?|fixtures|tests?|testdata|vendor|third_party|node_modules)/"
)


class Suite(NamedTuple):
    name: str
    folder: str  # empty for the root
    command: str
    is_sandboxed: bool


def propose(repo: Repo, files: list[str]) -> str:
    """The text of test-commands.md."""
    header = "# Test commands\n\n<!-- Each check is a `##` heading and one command. -->\n"
    return header + "".join(map(_section, _find(repo, files)))


def _section(suite: Suite) -> str:
    heading = suite.name
    command = suite.command
    if suite.folder:
        heading += f" in {suite.folder}\n\nPaths: /{suite.folder.replace(' ', '?')}/"
        command = f"cd {shlex.quote(suite.folder)} && {command}"
    if not suite.is_sandboxed:
        heading += "\n\nSandbox: off"
    return f"\n## {heading}\n\n```sh\n{command}\n```\n"


def are_missing(repo: Repo) -> bool:
    text = re.sub(r"<!--.*?-->", "", repo.text(FILE), flags=re.DOTALL)
    return not re.search(r"^ *## ", text, re.MULTILINE)


def _find(repo: Repo, files: list[str]) -> Iterator[Suite]:
    """The project's own `make test`, or else a suite for each folder that has a language's manifest."""
    if MAKE_TEST.search(paths.text(kit.makefile(repo))):
        yield Suite("Tests", "", "make test", is_sandboxed=not any(map(APPLE.search, files)))
        return
    for language, manifests in MANIFESTS.items():
        own = [name for name in files if os.path.basename(name) in manifests and not FOREIGN.search(name)]
        folders = {os.path.dirname(name) for name in own}
        if language == "Python" and not folders:  # it needs no manifest
            folders = {""}
        covered: list[str] = []
        for folder in sorted(folders):
            # `go test ./...` stops at the edge of a module; the others reach a workspace's members.
            if language != "Go" and any(not outer or paths.relative(folder, outer) for outer in covered):
                continue
            if command := _command(language, repo, folder, files):
                covered.append(folder)
                yield Suite(f"{language} tests", folder, command, is_sandboxed=language != "Swift")


def _command(language: str, repo: Repo, folder: str, files: list[str]) -> str | None:
    if language == "Python":
        prefix = os.path.join(folder, "")
        inside = [name.removeprefix(prefix) for name in files if name.startswith(prefix)]
        return _python_command(repo.path(folder), inside)
    if language == "Node":
        return _node_command(repo, folder, files)
    return COMMANDS[language]


def _node_command(repo: Repo, folder: str, files: list[str]) -> str | None:
    package = load_object(repo.read(os.path.join(folder, "package.json"))) or {}
    scripts = package.get("scripts")
    if not isinstance(scripts, dict) or "test" not in scripts:
        return None
    if "no test specified" in str(scripts["test"]):  # what `npm init` writes
        return None
    for lock, runner in NODE_RUNNERS.items():
        if lock in files or f"{folder}/{lock}" in files:
            return f"{runner} test"
    return "npm test"


def _python_command(folder: str, files: list[str]) -> str | None:
    """A command for Django, pytest or unittest. `files` are relative to the folder."""
    tests = list(filter(PYTHON_TEST.search, files))
    if not tests:
        return None
    python = _interpreter(folder, files)
    if any(name.startswith("src/") and name.endswith(".py") for name in files):
        python = f"PYTHONPATH=src {python}"
    names_pytest = any("pytest" in paths.text(f"{folder}/{name}") for name in MANIFESTS["Python"])
    if "manage.py" in files and not names_pytest:
        return f"{python} manage.py test"
    sources = (paths.text(f"{folder}/{name}") for name in tests)
    if names_pytest or any("pytest" in source or "TestCase" not in source for source in sources):
        return f"{python} -m pytest -q"
    command = f"{python} -m unittest discover"
    start = os.path.commonpath([os.path.dirname(name) for name in tests])
    if start and f"{start}/__init__.py" not in files:
        command += f" -s {shlex.quote(start)}"
    if not all(os.path.basename(name).startswith("test") for name in tests):
        command += " -p '*test*.py'"
    return command


def _interpreter(folder: str, files: list[str]) -> str:
    for tool, python in MANAGERS.items():
        if f"{tool}.lock" in files and shutil.which(tool):
            return python
    for python in (".venv/bin/python", "venv/bin/python"):
        if os.path.exists(f"{folder}/{python}"):
            return python
    return "python3"

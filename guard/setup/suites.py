"""Finds a project's test commands, for `test-commands.md`."""

import os
import re
import shlex
import shutil

from guard import paths
from guard.json_objects import load_object
from guard.repo import Repo
from guard.setup import kit

FILE = ".ai/context/test-commands.md"
MANIFESTS = {
    "Python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"),
    "Node": ("package.json",),
    "Go": ("go.mod",),
    "Rust": ("Cargo.toml",),
    "Swift": ("Package.swift",),
}
FIXED = {"Go": "go test ./...", "Rust": "cargo test --workspace", "Swift": "swift test"}
MANAGERS = {"uv": "uv run --frozen python", "poetry": "poetry run python"}
NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
MAKE_TEST = re.compile(r"^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])", re.MULTILINE)
PYTHON_TEST = re.compile(r"(^|/)(test_\w*|\w+_test|tests)\.py$")
# Swift and Xcode start a sandbox of their own, which macOS refuses inside another.
APPLE = re.compile(r"(^|/)Package\.swift$|\.xcodeproj/")
FOREIGN = re.compile(
    r"(^|/)(\.[^/]*|docs?|examples?|fixtures|tests?|testdata|vendor|third_party|node_modules)/"
)


def propose(repo: Repo, files: list[str]) -> str:
    """The text of test-commands.md."""
    text = "# Test commands\n\n<!-- Each check is a `##` heading and one command. -->\n"
    for name, folder, command in _checks(repo, files):
        heading = f"{name} in {folder}\n\nPaths: /{folder.replace(' ', '?')}/" if folder else name
        if name.startswith("Swift") or (not folder and name == "Tests" and any(map(APPLE.search, files))):
            heading += "\n\nSandbox: off"
        command = f"cd {shlex.quote(folder)} && {command}" if folder else command
        text += f"\n## {heading}\n\n```sh\n{command}\n```\n"
    return text


def are_missing(repo: Repo) -> bool:
    text = re.sub(r"<!--.*?-->", "", repo.text(FILE), flags=re.DOTALL)
    return not re.search(r"^ *## ", text, re.MULTILINE)


def _checks(repo: Repo, files: list[str]) -> list[tuple[str, str, str]]:
    """Each check's name, folder and command. A project that has its own `make test` has said how it tests."""
    if MAKE_TEST.search(paths.text(kit.makefile(repo))):
        return [("Tests", "", "make test")]
    checks = []
    for language, manifests in MANIFESTS.items():
        own = [name for name in files if os.path.basename(name) in manifests and not FOREIGN.search(name)]
        covered: list[str] = []
        folders = {os.path.dirname(name) for name in own}
        if language == "Python" and not folders:  # it needs no manifest
            folders = {""}
        for folder in sorted(folders):
            # `go test ./...` stops at the edge of a module; the others reach a workspace's members.
            if language != "Go" and any(not outer or paths.relative(folder, outer) for outer in covered):
                continue
            if command := _command(language, repo, folder, files):
                covered.append(folder)
                checks.append((f"{language} tests", folder, command))
    return checks


def _command(language: str, repo: Repo, folder: str, files: list[str]) -> str | None:
    if language == "Python":
        inside = [name for each in files if (name := paths.relative(each, folder) if folder else each)]
        return _python(repo.path(folder), inside)
    if language != "Node":
        return FIXED[language]
    package = load_object(repo.read(os.path.join(folder, "package.json"))) or {}
    scripts = package.get("scripts")
    if not isinstance(scripts, dict) or "no test specified" in str(scripts.get("test", "no test specified")):
        return None
    runners = [runner for lock, runner in NODE_RUNNERS.items() if {lock, f"{folder}/{lock}"} & set(files)]
    return f"{runners[0] if runners else 'npm'} test"


def _python(folder: str, files: list[str]) -> str | None:
    if not (tests := [name for name in files if PYTHON_TEST.search(name)]):
        return None
    managed = [run for tool, run in MANAGERS.items() if f"{tool}.lock" in files and shutil.which(tool)]
    own = [
        python for python in (".venv/bin/python", "venv/bin/python") if os.path.exists(f"{folder}/{python}")
    ]
    python = [*managed, *own, "python3"][0]
    if any(name.startswith("src/") and name.endswith(".py") for name in files):
        python = f"PYTHONPATH=src {python}"
    configured = any("pytest" in paths.text(f"{folder}/{name}") for name in MANIFESTS["Python"])
    if "manage.py" in files and not configured:
        return f"{python} manage.py test"
    sources = [paths.text(f"{folder}/{name}") for name in tests]
    if configured or not all("TestCase" in source and "pytest" not in source for source in sources):
        return f"{python} -m pytest -q"
    start = os.path.commonpath([os.path.dirname(name) for name in tests])
    where = f" -s {shlex.quote(start)}" if start and f"{start}/__init__.py" not in files else ""
    pattern = "" if all(os.path.basename(name).startswith("test") for name in tests) else " -p '*test*.py'"
    return f"{python} -m unittest discover{where}{pattern}"

"""The files that `guard init` proposes to a project: its policy, its routing and its test commands."""

import json
import os
import re
import shlex
import shutil
from os.path import basename, dirname, join

from guard import git, layout, settings
from guard.repo import Repo
from guard.secrets import credentials, shapes
from guard.util import paths
from guard.util.patterns import Patterns

PROTECTED = """.github/actions/ CODEOWNERS .circleci/ .buildkite/ Jenkinsfile azure-pipelines.yml
bitbucket-pipelines.yml .pre-commit-config.yaml .husky/ lefthook.yml **/db/migrate/ **/alembic/versions/
Migrations/ *.tf *.entitlements"""
BOTS = {
    "dependabot[bot]": r"\.github/dependabot\.ya?ml",
    "renovate[bot]": r"(\.github/|\.)?renovate(rc)?(\.json[5c]?)?",
}
FOR_SHOW = (
    r"(?i)[._-](example|sample|template|dist|defaults)(\.[^/]*)?$"
    r"|(^|/)(tests?|__tests__|spec|testdata|fixtures|examples?)/(?!.*\.env$)"
)
FOREIGN = r"(^|/)(\.[^/]*|docs?|examples?|fixtures|tests?|testdata|vendor|third_party|node_modules)/"
HEADER = "# A key that is left out has guard's default.\nversion: 1\n"
CHECKS_HEADER = "# Test commands\n\n<!-- Each check is a `##` heading and one command. -->\n"
ATTRIBUTES = """\
/tasks/*/*.json linguist-generated
/tasks/*/*.md linguist-generated
/tasks/*/*-approved linguist-generated
/tasks/*/*-waived linguist-generated
"""
TEST_TARGET = r"(?m)^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])"
PYTHON_PROJECT = r"pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|(tox|pytest)\.ini"
PYTHON_TEST = r"(test_\w*|\w+_test|tests)\.py"
# A language, the file that marks a project, what that must hold, and the command. The first to fit counts.
SUITES = (
    ("Python", PYTHON_PROJECT, "pytest", "-m pytest -q"),
    ("Python", r"manage\.py", "", "manage.py test"),
    ("Python", PYTHON_PROJECT, "", ""),
    ("Node", r"package\.json", r'"test"\s*:\s*"(?!echo)', "npm test"),
    ("Go", r"go\.mod", "", "go test ./..."),
    ("Rust", r"Cargo\.toml", "", "cargo test --workspace"),
    ("Swift", r"Package\.swift", "", "swift test"),
)
NODE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}


def files(repo: Repo) -> dict[str, str]:
    names = git.project_files(repo)
    found = {
        ".ai/.gitattributes": ATTRIBUTES,
        f"{layout.POLICIES}/protected-files.yaml": _protected_files(repo, names),
        layout.CHECKS: CHECKS_HEADER + _checks(repo, names),
    }
    installed = list(filter(shutil.which, ("claude", "codex")))
    if len(installed) < 2:
        found[f"{layout.POLICIES}/routing.yaml"] = _routing(*installed)
    if "biome.json" in names or "biome.jsonc" in names:
        found[".ai/biome.json"] = '{ "root": false, "formatter": { "enabled": false } }\n'
    return found


def makefile(repo: Repo) -> str:
    """By its exact name, also where the file system folds case."""
    return next((name for name in layout.MAKEFILES if name in os.listdir(repo.root)), "Makefile")


def _protected_files(repo: Repo, names: list[str]) -> str:
    default = settings.starter("protected-files")
    protected = [pattern for pattern in PROTECTED.split() if any(map(Patterns([pattern]).matches, names))]
    secrets = filter(Patterns(default["secrets"]).matches, names)
    harmless = ["!/" + re.sub(r"([*?\[])", r"[\1]", name) for name in secrets if _is_harmless(repo, name)]
    bots = [bot for bot, config in BOTS.items() if any(map(re.compile(config).fullmatch, names))]
    text = HEADER + _yaml_list("protected", default["protected"] + protected)
    return text + _yaml_list("extend_secrets", harmless) + _yaml_list("trusted_authors", bots)


def _yaml_list(key: str, items: list[str]) -> str:
    rows = "".join(f"  - {json.dumps(item, ensure_ascii=False)}\n" for item in items)
    return f"{key}:\n{rows}" if rows else ""


def _is_harmless(repo: Repo, name: str) -> bool:
    """Whether a file with a secret's name is there for show, or holds text and no secret."""
    if re.search(FOR_SHOW, name):
        return True
    text = credentials.text_of(repo.path(name))
    may_get_one = re.fullmatch(r"\.env(.*\.local|\.prod.*)?", basename(name))
    return bool(text) and not may_get_one and not any(shapes.in_file(text))


def _routing(provider: str = "human") -> str:
    """On a machine that lacks a CLI, the other one, or else a person, takes every role."""
    text = f"# Delete this file once both `claude` and `codex` are installed.\n{HEADER}roles:\n"
    for role in ("planner", "implementer", "reviewer", "fixer"):
        effort = ", effort: xhigh" if role == "reviewer" and provider != "human" else ""
        text += f"  {role}: {{provider: {provider}{effort}}}\n"
    return text


def _checks(repo: Repo, names: list[str]) -> str:
    """The project's own `make test`, or else a check for each folder that holds a project."""
    if re.search(TEST_TARGET, repo.text(makefile(repo))):
        return _section("Tests", "", "make test")
    own = sorted((name for name in names if not re.search(FOREIGN, name)), key=dirname)
    covered: dict[str, list[str]] = {}
    text = ""
    for language, marker, holding, command in SUITES:
        outer = covered.setdefault(language, [])
        for name in own:
            if not (re.fullmatch(marker, basename(name)) and re.search(holding, repo.text(name))):
                continue
            folder = dirname(name)
            # `go test ./...` stops at the edge of a module; the others reach a workspace's members.
            if language == "Go" or not paths.is_within(repo.path(folder), outer):
                outer.append(repo.path(folder))
                text += _section(f"{language} tests", folder, _fitted(repo, names, folder, language, command))
    return text or _section("Python tests", "", _fitted(repo, names, "", "Python", ""))


def _fitted(repo: Repo, names: list[str], folder: str, language: str, command: str) -> str:
    """A command with the package manager or the Python that the project uses. Without a test, it is empty."""
    prefix = join(folder, "")
    inside = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    if language != "Python":
        manager = next((tool for lock, tool in NODE.items() if lock in inside + names), "npm")
        return command.replace("npm", manager)
    tests = [name for name in inside if re.fullmatch(PYTHON_TEST, basename(name))]
    if not tests:
        return ""
    return f"{_python(repo, folder, inside)} {command or _runner(repo.path(folder), tests)}"


def _section(heading: str, folder: str, command: str) -> str:
    if not command:
        return ""
    if folder:
        heading += f" in {folder}\n\nPaths: /{folder.replace(' ', '?')}/"
        command = f"cd {shlex.quote(folder)} && {command}"
    if heading.startswith("Swift"):  # it starts a sandbox of its own, which macOS refuses inside another
        heading += "\n\nSandbox: off"
    return f"\n## {heading}\n\n```sh\n{command}\n```\n"


def _runner(folder: str, tests: list[str]) -> str:
    """unittest needs no installing, so it serves wherever it would find every test."""
    for name in tests:
        if name.endswith("_test.py") or "TestCase" not in paths.text(f"{folder}/{name}"):
            return "-m pytest -q"
    start = os.path.commonpath(list(map(dirname, tests)))
    if start and not os.path.exists(f"{folder}/{start}/__init__.py"):
        return f"-m unittest discover -s {shlex.quote(start)}"
    return "-m unittest discover"


def _python(repo: Repo, folder: str, inside: list[str]) -> str:
    """A new worktree has no environment, so the main one's serves. The path makes it test its own code."""
    has_sources = any(name.startswith("src/") and name.endswith(".py") for name in inside)
    path = "PYTHONPATH=src " if has_sources else ""
    if "uv.lock" in inside and shutil.which("uv"):
        return f"{path}uv run --frozen python"
    for environment in (".venv", "venv"):
        python = join(folder, environment, "bin/python")
        if repo.has(python):
            return f'{path}"$(git rev-parse --git-common-dir)"/../{shlex.quote(python)}'
    return f"{path}poetry run python" if "poetry.lock" in inside else f"{path}python3"

"""The files that `guard init` proposes to a project: its policy, its routing and its test commands."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from os.path import basename, dirname

from guard import git, layout, settings
from guard.repo import Repo
from guard.secrets import credentials, shapes
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.patterns import Patterns

PROTECTED = """.github/actions/ CODEOWNERS .circleci/ .buildkite/ Jenkinsfile azure-pipelines.yml
bitbucket-pipelines.yml .pre-commit-config.yaml .husky/ lefthook.yml **/db/migrate/ **/alembic/versions/
Migrations/ *.tf *.entitlements"""
BOTS = {
    "dependabot[bot]": r"\.github/dependabot\.ya?ml",
    "renovate[bot]": r"(\.github/|\.)?renovate(rc)?(\.json[5c]?)?",
}
FOR_SHOW = r"(?i)[._-](example|sample|template|dist|defaults)(\.[^/]*)?$|(^|/)(tests?|__tests__|spec|testdata|fixtures|examples?)/(?!.*\.env$)"
FOREIGN = r"(^|/)(\.[^/]*|docs?|examples?|fixtures|tests?|testdata|vendor|third_party|node_modules)/"
FIXED = {
    ".ai/.gitattributes": "".join(
        f"/tasks/*/{name} linguist-generated\n" for name in ("*.json", "*.md", "*-approved", "*-waived")
    ),
    ".ai/biome.json": '{ "root": false, "formatter": { "enabled": false } }\n',
}
# A language, the file that marks a project, what that must hold, and the test command. The first row that fits counts.
SUITES = (
    (
        "Python",
        r"pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|tox\.ini",
        "pytest",
        "{python} -m pytest -q",
    ),
    ("Python", r"manage\.py", "", "{python} manage.py test"),
    ("Python", r"pyproject\.toml|setup\.py|pytest\.ini|requirements\.txt", "", "{python} -m {runner}"),
    ("Node", r"package\.json", r'"test"\s*:\s*"(?!echo)', "{node} test"),
    ("Go", r"go\.mod", "", "go test ./..."),
    ("Rust", r"Cargo\.toml", "", "cargo test --workspace"),
    ("Swift", r"Package\.swift", "", "swift test"),
)
NODE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
PYTHON = {"uv.lock": "uv run --frozen python", "poetry.lock": "poetry run python"}


def files(repo: Repo) -> dict[str, str]:
    names = git.project_files(repo)
    found = {
        name: text
        for name, text in FIXED.items()
        if "biome" not in name or {"biome.json", "biome.jsonc"} & set(names)
    }
    for name, values in (("protected-files", _protected_files(repo, names)), ("routing", _routing())):
        if values:
            header = "# A key that is left out has guard's default.\n"
            found[f"{layout.POLICIES}/{name}.yaml"] = (
                f"{header}version: 1\n{''.join(map(_yaml, values.items()))}"
            )
    header = "# Test commands\n\n<!-- Each check is a `##` heading and one command. -->\n"
    return found | {layout.CHECKS: header + "".join(_checks(repo, names))}


def _yaml(setting: tuple[str, Json | list[str]]) -> str:
    key, value = setting
    if isinstance(value, dict):
        return f"{key}:\n" + "".join(f"  {name}: {json.dumps(part)}\n" for name, part in value.items())
    return f"{key}:\n" + "".join(f"  - {json.dumps(item, ensure_ascii=False)}\n" for item in value)


def makefile(repo: Repo) -> str:
    """By its exact name, also where the file system folds case."""
    return next((name for name in layout.MAKEFILES if name in os.listdir(repo.root)), "Makefile")


def _protected_files(repo: Repo, names: list[str]) -> Json:
    default = settings.starter("protected-files")
    known = list(filter(Patterns(PROTECTED.split()).matches, names))
    protected = [pattern for pattern in PROTECTED.split() if any(map(Patterns([pattern]).matches, known))]
    harmless = [
        name for name in filter(Patterns(default["secrets"]).matches, names) if _is_harmless(repo, name)
    ]
    found = {
        "protected": default["protected"] + protected,
        "extend_secrets": ["!/" + re.sub(r"([*?\[])", r"[\1]", name) for name in harmless],
        "trusted_authors": [
            bot for bot, config in BOTS.items() if any(re.fullmatch(config, name) for name in names)
        ],
    }
    return {key: value for key, value in found.items() if value}


def _is_harmless(repo: Repo, name: str) -> bool:
    """Whether a file with a secret's name is there for show, or holds text and no secret. `.env` may get one later."""
    text = credentials.text_of(repo.path(name))
    is_plain = (
        text
        and not any(shapes.in_file(text))
        and not re.fullmatch(r"\.env(.*\.local|\.prod.*)?", basename(name))
    )
    return bool(re.search(FOR_SHOW, name) or is_plain) and name.isprintable()


def _routing() -> Json:
    """On a machine that lacks a CLI, the other one, or else a person, takes every role."""
    installed = [name for name in ("claude", "codex") if shutil.which(name)]
    role = {"provider": [*installed, "human"][0]}
    roles = dict.fromkeys(("planner", "implementer", "reviewer", "fixer"), role)
    return (
        {}
        if installed[1:]
        else {"roles": roles | ({"reviewer": role | {"effort": "xhigh"}} if installed else {})}
    )


def _checks(repo: Repo, names: list[str]) -> Iterator[str]:
    """The project's own `make test`, or else a check for each folder that holds a project of some language."""
    if re.search(r"(?m)^([\w.-]+ +)*test( +[\w.-]+)* *::?(?![:=])", repo.text(makefile(repo))):
        yield "\n## Tests\n\n```sh\nmake test\n```\n"
        return
    own = [name for name in names if not re.search(FOREIGN, name)]
    covered: dict[str, list[str]] = {}
    for language, marker, holding, command in SUITES:
        marked = [
            name
            for name in own
            if re.fullmatch(marker, basename(name)) and re.search(holding, repo.text(name))
        ]
        needs_no_marker = "{runner}" in command and not (marked or covered)
        for folder in [""] if needs_no_marker else sorted(set(map(dirname, marked))):
            outer = covered.setdefault(language, [])
            # `go test ./...` stops at the edge of a module; the others reach a workspace's members.
            if language != "Go" and ("" in outer or paths.is_within(folder, outer)):
                continue
            inside = [
                name.removeprefix(f"{folder}/")
                for name in names
                if not folder or name.startswith(f"{folder}/")
            ]
            if language != "Python" or _runner(repo.path(folder), inside):
                outer.append(folder)
                node = next((tool for lock, tool in NODE.items() if lock in inside + names), "npm")
                yield _section(
                    language,
                    folder,
                    command.format(
                        node=node,
                        python=_python(repo, folder, inside),
                        runner=_runner(repo.path(folder), inside),
                    ),
                )


def _section(language: str, folder: str, command: str) -> str:
    heading = f"{language} tests"
    if folder:
        heading += f" in {folder}\n\nPaths: /{folder.replace(' ', '?')}/"
        command = f"cd {shlex.quote(folder)} && {command}"
    if language == "Swift":  # it starts a sandbox of its own, which macOS refuses inside another
        heading += "\n\nSandbox: off"
    return f"\n## {heading}\n\n```sh\n{command}\n```\n"


def _runner(folder: str, inside: list[str]) -> str:
    tests = [name for name in inside if re.search(r"(^|/)(test_\w*|\w+_test|tests)\.py$", name)]
    if not tests or any("TestCase" not in paths.text(f"{folder}/{name}") for name in tests):
        return "pytest -q" if tests else ""
    start = os.path.commonpath(list(map(dirname, tests)))
    return "unittest discover" + (
        f" -s {shlex.quote(start)}" if start and f"{start}/__init__.py" not in inside else ""
    )


def _python(repo: Repo, folder: str, inside: list[str]) -> str:
    """A new worktree has no environment, so the main one's serves. The path makes it test the worktree's code."""
    found = [python for lock, python in PYTHON.items() if lock in inside and shutil.which(python.split()[0])]
    for name in (os.path.join(folder, venv, "bin/python") for venv in (".venv", "venv")):
        found += [f'"$(git rev-parse --git-common-dir)"/../{shlex.quote(name)}'] if repo.has(name) else []
    has_sources = any(name.startswith("src/") and name.endswith(".py") for name in inside)
    return ("PYTHONPATH=src " if has_sources else "") + [*found, "python3"][0]

"""The names of guard's files in a repository, and the package's defaults that stand in for a missing one."""

import os

from guard.util import paths
from guard.util.patterns import wildmatch

PACKAGE = os.path.dirname(os.path.realpath(__file__))
# The wheel ships the kit inside the package; in a source checkout it is the checkout's own `.ai`.
STARTER = f"{PACKAGE}/starter" if os.path.isdir(f"{PACKAGE}/starter") else f"{os.path.dirname(PACKAGE)}/.ai"

POLICIES = ".ai/policies"
TASKS = ".ai/tasks"
ALLOWANCES = ".ai/allowances"
WIRING = "wiring"  # in the store: what the hook has seen of the gates' files
BASE_BRANCHES = ("main", "master")  # in the order that they are tried
WORKFLOW = ".github/workflows/guard.yml"
CLIENT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order that Make looks for them
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
PRETTIER_IGNORE = ".prettierignore"
CURSOR_RULE = ".cursor/rules/guard-final-review.mdc"
# What `guard init` may write besides guard's own files.
ADOPTION = (
    WORKFLOW,
    *MAKEFILES,
    ".gitignore",
    PRE_COMMIT_CONFIG,
    PRETTIER_IGNORE,
    ".husky/pre-commit",
    ".husky/pre-push",
    CURSOR_RULE,
)

NOTES = ("files.md", "tests.md", "done.md")
DECISIONS = ("plan-approved", "review-waived", "tests-waived")
REVIEWS = ("review.json", "review-waived")  # either shows that a task was reviewed
COMMITTED = ("task.md", "plan.json", "review.json", "test-result.json", "final-report.md", *NOTES, *DECISIONS)
ANSWERS = "*.answer.json"
UNCOMMITTED = (
    ".gitignore",
    "state.json",
    "plan-review.json",
    "implementation.json",
    "fix-report.json",
    "diff.patch",
    "diff-stat.txt",
    "changed-files.txt",
    "*.log",
    "*.prompt.md",
    "*.partial",
    ANSWERS,
)


def starter(name: str) -> bytes | None:
    """The starter kit's version of a file under `.ai/`."""
    return paths.read(f"{STARTER}/{name.removeprefix('.ai/')}")


def defaults() -> dict[str, str]:
    """Each default that a project can replace, by its name there, with its path in the package."""
    folders = ("agents", "context", "evals", "policies", "schemas")
    files = sorted(path for folder in folders for path in paths.files_under(f"{STARTER}/{folder}"))
    found = {f".ai/{paths.relative(path, STARTER)}": path for path in files}
    # Policies and records are always held to the package's schemas.
    for name in [*os.listdir(f"{STARTER}/policies"), "records", "worker"]:
        found.pop(f".ai/schemas/{name.removesuffix('.yaml')}.schema.json", None)
    return found | {CURSOR_RULE: f"{STARTER}/templates/guard-final-review.mdc"}


def task_file(path: str) -> tuple[str, str]:
    """The task id and file name of a path directly within a task's folder, or two empty strings."""
    task, _, name = (paths.relative(path, TASKS) or "").partition("/")
    return (task, name) if name and "/" not in name else ("", "")


def is_allowance(path: str) -> bool:
    return os.path.dirname(path) == ALLOWANCES and path.endswith(".json")


def is_record(path: str) -> bool:
    """Whether a path is evidence that is committed beside a change, and so no part of it."""
    return path.startswith(".ai/") and (task_file(path)[1] in COMMITTED or is_allowance(path))


def is_working_file(path: str) -> bool:
    """Whether a path is one of a task's files that git ignores."""
    name = task_file(path)[1]
    return bool(name) and any(wildmatch(pattern, name) for pattern in UNCOMMITTED)


def is_own(path: str) -> bool:
    """Whether a path is one of guard's own files, which are protected whatever the policy says."""
    if path.startswith(".ai/"):
        return not (path.startswith(f"{TASKS}/") or is_allowance(path))
    # A link put in place of a settings folder would supply the settings.
    return path == ".ai" or any(path.rstrip("/") in (own, os.path.dirname(own)) for own in CLIENT_SETTINGS)

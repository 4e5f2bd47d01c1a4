"""The names of guard's files in a repository, and the package's defaults that stand in for a missing one."""

import sys
from os.path import dirname, isdir, realpath

from guard.util import paths

PACKAGE = dirname(realpath(__file__))
# The wheel ships the kit inside the package; in a source checkout it is the checkout's own `.ai`.
STARTER = f"{PACKAGE}/starter" if isdir(f"{PACKAGE}/starter") else f"{dirname(PACKAGE)}/.ai"

POLICIES = ".ai/policies"
TASKS = ".ai/tasks"
ALLOWANCES = ".ai/allowances"
CHECKS = ".ai/context/test-commands.md"
STAGES = """task plan approve implement choose capture-diff review fix test report run status done abandon
queue work service""".split()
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
    ".husky/commit-msg",
    ".husky/pre-push",
    CURSOR_RULE,
)

NOTES = ("files.md", "tests.md", "done.md")
DECISIONS = ("plan-approved", "review-waived", "tests-waived")
RECORDS = ("task.md", "plan.json", "review.json", "test-result.json", *DECISIONS)
COMMITTED = (*RECORDS, "final-report.md", *NOTES)
ANSWERS = "*.answer.json"
UNCOMMITTED = f""".gitignore state.json plan-review.json phase-review.json implementation.json fix-report.json
diff.patch diff-stat.txt changed-files.txt phase-review-waived *.log *.prompt.md *.partial
{ANSWERS}""".split()


def command(*words: str) -> list[str]:
    """The words that run this installation of guard. With `-I`, no module of a project can shadow it."""
    return [sys.executable, "-I", f"{PACKAGE}/__main__.py", *words]


def starter(name: str) -> bytes | None:
    """The starter kit's version of a file under `.ai/`."""
    return paths.read(f"{STARTER}/{name.removeprefix('.ai/')}")


def task_file(path: str) -> tuple[str, str]:
    """The task id and file name of a path directly within a task's folder, or two empty strings."""
    task, _, name = (paths.relative(path, TASKS) or "").partition("/")
    return (task, name) if name and "/" not in name else ("", "")


def is_allowance(path: str) -> bool:
    return dirname(path) == ALLOWANCES and path.endswith(".json")


def is_record(path: str) -> bool:
    """Whether a path is evidence that is committed beside a change, and so no part of it."""
    return path.startswith(".ai/") and (task_file(path)[1] in COMMITTED or is_allowance(path))


def is_own(path: str) -> bool:
    """Whether a path is one of guard's own files, which are protected whatever the policy says."""
    if path.startswith(".ai/"):
        return not (path.startswith(f"{TASKS}/") or is_allowance(path))
    # A link put in place of a settings folder would supply the settings.
    return path == ".ai" or any(path.rstrip("/") in (own, dirname(own)) for own in CLIENT_SETTINGS)

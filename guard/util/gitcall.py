"""How git is started. `git.py` has the questions; the hook's own few are spared that module's imports."""

import os
from collections.abc import Mapping, Sequence

from guard.errors import GuardError

# Git sets these for its hooks. A child that inherits them works on the wrong repository or index.
LEAKED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_LITERAL_PATHSPECS",  # from `git --literal-pathspecs`; a pathspec's magic would then match nothing
)
# A file-system monitor is a program from the repository's settings; the other two change what git prints.
SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false")


def environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in LEAKED}
    # Gemini CLI empties core.hooksPath for each command. The keys are numbered, so this one is renamed.
    for name, key in env.items():
        is_hooks_path = name.startswith("GIT_CONFIG_KEY_") and key.lower() == "core.hookspath"
        if is_hooks_path and not env.get(name.replace("KEY", "VALUE")):
            env[name] = "guard.unused"
    return env


def command(args: Sequence[str]) -> list[str]:
    words = ["git", "--no-replace-objects"]  # a replace ref swaps any object
    for setting in SETTINGS:
        words += ["-c", setting]
    return [*words, *args]


def outputs(root: str, *questions: Sequence[str]) -> list[str]:
    """Run these git commands side by side, and return what each printed. A failure is an error."""
    started = [_start(root, args, {}) for args in questions]
    answers = []
    for args, process in zip(questions, started, strict=True):
        if (answer := _finish(*process)) is None:
            raise GuardError(f"`git {args[0]}` failed in {root}. Run it there to see why.")
        answers.append(answer)
    return answers


def query(folder: str, *args: str, env: Mapping[str, str] | None = None) -> str:
    """A question that the hook puts about a command. Where git says no, the answer is empty."""
    return _finish(*_start(folder, args, env or {})) or ""


def names_from(folder: str, *args: str) -> list[str]:
    """The distinct names that one of the hook's questions lists. No filter or hook of the project runs."""
    settings = ["core.hooksPath=/dev/null", "diff.autoRefreshIndex=false", "diff.relative=false"]
    if args[0] in ("diff", "diff-index", "diff-files"):  # these may look into the work tree's files
        filters = query(folder, "config", "--name-only", "--get-regexp", r"^filter\.").splitlines()
        settings += [f"{key}=" for key in filters]
    output = query(folder, *(word for setting in settings for word in ("-c", setting)), *args)
    return list(dict.fromkeys(filter(None, output.split("\0"))))


def _start(folder: str, args: Sequence[str], env: Mapping[str, str]) -> tuple[int, int]:
    """The process and the pipe of its output. Importing `subprocess` would take as long as Python's start."""
    argv = command(["-C", folder, "--no-optional-locks", *args])
    pipe, its_end = os.pipe()
    actions = [
        (os.POSIX_SPAWN_DUP2, its_end, 1),
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        return os.posix_spawnp(argv[0], argv, environment() | dict(env), file_actions=actions), pipe
    finally:
        os.close(its_end)


def _finish(pid: int, pipe: int) -> str | None:
    """What a process printed, or None if it failed."""
    with open(pipe, "rb") as output:
        printed = os.fsdecode(output.read())
    return None if os.waitpid(pid, 0)[1] else printed

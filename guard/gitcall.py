"""How git is started. `git.py` has the questions; the hook's own few are spared that module's imports."""

import os

from guard.errors import GuardError
from guard.hints import Sequence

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
    started = [_start(command(["-C", root, "--no-optional-locks", *args])) for args in questions]
    answers = []
    for args, (pid, pipe) in zip(questions, started, strict=True):
        with open(pipe, "rb") as output:
            answers.append(os.fsdecode(output.read()))
        if os.waitpid(pid, 0)[1]:
            raise GuardError(f"`git {args[0]}` failed in {root}. Run it there to see why.")
    return answers


def _start(argv: list[str]) -> tuple[int, int]:
    """The process and the pipe of its output. Importing `subprocess` would take as long as Python's start."""
    pipe, its_end = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, its_end, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    try:
        return os.posix_spawnp(argv[0], argv, environment(), file_actions=actions), pipe
    finally:
        os.close(its_end)

"""The one way to start git, and the questions about refs and settings that every part asks.

A failure is an error. Only `ask` takes git's exit status 1, which means "no", for an answer.
"""

import io
import os
from collections.abc import Iterable

from guard.errors import GuardError
from guard.util.text import unique

# Git sets these for its hooks. A child that inherits them works on the wrong repository or index.
LEAKED = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR GIT_OBJECT_DIRECTORY"
LEAKED += " GIT_LITERAL_PATHSPECS"
# A replace ref swaps any object, and a file-system monitor is a program from the repository's settings.
OPTIONS = "--no-replace-objects --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false"
OPTIONS += " -c log.showSignature=false -c core.safecrlf=false"
SECONDS = 600

Folder = str | os.PathLike[str]  # such as a `Repo`


def environment() -> dict[str, str]:
    """This process's variables, without those that would mislead git."""
    env = {name: value for name, value in os.environ.items() if name not in LEAKED.split()}
    return env | dict.fromkeys(settings_named("core.hookspath", ""), "guard.unused")


def settings_named(start: str, value: str | None = None) -> list[str]:
    """The numbered variables that give git a setting. Renaming one's key is the way to drop it."""
    keys = [name for name in os.environ if name.startswith("GIT_CONFIG_KEY_")]
    named = [name for name in keys if os.environ[name].lower().startswith(start)]
    return [name for name in named if value in (None, os.environ.get(name.replace("KEY", "VALUE"), ""))]


def output(
    root: Folder, *args: str, stdin: bytes = b"", seconds: float = SECONDS, no: int = 0, **env: str
) -> bytes:
    """What git prints. The exit status `no` is no failure."""
    import subprocess  # most calls of the agent's hook start no git

    argv = ["git", "-C", os.fspath(root), *OPTIONS.split(), *args]
    env = environment() | env
    try:
        done = subprocess.run(argv, input=stdin, capture_output=True, env=env, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise GuardError(f"`git {args[0]}` took over {seconds:g} seconds in {argv[2]}.") from None
    if done.returncode not in (0, no):
        raise GuardError(f"`git {args[0]}` failed: {os.fsdecode(done.stderr or done.stdout).strip()}")
    return done.stdout


def run(root: Folder, *args: str, stdin: str = "", seconds: float = SECONDS, **env: str) -> str:
    printed = output(root, *args, stdin=os.fsencode(stdin), seconds=seconds, no=0, **env)
    return os.fsdecode(printed).removesuffix("\n")


def ask(root: Folder, *args: str, stdin: str = "") -> str:
    """As `run`, for a command that may find nothing."""
    return os.fsdecode(output(root, *args, stdin=os.fsencode(stdin), no=1)).removesuffix("\n")


def names(root: Folder, command: str, *args: str) -> list[str]:
    """What a command such as `ls-files` lists."""
    return run(root, command, "-z", *args).split("\0")[:-1]


def commit(root: Folder, ref: str) -> str:
    """The commit that a name leads to, or an empty string."""
    return ask(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")


def config(root: Folder, key: str) -> str:
    return ask(root, "config", "--get", key)


def unset(root: Folder, key: str, value: str = "") -> None:
    """Remove a setting, or one of its values. One that is not set is no error."""
    which = ["--fixed-value", "--unset-all", key, value] if value else ["--unset-all", key]
    output(root, "config", "--local", *which, no=5)


def is_ancestor(root: Folder, older: str, newer: str) -> bool:
    return bool(commit(root, older)) and not run(root, "rev-list", "-1", older, f"^{newer}", "--")


def contents(root: Folder, objects: Iterable[str], *options: str) -> dict[str, bytes]:
    """The content of each blob that exists among these ids, or names such as `HEAD:README.md`."""
    wanted = unique(objects)
    listed = os.fsencode("".join(f"{each}\n" for each in wanted))
    answers = io.BytesIO(output(root, "cat-file", "--batch", *options, stdin=listed) if wanted else b"")
    found = {}
    for name in wanted:
        *kind, size = answers.readline().split()
        if size.isdigit():
            content = answers.read(int(size) + 1)[:-1]
            if kind[-1] == b"blob":
                found[name] = content
    return found


def files_at(root: Folder, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The content of those of these files that a tree has. A link within the tree is followed."""
    found = contents(root, [f"{tree}:{path}" for path in paths if "\n" not in path], "--follow-symlinks")
    return {name.removeprefix(f"{tree}:"): content for name, content in found.items()}


def ignored(root: Folder, paths: list[str]) -> set[str]:
    """Those of these paths that are both untracked and ignored."""
    listed = "".join(f"./{path}\0" for path in paths)  # "./" keeps ":" from starting a pathspec
    found = ask(root, "check-ignore", "-z", "--stdin", stdin=listed) if paths else ""
    return {path.removeprefix("./") for path in found.split("\0")[:-1]}


def project_files(root: Folder) -> list[str]:
    """What git tracks, and what `git add -A` would add."""
    return names(root, "ls-files", "--cached", "--others", "--exclude-standard")

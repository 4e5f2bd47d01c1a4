"""Questions that only git can answer. None of them changes anything or runs the repository's code."""

import os

from guard.hints import Callable
from guard.paths import INSTALLED
from guard.shell.command import Command
from guard.shell.limits import MAX_FILE_BYTES
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, number

PLAIN_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "-z")


class Memory:
    """What the earlier git commands of a tool call have changed. Lists of files are made when needed."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.has_stashed = False
        self.staged: list[Callable[[], list[str]]] = []  # the new files of each `git add`
        self.committed: list[Callable[[], list[str]]] = []
        self.answers: dict[tuple[str, ...], str] = {}


def memory(command: Command) -> Memory:
    kept: Memory = command.reading.memories.setdefault("git", Memory())
    return kept


def folder_of(command: Command) -> str:
    return command.reading.cwd if UNKNOWN in command.cwd else command.cwd


def top_folder(command: Command) -> str:
    folder = folder_of(command)
    while folder != "/" and not os.path.lexists(folder + "/.git"):
        folder = os.path.dirname(folder)
    return command.cwd if folder == "/" else folder


def pathspecs(command: Command, args: Arguments) -> list[str]:
    texts = [command.content(path)() for path in args.all("pathspec-from-file")]
    return args.operands + [line for text in texts for line in text.replace("\0", "\n").splitlines()]


def is_scratch(command: Command) -> bool:
    """Whether git works in a repository that the tool call itself has made, outside any other."""
    if UNKNOWN in command.cwd or any(map(command.env.get, ("GIT_DIR", "GIT_COMMON_DIR"))):
        return False
    folder = command.cwd
    while folder != "/" and not command.exists(folder + "/.git"):
        folder = os.path.dirname(folder)
    made = command.real(folder + "/.git")
    leads_elsewhere = made in command.disk.files or command.exists(made + "/commondir")
    return not (folder == "/" or leads_elsewhere or os.path.lexists(made) or in_repository(command))


def in_repository(command: Command) -> bool:
    return os.path.lexists(top_folder(command) + "/.git")


def alias(command: Command, name: str) -> str:
    """In a folder that does not exist yet, the person's own aliases still hold."""
    there = command if os.path.isdir(command.cwd) else command.but(cwd=command.reading.cwd)
    return _ask(there, "config", "--get", f"alias.{name}").strip()


def branch(command: Command) -> str:
    return _ask(command, "symbolic-ref", "--short", "HEAD").strip()


def full_name(command: Command, revision: str) -> str | None:
    """The ref that a revision names, "" if it names only a commit, and None if it is none."""
    if revision.startswith("-") or not _ask(command, "rev-parse", "--verify", "--quiet", revision):
        return None
    return _ask(command, "rev-parse", "--symbolic-full-name", revision).strip()


def files(command: Command, specs: list[str], *flags: str) -> list[str]:
    """What `git ls-files` lists, without installed files."""
    names = _ask_of_work_tree(command, "ls-files", "-z", *flags, "--", *specs)
    return [name for name in names if INSTALLED.isdisjoint(name.split("/"))]


def untracked(command: Command, specs: list[str], ignored: bool) -> list[str]:
    names = files(command, specs, "--others", *([] if ignored else ["--exclude-standard"]))
    return [os.path.normpath(os.path.join(folder_of(command), name)) for name in names]


def files_in(command: Command, revision: str, specs: list[str]) -> list[str]:
    listing = _ask(command, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", revision, *specs)
    return listing.split("\0")[:-1]


def blob(command: Command, name: str) -> str:
    size = number(_ask(command, "cat-file", "-s", "--", name))
    return _ask(command, "cat-file", "blob", "--", name) if size and size < MAX_FILE_BYTES else UNKNOWN


def changed(command: Command, revision: str, specs: list[str]) -> list[str]:
    """The files that differ from a revision, or from the index. Counting lines makes git compare content."""
    question = ["diff-index" if revision else "diff-files", "--numstat", *PLAIN_DIFF, "--end-of-options"]
    rows = _ask_of_work_tree(command, *question, *revision.split()[:1], "--", *specs)
    return [os.path.join(top_folder(command), row.split("\t", 2)[2]) for row in rows]


def between(command: Command, old: str, new: str) -> list[str]:
    names = _ask(command, "diff-tree", "-r", "--name-only", *PLAIN_DIFF, "--end-of-options", old, new, "--")
    return [os.path.join(top_folder(command), name) for name in names.split("\0")[:-1]]


def in_commits(command: Command, operands: list[str], count: str = "") -> list[str]:
    """The files that these commits and ranges changed. With a `count`, their history is walked."""
    flags = ["--format=", "--name-only", "--no-show-signature", "-m", "--first-parent", *PLAIN_DIFF]
    walk = f"--max-count={count}" if count else "--no-walk"
    return _ask(command, "log", *flags, walk, "--end-of-options", *operands).split("\0")[:-1]


def in_diff(command: Command, operands: list[str], cached: bool) -> list[str]:
    flags = ["--name-only", *PLAIN_DIFF, *(["--cached"] if cached else [])]
    return _ask_of_work_tree(command, "diff", *flags, "--end-of-options", *operands)


def _ask_of_work_tree(command: Command, *args: str) -> list[str]:
    """Looking at files can start filters and hooks, so those are switched off."""
    filters = _ask(command, "config", "--name-only", "--get-regexp", r"^filter\.").splitlines()
    settings = ["core.hooksPath=/dev/null", "diff.autoRefreshIndex=false", *(f"{key}=" for key in filters)]
    return _ask(command, *(word for one in settings for word in ("-c", one)), *args).split("\0")[:-1]


def _ask(command: Command, *args: str) -> str:
    from guard import git

    question, answers = (folder_of(command), *args), memory(command).answers
    if question not in answers and not any(UNKNOWN in arg or "\0" in arg for arg in args):
        command.budget.spend("questions to git")
        answers[question] = git.query(*question)
    return answers.get(question, "")

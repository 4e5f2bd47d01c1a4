"""Questions that only git can answer. None of them changes anything or runs the repository's code."""

import os

from guard.hints import Any
from guard.paths import INSTALLED
from guard.repo import Repo
from guard.shell.command import Command
from guard.shell.escapes import unescape
from guard.shell.limits import MAX_FILE_BYTES
from guard.shell.values import UNKNOWN, number

MAX_COMMITS = 20  # a longer list counts as unknown, so that a loop over it stays cheap to judge
WOULD_REMOVE = "Would remove "
PLAIN_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "-z")


class Memory:
    """What the earlier git commands of a tool call have changed, and what git has answered."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.steps: dict[str, list[Any]] = {}  # by top folder; see history.py
        self.has_moved_head = False
        self.answers: dict[tuple[str, ...], str] = {}


def memory(command: Command) -> Memory:
    kept: Memory = command.reading.memories.setdefault("git", Memory())
    return kept


def folder_of(command: Command) -> str:
    return command.reading.cwd if UNKNOWN in command.cwd else command.cwd


def top_folder(command: Command) -> str:
    return command.disk.nearest(folder_of(command), ".git") or command.cwd


def is_scratch(command: Command) -> bool:
    """Whether git works in a repository that the tool call itself has made, outside any other."""
    if UNKNOWN in command.cwd or any(map(command.env.get, ("GIT_DIR", "GIT_COMMON_DIR"))):
        return False
    if not (top := command.disk.nearest(command.cwd, ".git")):
        return False
    made = command.real(top + "/.git")
    leads_elsewhere = made in command.disk.files or command.exists(made + "/commondir")
    return not (leads_elsewhere or os.path.lexists(made) or Repo.around(command.cwd))


def is_remote(command: Command) -> bool:
    """Whether git works right in a folder that is one of the project's remotes."""
    home = command.but(cwd=command.reading.cwd)
    place = command.real(command.env.get("GIT_DIR", ".")).removesuffix("/.git")
    if (place + "/").startswith(top_folder(home) + "/"):
        return False
    rows = _ask(home, "config", "--get-regexp", r"^remote\..*url$").splitlines()
    folders = [os.path.join(top_folder(home), row.partition(" ")[2].removeprefix("file://")) for row in rows]
    return place in [command.real(folder).removesuffix("/.git") for folder in folders]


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


def untracked(command: Command, specs: list[str], *flags: str) -> list[str]:
    """From the top folder. A folder that is listed as a whole is left out."""
    return [
        name for name in files(command, specs, "--others", "--full-name", *flags) if not name.endswith("/")
    ]


def would_clean(command: Command, flags: list[str], specs: list[str]) -> list[str]:
    """The absolute paths that `git clean -n` lists. Git translates that list, so it is asked in English."""
    language = os.environ.get("LANGUAGE", "")
    os.environ["LANGUAGE"] = "en"
    try:
        lines = _ask(command, "-c", "core.quotePath=false", "clean", "-n", *flags, "--", *specs).split("\n")
    finally:
        os.environ["LANGUAGE"] = language
    names = [line.removeprefix(WOULD_REMOVE) for line in lines if line.startswith(WOULD_REMOVE)]
    names = [unescape(name[1:-1]) if name.startswith('"') else name for name in names]
    return [os.path.normpath(os.path.join(command.folder, name)) for name in names]


def worktree_named(command: Command, name: str) -> str:
    """The folder of a linked work tree, which git also finds by the end of its path."""
    rows = _ask(command, "worktree", "list", "--porcelain").split("\n")
    folders = [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")][1:]
    by_ending = [folder for folder in folders if folder.endswith("/" + name)]
    if len(by_ending) == 1:
        return by_ending[0]
    return command.real(name) if command.real(name) in folders else ""


def has_uncommitted_work(command: Command) -> bool:
    return bool(_ask_of_work_tree(command, "--no-optional-locks", "status", "--porcelain", "-z", "-unormal"))


def staged(top: Command) -> list[tuple[str, str, str]]:
    return _edits(_ask(top, "diff-index", "--cached", *PLAIN_DIFF, "HEAD", "--"))


def since_head(top: Command, revision: str) -> list[tuple[str, str, str]]:
    return _edits(_ask(top, "diff-tree", "-r", *PLAIN_DIFF, "--end-of-options", "HEAD", revision, "--"))


def _edits(output: str) -> list[tuple[str, str, str]]:
    from guard import git

    return list(git.parse_edits(output))


def unstaged(top: Command) -> list[str]:
    """The files that differ from the index. Counting lines makes git compare content."""
    return [row.split("\t", 2)[2] for row in _ask_of_work_tree(top, "diff-files", "--numstat", *PLAIN_DIFF)]


def printed(command: Command, name: str, *words: str) -> str:
    """What a command that only names commits prints. Once HEAD has moved on paper, git cannot tell."""
    if memory(command).has_moved_head:
        return UNKNOWN
    limit = [f"--max-count={MAX_COMMITS + 1}"] if name in ("log", "rev-list") else []
    output = _ask(command, name, *limit, *words)
    return output if 0 < output.count("\n") <= MAX_COMMITS else UNKNOWN


def files_in(command: Command, revision: str, specs: list[str]) -> list[str]:
    listing = _ask(command, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", revision, *specs)
    return listing.split("\0")[:-1]


def blob(command: Command, name: str) -> str:
    size = number(_ask(command, "cat-file", "-s", "--", name))
    return _ask(command, "cat-file", "blob", "--", name) if size and size < MAX_FILE_BYTES else UNKNOWN


def in_commits(command: Command, operands: list[str], count: str = "") -> list[str]:
    """The files that these commits and ranges changed. With a `count`, their history is walked."""
    flags = ["--format=", "--name-only", "-m", "--first-parent", *PLAIN_DIFF]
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

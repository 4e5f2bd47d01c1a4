"""Questions that only git can answer. None of them changes anything or runs the repository's code."""

import os

from guard.effects import RUN
from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.limits import MAX_FILE_BYTES
from guard.predict.shell.values import UNKNOWN, nth, number
from guard.repo import Repo
from guard.util import gitcall
from guard.util.paths import INSTALLED

MAX_COMMITS = 20  # a longer list counts as unknown, so that a loop over it stays cheap to judge
MOVE_HEAD = ("commit", "reset", "switch", "merge", "pull", "rebase", "revert", "cherry-pick", "am")
IN_ENGLISH = {"LANGUAGE": "en"}  # git translates what `clean -n` lists
WOULD_REMOVE = "Would remove "
NAMES_ONLY = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


class GitState:
    """What the earlier git commands of a tool call have changed, and what git has answered."""

    def __init__(self) -> None:
        self.settings: dict[str, str] = {}
        self.answers: dict[tuple[str, ...], str] = {}
        self.printed_files: dict[tuple[str, ...], list[str]] = {}


def call_state(command: Command) -> GitState:
    kept: GitState = command.context.program_state.setdefault("git", GitState())
    return kept


def top_folder(command: Command) -> str:
    """Return the root of the work tree in which a command runs."""
    return command.disk.nearest(command.folder, ".git") or command.cwd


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
    """Whether the command runs in a local folder that is one of the project's remotes."""
    home = command.in_folder(command.context.cwd)
    place = command.real(command.env.get("GIT_DIR", ".")).removesuffix("/.git")
    if (place + "/").startswith(top_folder(home) + "/"):
        return False
    rows = _ask(home, "config", "--get-regexp", r"^remote\..*url$").splitlines()
    folders = [os.path.join(top_folder(home), row.partition(" ")[2].removeprefix("file://")) for row in rows]
    return place in [command.real(folder).removesuffix("/.git") for folder in folders]


def alias(command: Command, name: str) -> str:
    """Return an alias's expansion. For a folder that does not exist yet, ask in the tool call's folder."""
    there = command if os.path.isdir(command.cwd) else command.in_folder(command.context.cwd)
    return _ask(there, "config", "--get", f"alias.{name}").strip()


def branch(command: Command) -> str:
    return _ask(command, "symbolic-ref", "--short", "HEAD").strip()


def full_name(command: Command, revision: str) -> str | None:
    """Return a revision's full ref, "" if it names a commit without a ref, or None if it is invalid."""
    if revision.startswith("-") or not _ask(command, "rev-parse", "--verify", "--quiet", revision):
        return None
    return _ask(command, "rev-parse", "--symbolic-full-name", revision).strip()


def is_stale(command: Command, revisions: list[str]) -> bool:
    """Whether a revision is relative to HEAD, and an earlier command may have moved HEAD."""
    if not any(revision.startswith(("HEAD~", "HEAD^", "@", "HEAD@")) for revision in revisions):
        return False
    runs = [effect.via[-1] for effect in command.context.effects if effect.kind == RUN]
    earlier = [words for words in runs if words[0] == "git" and words not in command.via]
    return any(nth(list(words), 1) in MOVE_HEAD for words in earlier)


def files(command: Command, specs: list[str], *flags: str) -> list[str]:
    """What `git ls-files` lists, without installed files."""
    names = _ask_of_work_tree(command, "ls-files", "-z", *flags, "--", *specs)
    return [name for name in names if INSTALLED.isdisjoint(name.split("/"))]


def would_clean(command: Command, flags: list[str], specs: list[str]) -> list[str]:
    """The absolute paths that `git clean -n` lists."""
    lines = _ask(command, "clean", "-n", *flags, "--", *specs).split("\n")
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


def printed(command: Command, name: str, *words: str) -> str:
    """Return the real output of a git command that only names commits, or UNKNOWN if it is long."""
    limit = [f"--max-count={MAX_COMMITS + 1}"] if name in ("log", "rev-list") else []
    output = _ask(command, name, *limit, *words)
    return output if 0 < output.count("\n") <= MAX_COMMITS else UNKNOWN


def blob(command: Command, name: str) -> str:
    size = number(_ask(command, "cat-file", "-s", "--", name))
    if size and size < MAX_FILE_BYTES:
        return _ask(command, "cat-file", "blob", "--", name)
    return UNKNOWN


def in_diff(command: Command, operands: list[str], cached: bool) -> list[str]:
    """Return the files that `git diff` lists for these operands."""
    staged = ["--cached"] if cached else []
    return _ask_of_work_tree(command, "diff", *NAMES_ONLY, *staged, "--end-of-options", *operands)


def _ask_of_work_tree(command: Command, *args: str) -> list[str]:
    """Ask git about the work tree, with the filters and hooks that this could start turned off."""
    filters = _ask(command, "config", "--name-only", "--get-regexp", r"^filter\.").splitlines()
    settings = ["core.hooksPath=/dev/null", "diff.autoRefreshIndex=false", "diff.relative=false"]
    settings += [f"{key}=" for key in filters]
    return _ask(command, *(word for one in settings for word in ("-c", one)), *args).split("\0")[:-1]


def _ask(command: Command, *args: str) -> str:
    """Return a git command's output. Each question is asked once, and never with an unknown word in it."""
    question = (command.folder, *args)
    answers = call_state(command).answers
    if question not in answers and not any(UNKNOWN in arg or "\0" in arg for arg in args):
        command.budget.spend("questions to git")
        answers[question] = gitcall.query(*question, env=IN_ENGLISH)
    return answers.get(question, "")

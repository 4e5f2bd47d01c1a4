"""The git commands that print files without naming them, such as `git log -p` and `git grep`.

The real git is asked which files the command would print from, and each secret among them counts as read. It
is only given the options that choose commits and files, since others can write files or run programs.
"""

import os
from collections.abc import Iterable

from guard.effects import READ
from guard.predict.programs.git import queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN
from guard.util import gitcall

MAX_COMMITS = 5_000
MAX_QUESTIONS = 30  # in a longer loop, each command counts as printing every tracked secret
CHOOSING = """all branches tags remotes reflog walk-reflogs first-parent no-merges merges skip since until
author grep regexp-ignore-case diff-filter full-diff cached merge-base m c cc root"""
MATCHING = "E F P i v w cached untracked recurse-submodules"
PATCHES: tuple[str, ...] = ("p", "U", "cc", "c", "dd", "remerge-diff", "patch-with-stat", "patch-with-raw")
PATCHES += ("word-diff", "color-words", "binary")
SUMMARIES = ("stat", "numstat", "shortstat", "dirstat", "summary", "compact-summary", "raw")
NO_CONTENT = ("name-only", "name-status", "s", "quiet")


def prints_patch(args: Arguments, by_default: bool) -> bool:
    """Whether a command prints a patch. Of `-s` and the options for a patch, the last one wins."""
    if args.has("name-only", "name-status"):
        return False
    if given := args.in_order("s", "quiet", *PATCHES):
        return given[-1][0] in PATCHES
    return by_default and not args.has(*SUMMARIES)


def commits(command: Command, args: Arguments, walks: bool) -> None:
    """Record the secrets in the patches of the named commits or, with `walks`, of their history."""
    count = args.count()
    limit = min(int(count[:9]), MAX_COMMITS) if count.isdecimal() else MAX_COMMITS
    extent = f"--max-count={limit}" if walks or count else "--no-walk"
    question = ["log", "--format=", extent, *_options(args, CHOOSING)]
    if not walks:
        question.append("--cc")
    pickaxe = [f"-{name}{value}" for name, value in args.in_order("S", "G") if value and UNKNOWN not in value]
    if pickaxe:  # searching every patch is slow, so first see whether any is a secret's
        anywhere = ["log", "--format=", f"--max-count={MAX_COMMITS}", *_options(args, CHOOSING)]
        if not _secrets(command, _changed(command, anywhere, _operands(args))):
            return
    _read_patches(command, [*question, *pickaxe], _operands(args))


def differences(command: Command, args: Arguments) -> None:
    """Record the secrets in the patch that `git diff` prints."""
    _read_patches(command, ["diff", *_options(args, CHOOSING)], _operands(args))


def status(command: Command, args: Arguments) -> None:
    """`git status -v` prints the staged changes, and with a second `-v` the others too."""
    for question in [["diff", "--cached"], ["diff"]][: len(args.all("v"))]:
        _read_patches(command, question, [])


def uncommitted(command: Command) -> None:
    """Record the tracked secrets that differ from HEAD."""
    _read_patches(command, ["diff"], ["HEAD"])


def reflog(command: Command, args: Arguments) -> None:
    if prints_patch(args, by_default=False):
        operands = _operands(args, skip=1 if args.first == "show" else 0)
        question = ["log", "--format=", "--walk-reflogs", f"--max-count={MAX_COMMITS}"]
        _read_patches(command, question, operands)


def plumbing(command: Command, args: Arguments) -> None:
    """`git diff-tree`, `diff-index` and `diff-files`."""
    if not prints_patch(args, by_default=False):
        return
    name = command.via[-1][1]
    extra = ["-r", "--no-commit-id"] if name == "diff-tree" else []
    _read_patches(command, [name, *extra, *_options(args, CHOOSING)], _operands(args))


def stash(command: Command, args: Arguments) -> None:
    """`git stash show -p` and `git stash list -p`. Untracked files are in a stash's third parent."""
    if args.first not in ("show", "list") or not prints_patch(args, by_default=False):
        return
    if args.first == "list":
        question = ["log", "--format=", "--walk-reflogs", "--first-parent", "-m"]
        _read_patches(command, question, ["refs/stash"])
        return
    name = args.operands[-1] if args.operands[1:] else "0"
    if name.isdecimal():
        name = f"stash@{{{name}}}"
    _read_patches(command, ["diff"], [f"{name}^", name])
    if args.has("u", "only-untracked"):
        _read_patches(command, ["log", "--format="], [f"{name}^3"])


def objects(command: Command, names: list[str]) -> None:
    """Record the secrets whose content is asked for by a blob's hash."""
    for name in names:
        is_hash = len(name) >= 4 and not name.strip("0123456789abcdef")
        if is_hash and _ask(command, "cat-file", "-t", name) == ["blob\n"]:
            question = ["log", "--format=", "--all", f"--find-object={name}"]
            _read_patches(command, question, [])


def tree(command: Command, revision: str, specs: list[str]) -> None:
    """Record the secrets among a revision's files."""
    if UNKNOWN in revision:
        revision = "HEAD"
    options = ("-r", "-z", "--name-only", "--full-name", "--end-of-options")
    _read(command, _ask(command, "ls-tree", *options, revision, *specs))


def matches(command: Command, args: Arguments) -> None:
    """Record the secrets that `git grep` prints from. `--and` is treated as `--or`."""
    if args.has("l", "L", "c", "q"):
        return
    patterns = args.all("e") + [command.text(path).removesuffix("\n") for path in args.all("f")]
    operands = _operands(args)
    if not patterns:
        patterns = args.operands[:1]
        operands = _operands(args, skip=1)
    options = _options(args, MATCHING)
    if UNKNOWN in "".join(patterns) or args.has("not"):
        patterns = [""]
        options = _options(args, "cached untracked recurse-submodules")
    options += [word for pattern in patterns for word in ("-e", pattern)]
    operands = [word for word in operands if word not in ("(", ")")]
    names = _ask(command, "grep", "-l", "-z", "--full-name", "--no-color", *options, *operands)
    revisions = tuple(f"{operand}:" for operand in operands)
    _read(command, [name.partition(":")[2] if name.startswith(revisions) else name for name in names])


def _options(args: Arguments, wanted: str) -> list[str]:
    """Return the command's options that are among `wanted`, as words for git."""
    words = []
    for name, value in args.in_order(*wanted.split()):
        if len(name) == 1:
            words.append(f"-{name}")
        elif UNKNOWN not in value:
            words.append(f"--{name}={value}" if value else f"--{name}")
    return words


def _operands(args: Arguments, skip: int = 0) -> list[str]:
    """Revisions and paths, without those that are only known at run time."""
    words = args.operands[skip:]
    if args.after_dashes is not None and args.after_dashes >= skip:
        words.insert(args.after_dashes - skip, "--")
    elif args.after_dashes is not None:
        words = [word for word in words if word == "--" or not word.startswith("-")]
    return [word for word in words if UNKNOWN not in word]


def _read_patches(command: Command, question: list[str], operands: list[str]) -> None:
    _read(command, _changed(command, question, operands))


def _changed(command: Command, question: list[str], operands: list[str]) -> list[str]:
    """Return the files in the patches that a git command would print."""
    return _ask(command, *question, *queries.NAMES_ONLY, *operands)


def _ask(command: Command, *args: str) -> list[str]:
    """Return the names that a git command prints. After too many questions, return all tracked files."""
    answers = queries.call_state(command).printed_files
    question = (command.folder, *args)
    if any(UNKNOWN in word or "\0" in word for word in args):
        return []
    if question not in answers and len(answers) >= MAX_QUESTIONS:
        question = (command.folder, "ls-files", "-z", "--full-name", ":/")
    if question not in answers:
        command.budget.spend("questions to git")
        answers[question] = gitcall.names_from(*question)
    command.budget.spend("characters", len(answers[question]))
    return answers[question]


def _secrets(command: Command, names: Iterable[str]) -> list[str]:
    top = command.disk.nearest(command.folder, ".git")
    return [path for name in names if command.is_secret(path := os.path.join(top, name))]


def _read(command: Command, names: Iterable[str]) -> None:
    for path in _secrets(command, names):
        command.emit(READ, path)

"""The git commands that show or store a file's content, or print names that another command may use."""

import os

from guard.programs.git import state
from guard.programs.regex import BASIC, EXTENDED
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, Text, known, lines_of

LISTING_FLAGS = ("cached", "others", "modified", "ignored", "exclude-standard")


def add(command: Command, args: Arguments) -> None:
    """Without force, git leaves out what is ignored."""
    specs = state.pathspecs(command, args) or (["."] if args.has("A") else [])
    if specs and not args.has("u"):
        state.memory(command).staged.append(lambda: state.untracked(command, specs, ignored=args.has("f")))
    for spec in specs:
        is_pattern = args.has("f") and ("*" in spec or spec.startswith(":"))
        for path in state.files(command, [spec], "--others") if is_pattern else [spec]:
            command.read(path, deep=args.has("f"))


def show(command: Command, args: Arguments) -> Text:
    """`REVISION:path` shows a file. `git show` and `git log -p` show the diffs of commits."""
    paths = _read_versions(command, args)

    def output() -> str:
        if paths:
            is_secret = command.is_secret(command.real(paths[-1]))
            return UNKNOWN if is_secret else state.blob(command, args.operands[-1])
        if "show" in command.via[-1]:
            return _as_diff(state.in_commits(command, args.operands))
        return _as_diff(
            state.in_commits(command, args.operands, args.count() or "-1") if args.has("p") else []
        )

    return output


def diff(command: Command, args: Arguments) -> Text | None:
    """Git compares any two files if one of them lies outside the repository."""
    _read_versions(command, args)
    far = [command.real(path) for path in args.operands if path.startswith(("/", "../"))]
    if args.has("no-index") or any(not path.startswith(state.top_folder(command)) for path in far):
        for path in args.operands:
            command.read(path, deep=True)
        return None

    def output() -> str:
        names = state.in_diff(command, args.operands, args.has("cached"))
        if args.has("name-only"):
            return lines_of(names, "\0" if args.has("z") else "\n")
        return _as_diff(names)

    return output


def grep(command: Command, args: Arguments) -> Text | None:
    from guard.programs.files.search import Search

    flavour = EXTENDED if args.has("E", "P") else BASIC
    if args.has("no-exclude-standard") or (args.has("no-index") and not args.has("exclude-standard")):
        return Search(command, args, flavour, lambda path, is_folder: True).run()

    def output() -> str:
        search = Search(command, args, flavour, None)
        tracked = state.files(command, [spec for spec in search.operands if spec != "-"])
        search.operands = [path for path in tracked if not os.path.islink(os.path.join(command.cwd, path))]
        return search.output()

    return output if args.has("l") else None


def list_files(command: Command, args: Arguments) -> Text:
    flags = [f"--{name}" for name in LISTING_FLAGS if args.has(name)]
    return lambda: lines_of(state.files(command, args.operands, *flags), "\0" if args.has("z") else "\n")


def archive(command: Command, args: Arguments) -> Text:
    """An archive is known by the list of its members."""
    revision, *specs = args.operands or ["HEAD"]

    def members() -> str:
        return lines_of(args.last("prefix") + name for name in state.files_in(command, revision, specs))

    command.write(args.last("o"), members)
    return members


def rev_parse(command: Command, args: Arguments) -> Text | None:
    if args.has("show-toplevel"):
        return known(state.top_folder(command) + "\n")
    if args.has("git-dir", "git-common-dir", "absolute-git-dir", "git-path"):
        return known(f"{state.top_folder(command)}/.git/{args.last('git-path')}".rstrip("/") + "\n")
    return None


def _read_versions(command: Command, args: Arguments) -> list[str]:
    """The path of `REVISION:path` starts at the top, unless it starts with a dot."""
    names = filter(None, (operand.partition(":")[2] for operand in args.operands))
    top = state.top_folder(command)
    paths = [name if name.startswith(("./", "../")) else os.path.join(top, name) for name in names]
    for path in paths:
        command.read(path)
    return paths


def _as_diff(names: list[str]) -> str:
    """A diff is known by the files that it names."""
    return lines_of([UNKNOWN, *(f"diff --git a/{name} b/{name}" for name in names)])

"""The git commands that rewrite or show files, or leave the branch. Often only git knows which files.

Switching to a branch, merging, rebasing and pulling bring in commits that the other gates judge, so
they write nothing here.
"""

from __future__ import annotations

import os

from guard.effects import LEAVE_BRANCH
from guard.programs.git import ask, runs_hooks, top_folder
from guard.shell.values import UNKNOWN, lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.shell.command import Command
    from guard.shell.options import Arguments
    from guard.shell.values import Text

SAFE_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "-z")


def checkout(command: Command, args: Arguments) -> None:
    operands, dashes = args.operands + _listed(command, args), args.after_dashes
    if args.has("b", "orphan"):
        if args.last("b", "orphan") != _branch(
            command, only_if="-B" in command.words or "-C" in command.words
        ):
            _leave(command)
        return
    if dashes is None:
        is_path = operands and "switch" not in command.via[-1][:2] and _is_pathspec(command, operands[0])
        dashes = 0 if is_path else 1
    revision, specs = "".join(operands[:dashes][:1]), operands[dashes:]
    if specs or args.has("p"):
        _restore(command, revision, specs or ["."])
        return
    if args.has("f"):
        _write_all(command, _changed(command, "HEAD", [":/"]))
    if args.has("detach") or revision not in ("", "HEAD", "@", _branch(command)):
        _leave(command)
        is_branch = ask(command, "rev-parse", "--symbolic-full-name", revision).startswith("refs/heads/")
        if revision not in ("", "-") and (args.has("detach") or not is_branch) and not args.has("t"):
            _write_all(command, _between(command, "HEAD", revision))


def restore(command: Command, args: Arguments) -> None:
    if args.has("W") or not args.has("S"):
        source = args.last("s") or ("HEAD" if args.has("S") else "")
        _restore(command, source, args.operands + _listed(command, args))


def reset(command: Command, args: Arguments) -> None:
    revision = args.operands[0] if args.operands else "HEAD"
    if args.has("hard", "u"):
        _write_all(command, _changed(command, revision, [":/"]))
    elif args.has("merge", "keep"):
        _write_all(command, _between(command, "HEAD", revision))


def checkout_index(command: Command, args: Arguments) -> None:
    if not args.has("prefix"):
        _restore(command, "", ["."] if args.has("a") else args.operands)


def remove(command: Command, args: Arguments) -> None:
    for spec in args.operands + _listed(command, args):
        is_file = command.exists(spec) and not command.is_folder(spec)
        for path in [spec] if is_file else _files(command, "--", spec) or [spec] * (not command.exists(spec)):
            command.remove(path)


def clean(command: Command, args: Arguments) -> None:
    rules = [] if args.has("x") else ["--exclude-standard", *["--ignored"] * args.has("X")]
    rules += [f"--exclude={pattern}" for pattern in args.all("e")]
    loose = _files(command, "--others", "--directory", *rules, "--", *args.operands)
    for path in loose:
        if not path.endswith("/"):
            command.remove(path)
    folders = [path for path in loose if path.endswith("/") and not _is_installed(path)]
    if folders and (args.has("d") or args.operands):
        for path in _files(command, "--others", *rules, "--", *folders):
            if not _is_installed(path):
                command.remove(path)


def stash(command: Command, args: Arguments) -> None:
    verb, *rest = args.operands if args.operands and args.after_dashes != 0 else ["push", *args.operands]
    if verb in ("push", "save"):
        specs = (rest if verb == "push" else []) or [":/"]
        _write_all(command, _changed(command, "HEAD", specs))
        if args.has("u", "a"):
            loose = _files(
                command, "--others", *([] if args.has("a") else ["--exclude-standard"]), "--", *specs
            )
            _write_all(command, [path for path in loose if not _is_installed(path)])
    elif verb == "branch":
        _leave(command)
    elif verb in ("pop", "apply") and not _stashed_earlier(command):
        name = rest[0] if rest else "0"
        name = f"stash@{{{name}}}" if name.isdigit() else name
        _write_all(command, _between(command, name + "^", name))


def replay(command: Command, args: Arguments) -> None:
    """`git revert` and `git cherry-pick` change what their commits changed."""
    runs_hooks(command, args)
    for commit in args.operands:
        old, dots, new = commit.partition("..")
        _write_all(
            command, _between(command, old if dots else commit + "^", (new or "HEAD") if dots else commit)
        )


def rebase(command: Command, args: Arguments) -> None:
    runs_hooks(command, args)
    if args.operands[1:] and args.operands[1] != _branch(command):
        _leave(command)


def branch(command: Command, args: Arguments) -> None:
    if args.has("m") and args.operands and (not args.operands[1:] or args.operands[0] == _branch(command)):
        _leave(command)


def move_head(command: Command, args: Arguments) -> None:
    """`git symbolic-ref HEAD REF` and `git update-ref --no-deref HEAD COMMIT`."""
    if args.operands[:1] == ["HEAD"] and args.operands[1:]:
        if args.has("no-deref") or "symbolic-ref" in command.via[-1]:
            _leave(command)


def leave(command: Command, args: Arguments) -> None:
    _leave(command)


def add(command: Command, args: Arguments) -> None:
    """Adding stores a file's content. Without force, git leaves out what is ignored."""
    for spec in args.operands + _listed(command, args) or ["."] * args.has("A"):
        command.read(spec, deep=args.has("f"))
        if args.has("f") and not command.exists(spec):
            for path in filter(
                command.reading.is_secret, map(command.real, _files(command, "--others", "--", spec))
            ):
                command.read(path)


def show(command: Command, args: Arguments) -> Text:
    """`git show`, `diff`, `log` and `cat-file`: `REVISION:path`, and files compared outside the index."""
    outside = args.has("no-index") or "/dev/null" in args.operands
    for operand in args.operands:
        if outside:
            command.read(operand, deep=True)
        elif path := operand.partition(":")[2]:
            is_relative = path.startswith(("./", "../"))
            command.read(path if is_relative else os.path.join(top_folder(command), path))

    def output() -> str:
        if "diff" not in command.via[-1][:2] or outside or any(one.startswith("-") for one in args.operands):
            return UNKNOWN
        flags = [f"--{name}" for name in ("cached",) if args.has(name)]
        names = _ask_of_files(command, "diff", "--name-only", *SAFE_DIFF, *flags, *args.operands).split("\0")[
            :-1
        ]
        if args.has("name-only"):
            return lines_of(names, "\0" if args.has("z") else "\n")
        return lines_of([UNKNOWN, *(f"diff --git a/{name} b/{name}" for name in names)])

    return output


def grep(command: Command, args: Arguments) -> Text:
    from guard.programs import search
    from guard.programs.regex import BASIC, EXTENDED

    flavour = EXTENDED if args.has("E", "P") else BASIC
    if args.has("no-exclude-standard") or (args.has("no-index") and not args.has("exclude-standard")):
        return search.search(command, args, flavour, lambda path, is_folder: True)

    def output() -> str:
        count = 0 if args.has("e", "f") else 1
        tracked = _files(command, "--", *args.operands[count:])
        files = [path for path in tracked if not os.path.islink(os.path.join(command.cwd, path))]
        args.operands[count:] = files or ["/dev/null"]
        return search.search(command, args, flavour, None)()

    return output if args.has("l") else lambda: UNKNOWN


def list_files(command: Command, args: Arguments) -> Text:
    flags = [
        f"--{name}"
        for name in ("cached", "others", "modified", "ignored", "exclude-standard")
        if args.has(name)
    ]
    end = "\0" if args.has("z") else "\n"
    return lambda: lines_of(_files(command, *flags, "--", *args.operands), end)


def archive(command: Command, args: Arguments) -> Text:
    """An archive is known by the list of its members."""

    def members() -> str:
        return ask(command, "ls-tree", "-r", "-z", "--name-only", "--", *args.operands).replace("\0", "\n")

    command.write(args.last("o"), members)
    return members


def clone(command: Command, args: Arguments) -> None:
    if args.operands:
        command.make_folder(
            os.path.basename(args.operands[0].rstrip("/")).removesuffix(".git")
            if not args.operands[1:]
            else args.operands[1]
        )


def _leave(command: Command) -> None:
    command.emit(LEAVE_BRANCH, command.reading.cwd if UNKNOWN in command.cwd else command.cwd)


def _branch(command: Command, only_if: bool = True) -> str:
    return ask(command, "symbolic-ref", "--short", "HEAD").strip() if only_if else ""


def _stashed_earlier(command: Command) -> bool:
    earlier = [effect.via[-1] for effect in command.reading.effects if effect.via]
    return any(words[:2] == ("git", "stash") and not {"pop", "apply", "list"} & {*words} for words in earlier)


def _is_installed(path: str) -> bool:
    from guard.paths import INSTALLED

    return not INSTALLED.isdisjoint(path.split("/"))


def _is_pathspec(command: Command, word: str) -> bool:
    if word == "-" or ask(command, "rev-parse", "--verify", "--quiet", "--end-of-options", word):
        return False
    return command.exists(word) or bool(_files(command, "--", word))


def _listed(command: Command, args: Arguments) -> list[str]:
    texts = [command.content(path)() for path in args.all("pathspec-from-file")]
    return [line for text in texts for line in text.replace("\0", "\n").splitlines()]


def _restore(command: Command, revision: str, specs: list[str]) -> None:
    files = [spec for spec in specs if command.exists(spec) and not command.is_folder(spec)]
    others = [spec for spec in specs if spec not in files]
    _write_all(command, files + (_changed(command, revision, others) if others else []))


def _write_all(command: Command, paths: list[str]) -> None:
    for path in paths:
        command.write(path, None, follow=False)


def _files(command: Command, *args: str) -> list[str]:
    return _ask_of_files(command, "ls-files", "-z", *args).split("\0")[:-1]


def _changed(command: Command, revision: str, specs: list[str]) -> list[str]:
    """The files that differ from a revision, or from the index. Counting lines makes git compare content."""
    question = (
        ("diff-index", "--numstat", *SAFE_DIFF, "--end-of-options", revision)
        if revision
        else ("diff-files", "--numstat", *SAFE_DIFF)
    )
    rows = _ask_of_files(command, *question, "--", *specs).split("\0")[:-1]
    return [os.path.join(top_folder(command), row.split("\t", 2)[2]) for row in rows]


def _between(command: Command, old: str, new: str) -> list[str]:
    names = ask(command, "diff-tree", "-r", "--name-only", *SAFE_DIFF, "--end-of-options", old, new, "--")
    return [os.path.join(top_folder(command), name) for name in names.split("\0")[:-1]]


def _ask_of_files(command: Command, *args: str) -> str:
    """Ask about the work tree with every filter and hook off, since those are programs."""
    filters = ask(command, "config", "--name-only", "--get-regexp", r"^filter\.").splitlines()
    settings = ["core.hooksPath=/dev/null", "diff.autoRefreshIndex=false", *(f"{key}=" for key in filters)]
    return ask(command, *(word for setting in settings for word in ("-c", setting)), *args)

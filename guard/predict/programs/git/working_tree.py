"""The git commands that stage, restore or remove files.

Only the paths that a command names count as written. What else it changes is judged after the call.
"""

import os

from guard.effects import LEAVE_BRANCH, WRITE
from guard.layout import CLIENT_SETTINGS
from guard.predict.programs.git import discards, printing, queries
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, known


def pathspecs(command: Command, args: Arguments) -> list[str]:
    texts = [command.text(path) for path in args.all("pathspec-from-file")]
    return args.operands + [line for text in texts for line in text.replace("\0", "\n").splitlines()]


def add(command: Command, args: Arguments) -> None:
    """`git add` reads the files that it stages. Only with force does it take the ignored ones in a folder."""
    if args.has("p"):
        printing.differences(command, args)
    for spec in pathspecs(command, args) or (["."] if args.has("A") else []):
        is_pattern = args.has("f") and ("*" in spec or spec.startswith(":"))
        paths = queries.files(command, [spec], "--others") if is_pattern else [spec]
        for path in paths:
            command.read(path, deep=args.has("f"))


def restore(command: Command, args: Arguments) -> None:
    if args.has("W") or not args.has("S"):
        restore_paths(command, args.last("s"), pathspecs(command, args))


def checkout_index(command: Command, args: Arguments) -> None:
    restore_paths(command, "", ["."] if args.has("a") else args.operands)


def restore_paths(command: Command, revision: str, specs: list[str]) -> None:
    """Record that files get a revision's content. For a folder or pattern, git is asked which differ."""
    discards.changes(command, specs)
    files = [spec for spec in specs if _is_file(command, spec)]
    for path in files:
        command.write(path, None, follow=False)
    has_folder_or_pattern = files != specs
    resets_everything = revision in ("", "HEAD") and not _names_paths(specs)
    if has_folder_or_pattern and not resets_everything:  # `git checkout -- .` is only a discard
        rewrite(command, [revision or "HEAD", "--", *specs])


def rewrite(command: Command, compared: list[str]) -> None:
    """Note as written the files that `git diff` lists for these operands."""
    if queries.is_stale(command, compared):
        return
    top = command.in_folder(queries.top_folder(command))
    for path in queries.in_diff(command, compared, cached=False):
        top.write(path, None, follow=False)


def remove(command: Command, args: Arguments) -> None:
    if args.has("cached"):
        return
    specs = pathspecs(command, args)
    if args.has("f"):
        discards.changes(command, specs)
    is_plain = all(_is_file(command, spec) for spec in specs)
    for path in specs if is_plain else queries.files(command, specs):
        command.remove(path)


def clean(command: Command, args: Arguments) -> None:
    for path in discards.cleaned(command, args):
        command.note_deletion(path)
        _note_untracked_removed(command, path, args.operands)


def stash(command: Command, args: Arguments) -> LazyText | None:
    printing.stash(command, args)
    words = args.operands
    if not words or args.after_dashes == 0:
        words = ["push", *words]
    verb, *rest = words
    specs = rest if verb == "push" else []
    if verb in ("push", "save") and args.has("u", "a"):
        top = command.in_folder(queries.top_folder(command))
        flags = ["-d", "-x"] if args.has("a") else ["-d"]
        for path in queries.would_clean(command if specs else top, flags, specs):
            _note_untracked_removed(command, path, specs)
    if _names_paths(specs):
        rewrite(command, ["HEAD", "--", *specs])
    if verb in ("drop", "clear"):
        discards.commits(command)
    if verb == "branch":
        command.emit(LEAVE_BRANCH, command.folder)
    return known(f"stash@{{{UNKNOWN}}}\n") if verb == "create" else None


def sparse(command: Command, args: Arguments) -> None:
    """`git sparse-checkout set` drops the other folders, with the ignored files in them."""
    top = command.in_folder(queries.top_folder(command))
    kept = [command.real(folder) + "/" for folder in args.operands]
    for path in queries.would_clean(top, ["-d", "-X"], []):
        folder = os.path.dirname(path) + "/"
        if not any(folder.startswith(one) or one.startswith(folder) for one in kept):
            _note_untracked_removed(command, path, [])


def _note_untracked_removed(command: Command, path: str, specs: list[str]) -> None:
    """Record a write for each untracked file at a path that git removes, if it matters.

    A file matters if the pathspecs choose it, or if it is a secret or holds an agent's hook settings.
    """
    is_named = _names_paths(specs)
    settings = [os.path.join(queries.top_folder(command), name) for name in CLIENT_SETTINGS]
    is_folder = command.disk.is_folder(path) and not command.disk.link_target(path)
    for file in command.disk.files_under(path) if is_folder else [path]:
        if is_named or file in settings or command.is_secret(file):
            command.emit(WRITE, file)


def _names_paths(specs: list[str]) -> bool:
    """Whether pathspecs choose some files, and not all that there are."""
    chosen = [spec for spec in specs if not spec.startswith((":!", ":^", ":(exclude"))]
    return bool(chosen) and all(spec.strip("./:*") for spec in chosen)


def _is_file(command: Command, spec: str) -> bool:
    return command.exists(spec) and not command.is_folder(spec)

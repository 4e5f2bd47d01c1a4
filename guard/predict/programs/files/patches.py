"""The files that a patch changes: unified diffs, and the format of Codex's `apply_patch`."""

from guard.effects import WRITE, Effect
from guard.errors import GuardError
from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.options import Arguments
from guard.util import paths
from guard.util.patterns import wildmatch

CODEX_HEADERS = ("*** Add File", "*** Update File", "*** Delete File", "*** Move to")
MOVES = ("rename from ", "rename to ", "copy to ")


def patch_effects(text: str, cwd: str) -> list[Effect]:
    """The effects of Codex's `apply_patch` tool."""
    files = _codex_files(text)
    if not files:
        raise GuardError("the patch names no file. Start each change with `*** Update File: PATH`.")
    return [Effect(WRITE, found) for path, follow in files for found in paths.resolve(path, cwd, follow)]


def apply_patch(command: Command, args: Arguments) -> None:
    for path, follow in _codex_files("\n".join(args.operands) or command.stdin()):
        command.write(path, follow=follow)


def patch(command: Command, args: Arguments) -> None:
    """`patch`. Without `-p`, it drops all the folders from the paths in a diff."""
    if args.has("o"):
        return
    if args.operands:
        command.write(args.operands[0])
    else:
        for path in _diff_files(command.text(args.last("i") or "-"), args.last("p"), -1):
            command.write(path)


def git_apply(command: Command, args: Arguments) -> None:
    if args.has("check", "stat", "numstat", "summary", "cached") and not args.has("apply"):
        return

    def is_chosen(path: str) -> bool:
        first = next(
            (kind for kind, glob in args.in_order("include", "exclude") if wildmatch(glob, path)), ""
        )
        return first == "include" or not (first or args.has("include"))

    for source in args.operands or ["-"]:
        for path in filter(is_chosen, _diff_files(command.text(source), args.last("p"), 1)):
            command.write(f"{args.last('directory') or '.'}/{path}", follow=False)


def _diff_files(text: str, option: str, default: int) -> list[str]:
    """Return the files that a diff names, with as many leading folders dropped as `-p` says."""
    strip = int(option[:9]) if option.isdecimal() else default
    names = []
    moved = []
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if (line[:4], following[:4]) in (("--- ", "+++ "), ("*** ", "--- ")):
            names += [line[4:], following[4:]]
        elif line.startswith("diff --git ") and " b/" in line:
            names.append(line[line.rindex(" b/") + 1 :])
        elif line.startswith(MOVES):
            moved.append(_unquoted(line.split(" ", 2)[2]))
    kept = [name.split("/")[strip:] for name in map(_unquoted, names) if name != "/dev/null"]
    return list(dict.fromkeys(moved + ["/".join(parts) for parts in kept if parts]))


def _unquoted(name: str) -> str:
    name = name.partition("\t")[0].rstrip("\r")
    return unescape(name[1:-1]) if name.startswith('"') else name


def _codex_files(text: str) -> list[tuple[str, bool]]:
    """Return each path in a Codex patch, with whether a link at that path is followed."""
    headers = [line.strip().partition(":") for line in text.split("\n") if "*** " in line]
    named = [(head, path.strip()) for head, _, path in headers if head in CODEX_HEADERS and path]
    return [(path, "Delete" not in head) for head, path in named]

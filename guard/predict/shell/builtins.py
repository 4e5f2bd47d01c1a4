"""The builtins that change the shell's own state, and the tests whose result can be worked out."""

import os
from collections.abc import Callable

from guard.effects import RUN
from guard.predict.shell import variables
from guard.predict.shell.options import without_dashes
from guard.predict.shell.state import Shell
from guard.predict.shell.values import UNKNOWN, known, nth, number
from guard.util.patterns import wildmatch

SHORT_OPTIONS = {"a": "allexport", "e": "errexit", "f": "noglob"}
FILE_TESTS: dict[str, Callable[[str], bool]] = {
    "-e": os.path.exists,
    "-f": os.path.isfile,
    "-d": os.path.isdir,
}
HARMLESS = ("test", "[", "[[", "cd", "set", "export", "echo", "pwd", "ls")  # commands that remove no file
MAX_HARMLESS = 20
COMPARISONS = {"-eq": int.__eq__, "-ne": int.__ne__, "-lt": int.__lt__}
COMPARISONS |= {"-le": int.__le__, "-gt": int.__gt__, "-ge": int.__ge__}


def _change_folder(shell: Shell, words: list[str]) -> list[Shell] | None:
    """`cd`, `pushd` and `popd`. If the folder may be missing, also return a shell in which they failed."""
    failed = shell.copy()
    before = shell.scalar("PWD")
    operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
    target = nth(operands, 0, shell.scalar("HOME"))
    if words[0] == "popd":
        target = nth(shell.folders, -1, ".")
        shell.folders = shell.folders[:-1]
    elif words[0] == "pushd":
        shell.folders += (before,)
    if shell.process.real(before) != shell.process.cwd:
        before = shell.process.cwd
    after = _destination(shell, before, target, physical="-P" in words)
    shell.process = shell.process.in_folder(after)
    shell.set("OLDPWD", (before,))
    shell.set("PWD", (after,))
    disk = shell.process.disk
    cwd = shell.process.cwd
    if UNKNOWN in cwd or "errexit" in shell.options:
        return None
    shell.succeeded = True
    failed.succeeded = False
    is_removed = any((cwd + "/").startswith(gone + "/") for gone in disk.removed)
    if disk.is_folder(cwd) and not is_removed:
        return None
    return [shell, failed]


def _destination(shell: Shell, start: str, target: str, physical: bool) -> str:
    """Return the new `$PWD`. Without `-P`, `..` shortens the path as typed and ignores links."""
    if target == "-":
        target = shell.scalar("OLDPWD") or "."
    searched = [os.path.join(folder, target) for folder in shell.scalar("CDPATH").split(":") if folder]
    target = next(filter(shell.process.is_folder, searched), target)
    logical = target if target.startswith(UNKNOWN) else os.path.normpath(os.path.join(start, target))
    if not physical and shell.process.is_folder(logical):
        return logical
    return shell.process.real(target)


def _set(shell: Shell, words: list[str]) -> None:
    rest = words[1:]
    while rest and rest[0].startswith(("-", "+")) and rest[0] != "--":
        flags = rest.pop(0)
        names = {SHORT_OPTIONS.get(flag, flag) for flag in flags[1:]}
        if "o" in flags and rest:
            names.add(rest.pop(0))
        if flags[0] == "-":
            shell.options |= names
        else:
            shell.options -= names
    if rest:
        shell.arguments = [shell.arguments[0], *without_dashes(rest)]


def _shopt(shell: Shell, words: list[str]) -> None:
    if "-s" in words:
        shell.options = shell.options.union(words)
    elif "-u" in words:
        shell.options = shell.options.difference(words)


def _shift(shell: Shell, words: list[str]) -> None:
    count = number(nth(words, 1, "1"))
    rest = shell.arguments[1:]
    if count is None or rest == [UNKNOWN]:  # not known how many, as after `getopts`
        rest = [word for word in rest if not word.startswith("-")]
    elif count <= len(rest):
        rest = rest[count:]
    shell.arguments = [shell.arguments[0], *rest]


def _unset(shell: Shell, words: list[str]) -> None:
    for name in words[1:]:
        if "-f" in words or shell.get(name) is None:
            shell.functions = {key: body for key, body in shell.functions.items() if key != name}
        if "-f" not in words:
            shell.set(name.partition("[")[0], (UNKNOWN,) if "[" in name else None)


def _getopts(shell: Shell, words: list[str]) -> None:
    for name in (*words[2:3], "OPTARG", "OPTIND"):
        shell.set(name, (UNKNOWN,))


def _test(shell: Shell, words: list[str]) -> None:
    """Set the result of `test`, `[` or `[[` where it is certain. Otherwise it stays unknown."""
    terms = words[1:] if words[0] == "test" else words[1:-1]
    if any(UNKNOWN in term for term in terms):
        return
    is_negated = len(terms) == 3 and terms[0] == "!" and terms[1] in FILE_TESTS
    match terms[1:] if is_negated else terms:
        case ["-n" | "-z" as test, text]:
            shell.succeeded = bool(text) == (test == "-n")
        case [test, path] if test in FILE_TESTS and _is_surely_there(shell, test, path):
            shell.succeeded = not is_negated
        case [left, "=" | "==" | "!=" as test, right]:
            equal = wildmatch(right, left) if words[0] == "[[" else left == right
            # A star may stand for a narrower, extended pattern, and an accent may be encoded in two ways.
            if not equal or ("*" not in right and (left + right).isascii()):
                shell.succeeded = equal == (test != "!=")
        case [left, test, right] if test in COMPARISONS and None not in (number(left), number(right)):
            shell.succeeded = COMPARISONS[test](int(left), int(right))


def _is_surely_there(shell: Shell, test: str, path: str) -> bool:
    """Whether a file test is certain to succeed.

    That is so only if the file exists now and no earlier command could have removed it. A test is never
    certain to fail, since a missing file may yet appear.
    """
    process = shell.process
    earlier = process.context.effects
    is_untouched = len(earlier) <= MAX_HARMLESS and all(
        each.kind == RUN and each.target in HARMLESS for each in earlier
    )
    return is_untouched and bool(path) and FILE_TESTS[test](process.real(path))


def _leave(shell: Shell, words: list[str]) -> None:
    """`exit`, `return`, `break` and `continue`. The last three do nothing outside a function or loop."""
    shell.jump = words[0] if words[0] in shell.allowed_jumps else ""


def _trap(shell: Shell, words: list[str]) -> None:
    if handlers := [word for word in words[1:-1] if not word.startswith("-")]:
        shell.traps += (handlers[0],)


def _wait(shell: Shell, words: list[str]) -> None:
    """Forget this shell's background jobs: all of them, or one for each operand."""
    jobs = shell.process.context.jobs
    own = [job for job in jobs if job.via == shell.process.via]
    for job in own[: len(words) - 1] if words[1:] else own:
        jobs.remove(job)


def _alias(shell: Shell, words: list[str]) -> None:
    shell.process.context.aliases.update(word.partition("=")[::2] for word in words[1:] if "=" in word)


def _hash(shell: Shell, words: list[str]) -> None:
    if len(words) == 4 and words[1] == "-p":
        shell.process.context.aliases[words[3]] = words[2]


def _pwd(shell: Shell, words: list[str]) -> None:
    shell.print(known((shell.process.cwd if "-P" in words else shell.scalar("PWD")) + "\n"))


# Each changes the shell in place. One that can end in several ways returns a shell for each.
BUILTINS: dict[str, Callable[[Shell, list[str]], list[Shell] | None]] = {
    **dict.fromkeys(("cd", "pushd", "popd"), _change_folder),
    **dict.fromkeys(("mapfile", "readarray"), variables.mapfile),
    **dict.fromkeys(("test", "[", "[["), _test),
    **dict.fromkeys(("exit", "return", "break", "continue"), _leave),
    "alias": _alias,
    "getopts": _getopts,
    "hash": _hash,
    "pwd": _pwd,
    "read": variables.read,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "trap": _trap,
    "unset": _unset,
    "wait": _wait,
}

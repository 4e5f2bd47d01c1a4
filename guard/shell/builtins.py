"""The builtins that change the shell itself, or whose outcome can be known."""

from __future__ import annotations

import os

from guard.patterns import wildmatch
from guard.shell.expand import Expander, assignment
from guard.shell.options import bind
from guard.shell.tree import Word, plain
from guard.shell.values import UNKNOWN, is_name, known, nothing, number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from guard.shell.state import Shell

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
SHORT_OPTIONS = {"a": "allexport", "e": "errexit", "f": "noglob"}
MAX_LINES = 1000  # that `read` takes one by one; a longer input is data, not a list of names


def assign(shell: Shell, expander: Expander, word: Word, export: bool = False) -> str:
    """Carry out an assignment word, and return the variable's name."""
    left, right = assignment(word)
    name, bracket, index = left.removesuffix("+").partition("[")
    old = shell.get(name) or ()
    if right and right[0].kind == "array":
        items = tuple(expander.fields(right[0].words))
        keyed = any(plain(item[:1]).startswith("[") for item in right[0].words)
        values = (UNKNOWN,) if keyed else old + items if left.endswith("+") else items
    else:
        value = expander.text(right)
        at = number(index.removesuffix("]")) if bracket else 0
        if at is None or not 0 <= at <= len(old):
            values = (UNKNOWN,)
        else:
            values = (*old[:at], "".join(old[at : at + 1]) * left.endswith("+") + value, *old[at + 1 :])
    shell.process.reading.budget.spend("characters", sum(map(len, values)))
    shell.set(name, values, export)
    return name


def declare(shell: Shell, builtin: str, words: list[str], before: Shell) -> None:
    """What is left of a declaration after its assignments, which `before` has not seen."""
    flags = "".join(word for word in words if word.startswith("-"))
    for name, equals, value in (word.partition("=") for word in words):
        if "f" in flags and name in shell.functions:
            shell.process.reading.exported_functions[name] = shell.functions[name]
        elif is_name(name):
            if builtin not in ("export", "readonly") and "g" not in flags:
                shell.shadowed = {name: before.get(name)} | shell.shadowed
            values = (value,) if equals else shell.get(name)
            if builtin != "export" and any(flag in flags for flag in "nilu"):
                values = (UNKNOWN,)
            shell.set(
                name, values or (("",) if builtin == "export" else None), builtin == "export" or "x" in flags
            )


def _change_folder(shell: Shell, words: list[str]) -> list[Shell] | None:
    operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
    target = operands[0] if operands else shell.scalar("HOME")
    here, failed = shell.scalar("PWD"), shell.copy()
    if words[0] == "popd":
        target, shell.folders = (shell.folders or (".",))[-1], shell.folders[:-1]
    elif words[0] == "pushd":
        shell.folders += (here,)
    target = shell.scalar("OLDPWD") or "." if target == "-" else target
    here = here if shell.process.real(here) == shell.process.cwd else shell.process.cwd
    logical = target if target.startswith(UNKNOWN) else os.path.normpath(os.path.join(here, target))
    if "-P" in words or not shell.process.is_folder(logical):
        logical = shell.process.real(target)
    shell.process = shell.process.but(cwd=logical)
    shell.set("OLDPWD", (here,))
    shell.set("PWD", (logical,))
    disk, cwd = shell.process.reading.disk, shell.process.cwd
    if UNKNOWN in cwd or "errexit" in shell.options:
        return None
    shell.succeeded, failed.succeeded = True, False
    is_there = disk.is_folder(cwd) and not any((cwd + "/").startswith(gone + "/") for gone in disk.removed)
    return None if is_there else [shell, failed]


def _set(shell: Shell, words: list[str]) -> None:
    rest = words[1:]
    while rest and rest[0].startswith(("-", "+")) and rest[0] != "--":
        flags = rest.pop(0)
        names = {SHORT_OPTIONS.get(flag, flag) for flag in flags[1:]}
        names |= {rest.pop(0)} if "o" in flags and rest else set()
        shell.options = shell.options | names if flags[0] == "-" else shell.options - names
    if rest:
        shell.arguments = [shell.arguments[0], *rest[rest[0] == "--" :]]


def _shopt(shell: Shell, words: list[str]) -> None:
    if "-s" in words or "-u" in words:
        shell.options = shell.options.union(words) if "-s" in words else shell.options.difference(words)


def _shift(shell: Shell, words: list[str]) -> None:
    count = number(words[1]) if words[1:] else 1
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


def _read(shell: Shell, words: list[str]) -> None:

    is_line = words[0] == "read"
    args = bind(words[1:], "a= d= i= n= N= p= t= u=" if is_line else "d= n= O= s= u= C= c=")
    names = args.all("a") or args.operands or ["REPLY" if is_line else "MAPFILE"]
    end = (args.last("d") or "\0")[0] if args.has("d") else "\n"
    text = shell.process.stdin()
    if args.has("u", "n", "N", "s") or text.count(end) > MAX_LINES:
        text = UNKNOWN
    if not is_line:
        shell.set(names[0], tuple(text.removesuffix(end).replace("\0", end).split(end)) if text else ())
        return
    line, found, rest = text.partition(end)
    if found or UNKNOWN not in line:
        shell.process, shell.succeeded = (
            shell.process.but(stdin=known(rest) if rest else nothing),
            bool(found),
        )
    separators = (shell.get("IFS") or (" \t\n",))[0]
    blanks = "".join(char for char in separators if char.isspace())
    line, values = line.replace("\0", "").strip(blanks), []
    while line and (args.has("a") or len(values) < len(names) - 1) and len(values) < MAX_LINES:
        cut = min((at for at in map(line.find, separators) if at >= 0), default=len(line))
        values.append(line[:cut])
        line = line[cut + 1 :].lstrip(blanks)
    values += [line] if line else []
    missing = UNKNOWN if UNKNOWN in "".join(values) else ""
    for index, name in enumerate(names):
        shell.set(name, tuple(values if args.has("a") else values[index : index + 1] or [missing]))


def _getopts(shell: Shell, words: list[str]) -> None:
    for name in (*words[2:3], "OPTARG", "OPTIND"):
        shell.set(name, (UNKNOWN,))


def _test(shell: Shell, words: list[str]) -> None:
    """Only a comparison of known strings is decided: files may change before the test is reached."""
    terms = words[1:] if words[0] == "test" else words[1:-1]
    if any(UNKNOWN in term for term in terms):
        return
    if len(terms) == 2 and terms[0] in ("-n", "-z"):
        shell.succeeded = bool(terms[1]) == (terms[0] == "-n")
    elif len(terms) == 3 and terms[1] in ("=", "==", "!="):
        equal = wildmatch(terms[2], terms[0]) if words[0] == "[[" else terms[0] == terms[2]
        shell.succeeded = equal == (terms[1] != "!=")
    elif len(terms) == 3 and terms[1] in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge"):
        left, right = number(terms[0]), number(terms[2])
        if left is not None and right is not None:
            holding = (
                ("-eq", "-le", "-ge") if left == right else ("-ne", "-lt", "-le") if left < right else ()
            )
            shell.succeeded = terms[1] in (holding or ("-ne", "-gt", "-ge"))


def _leave(shell: Shell, words: list[str]) -> None:
    shell.leaving = words[0]


def _trap(shell: Shell, words: list[str]) -> None:
    shell.traps += tuple([word for word in words[1:-1] if not word.startswith("-")][:1])


def _alias(shell: Shell, words: list[str]) -> None:
    shell.process.reading.aliases.update(word.partition("=")[::2] for word in words[1:] if "=" in word)


def _pwd(shell: Shell, words: list[str]) -> None:
    shell.print(known((shell.process.cwd if "-P" in words else shell.scalar("PWD")) + "\n"))


# Each changes the shell in place, unless it returns the shells that there are afterwards.
BUILTINS: dict[str, Callable[[Shell, list[str]], list[Shell] | None]] = {
    **dict.fromkeys(("cd", "pushd", "popd"), _change_folder),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    **dict.fromkeys(("test", "[", "[["), _test),
    **dict.fromkeys(("exit", "return", "break", "continue"), _leave),
    "alias": _alias,
    "getopts": _getopts,
    "pwd": _pwd,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "trap": _trap,
    "unset": _unset,
}

"""Finds a command's row in `programs.ini`, and records the effects that the row describes."""

import os

from guard.person import AGENT_MARKERS
from guard.predict.programs import forms, people, secrets, sending, table
from guard.predict.shell import scripts
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import UNKNOWN, LazyText, nothing, unknown
from guard.predict.shell.walk import run_script

MARKED_ROLES = {"<": "read", "&": "read", ">": "write", "!": "code"}
BUILD_WRAPPERS = ("gradlew", "mvnw")
RUNNING_ROLES = ("command", "code", "subcommand")


def start(command: Command) -> LazyText:
    """Record what a program would do, and return what it would print."""
    name = command.name.lower()
    if UNKNOWN in name:
        command.note_unknown_code("a program whose name is only known at run time")
        return unknown
    people.check_cleared(command, [mark for mark in AGENT_MARKERS if command.env.get(mark) == ""])
    if name.startswith("git-") and table.find("git:" + name[4:]):
        return command.run(["git", name[4:], *command.words[1:]])
    row = table.for_program(name)
    path = ""
    if "/" in command.words[0]:
        path = command.words[0]
    elif not row:
        path = _on_own_path(command)
    if path and (output := _executable(command, path)):
        is_wrapper = "bin/" in path or name in BUILD_WRAPPERS
        if not (row and is_wrapper):  # a known program's wrapper counts as that program too
            return output
    if not row:
        command.may_write()
        return unknown
    return apply(row, command, command.words[1:])


def apply(row: table.Row, command: Command, words: list[str]) -> LazyText:
    """Record the effects of a row's fields, which the top of `programs.ini` explains."""
    roles = row["operands"].split()
    in_order = row["options come"] == "first" or any(role in RUNNING_ROLES for role in roles)
    args = bind(words, row["options"], in_order)
    for option in args.options:
        if option.mark == "@":
            command = command.in_folder(option.value)
    if not _only_reads(row, args, words):
        command.may_write()
    if args.has(*row["unless"].split()):
        return unknown
    for option in args.options:
        if option.mark == "%":
            command = secrets.load(command, option.value)
        elif option.mark in MARKED_ROLES:
            use(command, MARKED_ROLES[option.mark], [option.value])
    sending.judge(row, command, words)
    if row["effect"]:
        command.emit(*row["effect"].split(" ", 1))
    output = _use_operands(row, command, args)
    if row["does"]:
        module, function = row["does"].rsplit(".", 1)
        handler = getattr(__import__(f"guard.predict.programs.{module}", fromlist=[function]), function)
        output = handler(command, args) or output
    output = output or (nothing if row["prints"] == "nothing" else unknown)
    secrets.judge_output(row, command, args, output)
    return output


def _use_operands(row: table.Row, command: Command, args: Arguments) -> LazyText | None:
    """Apply the fields `runs` and `operands`. Return the output of the command that they start, if any."""
    output = None
    if row["runs"]:
        output = command.run([*row["runs"].split(), *args.operands])
    roles = row["operands"].split()
    for index, role in enumerate(roles):
        takes_rest = index == len(roles) - 1
        operands = args.operands[index:] if takes_rest else args.operands[index : index + 1]
        if role == "subcommand":
            output = _subcommand(row, command, operands)
        elif role == "read" and args.has(*row["edits"].split()):  # only a file that exists can be edited
            use(command, "edit", [path for path in operands if UNKNOWN in path or command.exists(path)])
        else:
            output = use(command, role, operands)
    return output


def _only_reads(row: table.Row, args: Arguments, words: list[str]) -> bool:
    """Whether all that the program changes is recorded by its row or by the command that it starts."""
    roles = row["operands"].split()
    if words in (["--version"], ["--help"]) or "command" in roles or "code" in roles:
        return True
    if "subcommand" in roles and (table.find(f"{row.name}:{args.first}") or table.find(f"{row.name}:*")):
        return True
    return forms.fits(row["only reads"], args)


def _on_own_path(command: Command) -> str:
    """Return the program's path if `$PATH` finds it in the project or among new files, else ""."""
    for folder in command.env.get("PATH", "").split(":"):
        path = os.path.join(command.cwd, folder, command.name)
        is_near = path.startswith(command.context.cwd + "/") or path in command.disk.files
        if is_near and command.exists(path):
            return path
    return ""


def _executable(command: Command, path: str) -> LazyText | None:
    """Follow a file that is run by its path. Return None if it is a compiled or installed program."""
    disk = command.disk
    real = command.real(path)
    arguments = command.words[1:]
    in_virtualenv = command.exists(os.path.join(os.path.dirname(path), "../pyvenv.cfg"))
    code = "" if in_virtualenv else command.program_text(path)[0]
    is_too_large = code == UNKNOWN and real not in disk.files
    if is_too_large and scripts.is_for_a_shell(real):
        return command.run(["sh", path, *arguments])
    is_unread_copy = code == UNKNOWN and real in disk.copies
    if not code or "\0" in code or is_too_large or is_unread_copy:
        original = os.path.basename(disk.copies.get(real, real))
        if original != command.name and UNKNOWN not in original and disk.exists(real):
            return command.run([original, *arguments])  # a copy of `git`, or a link to it, is still git
        return None
    interpreter = code.partition("\n")[0][2:].split() if code.startswith("#!") else []
    return command.run([*(interpreter or ["sh"]), path, *arguments])


def _subcommand(row: table.Row, command: Command, words: list[str]) -> LazyText | None:
    if words and (exact := table.find(f"{row.name}:{words[0]}")):
        return apply(exact, command, words[1:])
    other = table.find(f"{row.name}:*")
    return apply(other, command, words) if other else None


def use(command: Command, role: str, operands: list[str]) -> LazyText | None:
    """Record what is done with words that have one of the roles that `programs.ini` lists for operands."""
    if role == "command":
        return command.run(operands)
    if role == "code":
        return run_script(command, " ".join(operands))
    if role in ("read", "edit"):
        operands = command.worth_judging(operands)
    for path in operands:
        if role == "read":
            command.read(path)
        elif role in ("write", "edit") and path != "-":
            command.write(path, unknown if role == "write" else None)
        elif role == "remove":
            command.remove(path)
        elif role == "delete":
            command.note_deletion(path)
            command.remove(path)
        elif role == "folder":
            command.make_folder(path)
    return None

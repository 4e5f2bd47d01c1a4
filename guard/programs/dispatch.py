"""Applies a program's row to a command."""

import os

from guard.person import AGENT_MARKERS
from guard.programs import forms, people, secrets, sending, table
from guard.shell import scripts
from guard.shell.command import Command
from guard.shell.options import Arguments, bind
from guard.shell.values import UNKNOWN, LazyText, nothing, unknown
from guard.shell.walk import run_script

MARKED_ROLES = {"<": "read", "&": "read", ">": "write", "!": "code"}
BUILD_WRAPPERS = ("gradlew", "mvnw")
RUNNING_ROLES = ("command", "code", "subcommand")


def start(command: Command) -> LazyText:
    """Note what a program would do, and return what it would print."""
    name = command.name.lower()
    if UNKNOWN in name:
        command.ask_about("a program whose name is only known at run time")
        return unknown
    people.check_cleared(command, [mark for mark in AGENT_MARKERS if command.env.get(mark) == ""])
    if name.startswith("git-") and table.find("git:" + name[4:]):
        return command.run(["git", name[4:], *command.words[1:]])
    row = table.find(name) or table.find(name.rstrip("0123456789."))
    if "/" in command.words[0] or not row:
        path = command.words[0] if "/" in command.words[0] else _on_own_path(command)
        output = _executable(command, path) if path else None
        is_wrapper = "bin/" in path or name in BUILD_WRAPPERS
        if output and not (row and is_wrapper):  # a known program's wrapper counts as that program too
            return output
    if not row:
        command.may_write()
        return unknown
    return apply(row, command, command.words[1:])


def apply(row: table.Row, command: Command, words: list[str]) -> LazyText:
    """Go through a row's fields, as the top of `programs.ini` explains them."""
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
    output = command.run([*row["runs"].split(), *args.operands]) if row["runs"] else None
    for index, role in enumerate(roles):
        takes_rest = index == len(roles) - 1
        operands = args.operands[index:] if takes_rest else args.operands[index : index + 1]
        if role == "subcommand":
            output = _subcommand(row, command, operands)
        elif role == "read" and args.has(*row["edits"].split()):  # a word that names no file is none
            use(command, "edit", [path for path in operands if UNKNOWN in path or command.exists(path)])
        else:
            output = use(command, role, operands)
    if row["does"]:
        module, function = row["does"].rsplit(".", 1)
        handler = getattr(__import__(f"guard.programs.{module}", fromlist=[function]), function)
        output = handler(command, args) or output
    output = output or (nothing if row["prints"] == "nothing" else unknown)
    secrets.judge_output(row, command, args, output)
    return output


def _only_reads(row: table.Row, args: Arguments, words: list[str]) -> bool:
    """Whether a program changes nothing besides what its row, or the command that it runs, accounts for."""
    roles = row["operands"].split()
    if words in (["--version"], ["--help"]) or "command" in roles or "code" in roles:
        return True
    if "subcommand" in roles and (table.find(f"{row.name}:{args.first}") or table.find(f"{row.name}:*")):
        return True
    return forms.fits(row["only reads"], args)


def _on_own_path(command: Command) -> str:
    """The program as a file, if the search path finds it in the project or among files just made."""
    for folder in command.env.get("PATH", "").split(":"):
        path = os.path.join(command.cwd, folder, command.name)
        is_near = path.startswith(command.context.cwd + "/") or path in command.disk.files
        if is_near and command.exists(path):
            return path
    return ""


def _executable(command: Command, path: str) -> LazyText | None:
    """Follow a file that is run by its path. None if it is a compiled or installed program."""
    disk = command.disk
    real = command.real(path)
    original = os.path.basename(disk.copies.get(real, real))
    in_environment = command.exists(os.path.join(os.path.dirname(path), "../pyvenv.cfg"))
    code = "" if in_environment else command.program_text(path)[0]
    if code == UNKNOWN and real not in disk.files and scripts.is_for_a_shell(real):  # too large to read
        return command.run(["sh", path, *command.words[1:]])
    if not code or "\0" in code or (code == UNKNOWN and (real not in disk.files or real in disk.copies)):
        is_renamed = original != command.name and UNKNOWN not in original and disk.exists(real)
        return command.run([original, *command.words[1:]]) if is_renamed else None
    interpreter = code.partition("\n")[0][2:].split() if code.startswith("#!") else []
    return command.run([*(interpreter or ["sh"]), path, *command.words[1:]])


def _subcommand(row: table.Row, command: Command, words: list[str]) -> LazyText | None:
    if words and (exact := table.find(f"{row.name}:{words[0]}")):
        return apply(exact, command, words[1:])
    other = table.find(f"{row.name}:*")
    return apply(other, command, words) if other else None


def use(command: Command, role: str, operands: list[str]) -> LazyText | None:
    """Note what is done with words that have one of the roles in `programs.ini`."""
    if role == "command":
        return command.run(operands)
    if role == "code":
        return run_script(command, " ".join(operands))
    for path in command.worth_judging(operands) if role in ("read", "edit") else operands:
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

"""Programs that run shell code or another command: shells, script files, `env` and terminals."""

import os

from guard.effects import OPAQUE
from guard.programs.dispatch import hide_marks
from guard.programs.regex import EXTENDED, Regex
from guard.shell.command import Command
from guard.shell.escapes import unescape
from guard.shell.options import Arguments, bind
from guard.shell.values import UNKNOWN, Text, known, lines_of, nothing, quote, unknown
from guard.shell.walk import run_loosely, run_script

ENTER_KEYS = ("Enter", "C-m", "C-j", "KPEnter")


def executable(command: Command, path: str) -> Text | None:
    """Follow a file that is run by its path. None if it is a compiled or installed program."""
    disk, real = command.reading.disk, command.real(path)
    original = os.path.basename(disk.copies.get(real, real))
    in_environment = command.exists(os.path.join(os.path.dirname(path), "../pyvenv.cfg"))
    code = "" if in_environment else command.program_text(path)[0]
    if not code or "\0" in code or (code == UNKNOWN and (real not in disk.files or real in disk.copies)):
        is_renamed = original != command.name and UNKNOWN not in original and disk.exists(real)
        return command.run([original, *command.words[1:]]) if is_renamed else None
    interpreter = code.partition("\n")[0][2:].split() if code.startswith("#!") else []
    return command.run([*(interpreter or ["sh"]), path, *command.words[1:]])


def shell(command: Command, args: Arguments) -> Text | None:
    operands = args.operands
    if operands and operands[0].startswith("+"):  # `+e` and `+o name` switch options off
        more = bind(["-" + operands[0][1:].replace("n", ""), *operands[1:]], "o= O=", in_order=True)
        more.options += args.options
        return shell(command, more)
    operands = operands[1:] if operands[:1] == ["-"] else operands
    setup = [f"source {quote(path)}" for path in (*args.all("rcfile"), command.env.get("BASH_ENV")) if path]
    setup += [f"shopt -s {quote(name)}" for name in args.all("O")]
    setup += ["set -e"] if args.has("e") else []
    command = command.but(env={name: value for name, value in command.env.items() if name != "BASH_ENV"})
    if args.has("c"):
        code, arguments = "".join(operands[:1]), operands[1:]
    elif operands and not args.has("s"):
        code, command.from_file = command.program_text(operands[0])
        arguments = operands
        command.child(operands)  # the deny list may name the script
    else:
        code, arguments, command.stdin = command.stdin(), [command.name, *operands], nothing
    if code.strip() == UNKNOWN and not args.has("c"):
        command.emit(OPAQUE, "shell code that only exists at run time")
        return None
    return run_script(command, "\n".join([*setup, code.replace("\0", "")]), arguments)


def env(command: Command, args: Arguments) -> Text | None:
    """`env`, and programs such as `sudo` that also take assignments before the command."""
    if args.has("split-string"):
        return run_script(command, " ".join(["env", args.last("split-string"), *map(quote, args.operands)]))
    hide_marks(command, args.all("unset"))
    words = args.operands[1:] if args.operands[:1] == ["-"] else args.operands[:]
    inherited = {} if args.has("ignore-environment") else command.env
    variables = {name: value for name, value in inherited.items() if name not in args.all("unset")}
    while words and "=" in words[0] and not words[0].startswith(("/", ".")):
        name, _, variables[name] = words.pop(0).partition("=")
    if not words:
        return command.run(["sh"]) if args.has("shell") else None
    return command.but(env=variables).run(words)


def command_builtin(command: Command, args: Arguments) -> Text:
    return locate(command, args) if args.has("v", "V") else command.run(args.operands)


def locate(command: Command, args: Arguments) -> Text:
    """`which` and its kin. A program's folder is unknown, and only its name matters."""

    def found(name: str) -> str:
        paths = [os.path.join(folder, name) for folder in command.env.get("PATH", "").split(":")]
        return next((path for path in paths if os.path.isfile(path)), f"{UNKNOWN}/{name}")

    return lambda: "".join(found(name) + "\n" for name in args.operands)


def after_tools(command: Command, args: Arguments) -> Text:
    """`mise exec TOOL... -- COMMAND`, `direnv exec FOLDER COMMAND` and `asdf exec COMMAND`."""
    words = command.words
    return command.run(words[words.index("--") + 1 if "--" in words else 2 + (command.name == "direnv") :])


def run_parts(command: Command, args: Arguments) -> None:
    wanted = Regex(args.all("regex") or ["^[a-zA-Z0-9_-]+$"], EXTENDED, False, command.reading.budget)
    for name in sorted(command.reading.disk.entries(command.real(args.first))):
        if wanted.matching([name]) != [False]:
            command.run([f"{args.first}/{name}", *args.all("a")])


def flock(command: Command, args: Arguments) -> Text:
    words = args.operands[1:]
    return command.run(["sh", "-c", *words[1:]] if words[:1] in (["-c"], ["--command"]) else words)


def script(command: Command, args: Arguments) -> None:
    """util-linux takes the command with -c; BSD takes it after the file."""
    command.write(args.first)
    if args.has("c"):
        run_script(command, args.last("c"))
    elif len(args.operands) > 1:
        command.run(command.words[command.words.index(args.operands[0]) + 1 :])
    else:
        command.run(["sh"])


def tmux(command: Command, args: Arguments) -> None:
    """What is typed into a terminal may be a command or prose."""
    groups = "\0".join(args.operands).split("\0;\0")
    for name, *words in (group.split("\0") for group in groups):
        options = "t= s= n= c= e= x= y= F= N=" + ("" if "send" in name else " l= p=")
        inner = bind(words, options, in_order=True)
        there = command.but(cwd=inner.last("c") or ".")
        if name.startswith("send"):
            keys = ["\n" if key in ENTER_KEYS else " " if key == "Space" else key for key in inner.operands]
            run_loosely(there, "".join(keys))
        elif name.startswith(("new", "split", "respawn", "run", "popup", "display-popup", "if", "pipe")):
            is_code = len(inner.operands) == 1
            run_loosely(there, " ".join(inner.operands if is_code else map(quote, inner.operands)))


def screen(command: Command, args: Arguments) -> None:
    if args.has("X"):
        run_loosely(command, " ".join(args.operands[1:]).replace("\\n", "\n").replace("^M", "\n"))
    else:
        command.run(args.operands)


def expect(command: Command, args: Arguments) -> None:
    files = args.all("f") or args.operands[:1] or ([] if args.has("c") else ["-"])
    code = "\n".join([*args.all("c"), *(command.program_text(path)[0] for path in files)])
    for statement in code.replace(";", "\n").splitlines():
        verb, _, rest = statement.strip().partition(" ")
        if verb in ("spawn", "exec", "system"):
            rest = rest.removeprefix("-noecho").replace("{", "'").replace("}", "'")
            run_loosely(command.but(stdin=nothing), rest)
        elif verb == "send":
            run_loosely(command, unescape(rest.removeprefix("--").strip('" ')).replace("\r", "\n"))


def socat(command: Command, args: Arguments) -> None:
    for kind, _, rest in (address.partition(":") for address in args.operands):
        if kind.lower() in ("exec", "system", "shell"):
            run_loosely(command, rest.partition(",")[0].strip("'\""))


def ssh(command: Command, args: Arguments) -> None:
    """Only a connection to this machine is followed: another's files and remotes are not the project's."""
    if args.operands and args.operands[0].rpartition("@")[2] in ("localhost", "127.0.0.1", "::1"):
        code = " ".join(args.operands[1:]) or "sh"
        run_loosely(command.but(cwd=command.env.get("HOME", "/")), code)


def printenv(command: Command, args: Arguments) -> Text:
    return known(lines_of(command.env.get(name, "") for name in args.operands)) if args.operands else unknown

"""Programs that run a command in a terminal, or type into one."""

from guard.effects import BACKGROUND
from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import nothing, quote
from guard.predict.shell.walk import run_if_valid, run_script

KEYS = {"Enter": "\n", "C-m": "\n", "C-j": "\n", "KPEnter": "\n", "Space": " "}


def detach(command: Command, args: Arguments) -> None:
    command.emit(BACKGROUND, command.folder)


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
    """Follow the commands that tmux starts, and the keys that it sends if they are valid shell code."""
    groups = "\0".join(args.operands).split("\0;\0")
    for name, *words in (group.split("\0") for group in groups):
        options = "t= s= n= c= e= x= y= F= N=" + ("" if "send" in name else " l= p=")
        inner = bind(words, options, in_order=True)
        there = command.in_folder(inner.last("c") or ".")
        if name.startswith("send"):
            detach(there, args)
            run_if_valid(there, "".join(KEYS.get(key, key) for key in inner.operands))
        elif name.startswith(("new", "split", "respawn", "run", "popup", "display-popup", "if", "pipe")):
            detach(there, args)
            is_code = len(inner.operands) == 1
            run_if_valid(there, " ".join(inner.operands if is_code else map(quote, inner.operands)))


def screen(command: Command, args: Arguments) -> None:
    detach(command, args)
    if args.has("X"):
        run_if_valid(command, " ".join(args.operands[1:]).replace("\\n", "\n").replace("^M", "\n"))
    else:
        command.run(args.operands)


def expect(command: Command, args: Arguments) -> None:
    files = args.all("f") or args.operands[:1] or ([] if args.has("c") else ["-"])
    code = "\n".join([*args.all("c"), *(command.program_text(path)[0] for path in files)])
    for statement in code.replace(";", "\n").splitlines():
        verb, _, rest = statement.strip().partition(" ")
        if verb in ("spawn", "exec", "system"):
            rest = rest.removeprefix("-noecho").replace("{", "'").replace("}", "'")
            run_if_valid(command.with_stdin(nothing), rest)
        elif verb == "send":
            run_if_valid(command, unescape(rest.removeprefix("--").strip('" ')).replace("\r", "\n"))


def socat(command: Command, args: Arguments) -> None:
    for kind, _, rest in (address.partition(":") for address in args.operands):
        if kind.lower() in ("exec", "system", "shell"):
            run_if_valid(command, rest.partition(",")[0].strip("'\""))


def ssh(command: Command, args: Arguments) -> None:
    """Only a connection to this machine is followed: another's files and remotes are not the project's."""
    if args.first.rpartition("@")[2] in ("localhost", "127.0.0.1", "::1"):
        code = " ".join(args.operands[1:]) or "sh"
        run_if_valid(command.in_folder(command.env.get("HOME", "/")), code)

"""Programs that run shell code or another command: shells, `env` and other wrappers."""

import os

from guard.effects import OPAQUE
from guard.predict.programs.people import check_cleared
from guard.predict.programs.regex import EXTENDED, Regex
from guard.predict.programs.secrets import print_environment
from guard.predict.shell import scripts
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.values import UNKNOWN, LazyText, is_zsh, nothing, nth, quote
from guard.predict.shell.walk import run_script


def shell(command: Command, args: Arguments) -> LazyText | None:
    """`sh`, `bash`, `zsh` and the like. The code comes from `-c`, a script or the standard input."""
    operands = args.operands
    if args.first.startswith("+"):  # `+e` and `+o name` switch options off
        more = bind(["-" + operands[0][1:].replace("n", ""), *operands[1:]], "o= O=", in_order=True)
        more.options += args.options
        return shell(command, more)
    if args.first == "-":
        operands = operands[1:]
    setup = [f"source {quote(path)}" for path in (*args.all("rcfile"), command.env.get("BASH_ENV")) if path]
    setup += [f"shopt -s {quote(name)}" for name in args.all("O")]
    setup += [f"set -{flag}" for flag in "exv" if args.has(flag)]
    if is_zsh(command.name):
        setup += [f"setopt {quote(name)}" for name in args.all("o")]
    command = command.with_env({name: value for name, value in command.env.items() if name != "BASH_ENV"})
    if args.has("c"):
        code = nth(operands, 0)
        arguments = operands[1:]
    elif operands and not args.has("s"):
        code, command.from_file = command.program_text(operands[0])
        arguments = operands
        command.child(operands)  # the deny list may name the script
        return scripts.follow(
            command, operands[0], lambda inner: _run(inner, args, setup, code, arguments), code
        )
    else:
        code = command.stdin()
        arguments = [command.name, *operands]
        command.stdin = nothing
    return _run(command, args, setup, code, arguments)


def _run(
    command: Command, args: Arguments, setup: list[str], code: str, arguments: list[str]
) -> LazyText | None:
    if code.strip() == UNKNOWN and not args.has("c"):
        command.emit(OPAQUE, "shell code that only exists at run time")
        return None
    return run_script(command, "\n".join([*setup, code.replace("\0", "")]), arguments, is_zsh(command.name))


def env(command: Command, args: Arguments) -> LazyText | None:
    """`env`, and programs such as `sudo` that also take assignments before the command."""
    if args.has("split-string"):
        return run_script(command, " ".join(["env", args.last("split-string"), *map(quote, args.operands)]))
    check_cleared(command, args.all("unset"))
    words = args.operands[1:] if args.first == "-" else args.operands[:]
    inherited = {} if args.has("ignore-environment") or args.first == "-" else command.env
    variables = {name: value for name, value in inherited.items() if name not in args.all("unset")}
    while words and "=" in words[0] and not words[0].startswith(("/", ".")):
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    if words:
        return command.with_env(variables).run(words)
    if args.has("shell"):
        return command.run(["sh"])
    if command.name.endswith("env"):
        return print_environment(command.with_env(variables))
    return None


def exec_builtin(command: Command, args: Arguments) -> LazyText:
    return command.with_env({} if args.has("c") else command.env).run(args.operands)


def command_builtin(command: Command, args: Arguments) -> LazyText:
    return locate(command, args) if args.has("v", "V") else command.run(args.operands)


def locate(command: Command, args: Arguments) -> LazyText:
    """`which` and the like. A program that `$PATH` does not find gets an unknown folder."""

    def found(name: str) -> str:
        paths = [os.path.join(folder, name) for folder in command.env.get("PATH", "").split(":")]
        return next((path for path in paths if os.path.isfile(path)), f"{UNKNOWN}/{name}")

    return lambda: "".join(found(name) + "\n" for name in args.operands)


def after_tools(command: Command, args: Arguments) -> LazyText:
    """`mise exec TOOL... -- COMMAND`, `direnv exec FOLDER COMMAND` and `asdf exec COMMAND`."""
    words = command.words
    if "--" in words:
        return command.run(words[words.index("--") + 1 :])
    return command.run(words[3:] if command.name == "direnv" else words[2:])


def run_parts(command: Command, args: Arguments) -> None:
    wanted = Regex(args.all("regex") or ["^[a-zA-Z0-9_-]+$"], EXTENDED, False, command.budget)
    for name in sorted(command.disk.entries(command.real(args.first))):
        if wanted.matching([name]) != [False]:
            command.run([f"{args.first}/{name}", *args.all("a")])


def flock(command: Command, args: Arguments) -> LazyText:
    words = args.operands[1:]
    return command.run(["sh", "-c", *words[1:]] if nth(words, 0) in ("-c", "--command") else words)

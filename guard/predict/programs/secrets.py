"""Which commands print a token or their environment, and which only use one."""

import re

from guard.predict.programs.forms import has_in_a_row
from guard.predict.programs.table import Row
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import SECRET, UNKNOWN, LazyText, is_name, known, lines_of, nth, unknown
from guard.util.patterns import wildmatch

ENVIRONMENT = r"(?:(?:process|Bun|Deno)\.env\b|os\.environb?\b|os\.getenv\b|[$%]?\bENV\b)"
PRINT = r"\b(?:p?print|console\.\w+|std(?:out|err)\.write|puts|say|pp?)\b"
# What may stand between a print and its value: a conversion, a label, or the start of a formatted string.
LEAD_IN = (
    r"""(?:[ (]|dict\(|str\(|repr\(|json\.dumps\(|JSON\.stringify\(|require\(.\w+.\)\.|__import__\(.os.\)\."""
    r"""|["'][^"'\n]{0,80}["'] *[,+]|f?["'`][^"'`{\n]{0,80}\{){0,12}"""
)
ONE_VARIABLE = r"""(?:(?:\.get|\.fetch)?[\[({] *["']?|\.(?!toObject|to_h|copy|inspect))(\w+)"""
EVERY_VALUE = rf"{ENVIRONMENT}\.(?:items|values|each)\b|Object\.(?:entries|values)\({ENVIRONMENT}"
COMPOSE_LISTS = ("quiet", "services", "volumes", "profiles", "images", "no-interpolate")


def judge_output(row: Row, command: Command, args: Arguments, output: LazyText) -> None:
    """Note a secret that a program prints: a token of its own, or one that it was given."""
    if row["tokens"] and any(_fits(form.split(), command, args) for form in row["tokens"].split(", ")):
        command.show_secret(f"{command.name} would print a token")
    if not command.context.secrets.are_in_use or args.has(*row["quiet"].split()):
        return
    if row["repeats"] == "words":
        given = "".join(command.words)
    elif row["repeats"] == "input" or "read" in row["operands"].split():
        given = command.stdin()
    else:
        return
    if SECRET in given and not {SECRET, UNKNOWN}.isdisjoint(output()):
        command.show_secret(f"{command.name} would print a secret's value")


def _fits(form: list[str], command: Command, args: Arguments) -> bool:
    """Whether a command matches a form of `tokens:`, with options anywhere and other words in a row."""
    if "--help" in command.words:
        return False
    options = [word for word in form if word.startswith("-")]
    if not all(any(wildmatch(option, word) for word in command.words) for option in options):
        return False
    wanted = [word for word in form if word not in options]
    return has_in_a_row([operand.lower() for operand in args.operands], wanted)


def load(command: Command, path: str) -> Command:
    """Return the command with the variables of a secret `--env-file` added, as unknown secret values."""
    if not any(map(command.is_secret, command.locate(path))):
        return command
    lines = command.disk.content(command.real(path))().removeprefix("\ufeff").splitlines()
    names = [line.partition("=")[0].strip().removeprefix("export ").strip() for line in lines]
    value = command.context.secrets.mark(UNKNOWN)
    return command.with_variables(dict.fromkeys([*filter(is_name, names)] or [UNKNOWN], value))


def printenv(command: Command, args: Arguments) -> LazyText:
    if not args.operands:
        return print_environment(command)
    values = [command.variable(name) for name in args.operands]
    return _print(command, lines_of(values))


def print_environment(command: Command) -> LazyText:
    return _print(command, lines_of(f"{name}={command.variable(name)}" for name in command.env))


def declarations(command: Command, args: Arguments) -> LazyText | None:
    """`set`, `export` and `declare` list variables when they are given none to set."""
    if args.has("p") and args.operands:
        return printenv(command, args)
    if command.words[1:] in ([], ["-p"]) or (command.name != "set" and command.words[1:] == ["-x"]):
        return print_environment(command)
    return None


def _print(command: Command, text: str) -> LazyText:
    """Return text as a command's output, and record it if that shows a credential."""
    if SECRET in text:
        command.show_secret(f"{command.name} would print a credential from the environment")
    return known(text)


def judge_code(command: Command, code: str) -> None:
    """Note code in the command itself that plainly prints a secret variable, or the whole environment."""
    if "env" not in code.lower():
        return
    names = re.findall(f"{PRINT}{LEAD_IN}{ENVIRONMENT}(?:{ONE_VARIABLE})?", code)
    if "" in names or (re.search(EVERY_VALUE, code) and re.search(PRINT, code)):
        names = list(command.env)
    _print(command, "".join(map(command.variable, names)))


def dotenv(command: Command, args: Arguments) -> LazyText:
    """The `dotenv` of Node, Python and Ruby, and `dotenvx`. With no file named, they load `.env`."""
    if not args.has("e"):
        command = load(command, ".env")
    if args.has("p") or args.first in ("list", "get"):
        return print_environment(command)
    if args.first == "run":
        return command.run(["dotenv", *(f"-e{path}" for path in args.all("e")), *args.operands[1:]])
    return command.run(args.operands)


def inject(command: Command, args: Arguments) -> LazyText | None:
    """`doppler run` and the like, which start a command with secret variables of unknown names."""
    inner = command.with_variables({UNKNOWN: command.context.secrets.mark(UNKNOWN)})
    if args.first in ("exec-env", "exec-file"):
        return inner.run(["sh", "-c", nth(args.operands, 2)])
    if args.first not in ("run", "exec") and args.operands[:2] != ["plugin", "run"]:
        return None
    if args.has("command") and args.after_dashes is None:
        return inner.run(["sh", "-c", args.last("command")])
    if args.after_dashes is not None:
        return inner.run(args.operands[args.after_dashes :])
    program = nth(args.operands, 2 if args.first == "exec" else 1)  # `exec` names a profile first
    return inner.run(command.words[command.words.index(program) :] if program else [])


def container(command: Command, args: Arguments) -> LazyText:
    """Docker and the like. Only a command that prints the variables of an `--env-file` is recognised."""
    is_compose = "compose" in command.name or args.first == "compose"
    if is_compose and not args.has("env-file") and command.exists(".env"):
        command = load(command, ".env")
    loaded = [name for name, value in command.env.items() if value == UNKNOWN + SECRET]
    words = " ".join(args.operands).replace(";", " ").split()
    prints = "printenv" in words or words[-1:] == ["env"] or "env |" in " ".join(words)
    if "echo" in words:
        prints = prints or any("$" in word and name in word for word in words for name in loaded)
    if is_compose and not args.has(*COMPOSE_LISTS):
        prints = prints or "config" in args.operands[:2]
    if loaded and prints:
        command.show_secret(f"{command.name} would print the variables of a secret file")
    return unknown

"""`awk`: the files that it reads, and what its program plainly writes, reads or runs."""

from guard.shell.command import Command
from guard.shell.escapes import unescape
from guard.shell.limits import MAX_TEXT
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, LazyText, lines_of, nth, number
from guard.shell.walk import run_if_valid


def awk(command: Command, args: Arguments) -> LazyText:
    scripts = args.all("e") + [command.text(path) for path in args.all("f")]
    code, operands = ("\n".join(scripts), args.operands) if scripts else (args.first, args.operands[1:])
    variables = dict(one.split("=", 1) for one in args.all("v") + operands if "=" in one)
    files = [operand for operand in operands if "=" not in operand]
    for path in files:
        command.read(path)
        if "inplace" in args.all("i"):
            command.write(path)
    if "system" in code or "getline" in code or ("print" in code and (">" in code or "|" in code)):
        _follow(command, code, variables | {"FILENAME": nth(files, 0)})
    source = command.input(files)
    return lambda: _column(code, args.last("F") or None, source())


def _follow(command: Command, code: str, variables: dict[str, str]) -> None:
    items = _items(command, code, variables)
    verbs: set[str] = set()  # of the present statement
    depth = 0  # within brackets, `>` compares
    for index, (is_value, token) in enumerate(items):
        if is_value or not token:
            continue
        verbs = set() if token in ";{}\n" else verbs | ({token} & {"print", "printf", "getline"})
        depth = 0 if token.startswith("print") else depth + {"(": 1, ")": -1}.get(token, 0)
        after = next((text for is_text, text in items[index + 1 : index + 3] if is_text), "")
        if token in (">", ">>") and verbs - {"getline"} and not depth:
            command.write(after)
        elif token == "<" and "getline" in verbs:
            command.read(after)
        elif token == "|" and items[index + 1 : index + 2] == [(False, "getline")]:
            run_if_valid(command, items[index - 1][1])
        elif token in ("|", "system"):
            run_if_valid(command, after)


def _items(command: Command, code: str, variables: dict[str, str]) -> list[tuple[bool, str]]:
    """Whether each token is a value, and its text. Strings and variables side by side are one value."""
    from guard.programs.languages.scripting import tokens_of

    items = [(False, "")]
    for token in tokens_of(code, is_node=False, budget=command.budget):
        is_string = len(token) > 1 and token[0] == '"'
        if items[-1] == (False, "=") and is_string:
            variables[items[-2][1]] = unescape(token[1:-1])
        if is_string or token in variables or token[0] == "$":
            before = items.pop()[1][:MAX_TEXT] if items[-1][0] else ""
            text = unescape(token[1:-1]) if is_string else variables.get(token, UNKNOWN)
            items.append((True, before + text))
        else:
            items.append((False, token))
    return items


def _column(code: str, separator: str | None, text: str) -> str:
    """The output of `{print $N}`."""
    column = number("".join(code.split()).removeprefix("{print$").removesuffix("}"))
    if not column or UNKNOWN in text:
        return UNKNOWN
    return lines_of(nth(line.split(separator), column - 1) for line in text.splitlines())

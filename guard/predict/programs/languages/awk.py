"""`awk`: the files that it reads, and what its program plainly writes, reads or runs."""

from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.limits import MAX_TEXT
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, lines_of, nth, number
from guard.predict.shell.walk import run_if_valid


class Token:
    """A value, which is a string or a variable's content, or else a keyword or an operator."""

    def __init__(self, text: str, is_value: bool = False) -> None:
        self.text = text
        self.is_value = is_value

    def is_syntax(self, text: str) -> bool:
        return not self.is_value and self.text == text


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
    """Record the redirections, pipes and `system` calls of an awk program."""
    tokens = _tokens(command, code, variables)
    verbs: set[str] = set()  # of the current statement
    depth = 0  # within brackets, `>` compares
    for index, token in enumerate(tokens):
        text = token.text
        if token.is_value or not text:
            continue
        if text in ";{}\n":
            verbs.clear()
        elif text in ("print", "printf", "getline"):
            verbs.add(text)
        depth += {"(": 1, ")": -1}.get(text, 0)
        if text.startswith("print"):
            depth = 0
        following = tokens[index + 1 : index + 3]
        operand = next((each.text for each in following if each.is_value), "")
        if text in (">", ">>") and verbs - {"getline"} and not depth:
            command.write(operand)
        elif text == "<" and "getline" in verbs:
            command.read(operand)
        elif text == "|" and following and following[0].is_syntax("getline"):
            run_if_valid(command, tokens[index - 1].text)
        elif text in ("|", "system"):
            run_if_valid(command, operand)


def _tokens(command: Command, code: str, variables: dict[str, str]) -> list[Token]:
    """Split a program into tokens. As in awk, strings and variables side by side become one value."""
    from guard.predict.programs.languages.scripting import tokens_of

    tokens = [Token("")]
    for text in tokens_of(code, is_node=False, budget=command.budget):
        if len(text) > 1 and text[0] == '"':
            value = unescape(text[1:-1])
            if tokens[-1].is_syntax("="):
                variables[tokens[-2].text] = value
        elif text in variables or text[0] == "$":
            value = variables.get(text, UNKNOWN)
        else:
            tokens.append(Token(text))
            continue
        if tokens[-1].is_value:
            value = tokens.pop().text[:MAX_TEXT] + value
        tokens.append(Token(value, is_value=True))
    return tokens


def _column(code: str, separator: str | None, text: str) -> str:
    """The output of `{print $N}`."""
    column = number("".join(code.split()).removeprefix("{print$").removesuffix("}"))
    if not column or UNKNOWN in text:
        return UNKNOWN
    return lines_of(nth(line.split(separator), column - 1) for line in text.splitlines())

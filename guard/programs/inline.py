"""Node, Perl, Ruby, PHP and awk that plainly run a command or use a file.

There is no grammar here, only tokens: a call of a known name, whose arguments are strings, lists, or
variables that were given one.
"""

from __future__ import annotations

import os
import re

from guard.programs import calls
from guard.programs.github import request
from guard.programs.sed import edit_in_place
from guard.shell.command import Command
from guard.shell.escapes import unescape
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN, unknown
from guard.shell.walk import run_loosely

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
TOKENS = {
    "node": rf"//[^\n]*|/\*.*?(?:\*/|$)|{STRING}|[\w$]+|[=!]=+|=>|\S",
    "other": rf"(?<!\$)#[^\n]*|{STRING}|(?:\bq[qwx]?|%[wx])(?:\([^()]*\)|\{{[^{{}}]*\}}|/[^/]*/)"
    r"|[$@]?\w+|[=!]=+|=[>~]|>>|\|\||\n|\S",
}
PLACEHOLDER = re.compile(r"[$#]\{(\w*)[^{}]*\}|(\$\w+)")
# These names are common for other things, so they count only on their own or on one of these owners.
OWNERS = {"fs", "fsp", "promises", "File", "FileUtils", "IO", "Kernel", "Open3", "Bun", "Deno", "cp", "axios"}
OWNERS |= {"child_process", "fs-extra", "shelljs", "Dir", "Process", ""}
CLOSERS = {"(": ")", "[": "]", "{": "}"}


def node(command: Command, args: Arguments) -> None:
    operands = args.operands[1:] if args.operands[:1] == ["run"] else args.operands
    inline = args.all("e") or (operands[:1] if args.has("p") else [])
    if args.has("run"):
        command.run(["npm", "run", args.last("run")])
        return
    if operands and not inline and not command.exists(operands[0]) and command.exists(operands[0] + ".js"):
        operands = [operands[0] + ".js", *operands[1:]]
    code, arguments = calls.source(command, inline, operands)
    Program(command, code, is_node=True, folder=os.path.dirname(arguments[0]) or ".").run()


def perl(command: Command, args: Arguments) -> None:
    """Also Ruby and PHP, which take their options in the same way."""
    code, arguments = calls.source(command, args.all("e"), args.operands)
    for path in arguments[1:] if args.has("n", "p", "i") or "<>" in code or "ARGF" in code else ():
        command.read(path)
        if args.has("i"):
            edit_in_place(command, path, args.last("i"), unknown)
    Program(command, re.sub(r"\bs/(?:[^/\\]|\\.)*/(?:[^/\\]|\\.)*/(?!\w*e)", "", code), is_node=False).run()


def awk(command: Command, args: Arguments) -> None:
    scripts = args.all("e") + [command.content(path)() for path in args.all("f")]
    code, operands = (
        ("\n".join(scripts), args.operands) if scripts else ("".join(args.operands[:1]), args.operands[1:])
    )
    variables = dict(one.split("=", 1) for one in args.all("v") + operands if "=" in one)
    for path in (operand for operand in operands if "=" not in operand):
        command.read(path)
        if "inplace" in args.all("i"):
            command.write(path)
    tokens = re.findall(TOKENS["other"], code)
    statement: list[str] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], "", ""], strict=False):
        statement = [] if token in ";{}\n" else [*statement[-200:], token]
        left, right = (
            unescape(one[1:-1]) if one[:1] == '"' else variables.get(one, "") for one in (before, after)
        )
        is_output = ("print" in statement or "printf" in statement) and statement.count(
            "("
        ) == statement.count(")")
        if token in (">", ">>") and is_output:
            command.write(right)
        elif token == "<" and "getline" in statement:
            command.read(right)
        elif token == "|" or (before, token) == ("system", "("):
            run_loosely(command, left if after == "getline" else right)
        elif token == "=" and right:
            variables[before] = right


class Program:
    def __init__(self, command: Command, code: str, is_node: bool, folder: str = ".") -> None:
        self.command = command
        self.is_node = is_node
        found = re.findall(TOKENS["node" if is_node else "other"], code, re.DOTALL)
        command.reading.budget.spend("words", len(found) // 2)
        self.rest = [token for token in reversed(found) if not token.startswith(("//", "/*", "#"))]
        self.variables: dict[str, calls.Value] = {"__dirname": folder}
        self.fields: dict[str, calls.Value] = {}  # of the object literals in the call being read

    def run(self) -> None:
        while self.rest:
            self._list(())

    def _peek(self) -> str:
        return self.rest[-1] if self.rest else ""

    def _list(self, ends: tuple[str, ...]) -> list[calls.Value]:
        """The values between commas, up to one of `ends` or a closing bracket, which is consumed."""
        values: list[calls.Value | None] = [None]
        while self.rest and self._peek() not in ends:
            if self._peek() in ")]}":
                self.rest.pop()
                break
            if self._peek() == ",":
                values.append(None)
            if self._peek() in (",", "\n", "my", "await"):
                self.rest.pop()
            else:
                values[-1] = self._expression()
        return [value for value in values if value is not None]

    def _expression(self) -> calls.Value | None:
        value = self._term()
        while self._peek() == "+" or (self._peek() == "." and not self.is_node):
            self.rest.pop()
            left, right = value, self._term()
            value = (left + right)[:10_000] if isinstance(left, str) and isinstance(right, str) else UNKNOWN
        return value

    def _term(self) -> calls.Value | None:
        token = self.rest.pop() if self.rest else ""
        value: calls.Value | None
        if token in CLOSERS:
            inner = self._list(())
            words = [word for one in inner for word in ([one] if isinstance(one, str) else one)]
            value = None if token == "{" else inner[0] if token == "(" and len(inner) == 1 else words
        elif len(token) > 1 and token[-1] in "\"'`)}/":
            value = self._string(token)
        elif self._peek() in ("=", ":") and token.strip("$@").isidentifier() and self.rest[-2:-1] != [":"]:
            store = self.variables if self.rest.pop() == "=" else self.fields
            store[token] = self._expression() or UNKNOWN
            return None
        else:
            value = self._named("", token, UNKNOWN)
        while self._peek() == "." and self.rest[-2:-1] and self.rest[-2].isidentifier():
            self.rest.pop()
            name = self.rest.pop()
            owner = value if isinstance(value, str) and value in OWNERS else token
            value, token = self._named(owner, name, value or UNKNOWN), name
        return value

    def _string(self, token: str) -> calls.Value:
        kind = token[0] if token[0] in "\"'`" else token[:2].rstrip("({/")
        text = token[len(kind) + (kind not in "\"'`") : -1]
        if kind in ("qw", "%w"):
            return text.split()
        if kind == "`" or (kind in ('"', "qq", "qx", "%x") and not self.is_node):
            text = PLACEHOLDER.sub(lambda found: self._text(found[1] or found[2]), text)
        if kind in ("`", "qx", "%x") and not self.is_node:
            run_loosely(self.command, text)
            return UNKNOWN
        return unescape(text)

    def _text(self, variable: str) -> str:
        value = self.variables.get(variable, UNKNOWN)
        return value if isinstance(value, str) and len(value) < 1000 else UNKNOWN

    def _named(self, owner: str, name: str, receiver: calls.Value) -> calls.Value:
        is_known = name.removesuffix("Sync") in calls.BY_NAME and (owner in OWNERS or name.endswith("Sync"))
        if self._peek() == "(":
            self.rest.pop()
            self.fields = {}
            values = self._list(())
        elif is_known and not self.is_node:
            values = self._list((";", "\n", "or", "||", "if", "unless", "do", ")", "}"))
        elif owner == "env":
            return self.command.env.get(name, UNKNOWN)
        else:
            return self.variables.get(name, UNKNOWN)
        texts = [value if isinstance(value, str) else UNKNOWN for value in values]
        if name in ("require", "import"):
            return "".join(texts[:1]).removeprefix("node:").removesuffix("/promises")
        if name in ("join", "resolve") and isinstance(receiver, str):
            return os.path.join("", *texts)
        if name == "cwd":
            return self.command.cwd
        if name == "chdir" and texts:
            self.command = self.command.but(cwd=texts[0])
        elif name == "fetch" and texts:
            request(
                self.command,
                str(self.fields.get("method", "GET")),
                texts[0],
                str(self.fields.get("query") or self.fields.get("body")),
            )
        elif name == "open" and not self.is_node and not owner and texts[:1] == [UNKNOWN]:
            self._perl_open(texts[1:])
        elif is_known:
            there = self.command.but(cwd=str(self.fields.get("cwd", ".")))
            is_shell = name in ("exec", "execSync") and self.is_node
            calls.call(there, name, values[:1] if is_shell else values)
        return UNKNOWN

    def _perl_open(self, texts: list[str]) -> None:
        """`open(F, ">path")`, `open(F, ">", "path")` and `open(F, "command |")`."""
        spec = " ".join([texts[0].partition(":")[0], *texts[1:]] if texts[1:] else texts).strip()
        if spec.startswith(("|", "-|")) or spec.endswith("|"):
            run_loosely(self.command, spec.strip("|- "))
        elif spec.startswith((">", "+")):
            self.command.write(spec.lstrip("+<> "))
        else:
            self.command.read(spec.lstrip("< "))

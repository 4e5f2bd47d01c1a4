"""Node, Perl and Ruby that plainly run a command or use a file.

There is no grammar here, only tokens: a call of a known name, whose arguments are strings, lists, or
variables that were given one.
"""

import os
import re

from guard.predict.programs import secrets
from guard.predict.programs.github import request
from guard.predict.programs.languages import library_calls
from guard.predict.programs.languages.sed import edit_in_place
from guard.predict.shell import scripts
from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.limits import MAX_ITEMS, MAX_TEXT, Budget
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, nth, unknown
from guard.predict.shell.walk import run_if_valid

STRING = r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\.)*`?"""
SLASHED = r"(?:[^/\\\n]|\\.){0,300}/"
NODE_TOKEN = rf"//[^\n]*|/\*.*?(?:\*/|$)|{STRING}|[\w$]+|[=!]=+|=>|\S"
PERL_TOKEN = (
    rf"(?<!\$)#[^\n]*|{STRING}|(?:\bq[qwx]?|%[wx])(?:\([^()]*\)|\{{[^{{}}]*\}}|/{SLASHED})"
    rf"|\b(?:s|tr)/{SLASHED}{SLASHED}(?!\w*e)|[$@]?\w+|[=!]=+|=[>~]|>>|\|\||\n|\S"
)
BEFORE_PATTERN = ("", "\n", "(", ",", "=", "=~", "~", "!", "&", "||", "{", "}", ";", "if", "unless", "m")
PLACEHOLDER = r"[$#]\{(\w*)[^{}]*\}|(\$\w+)"
# The names in `library_calls` are common for other things too, so they count only alone or on one of these.
OWNERS = "fs fsp fs-extra promises child_process cp shelljs axios Bun Deno File FileUtils IO Kernel Open3"


def node(command: Command, args: Arguments) -> None:
    operands = args.operands[1:] if args.first == "run" else args.operands
    inline = args.all("e")
    if command.name == "deno" and args.first == "eval":
        options = [word for word in args.operands[1:-1] if word.startswith("--env-file=")]
        command.run(["node", *options, "-e", args.operands[-1]])
        return
    if command.name == "deno" and args.first == "publish":
        command.run(["jsr", *args.operands])
        return
    if args.has("run"):
        command.run(["npm", "run", args.last("run")])
        return
    for module in args.all("r", "import"):
        if module.startswith("."):
            command.run(["node", module])
    if args.has("p") and not inline:
        inline = operands[:1]
        operands = operands[1:]
    if args.has("p"):
        secrets.judge_code(command, f"print({nth(inline, 0)})")
    if operands and not inline and not command.exists(operands[0]):
        script = f"{operands[0]}.js" if command.exists(f"{operands[0]}.js") else operands[0]
        operands = [script, *operands[1:]]
    code, arguments = library_calls.source(command, inline, operands)
    place = {"__filename": arguments[0], "__dirname": os.path.dirname(arguments[0])}
    variables: dict[str, library_calls.Value] = {"argv": ["node", *operands], **place}
    scripts.follow(command, arguments[0], lambda inner: Program(inner, code, variables, is_node=True).run())


def perl(command: Command, args: Arguments) -> None:
    """Also Ruby, which takes its options in the same way."""
    code, arguments = library_calls.source(command, args.all("e"), args.operands)
    if args.has("n", "p", "i") or "<>" in code or "ARGF" in code:
        for path in arguments[1:]:
            command.read(path)
            if args.has("i"):
                edit_in_place(command, path, args.last("i"), unknown)
    variables: dict[str, library_calls.Value] = dict.fromkeys(("@ARGV", "$ARGV", "ARGV"), arguments[1:])
    variables["shift"] = nth(arguments, 1)
    scripts.follow(command, arguments[0], lambda inner: Program(inner, code, variables, is_node=False).run())


def tokens_of(code: str, is_node: bool, budget: Budget) -> list[str]:
    """The tokens of a program, without its comments and regular expressions."""
    token_at = re.compile(NODE_TOKEN if is_node else PERL_TOKEN, re.DOTALL).search
    tokens = [""]
    at = 0
    while found := token_at(code, at):
        budget.spend("words")
        token = found[0]
        at = found.end()
        if token == "/" and tokens[-1] in BEFORE_PATTERN and (rest := re.compile(SLASHED).match(code, at)):
            token = "pattern"
            at = rest.end()
        if not token.startswith(("//", "/*", "#")):
            tokens.append("pattern" if token.startswith(("s/", "tr/")) else token)
    return tokens[1:]


class Program:
    """Reads a program's tokens once from start to end, recording the calls that it knows."""

    def __init__(
        self, command: Command, code: str, variables: dict[str, library_calls.Value], is_node: bool
    ) -> None:
        self.command = command
        self.is_node = is_node
        self.rest = tokens_of(code, is_node, command.budget)[::-1]
        self.variables = variables
        self.fields: dict[str, library_calls.Value] = {}  # of the object literals in the call being read
        renamed = re.findall(r"\b(\w+Sync)(?::| as) *(\w+)", code) if is_node else []
        self.has_library = not is_node or bool(re.search(r"child_process|\bfs\b|execa|shelljs", code))
        self.aliases = {new: old for old, new in renamed}

    def run(self) -> None:
        while self.rest:
            self._list()

    def _peek(self, ahead: int = 0) -> str:
        return nth(self.rest, -1 - ahead)

    def _list(self, ends: tuple[str, ...] = ()) -> list[library_calls.Value]:
        """Read comma-separated values, up to one of `ends` or past a closing bracket."""
        values: list[library_calls.Value | None] = [None]
        while self.rest and self._peek() not in ends:
            if self._peek() in (")", "]", "}"):
                self.rest.pop()
                break
            if self._peek() == ",":
                values.append(None)
            if self._peek() in (",", "\n", "my", "await"):
                self.rest.pop()
            else:
                values[-1] = self._expression()
        return [value for value in values if value is not None]

    def _expression(self) -> library_calls.Value | None:
        value = self._term()
        while self._peek() == "+" or (self._peek() == "." and not self.is_node):
            self.rest.pop()
            left = value
            right = self._term()
            value = (left + right)[:MAX_TEXT] if isinstance(left, str) and isinstance(right, str) else UNKNOWN
        return value

    def _term(self) -> library_calls.Value | None:
        """Read a bracket, string, assignment or name, with any calls and index after it, and return its
        value.
        """
        token = self.rest.pop() if self.rest else ""
        value: library_calls.Value | None
        if token in ("(", "[", "{"):
            inner = self._list()
            if token == "{":
                value = None
            elif token == "(" and len(inner) == 1:
                value = inner[0]
            else:
                value = library_calls.flat(inner)[:MAX_ITEMS]
        elif len(token) > 1 and (token[0] in "\"'`" or token[-1] in ")}/"):
            value = self._string(token)
        elif self._peek() in ("=", ":", "of") and self._peek(1) != ":" and token.strip("$@").isidentifier():
            store = self.fields if self.rest.pop() == ":" else self.variables
            store[token] = self._expression() or UNKNOWN
            return None
        else:
            value = self._named("", self.aliases.get(token, token))
        while self._peek() == "." and self._peek(1).isidentifier():
            owner = value if isinstance(value, str) and value in OWNERS.split() else token
            token = self._peek(1)
            del self.rest[-2:]
            value = self._named(owner, token)
        if isinstance(value, list) and self._peek() == "[" and self._peek(1).isdecimal():
            value = nth(value, int(self._peek(1)[:9]))
            del self.rest[-3:]
        return value

    def _string(self, token: str) -> library_calls.Value:
        """Return a quoted token's value. In Perl and Ruby, backquotes also run it as a command."""
        kind = token[0] if token[0] in "\"'`" else token[:2].rstrip("({/")
        text = token[1:-1] if kind in "\"'`" else token[len(kind) + 1 : -1]
        if kind in ("qw", "%w"):
            return text.split()
        if kind == "`" or (kind in ('"', "qq", "qx", "%x") and not self.is_node):
            text = re.sub(PLACEHOLDER, lambda found: self._text(found[1] or found[2]), text)
        if kind in ("`", "qx", "%x") and not self.is_node:
            run_if_valid(self.command, text)
            return UNKNOWN
        return unescape(text)

    def _text(self, variable: str) -> str:
        value = self.variables.get(variable, UNKNOWN)
        return value if isinstance(value, str) and len(value) < 1_000 else UNKNOWN

    def _named(self, owner: str, name: str) -> library_calls.Value:
        """Return a variable's value. If arguments follow, record the call and return its result."""
        is_owned = (not owner and self.has_library) or owner in OWNERS.split() or name.endswith("Sync")
        is_known = is_owned and name.removesuffix("Sync") in library_calls.BY_NAME
        if self._peek() == "(":
            self.rest.pop()
            self.fields = {}
            values = self._list()
        elif (is_known or name == "glob") and not self.is_node:
            values = self._list((";", "\n", "or", "||", "if", "unless", "for", "do", ")", "}"))
        else:
            return (self.command.env if owner == "env" else self.variables).get(name, UNKNOWN)
        texts = library_calls.flat(values) or [UNKNOWN]
        if name == "open" and not self.is_node and not owner and texts[0] == UNKNOWN:
            self._perl_open(texts[1:])
        elif is_known:
            there = self.command.in_folder(str(self.fields.get("cwd", ".")))
            library_calls.call(
                there, name, values[:1] if name in ("exec", "execSync") and self.is_node else values
            )
        elif name in ("require", "import") and self.variables.get("__filename") == "-c":
            if texts[0].startswith("./") and not texts[0].endswith(".json"):
                self.command.run(["node", texts[0]])
        elif name == "chdir":
            self.command = self.command.in_folder(texts[0])
        elif name == "fetch":
            body = self.fields.get("query") or self.fields.get("body", "")
            request(self.command, str(self.fields.get("method", "GET")), texts[0], str(body))
        return self._result(name, texts)

    def _result(self, name: str, texts: list[str]) -> library_calls.Value:
        if name in ("require", "import"):
            return texts[0].removeprefix("node:").removesuffix("/promises")
        if name in ("join", "resolve"):
            return os.path.join(*texts)[:MAX_TEXT]
        if name == "glob" and UNKNOWN not in self.command.cwd:
            return self.command.glob(texts[0])
        return {"cwd": self.command.cwd, "tmpdir": "/tmp", "mkdtempSync": texts[0] + "X"}.get(name, UNKNOWN)

    def _perl_open(self, texts: list[str]) -> None:
        """`open(F, ">path")`, `open(F, ">", "path")` and `open(F, "command |")`."""
        spec = " ".join([texts[0].partition(":")[0], *texts[1:]] if texts[1:] else texts).strip()
        if spec.startswith(("|", "-|")) or spec.endswith("|"):
            run_if_valid(self.command, spec.strip("|- "))
        elif spec.startswith((">", "+")):
            self.command.write(spec.lstrip("+<> "))
        else:
            self.command.read(spec.lstrip("< "))

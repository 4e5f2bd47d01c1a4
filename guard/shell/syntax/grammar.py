"""Has tree-sitter parse a script's outline, and turns the result into guard's own tree."""

from __future__ import annotations

from guard.shell.limits import deeper
from guard.shell.syntax.loader import bash_parser
from guard.shell.syntax.tree import Node, Redirect, Word, syntax_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node as Syntax
    from tree_sitter import Parser

SPELLINGS = {"|&": "|", ";&": ";;", ";;&": ";;"}
ENDS_OF_COMMANDS = ("command", "fi", "done", "esac", "}", ")")


_parser: Parser = bash_parser()


class Outline:
    """A script's keywords and operators, with a numbered name for everything between them.

    What the grammar attaches wrongly (`!`, a compound command's redirections) is kept by position.
    """

    def __init__(self) -> None:
        self.last = ""
        self.open_parentheses = 0
        self._source = bytearray()
        self._named: dict[int, Node] = {}
        self._negated: set[int] = set()
        self._falls_through: set[int] = set()
        self._redirects: dict[int, list[Redirect]] = {}

    def add(self, token: str) -> None:
        if token in ("then", "elif", "else", "fi", "do", "done", "esac", "}"):
            self.end_command()
            if self.last not in (";", "&", ";;", "header") and token != "esac":
                raise syntax_error(f"no command comes before `{token}`")
        if token in (";&", ";;&"):
            self._falls_through.add(len(self._source))
        self.open_parentheses += {"(": 1, ")": -1}.get(token, 0)
        self.last = SPELLINGS.get(token, token)
        self._source += self.last.encode() + b" "

    def add_command(self, node: Node) -> None:
        self._named[len(self._source)] = node
        self._source += b"c%d " % len(self._named)
        self.last = "command"

    def add_header(self, before: str, words: list[Word], after: str) -> None:
        """The words of a `for`, a `case`, a clause or a function, between their fixed tokens."""
        self._source += before.encode() + b" "
        self.add_command(Node("header", words=words))
        self._source += after.encode() + b" "
        self.last = "header"

    def end_command(self) -> None:
        if self.last in ENDS_OF_COMMANDS:
            self.add(";")

    def negate_next(self) -> None:
        self._negated ^= {len(self._source)}

    def redirect_last(self, redirect: Redirect) -> None:
        self._redirects.setdefault(len(self._source) - 1, []).append(redirect)

    def parse(self) -> Node:
        root = _parser.parse(bytes(self._source) + b"\n").root_node
        if root.has_error:
            raise syntax_error("a keyword, bracket or operator is missing or misplaced")
        tree = self._sequence(root.children, 0)
        if self._named or self._redirects:  # the tripwire: all that went in has come out
            raise syntax_error("its commands cannot be told apart")
        return tree

    def _take(self, syntax: Syntax, kind: str = "header") -> Node:
        node = self._named.pop(syntax.start_byte, None)
        if node is None or node.kind != kind:
            raise syntax_error("a keyword is misplaced")
        return node

    def _sequence(self, members: list[Syntax], depth: int) -> Node:
        nodes: list[Node] = []
        for member in members:
            if member.type == "&" and nodes:
                nodes[-1] = Node("background", nodes[-1])
            elif member.is_named:
                nodes.append(self._chain(member, depth))
        return nodes[0] if len(nodes) == 1 else Node("sequence", *nodes)

    def _chain(self, syntax: Syntax, depth: int) -> Node:
        """Commands joined by `|`, `&&` and `||`. They are regrouped, as the grammar's precedence slips."""
        pipelines: list[tuple[str, list[Syntax]]] = [("", [])]
        pending = [syntax]
        while pending:
            member = pending.pop()
            if member.type in ("list", "pipeline"):
                pending += reversed(member.children)
            elif member.type in ("&&", "||"):
                pipelines.append((member.type, []))
            elif member.is_named:
                pipelines[-1][1].append(member)
        links = []
        for operator, members in pipelines:
            stages = [self._command(member, depth) for member in members]
            node = stages[0] if len(stages) == 1 else Node("pipeline", *stages)
            node = Node("not", node) if members[0].start_byte in self._negated else node
            links.append(Node(operator, node) if operator else node)
        return links[0] if len(links) == 1 else Node("sequence", *links)

    def _command(self, syntax: Syntax, depth: int) -> Node:
        if syntax.type == "command" and syntax.child_count == 1:
            return self._take(syntax, "simple")
        redirects = self._redirects.pop(syntax.end_byte, []) if syntax.type != "function_definition" else []
        node = Node("sequence", self._compound(syntax.type, syntax.children, deeper(depth)))
        node.redirects = redirects
        return node

    def _compound(self, kind: str, members: list[Syntax], depth: int) -> Node:
        if kind == "compound_statement":
            return self._sequence(members, depth)
        if kind == "subshell":
            return Node("subshell", self._sequence(members, depth))
        if kind == "if_statement":
            return self._if(members, depth)
        if kind == "while_statement":
            body = self._sequence(members[-1].children, depth)
            return Node(members[0].type, self._sequence(members[:-1], depth), body)
        if kind == "for_statement":
            body = self._sequence(members[-1].children, depth)
            return Node("for", body, words=self._take(members[1]).words)
        if kind == "function_definition":
            return Node("function", self._command(members[-1], depth), words=self._take(members[1]).words)
        if kind == "case_statement":
            clauses = [self._clause(item.children, depth) for item in members if item.type == "case_item"]
            return Node("case", *clauses, words=self._take(members[1]).words)
        raise syntax_error("a command is followed by a bracket or a keyword")

    def _if(self, members: list[Syntax], depth: int) -> Node:
        own = [member for member in members if not member.type.endswith("_clause")]
        branches = [own, *(member.children for member in members if member.type.endswith("_clause"))]
        node = Node("sequence")
        for branch in reversed(branches):
            then = next((index for index, member in enumerate(branch) if member.type == "then"), 0)
            body = self._sequence(branch[then:], depth)
            node = Node("if", self._sequence(branch[:then], depth), body, node) if then else body
        return node

    def _clause(self, members: list[Syntax], depth: int) -> Node:
        kind = ";&" if members[-1].start_byte in self._falls_through else ";;"
        return Node(kind, self._sequence(members[1:], depth), words=self._take(members[0]).words)

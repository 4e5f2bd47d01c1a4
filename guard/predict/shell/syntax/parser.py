"""Parses bash by recursive descent: lists, pipelines, compound commands, simple commands."""

from guard.predict.shell.limits import deeper
from guard.predict.shell.syntax.redirections import RedirectionReader
from guard.predict.shell.syntax.tree import Node, Part, Word, is_assignment, literal, plain
from guard.predict.shell.syntax.words import NAME_CHARACTERS, WORD_ENDS
from guard.predict.shell.values import UNKNOWN

LONGEST_KEYWORD = len("function")


def grouped(kind: str, nodes: list[Node]) -> Node:
    """Return a node of this kind that holds the nodes, or the node itself if there is only one."""
    if len(nodes) == 1:
        return nodes[0]
    return Node(kind, *nodes)


def counted_loop(count: Word) -> list[Word]:
    """Return a `for` node's words for a loop such as `for ((...))`, whose count stays unknown."""
    return [literal("_"), count, literal(UNKNOWN)]


class Parser(RedirectionReader):
    """Each method reads the construct that it is named after. `ZshParser` overrides where zsh differs."""

    openers: tuple[str, ...] = ("if", "while", "until", "for", "select", "case", "{")
    closers: tuple[str, ...] = ("then", "elif", "else", "fi", "do", "done", "esac", "}")
    clause_ends: tuple[str, ...] = (";;&", ";;", ";&")
    case_openers: tuple[str, ...] = ("in",)
    case_closers: tuple[str, ...] = ("esac",)
    background_marks: tuple[str, ...] = ("&",)
    allows_empty_lists = False

    def script(self, nested: bool = False) -> Node:
        outer_heredocs = self.heredocs
        was_in_substitution = self.in_substitution
        self.heredocs = []
        self.in_substitution = nested
        node = self.commands(may_be_empty=True)
        if nested:
            self.expect(")")
        elif self.peek():
            raise self.error("a keyword, bracket or operator is misplaced")
        outer_heredocs += self.heredocs
        self.heredocs = outer_heredocs
        self.in_substitution = was_in_substitution
        return node

    def commands(self, may_be_empty: bool = False) -> Node:
        """A list, up to a closing keyword, a closing bracket or the end of a `case` clause."""
        self.depth = deeper(self.depth)
        nodes = []
        self.skip_empty_commands()
        while self.peek() not in ("", ")", ";") and self.next_keyword() not in self.closers:
            node = self.and_or()
            if self.accept(*self.background_marks):
                nodes.append(Node("background", node))
            else:
                nodes.append(node)
                if not self._separator():
                    break
            self.skip_empty_commands()
        if not (nodes or may_be_empty or self.allows_empty_lists):
            raise self.error("a command is missing")
        self.depth -= 1
        return grouped("sequence", nodes)

    def skip_empty_commands(self) -> None:
        self.skip_lines()

    def _separator(self) -> bool:
        """Whether a `;` or the end of a line lets a list go on."""
        if self.comes_next(*self.clause_ends):
            return False
        return bool(self.accept(";")) or self.peek() == "\n"

    def commands_before(self, keyword: str) -> Node:
        node = self.commands()
        self.expect_keyword(keyword)
        return node

    def and_or(self) -> Node:
        links = [self._pipeline()]
        while operator := self.accept("&&", "||"):
            self.skip_lines()
            links.append(Node(operator, self._pipeline()))
        return grouped("sequence", links)

    def _pipeline(self) -> Node:
        prefixes = []
        while prefix := self.accept_keyword("!", "time"):
            self.budget.spend("words")
            prefixes.append(prefix)
            if prefix == "time":
                self.accept_keyword("-p")
                self.accept_keyword("--")
        if prefixes and self.peek() in ("", "\n", ";"):  # these two may stand alone
            return Node("simple")
        stages = [self.command()]
        while not self.comes_next("||") and self.accept("|&", "|"):
            self.skip_lines()
            stages.append(self.command())
        node = grouped("pipeline", stages)
        if prefixes.count("!") % 2:
            return Node("not", node)
        return node

    def command(self) -> Node:
        self.budget.spend("words", 4)
        if self.accept_keyword("coproc"):
            self._skip_coprocess_name()
        self.skip_blanks()
        if arithmetic := self.arithmetic():
            node = Node("simple", words=[literal("let"), [arithmetic]])
        elif self.accept_keyword("[["):
            node = self._condition()
        elif self.accept_keyword("function"):
            return self.function(self.required_word())
        elif opener := self.opener():
            node = Node("sequence", self.compound(opener))
        else:
            return self.simple()
        while redirect := self.redirect():
            node.redirects.append(redirect)
        return node

    def opener(self) -> str:
        """Step over the bracket or keyword that starts a compound command, and return it."""
        return self.accept("(") or self.accept_keyword(*self.openers)

    def compound(self, opener: str) -> Node:
        match opener:
            case "(":
                node = Node("subshell", self.commands())
                self.expect(")")
                return node
            case "{":
                return self.commands_before("}")
            case "if":
                return self.conditional()
            case "case":
                return self._case()
            case "while" | "until":
                condition = self.commands()
                return Node(opener, condition, self.loop_body())
        words = self.loop_header()
        return Node("for", self.loop_body(), words=words)

    def conditional(self) -> Node:
        """What follows `if` or `elif`."""
        return self.branches(self.commands())

    def branches(self, condition: Node) -> Node:
        """From `then` to `fi`."""
        self.expect_keyword("then")
        body = self.commands()
        match self.expect_keyword("elif", "else", "fi"):
            case "elif":
                otherwise = self.conditional()
            case "else":
                otherwise = self.commands_before("fi")
            case _:
                otherwise = Node("sequence")
        return Node("if", condition, body, otherwise)

    def loop_header(self) -> list[Word]:
        """The variable and the items of `for` or `select`."""
        self.skip_blanks()
        if arithmetic := self.arithmetic():
            words = counted_loop([arithmetic])
        else:
            words = [self.loop_variable(), *self.loop_items()]
        self.skip_blanks()
        self.accept(";")
        return words

    def loop_variable(self) -> Word:
        return self.required_word()

    def loop_items(self) -> list[Word]:
        self.skip_lines()
        if self.accept_keyword("in"):
            return self.words()
        return [[Part("parameter", "@", quoted=True)]]

    def loop_body(self) -> Node:
        if self.expect_keyword("{", "do") == "{":
            return self.compound("{")
        return self.commands_before("done")

    def _case(self) -> Node:
        subject = self.required_word()
        self.expect_keyword(*self.case_openers)
        clauses = []
        self.skip_lines()
        while not self.accept_keyword(*self.case_closers):
            patterns = self.patterns()
            body = self.commands(may_be_empty=True)
            end = self.accept(*self.clause_ends)
            if not end and self.next_keyword() not in self.case_closers:
                raise self.error("a ;; is missing")
            kind = ";;" if end in (";;", "") else ";&"
            clauses.append(Node(kind, body, words=patterns))
            self.skip_lines()
        return Node("case", *clauses, words=[subject])

    def patterns(self) -> list[Word]:
        self.accept("(")
        return self.alternatives()

    def alternatives(self) -> list[Word]:
        """`a | b)`"""
        patterns = [self.required_word()]
        self.skip_blanks()
        while self.accept("|"):
            patterns.append(self.required_word())
            self.skip_blanks()
        self.expect(")")
        return patterns

    def function(self, name: Word) -> Node:
        self.accept_parentheses()
        self.skip_lines()
        return Node("sequence", Node("function", self.function_body(), words=[name]))

    def function_body(self) -> Node:
        if self.peek() != "(" and self.next_keyword() not in (*self.openers, "[["):
            raise self.error("a function has no body")
        return self.command()

    def accept_parentheses(self) -> bool:
        """Step over the `()` of a function, if it comes next."""
        self.skip_blanks()
        start = self.at
        if self.accept("("):
            self.skip_blanks()
            if self.accept(")"):
                return True
        self.at = start
        return False

    def simple(self) -> Node:
        keyword = self.next_keyword()
        if keyword in (*self.closers, "in", "]]", "!"):
            raise self.error(f"`{keyword}` is misplaced")
        node = Node("simple")
        while True:
            if redirect := self.redirect():
                node.redirects.append(redirect)
            elif word := self.word():
                node.words.append(word)
            else:
                break
        if not (node.words or node.redirects):
            raise self.error("a command is missing")
        if len(node.words) == 1 and not is_assignment(node.words[0]) and self.accept_parentheses():
            return self.function(node.words[0])
        if self.peek() == "(":
            raise self.error("a ( follows a word")
        return node

    def _condition(self) -> Node:
        """`[[ ... ]]` as a simple command whose operators are words."""
        words = [literal("[[")]
        while plain(words[-1]) != "]]":
            self.take(" \t")
            if self.peek() == "\n":
                self.skip_lines()
            word = self.word() or literal(self.accept(*"&|()<>;"))
            if word[0].kind == "literal" and not (word[0].text or word[0].quoted):
                raise self.error("a ]] is missing")
            self.budget.spend("words")
            words.append(word)
        return Node("simple", words=words)

    def _skip_coprocess_name(self) -> None:
        start = self.at
        self.skip_blanks()
        name = self.take(NAME_CHARACTERS)
        self.skip_blanks()
        if not name or name in self.openers or self.peek() not in ("{", "("):
            self.at = start

    def next_keyword(self) -> str:
        """The next word as it is typed, if it is short enough to be a reserved word."""
        self.skip_blanks()
        start = self.at
        text = ""
        while len(text) <= LONGEST_KEYWORD and (char := self.peek()) not in WORD_ENDS:
            text += char
            self.at += 1
        self.at = start
        return text

    def accept_keyword(self, *keywords: str) -> str:
        keyword = self.next_keyword()
        if keyword not in keywords:
            return ""
        return self.accept(keyword)

    def expect_keyword(self, *keywords: str) -> str:
        self.skip_lines()
        if keyword := self.accept_keyword(*keywords):
            return keyword
        raise self.error(f"`{keywords[-1]}` is missing")

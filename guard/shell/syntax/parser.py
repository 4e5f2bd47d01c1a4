"""Parses a script by recursive descent: lists, pipelines, compound commands, simple commands."""

from guard.shell.limits import Budget, deeper
from guard.shell.syntax.tree import Node, Part, Redirect, Word, is_assignment, plain, syntax_error
from guard.shell.syntax.words import HEREDOC, WordReader
from guard.shell.values import UNKNOWN, is_name

REDIRECTIONS = ("<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>")
OPENERS = ("if", "while", "until", "for", "select", "case", "{")
CLOSERS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")


def parse(text: str, budget: Budget) -> Node:
    return ScriptReader(text, budget).script()


def _grouped(kind: str, nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Node(kind, *nodes)


class ScriptReader(WordReader):
    def __init__(self, text: str, budget: Budget, depth: int = 0) -> None:
        super().__init__(text, budget, depth)
        self._heredocs: list[Redirect] = []  # those whose bodies start on the next line
        self._nested = False

    def script(self, nested: bool = False) -> Node:
        outer_heredocs, outer_nested = self._heredocs, self._nested
        self._heredocs, self._nested = [], nested
        node = self._list(may_be_empty=True)
        if nested:
            self.expect(")")
        elif self.peek():
            raise syntax_error("a keyword, bracket or operator is misplaced")
        self._heredocs, self._nested = outer_heredocs + self._heredocs, outer_nested
        return node

    def _list(self, may_be_empty: bool = False) -> Node:
        """Commands up to a closing keyword, a closing bracket or the end of a `case` clause."""
        self.depth, nodes = deeper(self.depth), []
        self._skip_lines()
        while self.peek() not in ("", ")", ";") and self._next_keyword() not in CLOSERS:
            node = self._and_or()
            nodes.append(Node("background", node) if (in_background := self.accept("&")) else node)
            ends_clause = self.text.startswith((";;", ";&"), self.at)
            if ends_clause or not (in_background or self.accept(";") or self.peek() == "\n"):
                break
            self._skip_lines()
        if not (nodes or may_be_empty):
            raise syntax_error("a command is missing")
        self.depth -= 1
        return _grouped("sequence", nodes)

    def _and_or(self) -> Node:
        links = [self._pipeline()]
        while operator := self.accept("&&", "||"):
            self._skip_lines()
            links.append(Node(operator, self._pipeline()))
        return _grouped("sequence", links)

    def _pipeline(self) -> Node:
        is_negated = False
        while prefix := self._accept_keyword("!", "time"):
            is_negated ^= prefix == "!"
            if prefix == "time":
                self._accept_keyword("-p")
                self._accept_keyword("--")
        stages = [self._command()]
        while not self.text.startswith("||", self.at) and self.accept("|&", "|"):
            self._skip_lines()
            stages.append(self._command())
        node = _grouped("pipeline", stages)
        return Node("not", node) if is_negated else node

    def _command(self) -> Node:
        self.budget.spend("words", 4)
        if self._accept_keyword("coproc"):
            self._coprocess_name()
        self.skip_blanks()
        if arithmetic := self.arithmetic():
            node = Node("simple", words=[[Part("literal", "let")], [arithmetic]])
        elif self._accept_keyword("[["):
            node = self._condition()
        elif self._accept_keyword("function"):
            return self._function(self._required_word())
        elif opener := self.accept("(") or self._accept_keyword(*OPENERS):
            node = Node("sequence", self._compound(opener))
        else:
            return self._simple()
        self.skip_blanks()
        while redirect := self._redirect():
            node.redirects.append(redirect)
            self.skip_blanks()
        return node

    def _compound(self, opener: str) -> Node:
        if opener == "(":
            node = Node("subshell", self._list())
            self.expect(")")
            return node
        if opener == "{":
            return self._list_before("}")
        if opener == "if":
            return self._if()
        if opener == "case":
            return self._case()
        if opener in ("while", "until"):
            return Node(opener, self._list_before("do"), self._list_before("done"))
        words = self._loop_header()
        closer = "done" if self._expect_keyword("do", "{") == "do" else "}"
        return Node("for", self._list_before(closer), words=words)

    def _list_before(self, keyword: str) -> Node:
        node = self._list()
        self._expect_keyword(keyword)
        return node

    def _if(self) -> Node:
        condition, body = self._list_before("then"), self._list()
        keyword = self._expect_keyword("elif", "else", "fi")
        if keyword == "elif":
            return Node("if", condition, body, self._if())
        return Node("if", condition, body, self._list_before("fi") if keyword == "else" else Node("sequence"))

    def _case(self) -> Node:
        subject, clauses = self._required_word(), []
        self._expect_keyword("in")
        self._skip_lines()
        while not self._accept_keyword("esac"):
            patterns, body = self._patterns(), self._list(may_be_empty=True)
            end = self.accept(";;&", ";;", ";&")
            if not end and self._next_keyword() != "esac":
                raise syntax_error("a ;; is missing")
            clauses.append(Node(";&" if "&" in end else ";;", body, words=patterns))
            self._skip_lines()
        return Node("case", *clauses, words=[subject])

    def _patterns(self) -> list[Word]:
        self.skip_blanks()
        self.accept("(")
        patterns = [self._required_word()]
        self.skip_blanks()
        while self.accept("|"):
            patterns.append(self._required_word())
            self.skip_blanks()
        self.expect(")")
        return patterns

    def _function(self, name: Word) -> Node:
        self.skip_blanks()
        start = self.at
        if self.accept("("):
            self.skip_blanks()
            if not self.accept(")"):  # `function f (a)`: that was the body
                self.at = start
        self._skip_lines()
        if self.peek() != "(" and self._next_keyword() not in (*OPENERS, "[["):
            raise syntax_error("a function has no body")
        return Node("sequence", Node("function", self._command(), words=[name]))

    def _simple(self) -> Node:
        if (keyword := self._next_keyword()) in (*CLOSERS, "in", "]]", "!"):
            raise syntax_error(f"`{keyword}` is misplaced")
        node = Node("simple")
        while True:
            if redirect := self._redirect():
                node.redirects.append(redirect)
            elif word := self.word():
                node.words.append(word)
            else:
                break
            self.skip_blanks()
        if not (node.words or node.redirects):
            raise syntax_error("a command is missing")
        if len(node.words) == 1 and self.peek() == "(" and not is_assignment(node.words[0]):
            if not self.text[self.at + 1 :].lstrip(" \t").startswith(")"):
                raise syntax_error("a ( follows a word")
            return self._function(node.words[0])
        return node

    def _next_keyword(self) -> str:
        """The next word, if it is made like a reserved word."""
        self.skip_blanks()
        start, text = self.at, self.take("abcdefghijklmnopqrstuvwxyz{}[]!-")
        text, self.at = text if self.peek() in " \t\n;&|()<>" else "", start
        return text

    def _accept_keyword(self, *keywords: str) -> str:
        keyword = self._next_keyword()
        return self.accept(keyword) if keyword in keywords else ""

    def _expect_keyword(self, *keywords: str) -> str:
        self._skip_lines()
        if keyword := self._accept_keyword(*keywords):
            return keyword
        raise syntax_error(f"`{keywords[-1]}` is missing")

    def _required_word(self) -> Word:
        self.skip_blanks()
        if word := self.word():
            return word
        raise syntax_error("a word is missing")

    def _coprocess_name(self) -> None:
        start = self.at
        self.skip_blanks()
        is_named = self.take("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789")
        self.skip_blanks()
        if not is_named or is_named in OPENERS or self.peek() not in ("{", "("):
            self.at = start

    def _loop_header(self) -> list[Word]:
        self.skip_blanks()
        if arithmetic := self.arithmetic():
            words = [[Part("literal", "_")], [arithmetic], [Part("literal", UNKNOWN)]]
        else:
            words = [self._required_word()]
            self._skip_lines()
            if not self._accept_keyword("in"):
                words.append([Part("parameter", "@", quoted=True)])
            else:
                self.skip_blanks()
                while word := self.word():
                    words.append(word)
                    self.skip_blanks()
        self.skip_blanks()
        self.accept(";")
        return words

    def _condition(self) -> Node:
        """`[[ ... ]]` as a simple command whose operators are words."""
        words = [[Part("literal", "[[")]]
        while plain(words[-1]) != "]]":
            self.take(" \t")
            if not self._newline():
                word = self.word() or [Part("literal", self.accept(*"&|()<>;"))]
                if not self.peek() and plain(word) != "]]":
                    raise syntax_error("a ]] is missing")
                self.budget.spend("words")
                words.append(word)
        return Node("simple", words=words)

    def _redirect(self) -> Redirect | None:
        start = self.at
        descriptor = self.take("0123456789")
        if not descriptor and self.peek() == "{":
            name, brace, _ = self.text[self.at + 1 : self.at + 80].partition("}")
            descriptor = name if brace and is_name(name) else ""
            self.at += len(descriptor) + 2 if descriptor else 0
        operator = "" if self.accept("<(", ">(") else self.accept(*REDIRECTIONS)
        if not operator or (descriptor and operator[0] == "&"):
            self.at = start
            return None
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, self._required_word())
        self.skip_blanks()
        start = self.at
        delimiter = self._required_word()
        if any(part.kind != "literal" for part in delimiter):  # `$` means nothing in a delimiter
            source = self.text[start : self.at]
            bare = source.replace("'", "").replace('"', "").replace("\\", "")
            delimiter = [Part("literal", bare, quoted=bare != source)]
        self._heredocs.append(Redirect(descriptor, operator, delimiter))
        return self._heredocs[-1]

    def _skip_lines(self) -> None:
        self.skip_blanks()
        while self._newline():
            self.skip_blanks()

    def _newline(self) -> bool:
        if not self.accept("\n"):
            return False
        for heredoc in self._heredocs:
            is_data = any(part.quoted for part in heredoc.target)
            delimiter = "".join(part.text for part in heredoc.target)
            body = self._heredoc_body(delimiter, "\t" if heredoc.operator == "<<-" else "", is_data)
            if is_data:
                heredoc.target = [Part("literal", body, quoted=True)]
            else:
                heredoc.target = ScriptReader(body, self.budget, deeper(self.depth)).parts("", HEREDOC)
        self._heredocs = []
        return True

    def _heredoc_body(self, delimiter: str, indent: str, is_data: bool) -> str:
        lines = []
        while self.at < len(self.text):
            start = self.at
            self.budget.spend("characters", 20)
            line = self._line(joins=not is_data).lstrip(indent)
            if line == delimiter:
                break
            if self._nested and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                self.at = self.text.find(delimiter, start) + len(delimiter)  # bash lets `EOF)` close both
                break
            lines.append(line + "\n")
        return "".join(lines)

    def _line(self, joins: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.text.find("\n", self.at)
            end = len(self.text) if end < 0 else end
            piece, self.at = self.text[self.at : end], min(end + 1, len(self.text))
            if not joins or (len(piece) - len(piece.rstrip("\\"))) % 2 == 0:
                return "".join(pieces) + piece
            pieces.append(piece[:-1])

"""Reads a script's tokens, and reduces it to the outline that the grammar parses.

Wherever tree-sitter-bash misreads a command, it has misread a token: a heredoc, a line's end, a quote.
So it is shown none of those. `cat <<E | sh` and its body reach it as `c0 | c1`.
"""

from guard.shell.limits import Budget, deeper
from guard.shell.syntax.grammar import Outline
from guard.shell.syntax.tree import Node, Part, Redirect, Word, is_assignment, plain, syntax_error
from guard.shell.syntax.words import HEREDOC, WordReader
from guard.shell.values import UNKNOWN, is_name

OPERATORS = (";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "(", ")")
REDIRECTIONS = ("<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>")
KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}")
CLOSERS = ("fi", "done", "esac", "}", ")")


def parse(text: str, budget: Budget) -> Node:
    return ScriptReader(text, budget).script()


class ScriptReader(WordReader):
    def __init__(self, text: str, budget: Budget, depth: int = 0) -> None:
        super().__init__(text, budget, depth)
        self._heredocs: list[Redirect] = []  # those whose bodies start on the next line
        self._nested = False

    def script(self, nested: bool = False) -> Node:
        outer = self._heredocs, self._nested, self.depth
        self._heredocs, self._nested, self.depth = [], nested, deeper(self.depth)
        outline = Outline()
        while True:
            self.skip_blanks()
            if not self.peek() or (nested and not outline.open_parentheses and self.peek() == ")"):
                break
            self.budget.spend("words", 4)
            self._token(outline)
        if nested:
            self.expect(")")
        self._heredocs, self._nested, self.depth = outer[0] + self._heredocs, outer[1], outer[2]
        return outline.parse()

    def _token(self, outline: Outline) -> None:
        if self._newline():
            outline.end_command()
        elif arithmetic := self.arithmetic():
            outline.add_command(Node("simple", words=[[Part("literal", "let")], [arithmetic]]))
        elif outline.last in CLOSERS and (redirect := self._redirect()):
            outline.redirect_last(redirect)
        elif not self.text.startswith("&>", self.at) and (operator := self.accept(*OPERATORS)):
            outline.add(operator)
            if operator in (";;", ";&", ";;&"):
                self._patterns(outline)
        else:
            self._command(outline)

    def _command(self, outline: Outline) -> None:
        start = self.at
        keyword = self._keyword()
        if keyword in KEYWORDS:
            outline.add(keyword)
        elif keyword in ("in", "]]") or (keyword == "!" and outline.last == "|"):
            raise syntax_error(f"`{keyword}` is misplaced")
        elif keyword == "!":
            outline.negate_next()
        elif keyword == "time" and outline.last != "|":
            self._accept_keyword("-p")
            self._accept_keyword("--")
        elif keyword == "coproc":
            self._coprocess_name()
        elif keyword in ("for", "select"):
            self._loop_header(outline)
        elif keyword == "case":
            outline.add_header("case", [self._required_word()], "in")
            self._skip_lines()
            if not self._accept_keyword("in"):
                raise syntax_error("a case has no `in`")
            self._patterns(outline)
        elif keyword == "function":
            self._function_header(outline, self._required_word())
        elif keyword == "[[":
            outline.add_command(self._condition())
        else:
            self.at = start
            self._simple(outline)

    def _keyword(self) -> str:
        """The next word if it is made like a reserved word. It is stepped over either way."""
        self.skip_blanks()
        text = self.take("abcdefghijklmnopqrstuvwxyz{}[]!-")
        return text if self.peek() in " \t\n;&|()<>" else ""

    def _accept_keyword(self, keyword: str) -> bool:
        start = self.at
        if self._keyword() != keyword:
            self.at = start
        return self.at != start

    def _required_word(self) -> Word:
        self.skip_blanks()
        if word := self.word():
            return word
        raise syntax_error("a word is missing")

    def _simple(self, outline: Outline) -> None:
        node = Node("simple")
        while True:
            if redirect := self._redirect():
                node.redirects.append(redirect)
            elif word := self.word():
                node.words.append(word)
            else:
                break
            self.skip_blanks()
        if len(node.words) == 1 and self.peek() == "(" and not is_assignment(node.words[0]):
            if not self._function_header(outline, node.words[0]):
                raise syntax_error("a ( follows a word")
        else:
            outline.add_command(node)

    def _function_header(self, outline: Outline, name: Word) -> bool:
        """Whether `()` follows the name. After the word `function` it need not."""
        outline.add_header("function", [name], "()")
        self.skip_blanks()
        start = self.at
        if self.accept("("):
            self.skip_blanks()
            if self.accept(")"):
                return True
        self.at = start
        return False

    def _coprocess_name(self) -> None:
        start = self.at
        self.skip_blanks()
        is_named = self.take("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789")
        self.skip_blanks()
        if not is_named or is_named in KEYWORDS or self.peek() not in ("{", "("):
            self.at = start

    def _loop_header(self, outline: Outline) -> None:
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
        outline.add_header("for", words, ";")

    def _patterns(self, outline: Outline) -> None:
        self._skip_lines()
        if self._accept_keyword("esac"):
            outline.add("esac")
            return
        self.accept("(")
        patterns = [self._required_word()]
        self.skip_blanks()
        while self.accept("|"):
            patterns.append(self._required_word())
            self.skip_blanks()
        self.expect(")")
        outline.add_header("", patterns, ")")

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

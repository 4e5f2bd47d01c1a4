"""Reads redirections, and the ends of lines, where the bodies of heredocs start."""

from guard.predict.shell.limits import Budget, deeper
from guard.predict.shell.syntax.tree import Part, Redirect, Word, literal
from guard.predict.shell.syntax.words import DIGITS, HEREDOC, WordReader
from guard.predict.shell.values import is_name

OPERATORS = ("<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>")
MAX_DESCRIPTOR = 80  # characters of the name in `{name}>file`


class RedirectionReader(WordReader):
    def __init__(self, text: str, budget: Budget, depth: int = 0) -> None:
        super().__init__(text, budget, depth)
        self.heredocs: list[Redirect] = []  # those whose bodies start on the next line
        self.in_substitution = False

    def redirect(self) -> Redirect | None:
        """The redirection that comes next, if one does."""
        self.skip_blanks()
        start = self.at
        descriptor = self._descriptor()
        operator = self.redirect_operator()
        if not operator or (descriptor and operator[0] == "&"):
            self.at = start
            return None
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, self.required_word())
        heredoc = Redirect(descriptor, operator, self._delimiter())
        self.heredocs.append(heredoc)
        return heredoc

    def redirect_operator(self) -> str:
        if self.comes_next("<(", ">("):
            return ""
        return self.accept(*OPERATORS)

    def descriptor_comes_next(self) -> bool:
        start = self.at
        found = bool(self._descriptor() and self.redirect_operator())
        self.at = start
        return found

    def skip_lines(self) -> None:
        """Step over blanks, comments and the ends of lines."""
        self.skip_blanks()
        while self.accept("\n"):
            for heredoc in self.heredocs:
                self._fill(heredoc)
            self.heredocs = []
            self.skip_blanks()

    def _descriptor(self) -> str:
        """The number in `2>file`, or the name in `{name}>file`."""
        if self.peek() != "{":
            return self.take(DIGITS)
        name, brace, _ = self.text[self.at + 1 : self.at + MAX_DESCRIPTOR].partition("}")
        if not (brace and is_name(name)):
            return ""
        self.at += len(name) + 2
        return name

    def _delimiter(self) -> Word:
        """The word that ends a heredoc. `$` means nothing in it."""
        self.skip_blanks()
        start = self.at
        word = self.required_word()
        if all(part.kind == "literal" for part in word):
            return word
        source = self.text[start : self.at]
        bare = source.replace("'", "").replace('"', "").replace("\\", "")
        return [Part("literal", bare, quoted=bare != source)]

    def _fill(self, heredoc: Redirect) -> None:
        """Replace a heredoc's delimiter with its body, which is not expanded if the delimiter has a quote."""
        is_data = any(part.quoted for part in heredoc.target)
        delimiter = "".join(part.text for part in heredoc.target)
        indent = "\t" if heredoc.operator == "<<-" else ""
        body = self._body(delimiter, indent, is_data)
        if is_data:
            heredoc.target = literal(body, quoted=True)
        else:
            heredoc.target = type(self)(body, self.budget, deeper(self.depth)).parts("", HEREDOC)

    def _body(self, delimiter: str, indent: str, is_data: bool) -> str:
        lines = []
        while self.at < len(self.text):
            start = self.at
            self.budget.spend("characters", 20)
            line = self._line(joins=not is_data).lstrip(indent)
            if line == delimiter:
                break
            if self.in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                self.at = self.text.find(delimiter, start) + len(delimiter)  # bash lets `EOF)` close both
                break
            lines.append(line + "\n")
        return "".join(lines)

    def _line(self, joins: bool) -> str:
        """The next line. With `joins`, one that ends in a backslash goes on in the line after."""
        pieces: list[str] = []
        while True:
            end = self.end_of_line()
            piece = self.text[self.at : end]
            self.at = min(end + 1, len(self.text))
            backslashes = len(piece) - len(piece.rstrip("\\"))
            if not joins or backslashes % 2 == 0:
                return "".join(pieces) + piece
            pieces.append(piece[:-1])

"""Reads one shell word into its parts: quotes, escapes, parameters and substitutions."""

from guard.shell.escapes import unescape
from guard.shell.limits import Budget, deeper
from guard.shell.syntax.tree import Node, Part, Word, is_assignment, syntax_error

WORD_ENDS = " \t\n;&|()<>"
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
SPECIAL_PARAMETERS = "@*#?-$!0123456789"
DEFAULT_OPERATORS = (":-", ":=", ":+", ":?", "-", "=", "+", "?")
OTHER_OPERATORS = ("##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":", "@")
BARE, QUOTED, HEREDOC = range(3)


class WordReader:
    """A position in a text. A backslash before a newline joins lines wherever bash lets it."""

    def __init__(self, text: str, budget: Budget, depth: int = 0) -> None:
        budget.spend("characters", len(text))
        self.text = text
        self.at = 0
        self.budget = budget
        self.depth = depth
        self._not_arithmetic: set[int] = set()

    def script(self, nested: bool = False) -> Node:
        """The commands up to the end or, if `nested`, up to the parenthesis that closes them."""
        raise NotImplementedError

    def peek(self) -> str:
        while self.text.startswith("\\\n", self.at):
            self.at += 2
        return self.text[self.at : self.at + 1]

    def accept(self, *choices: str) -> str:
        """Step over the first of `choices` that comes next, and return it."""
        first, start = self.peek(), self.at
        for choice in choices:
            if choice[0] == first:
                for char in choice:
                    if self.peek() != char:
                        break
                    self.at += 1
                else:
                    return choice
                self.at = start
        return ""

    def expect(self, closer: str) -> None:
        if not self.accept(closer):
            raise syntax_error(f"a {closer} is missing")

    def take(self, characters: str) -> str:
        start = self.at
        while (char := self.peek()) and char in characters:
            self.at += 1
        return self.text[start : self.at].replace("\\\n", "")

    def skip_blanks(self, blanks: str = " \t") -> None:
        self.take(blanks)
        while self.peek() == "#":
            end = self.text.find("\n", self.at)
            self.at = len(self.text) if end < 0 else end
            self.take(blanks)

    def word(self) -> Word:
        """The next word, which is empty at an operator or the end."""
        word = self.parts(WORD_ENDS)
        while True:
            last = word[-1].text[-1:] if word and word[-1].kind == "literal" and not word[-1].quoted else ""
            if opener := self.accept("<(", ">("):
                word.append(self._substitution(opener, quoted=False))
            elif last == "=" and is_assignment(word) and self.accept("("):
                word.append(self._array())
            elif last and last in "?*+@!" and not self.text.startswith("()", self.at) and self.accept("("):
                word += [Part("literal", "("), *self._balanced("(", ")", BARE), Part("literal", ")")]
            else:
                return word
            word += self.parts(WORD_ENDS)

    def parts(self, stops: str, mode: int = BARE) -> Word:
        word: Word = []
        quoted = mode != BARE
        special = stops + ("\\$`" if mode == HEREDOC else "\\$`'\"")
        while (char := self.peek()) and char not in stops:
            self.budget.spend("words")
            self.at += 1
            if char not in special or (char == "'" and quoted and "}" not in stops):
                self._literal(word, special, quoted)
            elif char == "\\":
                escaped = self.text[self.at : self.at + 1]
                escapes = bool(escaped) and (not quoted or (escaped in special and escaped != "'"))
                self.at += 1 if escapes else 0
                word.append(Part("literal", escaped if escapes else char, quoted=True))
            elif char == "'":
                word += self._single_quotes(quoted)
            elif char == '"':
                word += self._double_quotes()
            elif char == "`":
                word.append(self._backquotes(mode))
            else:
                word += self._dollar(quoted)
        return word

    def arithmetic(self) -> Part | None:
        """`((...))` if it comes next. `((a) | b)` starts the same way and is two subshells."""
        start = self.at
        if start not in self._not_arithmetic and self.accept("(("):
            part = Part("arithmetic")
            part.words = [self._balanced("(", ")", QUOTED)]
            if self.accept(")"):
                return part
            self._not_arithmetic.add(start)
        self.at = start
        return None

    def _literal(self, word: Word, special: str, quoted: bool) -> None:
        text, end, length = self.text, self.at, len(self.text)
        while end < length and text[end] not in special:
            end += 1
        run, self.at = text[self.at - 1 : end], end
        if not quoted and word and word[-1].kind == "literal" and not word[-1].quoted:
            word[-1].text += run
        else:
            word.append(Part("literal", run, quoted))

    def _single_quotes(self, quoted: bool) -> Word:
        if quoted:  # in "${name:-'...'}" they hide a brace but stay, and stop no substitution
            inner = self.parts("'", HEREDOC)
            self.expect("'")
            return [Part("literal", "'", quoted), *inner, Part("literal", "'", quoted)]
        start, self.at = self.at, self.text.find("'", self.at) + 1
        if not self.at:
            raise syntax_error("a ' is missing")
        return [Part("literal", self.text[start : self.at - 1], quoted=True)]

    def _double_quotes(self) -> Word:
        """They make a word even if all in them is empty, unless they hold a list such as `$@`."""
        inner = self.parts('"', QUOTED)
        self.expect('"')
        names = [(part.index or [part])[0].text for part in inner if part.kind == "parameter"]
        return inner if "@" in names else [Part("literal", "", quoted=True), *inner]

    def _until_unescaped(self, closer: str) -> str:
        start = end = self.at
        while end < len(self.text) and self.text[end] != closer:
            end += 2 if self.text[end] == "\\" else 1
        if end >= len(self.text):
            raise syntax_error(f"a {closer} is missing")
        self.at = end + 1
        return self.text[start:end]

    def _backquotes(self, mode: int) -> Part:
        pieces = self._until_unescaped("`").split("\\\\")
        for char in '`$"' if mode == QUOTED else "`$":
            pieces = [piece.replace("\\" + char, char) for piece in pieces]
        part = Part("$(", quoted=mode != BARE)
        part.script = type(self)("\\".join(pieces), self.budget, deeper(self.depth)).script()
        return part

    def _dollar(self, quoted: bool) -> Word:
        self.depth = deeper(self.depth)
        if not quoted and self.accept("'"):
            part = Part("literal", unescape(self._until_unescaped("'")).partition("\0")[0], quoted=True)
        elif arithmetic := self.arithmetic():
            part = arithmetic
        elif self.accept("("):
            part = self._substitution("$(", quoted)
        elif self.accept("["):
            part = Part("arithmetic")
            part.words = [self._balanced("[", "]", QUOTED)]
        elif self.accept("{"):
            part = self._braced_parameter(quoted)
        elif name := self.accept(*SPECIAL_PARAMETERS) or self.take(NAME_CHARACTERS):
            part = Part("parameter", name, quoted)
        else:
            part = Part("literal", "" if self.peek() == '"' and not quoted else "$", quoted=True)
        self.depth -= 1
        return [part]

    def _substitution(self, kind: str, quoted: bool) -> Part:
        part = Part(kind, quoted=quoted)
        part.script = self.script(nested=True)
        return part

    def _braced_parameter(self, quoted: bool) -> Part:
        if self.peek() in (" ", "\t", "\n", "|"):  # newer shells run what follows as commands
            raise syntax_error("a blank after ${")
        name = self.accept("#", "!") + (self.take(NAME_CHARACTERS) or self.accept(*"@*#?$!"))
        part = Part("parameter", name, quoted)
        if self.accept("["):
            part.index = self._balanced("[", "]", QUOTED)
        part.operator = self.accept(*DEFAULT_OPERATORS, *OTHER_OPERATORS)
        if part.operator.startswith("/"):
            part.words.append(self.parts("/}"))
            self.accept("/")
        part.words.append(self.parts("}", QUOTED if quoted and part.operator in DEFAULT_OPERATORS else BARE))
        self.expect("}")
        return part

    def _balanced(self, opener: str, closer: str, mode: int) -> Word:
        word: Word = []
        open_count = 1
        while True:
            word += self.parts(opener + closer, mode)
            self.budget.spend("words")
            if not (bracket := self.accept(opener, closer)):
                raise syntax_error(f"a {closer} is missing")
            open_count += 1 if bracket == opener else -1
            if not open_count:
                return word
            word.append(Part("literal", bracket))

    def _array(self) -> Part:
        part = Part("array")
        self.skip_blanks(" \t\n")
        while item := self.word():
            part.words.append(item)
            self.skip_blanks(" \t\n")
        self.expect(")")
        return part

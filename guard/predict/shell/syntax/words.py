"""Reads one shell word into its parts: quotes, escapes, parameters and substitutions."""

from guard.predict.shell.escapes import unescape
from guard.predict.shell.limits import Budget, deeper
from guard.predict.shell.syntax.tree import Node, NotShellError, Part, Word, is_assignment, literal, plain

WORD_ENDS = " \t\n;&|()<>"
DIGITS = "0123456789"
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
SPECIAL_PARAMETERS = "@*#?-$!0123456789"
DEFAULT_OPERATORS = (":-", ":=", ":+", ":?", "-", "=", "+", "?")
OTHER_OPERATORS = ("##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":", "@")
BARE, QUOTED, HEREDOC = range(3)


class WordReader:
    """A cursor in shell text, with the methods that read words. It skips each backslash-newline."""

    shell_name = "bash"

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

    def error(self, problem: str) -> NotShellError:
        line = self.text.count("\n", 0, self.at) + 1
        return NotShellError(
            f"this is not valid {self.shell_name} ({problem} on line {line}), and a shell runs the lines "
            "before an error. Fix the syntax, or put plain text in single quotes or a <<'EOF' heredoc."
        )

    def peek(self) -> str:
        while self.text.startswith("\\\n", self.at):
            self.at += 2
        return self.text[self.at : self.at + 1]

    def accept(self, *choices: str) -> str:
        """Step over the first of `choices` that comes next, and return it."""
        first = self.peek()
        start = self.at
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

    def comes_next(self, *choices: str) -> bool:
        start = self.at
        found = self.accept(*choices)
        self.at = start
        return bool(found)

    def expect(self, closer: str) -> None:
        if not self.accept(closer):
            raise self.error(f"a {closer} is missing")

    def take(self, characters: str) -> str:
        """Step over a run of these characters, and return it."""
        start = self.at
        while (char := self.peek()) and char in characters:
            self.at += 1
        return self.text[start : self.at].replace("\\\n", "")

    def skip_blanks(self, blanks: str = " \t") -> None:
        self.take(blanks)
        while self.peek() == "#":
            self.at = self.end_of_line()
            self.take(blanks)

    def end_of_line(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def word(self) -> Word:
        """The next word, which is empty at an operator or the end."""
        word = self.parts(WORD_ENDS)
        if self.peek() == "(" and plain(word[-1:]).endswith("=") and is_assignment(word):
            self.expect("(")
            word += [self.array(), *self.parts(WORD_ENDS)]
        while self.peek() in ("<", ">", "("):
            if opener := self.accept("<(", ">("):
                word.append(self.substitution(opener, quoted=False))
            elif group := self.pattern_group(word):
                word += group
            else:
                break
            word += self.parts(WORD_ENDS)
        return word

    def pattern_group(self, word: Word) -> Word:
        """The brackets of an extended pattern such as `@(a|b)`, if they come next in this word."""
        return self.brackets() if plain(word[-1:]).endswith(tuple("?*+@!")) else []

    def brackets(self) -> Word:
        """A pair of brackets with what they hold, if they come next and are not a function's `()`."""
        if self.comes_next("()") or not self.accept("("):
            return []
        return [*literal("("), *self.balanced("(", ")", BARE), *literal(")")]

    def required_word(self) -> Word:
        self.skip_blanks()
        if word := self.word():
            return word
        raise self.error("a word is missing")

    def words(self, blanks: str = " \t") -> list[Word]:
        """The words up to the next operator."""
        words = []
        self.skip_blanks(blanks)
        while word := self.word():
            words.append(word)
            self.skip_blanks(blanks)
        return words

    def parts(self, stops: str, mode: int = BARE) -> Word:
        """Read the parts of a word up to one of `stops`. `mode` says which quotes surround them."""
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
                if escapes:
                    self.at += 1
                    char = escaped
                word.append(Part("literal", char, quoted=True))
            elif char == "'":
                word += self._single_quotes(quoted)
            elif char == '"':
                word += self.double_quotes()
            elif char == "`":
                word.append(self._backquotes(mode))
            else:
                word += self.dollar(quoted)
        return word

    def arithmetic(self) -> Part | None:
        """`((...))` if it comes next. `((a) | b)` starts the same way and is two subshells."""
        start = self.at
        if start not in self._not_arithmetic and self.accept("(("):
            part = Part("arithmetic")
            part.words = [self.balanced("(", ")", QUOTED)]
            if self.accept(")"):
                return part
            self._not_arithmetic.add(start)
        self.at = start
        return None

    def _literal(self, word: Word, special: str, quoted: bool) -> None:
        text = self.text
        end = self.at
        length = len(self.text)
        while end < length and text[end] not in special:
            end += 1
        run = text[self.at - 1 : end]
        self.at = end
        if not quoted and word and word[-1].kind == "literal" and not word[-1].quoted:
            word[-1].text += run
        else:
            word.append(Part("literal", run, quoted))

    def _single_quotes(self, quoted: bool) -> Word:
        if quoted:  # in "${name:-'...'}" the quotes are kept, and their content is still expanded
            inner = self.parts("'", HEREDOC)
            self.expect("'")
            return [Part("literal", "'", quoted), *inner, Part("literal", "'", quoted)]
        start = self.at
        end = self.text.find("'", start)
        if end < 0:
            raise self.error("a ' is missing")
        self.at = end + 1
        return literal(self.text[start:end], quoted=True)

    def double_quotes(self) -> Word:
        """Read up to the closing quote. An empty part is added so that `""` is a word, but not to `"$@"`."""
        inner = self.parts('"', QUOTED)
        self.expect('"')
        if any(part.keeps_items_apart() for part in inner):
            return inner
        return [Part("literal", "", quoted=True), *inner]

    def until_unescaped(self, closer: str) -> str:
        start = end = self.at
        while end < len(self.text) and self.text[end] != closer:
            end += 2 if self.text[end] == "\\" else 1
        if end >= len(self.text):
            raise self.error(f"a {closer} is missing")
        self.at = end + 1
        return self.text[start:end]

    def _backquotes(self, mode: int) -> Part:
        pieces = self.until_unescaped("`").split("\\\\")
        for char in '`$"' if mode == QUOTED else "`$":
            pieces = [piece.replace("\\" + char, char) for piece in pieces]
        part = Part("$(", quoted=mode != BARE)
        part.script = type(self)("\\".join(pieces), self.budget, deeper(self.depth)).script()
        return part

    def dollar(self, quoted: bool) -> Word:
        """Read what follows a `$`."""
        self.depth = deeper(self.depth)
        if not quoted and self.accept("'"):
            part = Part("literal", unescape(self.until_unescaped("'")).partition("\0")[0], quoted=True)
        elif arithmetic := self.arithmetic():
            part = arithmetic
        elif self.accept("("):
            part = self.substitution("$(", quoted)
        elif self.accept("["):
            part = Part("arithmetic")
            part.words = [self.balanced("[", "]", QUOTED)]
        elif self.accept("{"):
            part = self._braced_parameter(quoted)
        elif parameter := self.bare_parameter(quoted):
            part = parameter
        else:
            part = Part("literal", "" if self.peek() == '"' and not quoted else "$", quoted=True)
        self.depth -= 1
        return [part]

    def substitution(self, kind: str, quoted: bool) -> Part:
        part = Part(kind, quoted=quoted)
        part.script = self.script(nested=True)
        return part

    def bare_parameter(self, quoted: bool) -> Part | None:
        """The name after a `$`, if one comes next."""
        if name := self.accept(*SPECIAL_PARAMETERS) or self.take(NAME_CHARACTERS):
            return Part("parameter", name, quoted)
        return None

    def parameter_name(self, quoted: bool) -> Part:
        """The name after a `${`, with any `#` or `!` before it."""
        prefix = self.accept("#", "!")
        name = self.take(NAME_CHARACTERS) or self.accept(*"@*#?$!")
        return Part("parameter", prefix + name, quoted)

    def _braced_parameter(self, quoted: bool) -> Part:
        if self.peek() in (" ", "\t", "\n", "|"):  # newer shells run what follows as commands
            raise self.error("a blank after ${")
        part = self.parameter_name(quoted)
        if self.accept("["):
            part.index = self.balanced("[", "]", QUOTED)
        part.operator = self.accept(*DEFAULT_OPERATORS, *OTHER_OPERATORS)
        if part.operator.startswith("/"):
            part.words.append(self.parts("/}"))
            self.accept("/")
        part.words.append(self.parts("}", QUOTED if quoted and part.operator in DEFAULT_OPERATORS else BARE))
        self.expect("}")
        return part

    def balanced(self, opener: str, closer: str, mode: int) -> Word:
        """Read up to the bracket that closes one that is already open."""
        word: Word = []
        open_count = 1
        while True:
            word += self.parts(opener + closer, mode)
            self.budget.spend("words")
            if not (bracket := self.accept(opener, closer)):
                raise self.error(f"a {closer} is missing")
            open_count += 1 if bracket == opener else -1
            if not open_count:
                return word
            word.append(Part("literal", bracket))

    def array(self) -> Part:
        """The items after an opening bracket."""
        part = Part("array")
        self.depth = deeper(self.depth)
        part.words = self.words(" \t\n")
        self.depth -= 1
        self.expect(")")
        return part

"""Where zsh's syntax differs from bash's: short forms of compound commands, patterns and parameters."""

import re

from guard.predict.shell.limits import deeper
from guard.predict.shell.syntax.parser import Parser, counted_loop
from guard.predict.shell.syntax.tree import Node, Part, Word, literal, plain
from guard.predict.shell.syntax.words import DIGITS, NAME_CHARACTERS, QUOTED

# Each of zsh's own operators, with the one of bash that writes the same file.
REDIRECTIONS = {
    **dict.fromkeys((">>&|", ">>&!", ">>&", "&>>|", "&>>!"), "&>>"),
    **dict.fromkeys((">&|", ">&!", "&>|", "&>!"), "&>"),
    **dict.fromkeys((">>|", ">>!"), ">>"),
    ">!": ">",
}
MODIFIERS = tuple(f":{letter}" for letter in "aAehlPrtu")  # those that are read without braces too
ANONYMOUS = "(anon)"
NUMBER_RANGE = re.compile("<[0-9]*-[0-9]*>")


class ZshParser(Parser):
    shell_name = "zsh"
    openers = (*Parser.openers, "repeat", "foreach")
    closers = (*Parser.closers, "end")
    clause_ends = (";;", ";&", ";|")
    case_openers = ("{", "in")
    case_closers = ("}", "esac")
    background_marks = ("&|", "&!", "&")
    allows_empty_lists = True
    open_braces = 0

    def skip_empty_commands(self) -> None:
        """A `;` needs no command before it."""
        self.skip_lines()
        while not self.comes_next(*self.clause_ends) and self.accept(";"):
            self.skip_lines()

    def simple(self) -> Node:
        """The script may end after `&&` or `||`."""
        if not self.peek():
            return Node("simple")
        return super().simple()

    def command(self) -> Node:
        """Also `() { ... } ARGUMENTS` and `function { ... }`, which define a function and call it."""
        self.skip_blanks()
        start = self.at
        if self.accept("()") or self.accept_keyword("function"):
            self.skip_lines()
            if self.peek() == "{":
                definition = self.function(literal(ANONYMOUS))
                call = Node("simple", words=[literal(ANONYMOUS, quoted=True), *self.words()])
                return Node("sequence", definition, call)
        self.at = start
        return super().command()

    def opener(self) -> str:
        """A `{` needs no blank after it, unless it starts `{name}>file`."""
        if self.peek() == "{" and not self.descriptor_comes_next():
            return self.accept("{")
        return super().opener()

    def compound(self, opener: str) -> Node:
        match opener:
            case "{":
                block = self._block()
                if self.accept_keyword("always"):
                    self.expect_keyword("{")
                    return Node("always", block, self._block())
                return block
            case "repeat":
                words = counted_loop(self.required_word())
                self.skip_blanks()
                self.accept(";")
                return Node("for", self.loop_body(), words=words)
            case "foreach":
                words = self.loop_header()
                self.skip_lines()
                if self.next_keyword() in ("{", "do"):
                    return Node("for", self.loop_body(), words=words)
                return Node("for", self.commands_before("end"), words=words)
        return super().compound(opener)

    def _block(self) -> Node:
        self.open_braces += 1
        node = self.commands_before("}")
        self.open_braces -= 1
        return node

    def _short_body(self) -> Node:
        """A block, or a single command with those that `&&` and `||` join to it."""
        if self.accept_keyword("{"):
            return self._block()
        self.depth = deeper(self.depth)
        node = self.and_or()
        self.depth -= 1
        return node

    def conditional(self) -> Node:
        """Also `if [[ ... ]] { ... } else { ... }` and `if [[ ... ]] COMMAND`."""
        condition = self.commands()
        if self.next_keyword() == "then":
            return self.branches(condition)
        body = self._short_body()
        otherwise = Node("sequence")
        if self.accept_keyword("elif"):
            otherwise = self.conditional()
        elif self.accept_keyword("else"):
            otherwise = self._short_body()
        return Node("if", condition, body, otherwise)

    def loop_variable(self) -> Word:
        """One name or more, as one word with blanks between them."""
        names: list[str] = []
        self.skip_blanks()
        while name := self.take(NAME_CHARACTERS):
            self.budget.spend("words")
            names.append(name)
            if self.next_keyword() in ("in", "do"):
                break
        if not names:
            raise self.error("a loop has no variable")
        return literal(" ".join(names))

    def loop_items(self) -> list[Word]:
        if self.accept("("):
            return self.array().words
        return super().loop_items()

    def loop_body(self) -> Node:
        self.skip_lines()
        if self.accept_keyword("do"):
            return self.commands_before("done")
        return self._short_body()

    def patterns(self) -> list[Word]:
        """A bracket at the start is part of the pattern if another one closes the clause: `(a|b)*)`."""
        start = self.at
        self.word()
        self.skip_blanks()
        is_whole_pattern = self.peek() in (")", "|")
        self.at = start
        if is_whole_pattern:
            return self.alternatives()
        return super().patterns()

    def function_body(self) -> Node:
        """In zsh, a function's body may be any command."""
        self.depth = deeper(self.depth)
        node = self.command()
        self.depth -= 1
        return node

    def redirect_operator(self) -> str:
        if operator := self.accept(*REDIRECTIONS):
            return REDIRECTIONS[operator]
        if NUMBER_RANGE.match(self.text, self.at):
            return ""
        return super().redirect_operator()

    def word(self) -> Word:
        """In a block, a `}` that has no partner in its word ends the block, even with no `;` before it."""
        word: Word = []
        if self.accept("=("):
            word = [self.substitution("<(", quoted=False)]
        word += super().word()
        if not (self.open_braces and plain(word[-1:]).endswith("}")):
            return word
        typed = "".join(plain([part]) for part in word)
        if typed.count("}") > typed.count("{"):
            self.at = self.text.rindex("}", 0, self.at)
            word[-1].text = word[-1].text[:-1]
            if not word[-1].text:
                word.pop()
        return word

    def pattern_group(self, word: Word) -> Word:
        """`(a|b)`, qualifiers such as `(N)`, or `<1-9>`, which is widened to any number."""
        if numbers := NUMBER_RANGE.match(self.text, self.at):
            self.at = numbers.end()
            return literal("[0-9]*")
        return self.brackets()

    def bare_parameter(self, quoted: bool) -> Part | None:
        """Also `$=name`, `$#name`, `$name[1]` and `$name:h`."""
        start = self.at
        flags = self.take("=~^+")
        prefix = self.accept("#")
        name = self.take(DIGITS) or self.take(NAME_CHARACTERS) or self.accept("@", "*")
        if not name:
            self.at = start
            return super().bare_parameter(quoted)
        part = Part("parameter", prefix + name, quoted)
        part.flags = flags
        if not name.isdigit() and self._subscript_comes_next():
            self.expect("[")
            part.index = self.balanced("[", "]", QUOTED)
        modifiers = ""
        while modifier := self.accept(*MODIFIERS):
            modifiers += modifier
        if modifiers:
            part.operator = ":"
            part.words = [literal(modifiers[1:])]
        return part

    def _subscript_comes_next(self) -> bool:
        """Whether a `[` comes next that is closed on its line. zsh's parser takes any other for text."""
        if self.peek() != "[":
            return False
        ahead = self.text[self.at : self.at + 200]
        return "]" in ahead.partition("\n")[0]

    def parameter_name(self, quoted: bool) -> Part:
        """Also flags, as in `${(f)name}`, and an expansion in place of the name, as in `${${name}:h}`."""
        flags = ""
        if self.accept("("):
            flags = self.until_unescaped(")")
        flags += self.take("=~^+")
        part = super().parameter_name(quoted)
        part.flags = flags
        if part.text.endswith("$") and self.peek() in ("{", "("):
            part.text = part.text[:-1]
            part.inner = self.dollar(quoted)
        elif part.text in ("", "#") and self.accept('"'):
            part.inner = self.double_quotes()
        return part

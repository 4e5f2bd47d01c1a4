"""Guard's own small tree of a shell script."""

from __future__ import annotations

from guard.errors import GuardError
from guard.predict.shell.values import is_name


class Part:
    """A piece of a word.

    | kind       | text             | other fields                            |
    |------------|------------------|-----------------------------------------|
    | literal    | the characters   |                                         |
    | parameter  | [#!]name         | `index`, `operator`, operands in `words` |
    | $( <( >(   |                  | `script`                                |
    | arithmetic |                  | the expression in `words`               |
    | array      |                  | the items in `words`                    |
    """

    def __init__(self, kind: str, text: str = "", quoted: bool = False) -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.operator = ""
        self.index: Word | None = None
        self.words: list[Word] = []
        self.script: Node | None = None
        self.flags = ""  # zsh's, such as the `f` of `${(f)name}` and the `=` of `$=name`
        self.inner: Word | None = None  # what stands in place of the name in zsh's `${${name}:h}`

    def keeps_items_apart(self) -> bool:
        """Whether it gives a word for each item even in double quotes, as `$@` and `${name[@]}` do."""
        if self.kind != "parameter":
            return False
        return "@" in self.flags or (self.index or [self])[0].text == "@"


Word = list[Part]


class Redirect:
    """`descriptor operator target`. A heredoc's target is its body."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Node:
    """A command.

    | kind                   | words                      | children                          |
    |------------------------|----------------------------|-----------------------------------|
    | simple                 | assignments, then the rest |                                   |
    | sequence, pipeline     |                            | the members                       |
    | &&, \\|\\|, not, subshell |                            | the command that they apply to    |
    | background               |                            | the command before `&`            |
    | always                 |                            | zsh's block, and its clean-up     |
    | if                     |                            | condition, then, else             |
    | while, until           |                            | condition, body                   |
    | for                    | the variables, the items   | body                              |
    | case                   | the subject                | a `;;` or `;&` for each clause    |
    | ;; and ;&              | the patterns               | body                              |
    | function               | the name                   | body                              |
    """

    def __init__(self, kind: str, *children: Node, words: list[Word] | None = None) -> None:
        self.kind = kind
        self.children = children
        self.words = words or []
        self.redirects: list[Redirect] = []


def literal(text: str, quoted: bool = False) -> Word:
    return [Part("literal", text, quoted)]


def plain(word: Word) -> str:
    """Return a word's text if it has no quotes or expansions, and otherwise ""."""
    if len(word) == 1 and word[0].kind == "literal" and not word[0].quoted:
        return word[0].text
    return ""


def is_assignment(word: Word) -> bool:
    head = plain(word[:1])
    name, bracket, _ = head.partition("=")[0].removesuffix("+").partition("[")
    if bracket:
        return is_name(name) and any("]=" in part.text or "]+=" in part.text for part in word)
    return "=" in head and is_name(name)


class NotShellError(GuardError):
    """Text that its shell would not accept."""

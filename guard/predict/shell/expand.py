"""Turns words into arguments as bash does: braces, `~`, parameters, splitting, globs, quote removal."""

import os
import re
from collections.abc import Callable

from guard.predict.shell.state import Shell
from guard.predict.shell.syntax.tree import Node, Part, Word
from guard.predict.shell.syntax.words import DEFAULT_OPERATORS
from guard.predict.shell.values import UNKNOWN, LazyText, is_name, number, unknown
from guard.util.paths import MAX_PATH

# A piece is a stretch of a word's text, with one of these kinds.
Piece = tuple[str, int]
QUOTED = 0  # neither split nor globbed
TYPED = 1  # globbed, but not split
EXPANDED = 2  # split and globbed
SPLIT = 3  # split, but not globbed
GAP = 4  # the boundary between two items of "$@"
GLOB_ESCAPES = {ord(char): "\\" + char for char in "\\*?[]("}


class Expander:
    """Expands words in one shell.

    `capture` follows a command substitution and returns its output. `unset` is the value of an unset
    variable.
    """

    substituted = EXPANDED  # what a command prints, outside quotes
    default_text = EXPANDED  # what is typed in `${name:-text}`
    first_index = 0  # of an array

    def __init__(
        self, shell: Shell, capture: Callable[[Node, Shell, LazyText], LazyText], unset: str = ""
    ) -> None:
        self.shell = shell
        self.capture = capture
        self.unset = unset
        self.budget = shell.process.budget

    def fields(self, words: list[Word]) -> list[str]:
        """Expand words fully, into a command's arguments."""
        fields: list[str] = []
        for word in words:
            for field in self.unglobbed(word):
                names = self.glob(field)
                self.budget.spend("words", len(names) - 1)
                fields += names
        return fields

    def unglobbed(self, word: Word) -> list[list[Piece]]:
        """Return a word's fields after brace expansion, parameter expansion and splitting."""
        choices = [word]
        if has_braces(word):
            from guard.predict.shell.braces import expand_braces

            choices = expand_braces(word, self.budget)
        return [field for choice in choices for field in self.split(self.pieces(choice))]

    def text(self, word: Word) -> str:
        """Expand a word without splitting or globbing, as in an assignment."""
        return "".join(text for text, _ in self.pieces(word))

    def pattern(self, word: Word) -> str:
        return self.pattern_of(self.pieces(word))

    def pieces(self, word: Word) -> list[Piece]:
        """Expand a word's parameters, substitutions and leading `~`."""
        pieces: list[Piece] = []
        for part in word:
            if part.kind == "literal":
                found = [(part.text, QUOTED if part.quoted else TYPED)]
            elif part.kind == "parameter":
                found = self.parameter(part)
            else:
                found = [(self._computed(part), QUOTED if part.quoted else self.substituted)]
            self.budget.spend("characters", sum(len(text) + 10 for text, _ in found))
            pieces += found
        if pieces and pieces[0][1] == TYPED and pieces[0][0].startswith("~"):
            prefix, slash, rest = pieces[0][0].partition("/")
            if slash or len(pieces) == 1:
                pieces[:1] = [(self._home(prefix), QUOTED), (slash + rest, TYPED)]
        return pieces

    def _home(self, prefix: str) -> str:
        name = {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(prefix, "")
        return self.shell.scalar(name) or os.path.expanduser(prefix)

    def _computed(self, part: Part) -> str:
        """Return the value of arithmetic, of `$(...)`, or of `<(...)`, which is a file's name."""
        if part.script is None:
            self.forget_assigned(" ".join(map(self.text, part.words)))
            return UNKNOWN
        process = self.shell.process
        shown = len(process.context.secrets.shown)
        output = self.capture(part.script, self.shell, unknown if part.kind == ">(" else process.stdin)
        if part.kind == "$(":
            output = process.context.secrets.capture(output, shown)
            return output().replace("\0", "").rstrip("\n")
        path = f"/dev/fd/{63 + len(process.disk.files)}"
        process.disk.files[path] = output
        return path

    def forget_assigned(self, expression: str) -> None:
        """Make unknown the variables that an arithmetic expression may assign to."""
        if "=" in expression or "++" in expression or "--" in expression:
            for name in filter(is_name, set(re.findall(r"\w+", expression))):
                self.shell.set(name, (UNKNOWN,))

    def parameter(self, part: Part) -> list[Piece]:
        name, values, spread = self._look_up(part)
        if part.operator in DEFAULT_OPERATORS:
            default = self.default_for(part, name, values)
            if default is not None:
                return default
            if part.operator.endswith("+"):
                values = []
        elif part.operator or any(part.words):
            values = self.transformed(part, values, is_list=bool(spread))
        if spread == "*" and part.quoted:
            values = [self.shell.separators()[:1].join(values)]
        elif not values and not spread:
            values = [self.unset if is_name(name) and not part.operator else ""]
        kind = QUOTED if part.quoted and (spread == "@" or any(values)) else EXPANDED
        return [piece for value in values for piece in ((" ", GAP), (value, kind))][1:]

    def _look_up(self, part: Part) -> tuple[str, list[str], str]:
        """Return a parameter's name, its values before any operator, and `@` or `*` if it is a list."""
        prefix = part.text[0] if len(part.text) > 1 and part.text[0] in "#!" else ""
        name = part.text.removeprefix(prefix)
        index = None if part.index is None else self.text(part.index)
        spread = ""
        if name in ("@", "*"):
            spread = name
        elif index in ("@", "*"):
            spread = index
        values = self.values(name, index)
        if prefix == "#":
            return name, [length_of(values, is_list=bool(spread))], ""
        if prefix == "!":
            values = self.values(values[0], None) if values and not spread else [UNKNOWN]
        return name, values, spread

    def transformed(self, part: Part, values: list[str], is_list: bool) -> list[str]:
        """Apply an operator such as `#`, `/` or `:1:2` to a parameter's values."""
        from guard.predict.shell.parameters import cost, transform

        if part.text == "@" and part.operator == ":":  # a slice counts from $0
            values = [self.shell.arguments[0], *values]
        pattern, *rest = part.words
        operands = [self.pattern(pattern), *map(self.text, rest)]
        self.budget.spend("characters", cost(values, operands[0]))
        return transform(values, part.operator, operands, is_list)

    def default_for(self, part: Part, name: str, values: list[str]) -> list[Piece] | None:
        """For `${name:-word}` and the like, return the expanded word, or None if it is not used."""
        is_set = any(values) if part.operator[0] == ":" else bool(values)
        if is_set != part.operator.endswith("+"):
            if values == [UNKNOWN]:  # the word may be used, so its substitutions count
                self.text(part.words[0])
            return None
        word = self.pieces(part.words[0])
        pieces = [(text, self.default_text if kind == TYPED else kind) for text, kind in word]
        if part.operator.endswith("="):
            self.shell.set(name, ("".join(text for text, _ in pieces),))
        if part.operator.endswith("?"):
            return [(UNKNOWN, QUOTED)]
        return [("", QUOTED), *pieces] if part.quoted else pieces

    def values(self, name: str, index: str | None) -> list[str]:
        """Return the values of `$name` or `${name[index]}`. An unset variable has none."""
        if name in ("@", "*"):
            return self.shell.arguments[1:]
        if name == "#":
            arguments = self.shell.arguments[1:]
            return [UNKNOWN if UNKNOWN in arguments else str(len(arguments))]
        if (position := number(name)) is not None:
            return self.shell.arguments[position : position + 1]
        values = list(self.shell.get(name) or ()) if is_name(name) else [UNKNOWN]
        if values == [self.shell.process.env.get(name)]:
            values = [self.shell.process.variable(name)]
        if index in ("@", "*") or values == [UNKNOWN]:
            return values
        if keyed := self.shell.variables.get(f"{name}[{index}]"):
            return list(keyed)
        position = number(self.shell.scalar(index) or index) if index else 0
        return [UNKNOWN] if position is None else values[position:][:1]

    def split(self, pieces: list[Piece]) -> list[list[Piece]]:
        """Split pieces into fields at the characters of `$IFS`."""
        fields: list[list[Piece]] = [[]]
        after_blank = False  # a blank has just ended a field, so a separator here ends no other
        for text, kind in pieces:
            runs = _split_at(text, self.shell.separators()) if kind in (EXPANDED, SPLIT) else [(text, "")]
            self.budget.spend("words", len(runs))
            for run, separator in runs:
                if kind != GAP and (run or kind == QUOTED):
                    fields[-1].append((run, kind))
                    after_blank = False
                if kind == GAP or separator.isspace():
                    if fields[-1]:
                        fields.append([])
                        after_blank = True
                elif separator:
                    if not after_blank:
                        fields[-1].append(("", QUOTED))
                        fields.append([])
                    after_blank = False
        return fields if fields[-1] else fields[:-1]

    def glob(self, field: list[Piece]) -> list[str]:
        """Return the file names that a field matches, or the field itself if it matches none."""
        value = "".join(text for text, _ in field)
        bare = "".join(text for text, kind in field if kind != QUOTED)
        has_magic = "*" in bare or "?" in bare or ("[" in bare and "]" in bare) or "(" in bare
        options = self.shell.options
        if not (has_magic and self.can_glob(value)):
            return [value]
        names = self.shell.process.glob(self.pattern_of(field), options)
        return names if names or "nullglob" in options else [value]

    def can_glob(self, value: str) -> bool:
        is_known = UNKNOWN not in self.shell.process.cwd + value
        return is_known and len(value) <= MAX_PATH and "noglob" not in self.shell.options

    def pattern_of(self, pieces: list[Piece]) -> str:
        """Join pieces into a glob, escaping what was quoted. A group such as `@(a|b)` becomes `*`."""
        pattern = ""
        for text, kind in pieces:
            pattern += text.translate(GLOB_ESCAPES) if kind in (QUOTED, SPLIT) else text
        starts = [at for opener in "?*+@!" if (at := pattern.find(opener + "(")) >= 0]
        if starts and ")" in pattern:
            return pattern[: min(starts)] + "*" + pattern.rpartition(")")[2]
        return pattern


def length_of(values: list[str], is_list: bool) -> str:
    """Return `${#name}`: the number of a list's items, or of a string's characters."""
    text = "".join(values)
    if UNKNOWN in text:
        return UNKNOWN
    return str(len(values) if is_list else len(text))


def has_braces(word: Word) -> bool:
    return any(part.kind == "literal" and not part.quoted and "{" in part.text for part in word)


def _split_at(text: str, separators: str) -> list[tuple[str, str]]:
    """Split text at any of the separators, and pair each stretch with the separator after it."""
    for separator in set(separators):
        text = text.replace(separator, separator + "\0")
    *ended, last = text.split("\0", 200_000)
    return [*((run[:-1], run[-1]) for run in ended), (last, "")]

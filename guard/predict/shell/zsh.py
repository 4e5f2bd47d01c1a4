"""Where zsh gives the same text another meaning than bash: parameters, globs and the names of builtins."""

from guard.predict.shell.expand import (
    EXPANDED,
    GAP,
    QUOTED,
    SPLIT,
    TYPED,
    Expander,
    Piece,
    has_braces,
    length_of,
)
from guard.predict.shell.options import bind
from guard.predict.shell.syntax.tree import Part, Word, plain
from guard.predict.shell.syntax.words import DEFAULT_OPERATORS
from guard.predict.shell.values import UNKNOWN, Array, is_name, number

BASH_NAMES = {"chdir": "cd", "bye": "exit", "whence": "which", "where": "which", "rehash": "hash"}
BASH_OPTIONS = {"globdots": "dotglob", "cshnullglob": "nullglob"}
# The kind of a piece of text, by whether it is split and whether it is globbed.
KINDS = {(False, False): QUOTED, (False, True): TYPED, (True, False): SPLIT, (True, True): EXPANDED}
SPECIAL = ("status", "pipestatus", "path", "fpath", "commands", "funcstack", "match", "MATCH")


def in_bash_terms(words: list[str]) -> list[str]:
    """Translate a zsh builtin into the equivalent bash command. Other commands stay as they are."""
    name, *rest = words
    match name:
        case "echo":
            return ["echo", "-e", *rest]
        case "print":
            return _print(rest)
        case "read":
            return _read(rest)
        case "setopt" | "unsetopt":
            return ["set", *(word for option in rest for word in _switch(option, name == "setopt"))]
        case "emulate" if {"sh", "ksh", "bash"} & set(rest):
            return ["set", "-o", "shwordsplit", "-o", "globsubst"]
    return [BASH_NAMES.get(name, name), *rest]


def _print(words: list[str]) -> list[str]:
    args = bind(words, "f= u= v= C=", in_order=True)
    target = ["-v", args.last("v")] if args.has("v") else []
    if args.has("f"):
        return ["printf", *target, args.last("f"), *args.operands]
    separator = "\n" if args.has("l") else " "
    conversion = "%s" if args.has("r", "R") else "%b"
    end = "" if args.has("n", "v") else "\n"
    return ["printf", *target, conversion + end, separator.join(args.operands)]


def _read(words: list[str]) -> list[str]:
    """Translate `read`: `-A NAME` becomes `-a NAME`, and `NAME?PROMPT` becomes `NAME`."""
    args = bind(words, "d= u=")
    names = [operand.partition("?")[0] for operand in args.operands]
    options = [
        word for option in ("d", "u") if args.has(option) for word in (f"-{option}", args.last(option))
    ]
    if args.has("A"):
        return ["read", *options, "-a", *(names or ["reply"])]
    return ["read", *options, *names]


def _switch(option: str, is_on: bool) -> list[str]:
    """Translate one option of `setopt` into words for `set`. zsh ignores case and `_` in the name."""
    name = option.lower().replace("_", "")
    if name == "glob":
        name = "noglob"
        is_on = not is_on
    elif name.startswith("no") and name != "noglob":
        name = name[2:]
        is_on = not is_on
    return ["-o" if is_on else "+o", BASH_OPTIONS.get(name, name)]


class ZshExpander(Expander):
    """Expands words as zsh does: parameters are not split or globbed, and `$array` is all its items."""

    substituted = SPLIT
    default_text = TYPED
    first_index = 1

    def unglobbed(self, word: Word) -> list[list[Piece]]:
        """Expand braces after parameters, as zsh does, so that `{1..$n}` works."""
        fields = self.split(self.pieces(word))
        if not has_braces(word):
            return fields
        from guard.predict.shell.braces import expand_braces

        choices = [choice for field in fields for choice in expand_braces(_as_word(field), self.budget)]
        return [self.pieces(choice) for choice in choices]

    def parameter(self, part: Part) -> list[Piece]:
        values, is_list = self._selected(part)
        if part.operator in DEFAULT_OPERATORS:
            default = self.default_for(part, part.text, values)
            if default is not None:
                return self._reflagged(part, default)
            if part.operator.endswith("+"):
                values = []
        elif part.operator == ":" and plain(part.words[0][:1])[:1].isalpha():
            from guard.predict.shell.zsh_parameters import modified

            modifiers = self.text(part.words[0])
            values = [modified(value, modifiers, self.shell) for value in values]
        elif part.operator or any(part.words):
            values = self.transformed(part, values, is_list)
        if part.flags.strip("=~^@"):
            from guard.predict.shell.zsh_parameters import flagged

            values, is_list = flagged(part.flags, values, is_list)
            self.budget.spend("words", len(values))
        if part.text.startswith("#") and (part.text != "#" or part.inner):
            return [(length_of(values, is_list), QUOTED)]
        if not (values or is_list or part.operator) and is_name(part.text):
            values = [self.unset]
        return self._as_pieces(part, values, is_list)

    def _selected(self, part: Part) -> tuple[list[str], bool]:
        """A parameter's values after its subscript, and whether they are a list and not one string."""
        name = part.text.removeprefix("#") or part.text
        if part.inner is not None:
            values = self.fields([part.inner])
            is_list = len(values) != 1
        elif name in SPECIAL and self.shell.get(name) is None:
            return [UNKNOWN], False
        else:
            if name == "argv":
                name = "@"
            values = self.values(name, "@")
            is_list = name in ("@", "*") or isinstance(self.shell.get(name), Array)
        if part.index is None:
            return values, is_list
        index = self.text(part.index)
        if index in ("@", "*"):
            return values, is_list or not values
        if keyed := self.shell.variables.get(f"{name}[{index}]"):
            return list(keyed), False
        span = self._span(index)
        if span is None or UNKNOWN in values or (not is_list and UNKNOWN in "".join(values)):
            return [UNKNOWN], False
        if is_list:
            return values[span], "," in index
        return [value[span] for value in values], False

    def _span(self, index: str) -> slice | None:
        """Turn the subscript `N` or `FIRST,LAST` into a slice. zsh counts from 1, or from -1 at the end."""
        ends = [number(self.shell.scalar(end) or end) for end in index.split(",")]
        first = ends[0]
        last = ends[-1]
        if first is None or last is None:
            return None
        return slice(first - 1 if first > 0 else first, None if last == -1 else last + (last < 0))

    def _as_pieces(self, part: Part, values: list[str], is_list: bool) -> list[Piece]:
        splits = "=" in part.flags or ("shwordsplit" in self.shell.options and not part.quoted)
        globs = not part.quoted and ("~" in part.flags or "globsubst" in self.shell.options)
        keeps_items = part.keeps_items_apart()
        is_split_by_flag = part.flags.lstrip("@")[:1] in ("f", "s", "z")
        if part.quoted and not (is_list and (keeps_items or is_split_by_flag)):
            values = [self.shell.separators()[:1].join(values)]
        kind = KINDS[splits, globs]
        pieces: list[Piece] = []
        for value in values:
            is_dropped = not value and not (part.quoted and keeps_items)
            pieces += [(" ", GAP), (value, SPLIT if is_dropped else kind)]
        return pieces[1:]

    def _reflagged(self, part: Part, default: list[Piece]) -> list[Piece]:
        """Apply a parameter's flags to its default value. Most make it unknown, as in `${(%):-%x}`."""
        if part.flags.strip("=~^@"):
            return [(UNKNOWN, QUOTED)]
        if "=" in part.flags:
            return [(text, kind if kind == GAP else SPLIT) for text, kind in default]
        return default

    def glob(self, field: list[Piece]) -> list[str]:
        value = "".join(text for text, _ in field)
        typed = "".join(text for text, kind in field if kind not in (QUOTED, SPLIT))
        magic = "*?[(^" if "extendedglob" in self.shell.options else "*?[("
        if not any(char in typed for char in magic) or value in ("[", "[[") or not self.can_glob(value):
            return [value]
        from guard.predict.shell.zsh_globs import matching_names

        return matching_names(field, self.shell)

    def pattern_of(self, pieces: list[Piece]) -> str:
        """As in bash, but a bare group such as `(a|b)` also becomes `*`."""
        marked = [(text.replace("(", "*(") if kind == TYPED else text, kind) for text, kind in pieces]
        return super().pattern_of(marked)


def _as_word(field: list[Piece]) -> Word:
    """Turn expanded pieces back into a word. Digits count as unquoted, since they may end a range."""
    word: Word = []
    for text, kind in field:
        is_bare = kind in (TYPED, EXPANDED) or text.isdigit()
        if is_bare and word and not word[-1].quoted:
            word[-1].text += text
        else:
            word.append(Part("literal", text, quoted=not is_bare))
    return word

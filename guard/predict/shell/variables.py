"""Assignments, declarations and `read`. An associative array's item is stored as the variable `a[key]`."""

from guard.predict.shell.expand import Expander
from guard.predict.shell.limits import MAX_ITEMS
from guard.predict.shell.options import Arguments, bind
from guard.predict.shell.state import Shell
from guard.predict.shell.syntax.tree import Part, Word, is_assignment, plain
from guard.predict.shell.values import UNKNOWN, Array, is_name, known, nothing, nth, number

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


def arguments_of(head: str, words: list[Word], expander: Expander) -> list[str]:
    """Expand the words of a command whose first word is `head`.

    `[[` does not split its words. A declaration such as `export a=1` is assigned here, and only the name is
    returned.
    """
    if head not in ("[[", *DECLARATIONS):
        return expander.fields(words)
    fields: list[str] = []
    for word in words:
        if head != "[[":
            fields += [assign(expander, word)] if is_assignment(word) else expander.fields([word])
        elif fields and fields[-1] in ("=", "==", "!="):
            fields.append(expander.pattern(word))
        else:
            fields.append(expander.text(word))
    return fields


def assign(expander: Expander, word: Word, export: bool = False) -> str:
    """Carry out an assignment word, and return the variable's name."""
    shell = expander.shell
    left, _, right = plain(word[:1]).partition("=")
    name, bracket, _ = left.removesuffix("+").partition("[")
    old = shell.get(name) or ()
    appends = left.endswith("+")
    values: tuple[str, ...]
    if bracket:  # a[key]=value
        key, _, value = expander.text(word).partition("[")[2].partition("]")
        values = _with_item(expander, name, old, key, value[1:] if value.startswith("=") else UNKNOWN)
    elif not right and word[1:] and word[1].kind == "array":  # a=(x y)
        values = _with_items(expander, name, old if appends else (), word[1].words)
    else:
        value = expander.text([Part("literal", right), *word[1:]] if right else word[1:])
        if shell.is_zsh and isinstance(old, Array):
            values = Array((*old, value)) if appends else (value,)
        elif appends and old:
            values = (old[0] + value, *old[1:])
        else:
            values = (value, *old[1:])
    expander.budget.spend("characters", sum(map(len, values)))
    shell.set(name, values, export)
    return name


def _with_items(expander: Expander, name: str, values: tuple[str, ...], items: list[Word]) -> Array:
    """Return an array's values with the items of `(x y [key]=z)` added."""
    for item in items:
        if plain(item[:1]).startswith("[") and any("]=" in part.text for part in item):
            key, _, value = expander.text(item)[1:].partition("]=")
            values = _with_item(expander, name, values, key, value)
        else:
            values += tuple(expander.fields([item]))
        expander.budget.spend("characters", len(values))
    return Array(values)


def _with_item(expander: Expander, name: str, values: tuple[str, ...], key: str, value: str) -> Array:
    """Return an array's values with one item set, by its index or its key."""
    index = number(key)
    if index is not None and 0 <= (at := index - expander.first_index) <= len(values):
        return Array((*values[:at], value, *values[at + 1 :]))
    expander.shell.set(f"{name}[{key}]", (value,))
    return Array((*values, value))


def declare(shell: Shell, builtin: str, words: list[str], before: Shell) -> None:
    """Apply the scope and flags of `export`, `local` and the like. `before` lacks their assignments."""
    flags = "".join(word for word in words if word.startswith("-"))
    is_export = builtin == "export"
    for name, equals, value in (word.partition("=") for word in words):
        if "f" in flags and name in shell.functions:
            shell.process.context.exported_functions[name] = shell.functions[name]
        elif is_name(name):
            values = (value,) if equals else shell.get(name)
            if not is_export and builtin != "readonly" and "g" not in flags:
                shell.shadowed = {name: before.get(name)} | shell.shadowed
            if builtin == "local" and not equals and shell.variables.get(name) is before.variables.get(name):
                values = None
            if not is_export and any(flag in flags for flag in "nilu"):  # these change what is assigned
                values = (UNKNOWN,)
            if values is None and "a" in flags:
                values = Array()
            elif not values and not isinstance(values, Array):
                values = ("",) if is_export else None
            shell.set(name, values, is_export or "x" in flags)


def read(shell: Shell, words: list[str]) -> None:
    args = bind(words[1:], "a= d= i= n= N= p= t= u=")
    names = args.all("a") or args.operands or ["REPLY"]
    end = _line_end(args)
    text = UNKNOWN if args.has("u", "n", "N") else _input(shell, end)
    line, found, rest = text.partition(end)
    if found or UNKNOWN not in line:
        shell.process = shell.process.with_stdin(known(rest) if rest else nothing)
        shell.succeeded = bool(found)
    values = _fields(line.replace("\0", ""), shell.separators(), MAX_ITEMS if args.has("a") else len(names))
    missing = UNKNOWN if UNKNOWN in line else ""
    for index, name in enumerate(names):
        shell.set(name, Array(values) if args.has("a") else (nth(values, index, missing),))


def mapfile(shell: Shell, words: list[str]) -> None:
    args = bind(words[1:], "d= n= O= s= u= C= c=")
    end = _line_end(args)
    text = UNKNOWN if args.has("u", "s") else _input(shell, end).removesuffix(end).replace("\0", end)
    shell.set(args.first or "MAPFILE", Array(text.split(end) if text else ()))


def _line_end(args: Arguments) -> str:
    return (args.last("d") or "\0")[0] if args.has("d") else "\n"


def _input(shell: Shell, end: str) -> str:
    text = shell.process.stdin()
    shell.process.budget.spend("characters", len(text) // 20)
    return UNKNOWN if text.count(end) > MAX_ITEMS else text


def _fields(line: str, separators: str, most: int) -> list[str]:
    """Split a line as `read` does, into at most `most` fields. The last takes the rest of the line."""
    blanks = "".join(char for char in separators if char.isspace())
    line = line.strip(blanks)
    fields: list[str] = []
    while line and len(fields) < most - 1:
        cut = min((at for at in map(line.find, set(separators)) if at >= 0), default=len(line))
        fields.append(line[:cut])
        line = line[cut + 1 :].lstrip(blanks)
    return [*fields, line] if line else fields

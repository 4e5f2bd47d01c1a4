"""Programs whose output can be worked out, since it may become code, a path or a list of files."""

import os

from guard.predict.shell.command import Command
from guard.predict.shell.escapes import unescape
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import SECRET, UNKNOWN, LazyText, known, lines_of, nothing, nth, number, quote
from guard.util.patterns import spans, spelt_out


def echo(command: Command, args: Arguments) -> LazyText:
    words = command.words[1:]
    flags = ""
    while words and words[0].startswith("-") and words[0][1:] and not words[0][1:].strip("neE"):
        flags += words.pop(0)
    line = " ".join(words) + ("" if "n" in flags else "\n")
    return (lambda: unescape(line, echo=True)) if "e" in flags else known(line)


def printf(command: Command, args: Arguments) -> LazyText:
    def text() -> str:
        form, *values = args.operands or [""]
        pending = values[::-1]
        pieces = []
        while True:
            left = len(pending)
            pieces.append(_formatted(form, pending))
            command.budget.spend("characters", len(pieces[-1]) + 20 * len(form))
            if len(pending) in (0, left):
                return "".join(pieces)

    return text


def _formatted(form: str, pending: list[str]) -> str:
    """Fill a format once, taking its values from the end of `pending`."""
    stretches = []
    for stretch in form.split("%%"):
        first, *conversions = stretch.split("%")
        text = unescape(first)
        for conversion in conversions:
            rest = conversion.lstrip("-+ #0123456789.*")
            value = pending.pop() if pending else ""
            values = {"s": value, "d": value, "c": value[:1], "q": quote(value), "b": unescape(value, True)}
            has_width = rest != conversion
            text += UNKNOWN if has_width else values.get(rest[:1], UNKNOWN)
            text += unescape(rest[1:])
        stretches.append(text)
    return "%".join(stretches)


def cat(command: Command, args: Arguments) -> LazyText | None:
    return None if args.has("n", "b", "A", "e", "v") else command.input(args.operands)


def tee(command: Command, args: Arguments) -> LazyText:
    for path in args.operands:
        before = [command.content(path)] if args.has("a") and command.exists(path) else []
        command.write(path, command.context.joined([*before, command.stdin]))
    return command.stdin


def lines(command: Command, args: Arguments) -> LazyText:
    """`head`, `tail`, `sort`, `uniq`, `tac` and `rev`, where they only choose or order lines."""
    source = command.input(args.operands)
    wanted = args.count() or "10"

    def text() -> str:
        found = source().splitlines()
        count = number(wanted.removeprefix("+"))
        if args.has("c", "z", "k") or count is None:
            return UNKNOWN
        if command.name == "head":
            return lines_of(found[:count])
        if command.name == "tail":
            return lines_of(found[count - 1 :] if wanted.startswith("+") else found[-count:])
        if command.name == "rev":
            return lines_of(line[::-1] for line in found)
        if command.name == "uniq" or args.has("u"):
            found = list(dict.fromkeys(found))
        if command.name == "sort":
            found = sorted(found)
        return lines_of(found[::-1] if command.name == "tac" or args.has("r") else found)

    return text


def cut(command: Command, args: Arguments) -> LazyText:
    source = command.input(args.operands)
    delimiter = args.last("d") or "\t"
    first, dash, last = args.last("f").partition("-")
    start = number(first)
    end = number(last if dash else first)

    def text() -> str:
        if not start or UNKNOWN in (content := source()):
            return UNKNOWN
        rows = [line.split(delimiter) for line in content.splitlines()]
        return lines_of(delimiter.join(row[start - 1 : end] if row[1:] else row) for row in rows)

    return text


def tr(command: Command, args: Arguments) -> LazyText:
    def text() -> str:
        old = _characters(args.first)
        new = _characters(nth(args.operands, 1))
        if args.has("c", "C", "s") or UNKNOWN in old + new or not (new or args.has("d")):
            return UNKNOWN
        return command.stdin().translate({ord(char): nth(new, n, new[-1:]) for n, char in enumerate(old)})

    return text


def _characters(spec: str) -> str:
    """Return the characters of a set of `tr`, such as `a-z`."""
    spec = unescape(spelt_out(spec))
    if "[:" in spec or len(spec) > 200 or not spec.isascii():
        return UNKNOWN
    return "".join(chr(code) for first, last in spans(spec) for code in range(ord(first), ord(last) + 1))


def decode(command: Command, args: Arguments) -> LazyText:
    """`base64` both ways, and `xxd -r -p`."""
    source = command.input(args.operands[:1])

    def text() -> str:
        import binascii

        content = source()
        try:
            if UNKNOWN in content or SECRET in content:
                return UNKNOWN
            if command.name == "xxd":
                return os.fsdecode(bytes.fromhex(content)) if args.has("r") else UNKNOWN
            convert = binascii.a2b_base64 if args.has("d") else binascii.b2a_base64
            return os.fsdecode(convert(os.fsencode(content)))
        except ValueError:
            return UNKNOWN

    return text


def path(command: Command, args: Arguments) -> LazyText | None:
    """`dirname`, `basename`, `realpath` and `readlink -f`."""
    names = [name.rstrip("/") or "/" for name in args.operands]
    if command.name == "dirname":
        folders = [name if name.endswith(UNKNOWN) else os.path.dirname(name) or "." for name in names]
        return known(lines_of(folders))
    if command.name == "basename":
        return known(lines_of(os.path.basename(name).removesuffix(nth(names, 1)) for name in names[:1]))
    if args.has("relative-to") or (command.name == "readlink" and not args.has("f", "e", "m")):
        return None
    return known(lines_of(map(command.real, names)))


def mktemp(command: Command, args: Arguments) -> LazyText:
    folder = args.last("p") or command.env.get("TMPDIR") or "/tmp"
    template = args.first or "tmp.XXXXXX"
    is_relative = args.operands and not args.has("p", "t", "tmpdir")
    name = f"{template if is_relative else os.path.join(folder, template)}{len(command.context.effects)}"
    if args.has("d"):
        command.make_folder(name)
    elif not args.has("u"):
        command.write(name, nothing)
    return known(name + "\n")


def ls(command: Command, args: Arguments) -> LazyText:
    def text() -> str:
        names: list[str] = []
        for operand in args.operands or ["."]:
            if UNKNOWN in command.real(operand) or args.has("l", "R", "t", "S", "F"):
                return UNKNOWN
            if command.is_folder(operand) and not args.has("d"):
                inside = sorted(command.disk.entries(command.real(operand)))
                names += [name for name in inside if args.has("a", "A") or not name.startswith(".")]
            elif command.exists(operand):
                names.append(operand)
        return lines_of(names)

    return text

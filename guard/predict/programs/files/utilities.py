"""`cp`, `mv`, `ln`, `rsync` and other programs that copy, change or convert files."""

import os

from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, Option
from guard.predict.shell.values import UNKNOWN, LazyText, nth, unknown
from guard.util.patterns import Patterns

SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst", "lz4": ".lz4", "compress": ".Z"}
TEMPLATES = ("example", "sample", "template", "dist", "defaults")


def destinations(command: Command, args: Arguments) -> list[tuple[str, str]]:
    """Pair each source with its new path, by the rules that `cp`, `mv`, `ln` and `install` share."""
    if args.has("target"):
        sources = args.operands
        target = args.last("target")
    else:
        sources = args.operands[:-1]
        target = nth(args.operands, -1)
    into = args.has("target") or len(sources) > 1 or target.endswith("/") or command.is_folder(target)
    if args.has("exact") or not into:
        return [(source, target) for source in sources]
    name = str if args.has("parents") else os.path.basename
    return [(source, f"{target}/{name(source.rstrip('/'))}") for source in sources]


def copy_tree(
    command: Command, source: str, target: str, follow: bool = True, excluded: list[str] | None = None
) -> None:
    """Record the copying of a file, or of a folder with all that it holds."""
    disk = command.disk
    real = command.real(source)
    if not disk.is_folder(real):
        command.read(source)
        command.write(target, command.content(source), follow)
        disk.copies[command.real(target)] = disk.copies.get(real, real)
        return
    skipped = Patterns(excluded or [])
    files = [file for file in _copied(command, real, target) if not skipped.matches(file[len(real) + 1 :])]
    command.make_folder(target)
    for file in files:
        there = target + file[len(real) :]
        if disk.link_target(file):
            _make_link(command, disk.link_target(file), there)
        elif command.is_secret(file):
            copy_tree(command, file, there, follow)
        elif not file.endswith("/.git") or command.exists(there):
            command.write(there, disk.content(file), follow)


def _copied(command: Command, source: str, target: str) -> list[str]:
    """Return the files below `source` that are worth judging, either there or at their new place."""
    files = command.disk.files_under(source)
    chosen = command.worth_judging(files)
    there = command.real(target)
    if len(chosen) == len(files) or UNKNOWN in there:
        return chosen
    for folder, listing in command.disk.listings(source):
        names = command.context.file_filter.maybe_guarded(there + folder[len(source) :], listing.files)
        chosen += [f"{folder}/{name}" for name in names]
    return list(dict.fromkeys(chosen))


def copy(command: Command, args: Arguments) -> None:
    if args.has("make-folders"):
        for folder in args.operands:
            command.make_folder(folder)
        return
    for source, target in destinations(command, args):
        if args.has("symbolic"):
            _make_link(command, source, target)
        elif args.has("hard") and not command.is_folder(source):
            command.run(["ln", "-T", source, target])
        elif _starts_from_template(command, source, target):
            command.disk.files[command.real(target)] = command.content(source)
            command.disk.add(command.real(target))
        elif not (args.has("no-clobber") and command.exists(target)):
            copy_tree(command, source, target)


def _starts_from_template(command: Command, source: str, target: str) -> bool:
    """Whether this is like `cp .env.example .env` with no `.env` yet, which harms no secret."""
    template = command.real(source)
    made = command.real(target)
    words = set(os.path.basename(source).replace("-", ".").replace("_", ".").split("."))
    is_template = not words.isdisjoint(TEMPLATES) and os.path.isfile(template)
    if not is_template or template in command.disk.files or command.is_secret(template):
        return False
    return UNKNOWN not in made and command.is_secret(made) and not command.exists(target)


def move(command: Command, args: Arguments) -> None:
    for source, target in destinations(command, args):
        if not args.has("no-clobber", "backup"):
            _note_replaced(command, source, target)
        move_tree(command, source, target)


def _note_replaced(command: Command, source: str, target: str) -> None:
    """Record the loss of a file that a move overwrites."""
    is_file = command.exists(target) and not command.is_folder(target)
    if is_file and command.real(target) not in (command.real(source), *command.disk.removed):
        command.note_deletion(target)


def truncate(command: Command, args: Arguments) -> None:
    """`shred` and `truncate -s 0` leave nothing of what a file held."""
    if command.name == "shred" or args.last("s") == "0":
        for path in args.operands:
            command.note_deletion(path, follow=True)


def move_tree(command: Command, source: str, target: str) -> None:
    if any(map(command.disk.link_target, command.locate(source, follow=False))):
        _make_link(command, command.real(source), target)
    else:
        copy_tree(command, source, target, follow=False)
    command.remove(source)


def link(command: Command, args: Arguments) -> None:
    if len(args.operands) == 1 and not args.has("target"):
        args.operands.append(".")
    if args.has("n") and args.operands and os.path.islink(os.path.join(command.cwd, args.operands[-1])):
        args.options.append(Option("exact"))
    for source, target in destinations(command, args):
        if not args.has("s"):  # a hard link is the file itself, under a name that no rule knows
            command.read(source)
        if args.has("r") or not args.has("s"):
            source = command.real(source)
        _make_link(command, source, target)


def _make_link(command: Command, source: str, target: str) -> None:
    command.write(target, None, follow=False)
    if UNKNOWN not in source + target:
        for entry in command.locate(target, follow=False):
            command.disk.links[entry] = source


def rsync(command: Command, args: Arguments) -> None:
    *sources, target = args.operands or [""]
    if ":" in target.partition("/")[0]:
        target = "/dev/tcp/remote"
    for source in sources:
        is_whole = not source.endswith("/") and (command.is_folder(source) or command.is_folder(target))
        there = f"{target}/{os.path.basename(source)}" if is_whole or target.endswith("/") else target
        if args.has("delete") and command.is_folder(there):
            command.change_tree(there + "/")
            _note_extraneous(command, source, there, Patterns(args.all("exclude")))
        if ":" in source.partition("/")[0]:
            command.write(there)
        else:
            copy_tree(command, source, there, excluded=args.all("exclude"))
        if args.has("remove-source-files"):
            command.remove(source)


def _note_extraneous(command: Command, source: str, target: str, excluded: Patterns) -> None:
    """Record what `rsync --delete` removes: all in the target that the source lacks or may lack."""
    if not command.is_folder(source):
        command.note_deletion(target, follow=True)
        return
    top = command.real(target)

    def is_shared(path: str) -> bool:
        return command.exists(source + path[len(top) :])

    def is_excluded(path: str) -> bool:
        return excluded.matches(path[len(top) + 1 :])

    for path, is_folder in command.disk.walk(top, lambda path: is_shared(path) and not is_excluded(path)):
        if not is_shared(path) and not is_excluded(path + "/" if is_folder else path):
            command.note_deletion(path)


def dd(command: Command, args: Arguments) -> LazyText | None:
    settings = dict(operand.partition("=")[::2] for operand in args.operands)
    command.read(settings.get("if", "-"))
    content = command.content(settings.get("if", "-")) if settings.keys() <= {"if", "of", "bs"} else unknown
    command.write(settings.get("of", ""), content)
    return content


def change_mode(command: Command, args: Arguments) -> None:
    """`chmod` and `chown`. The mode is the first operand, unless it looks like an option, as `-x` does."""
    has_mode = args.has("reference", *"rwxXst")
    for path in args.operands if has_mode else args.operands[1:]:
        if args.has("R") or not command.is_folder(path) or "/.git/" in command.real(path) + "/":
            command.change_tree(path, follow=True)


def compress(command: Command, args: Arguments) -> None:
    """`gzip` and the like, which replace each file with its result."""
    suffix = SUFFIXES.get(command.name, "")
    for path in args.operands:
        command.read(path, deep=args.has("r"))
        if not args.has("c", "t", "l", "o") and path != "-":
            command.write(path + suffix if suffix and not args.has("d") else os.path.splitext(path)[0])
            if not args.has("k") and command.name not in ("zstd", "lz4"):
                command.remove(path)


def compare(command: Command, args: Arguments) -> None:
    for path in args.operands:
        command.read(path, deep=args.has("r", "N") and not args.has("x"))


def split(command: Command, args: Arguments) -> None:
    command.write(nth(args.operands, 1, "x") + UNKNOWN)


def query(command: Command, args: Arguments) -> None:
    """`jq` and `yq`. The first operand is the filter, unless `-f` names a file for it. The rest are files."""
    operands = args.operands[1:] if args.first in ("e", "eval", "ea", "eval-all") else args.operands
    if args.has("args", "jsonargs"):
        return
    for path in operands if args.has("f") else operands[1:]:
        command.read(path)
        if args.has("i"):
            command.write(path)


def edit(command: Command, args: Arguments) -> None:
    """`ed`, `ex` and `vim` with scripted commands. A file is written if a command saves, or may save."""
    script = "\n".join([*args.all("c"), *(word[1:] for word in args.operands if word.startswith("+"))])
    orders = (script or command.stdin()).replace("|", "\n").splitlines()
    orders = [order.strip(": %,$0123456789") for order in orders]
    saves = [order.partition(" ") for order in orders if order.startswith(("w", "x", "up", UNKNOWN))]
    for path in (word for word in args.operands if not word.startswith("+")):
        command.read(path)
        for verb, _, other in saves:
            if verb.rstrip("!") in ("w", "wq", "wqa", "wa", "write", "x", "xit", "up", "update", UNKNOWN):
                command.write(other.strip() or path)

"""The git commands that show a file's content, or print names that another command may use."""

import os

from guard.predict.programs.git import printing, queries
from guard.predict.programs.regex import BASIC, EXTENDED
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText, known, lines_of

NAMING_OPTIONS = """-- -n -q --quiet --verify --short --abbrev-ref --abbrev --tags --show-current --fork-point
--max-count --max-parents --reverse --first-parent --no-merges --all --grep --skip --format --pretty"""
NAMING_FORMATS = (
    "--format=%H",
    "--format=%h",
    "--pretty=%H",
    "--pretty=%h",
    "--pretty=format:%H",
    "--pretty=format:%h",
)
PATHSPEC_MAGIC = (":!", ":^", ":(")
LISTING_FLAGS = ("cached", "others", "modified", "ignored", "exclude-standard")


def show(command: Command, args: Arguments) -> LazyText | None:
    """`REVISION:path` shows a file. `git show` and `git log -p` show the diffs of commits."""
    paths = _read_versions(command, args)
    _read_printed(command, args, names_files=0 < len(paths) == len(args.operands))
    if "log" in command.via[-1] and not set(NAMING_FORMATS).isdisjoint(command.words):
        return commits(command, args)
    if not paths or command.is_secret(command.real(paths[-1])):
        return None
    return lambda: queries.blob(command, args.operands[-1])


def diff(command: Command, args: Arguments) -> LazyText | None:
    """`git diff`. With a path outside the repository, it compares any two files as `diff` does."""
    _read_versions(command, args)
    far = [command.real(path) for path in args.operands if path.startswith(("/", "../"))]
    if args.has("no-index") or any(not path.startswith(queries.top_folder(command)) for path in far):
        for path in args.operands:
            command.read(path, deep=True)
        return None
    if printing.prints_patch(args, by_default=True):
        printing.differences(command, args)
    if not args.has("name-only"):
        return None
    end = "\0" if args.has("z") else "\n"
    return lambda: lines_of(queries.in_diff(command, args.operands, args.has("cached")), end)


def format_patch(command: Command, args: Arguments) -> None:
    is_since = not args.count() and ".." not in args.first
    if is_since and args.operands and not args.has("root"):
        args.operands[0] += "..HEAD"
    printing.commits(command, args, walks=True)
    if args.has("o"):
        command.write(os.path.join(args.last("o"), "0001-….patch"))


def grep(command: Command, args: Arguments) -> LazyText | None:
    from guard.predict.programs.files.search import Search

    flavour = EXTENDED if args.has("E", "P") else BASIC
    if args.has("no-exclude-standard") or (args.has("no-index") and not args.has("exclude-standard")):
        return Search(command, args, flavour, lambda top, found, are_folders: found).run()
    printing.matches(command, args)

    def output() -> str:
        search = Search(command, args, flavour, None)
        tracked = queries.files(command, [spec for spec in search.operands if spec != "-"])
        search.operands = [path for path in tracked if not os.path.islink(os.path.join(command.cwd, path))]
        return search.output()

    return output if args.has("l") else None


def list_files(command: Command, args: Arguments) -> LazyText:
    flags = [f"--{name}" for name in LISTING_FLAGS if args.has(name)]
    return lambda: lines_of(queries.files(command, args.operands, *flags), "\0" if args.has("z") else "\n")


def archive(command: Command, args: Arguments) -> None:
    revision, *specs = args.operands or ["HEAD"]
    printing.tree(command, revision, specs)
    command.write(args.last("o"))


def rev_parse(command: Command, args: Arguments) -> LazyText | None:
    if args.has("show-toplevel"):
        return known(queries.top_folder(command) + "\n")
    if args.has("git-dir", "git-common-dir", "absolute-git-dir", "git-path"):
        return known(f"{queries.top_folder(command)}/.git/{args.last('git-path')}".rstrip("/") + "\n")
    return commits(command, args)


def commits(command: Command, args: Arguments) -> LazyText | None:
    """`git merge-base` and the like. If the options are all harmless, the real git gives the output."""
    words = list(command.via[-1][1:])
    options = [word.partition("=")[0] for word in words if word.startswith("-") and not word[1:].isdigit()]
    is_plain = all(word in NAMING_FORMATS for word in words if word.startswith(("--format", "--pretty")))
    if not is_plain or not set(options) <= set(NAMING_OPTIONS.split()) or UNKNOWN in "".join(command.words):
        return None
    return lambda: queries.printed(command, *words)


def _read_printed(command: Command, args: Arguments, names_files: bool) -> None:
    """Note the secrets that `git show`, `log` or `cat-file` prints without being given their names."""
    name = command.via[-1][1]
    for lines in args.all("L"):
        command.read(lines.rpartition(":")[2])
    if name == "cat-file" and args.has("batch"):
        wanted = command.stdin()
        if UNKNOWN in wanted or args.has("batch-all-objects"):
            printing.tree(command, "HEAD", [])
        args.operands = wanted.split()
        _read_versions(command, args)
    if name in ("show", "cat-file") and not args.has("t", "e", *printing.NO_CONTENT, *printing.SUMMARIES):
        printing.objects(command, args.operands)
    if name != "cat-file" and not names_files and printing.prints_patch(args, by_default=name == "show"):
        printing.commits(command, args, walks=name != "show")


def _read_versions(command: Command, args: Arguments) -> list[str]:
    """Record a read for each `REVISION:path`, and return the paths.

    Such a path is relative to the top of the work tree, unless it starts with `./` or `../`.
    """
    versions = [word for word in args.operands[: args.after_dashes] if not word.startswith(PATHSPEC_MAGIC)]
    names = filter(None, (version.partition(":")[2] for version in versions))
    top = queries.top_folder(command)
    paths = [name if name.startswith(("./", "../")) else os.path.join(top, name) for name in names]
    for path in paths:
        command.read(path)
    return paths

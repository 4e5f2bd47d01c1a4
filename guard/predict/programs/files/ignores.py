"""Which files ripgrep looks at: its globs, its rule on hidden files, and what git says is ignored."""

import os

from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.util import gitcall, paths
from guard.util.patterns import Patterns

OWN_IGNORE_FILES = (".rgignore", ".ignore")  # git knows nothing of these, and they overrule its own
MAX_ASKED = 1000  # paths on one command line
# The endings of ripgrep's common file types, under each of their names. Any other type may hold any file.
TYPES = {
    "c cpp": "c h C H cc hh cpp hpp cxx hxx inl in cats",
    "cs csharp": "cs",
    "css": "css scss",
    "go": "go",
    "html": "html htm ejs",
    "java": "java jsp jspx properties",
    "js": "js jsx cjs mjs vue",
    "json": "json lock sarif",
    "kotlin": "kt kts",
    "md markdown": "md markdown mdown mdwn mdx mkd mkdn",
    "php": "php php3 php4 php5 php7 php8 pht phtml",
    "py python": "py pyi",
    "ruby": "rb rbw rake ru gemspec irbrc Gemfile Rakefile",
    "rust": "rs",
    "sql": "sql psql",
    "swift": "swift",
    "toml": "toml lock",
    "ts typescript": "ts tsx cts mts",
    "txt": "txt",
    "yaml": "yaml yml",
}
ENDINGS = {kind: endings.split() for kinds, endings in TYPES.items() for kind in kinds.split()}


class Selection:
    """Decides which files and folders one ripgrep command searches."""

    def __init__(self, command: Command, args: Arguments) -> None:
        self._command = command
        self._args = args
        globs = [one for glob in args.all("g", "iglob") for one in _alternatives(glob)]
        self._folds_case = args.has("iglob", "glob-case-insensitive")
        self._chooses = any(not glob.startswith("!") for glob in globs)
        self._globs = Patterns(globs, self._folds_case)
        self._own_rules: dict[str, list[tuple[str, Patterns]]] = {}
        self._ignored: dict[str, bool | None] = {}  # by git's last matching rule; None if there is none

    def among(self, top: str, found: list[str], are_folders: bool) -> list[str]:
        """Return those of the paths below `top` that the search reaches."""
        folders = {folder for parent in set(map(os.path.dirname, found)) for folder in _up_to(top, parent)}
        if found and not self._args.has("u", "no-ignore"):
            self._ask_git([top, *folders, *found])
        closed = {folder for folder in folders if not self._keeps(folder, True)}
        reached = [path for path in found if closed.isdisjoint(_up_to(top, os.path.dirname(path)))]
        return [path for path in reached if self._keeps(path, are_folders)]

    def _keeps(self, path: str, is_folder: bool) -> bool:
        """Whether ripgrep takes a path, given that it has entered the path's folder."""
        args = self._args
        name = os.path.basename(path)
        relative = path.removeprefix(self._command.cwd).lstrip("/")
        chosen = self._globs.verdict(relative.lower() if self._folds_case else relative, is_folder)
        if chosen is not None:  # a glob overrules every ignore rule
            return chosen
        if self._chooses and not is_folder:
            return False
        types = [] if is_folder else args.all("t")
        if types and not any(_may_be_of_type(name, kind) for kind in types):
            return False
        ignored = None if args.has("u", "no-ignore") else self._is_ignored(path, is_folder)
        if ignored is not None:  # a rule with "!" brings even a hidden file in
            return not ignored
        return not name.startswith(".") or bool(types) or args.has("hidden") or len(args.all("u")) > 1

    def _is_ignored(self, path: str, is_folder: bool) -> bool | None:
        """Return True if a rule ignores a path, False if a `!` rule includes it, and None if none matches.

        Inside an ignored folder that is searched anyway, git's rules do not apply.
        """
        parent = os.path.dirname(path)
        for folder, patterns in self._own_rules_in(parent):
            if (verdict := patterns.verdict(path[len(folder) :].lstrip("/"), is_folder)) is not None:
                return verdict
        is_within_ignored = self._ignored.get(parent) and not self._command.disk.exists(f"{parent}/.git")
        return None if is_within_ignored else self._ignored.get(path)

    def _own_rules_in(self, folder: str) -> list[tuple[str, Patterns]]:
        """Ripgrep's own ignore files that hold in a folder, each with its folder, the nearest first."""
        if folder not in self._own_rules:
            disk = self._command.disk
            rules = []
            for file in filter(disk.exists, (f"{folder}/{name}" for name in OWN_IGNORE_FILES)):
                lines = disk.content(file)().splitlines()
                rules.append((folder, Patterns(line for line in lines if line.strip() and line[0] != "#")))
            if folder != "/":
                rules += self._own_rules_in(os.path.dirname(folder))
            self._own_rules[folder] = rules
        return self._own_rules[folder]

    def _ask_git(self, wanted: list[str]) -> None:
        disk = self._command.disk
        wanted = [path for path in dict.fromkeys(wanted) if path not in self._ignored]
        if self._may_ignore_less():
            return
        roots = {folder: disk.nearest(folder, ".git") for folder in set(map(os.path.dirname, wanted))}
        for root in set(roots.values()) - {""}:
            own = [path for path in wanted if roots[os.path.dirname(path)] == root]
            for start in range(0, len(own), MAX_ASKED):
                self._ignored |= _check_ignore(root, own[start : start + MAX_ASKED])

    def _may_ignore_less(self) -> bool:
        """Whether an earlier command removes ignore rules, which makes git's answer out of date."""
        disk = self._command.disk
        for path in [*disk.files, *disk.removed]:
            if path.endswith(("/.gitignore", "/.git/info/exclude")):
                old = paths.text(path)
                new = "" if path in disk.removed else disk.content(path)()
                if not new.startswith(old) or "!" in new[len(old) :]:
                    return True
        return False


def _may_be_of_type(name: str, kind: str) -> bool:
    return kind not in ENDINGS or name.rpartition(".")[2] in ENDINGS[kind]


def _check_ignore(root: str, files: list[str]) -> dict[str, bool | None]:
    """Ask git for each path's verdict, as in `_is_ignored`. It prints `SOURCE:LINE:RULE<tab>PATH`."""
    names = ["." + path[len(root) :] for path in files]
    rows = gitcall.query(root, "check-ignore", "--no-index", "--verbose", "--non-matching", "--", *names)
    verdicts: dict[str, bool | None] = {}
    for path, row in zip(files, rows.split("\n")[:-1], strict=False):
        rule = row.rpartition("\t")[0]
        verdicts[path] = None if rule == "::" else ":!" not in rule
    return verdicts


def _up_to(top: str, folder: str) -> list[str]:
    """A folder and those above it, as far as they lie below `top`."""
    return [path for path in paths.with_parents(folder) if len(path) > len(top)]


def _alternatives(glob: str) -> list[str]:
    """Expand `*.{c,h}` into `*.c` and `*.h`. Too many alternatives become one `*`."""
    before, brace, rest = glob.partition("{")
    inside, _, after = rest.partition("}")
    if not brace or glob.count(",") > 24 or glob.count("{") > 3:
        return [before + "*" if brace else glob]
    return [one for choice in inside.split(",") for one in _alternatives(before + choice + after)]

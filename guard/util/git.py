"""Every call to git, as small named questions and acts. A failure is an error unless a docstring says so."""

import contextlib
import functools
import itertools
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from guard.errors import GuardError
from guard.repo import Repo
from guard.util import objects, paths
from guard.util.gitcall import command, environment
from guard.util.patterns import clean

# Without these a rename hides its old name, and a setting in the repository hides a submodule's change.
DIFF = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none")
AS_TEXT = ("-p", "--text", "--no-ext-diff", "--no-textconv")
NO_EDITOR_FILES = [f":(top,exclude,glob)**/{pattern}" for pattern in paths.EDITOR_FILES]
ABSENT = "absent"
FOLDER = "040000"
LINK = "120000"
SUBMODULE = "160000"
OVERRIDES: dict[str, str] = {}  # variables for every call; see `storing_nothing`
MAX_PATHSPECS = 200  # more may not fit a command line
ANCHOR = "GUARD_KEPT"
# The entries of a reflog that make no commit.
ONLY_MOVES = re.compile(r"^(checkout|reset|clone|Branch|$)|^[^:]*\((start|finish|abort)\)|: [Ff]ast-forward$")
# It starts the project's hooks, so the worker runs it like any command of the project's, with a time limit.
COMMIT_ALL = 'git add --all && { git diff --cached --quiet || git commit --quiet -m "$SUBJECT"; }'


class Edit(NamedTuple):
    """One path's change. A version is "MODE BLOB", or ABSENT."""

    path: str
    old: str
    new: str


def _call(
    cwd: str,
    args: Sequence[str],
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    env = environment() | OVERRIDES | dict(env or {})
    return subprocess.run(command(args), cwd=cwd, input=stdin, capture_output=True, env=env)


def _run(cwd: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    done = _call(cwd, args, stdin, env)
    if done.returncode:
        raise GuardError(f"`git {args[0]}` failed: {os.fsdecode(done.stderr or done.stdout).strip()}")
    return os.fsdecode(done.stdout)


def _ask(cwd: str, *args: str) -> str | None:
    """Git's output, or None where it says no."""
    done = _call(cwd, args) if os.path.isdir(cwd) else None
    return os.fsdecode(done.stdout) if done and not done.returncode else None


def read(root: str, name: str) -> objects.Object | None:
    """The object that a name such as `HEAD` or `HEAD:README.md` leads to, if there is one."""
    return objects.read(root, name, environment() | OVERRIDES)


def _split(output: str) -> list[str]:
    return output.split("\0")[:-1]


# Commits and refs


def commit(root: str, ref: str) -> str | None:
    found = read(root, f"{ref}^{{commit}}")
    return found.id if found else None


def refs(root: str, *names: str) -> dict[str, tuple[str, str]]:
    """Each of these refs that exists, with its commit and the ref that it leads to."""
    listing = _run(root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *names)
    rows = (row.split(" ") for row in listing.splitlines())
    return {ref: (found, target or ref) for ref, found, target in rows}


def head_moves(root: str, since: float) -> list[tuple[str, str]]:
    """Each commit that HEAD has gone to from that second on, with the reflog's words for how."""
    options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "--max-count=1000")
    entries = (_ask(root, "log", *options, "HEAD", "--") or "").split("\n")
    rows = (entry.split(" ", 2) for entry in entries if entry)
    return [(moved_to, action) for moved_to, when, action in rows if int(when.strip("HEAD@{}")) >= int(since)]


def made_here(root: str, since: float) -> set[str]:
    """The commits that were made in this work tree from that second on."""
    return {made for made, action in head_moves(root, since) if not ONLY_MOVES.search(action)}


def commits_between(root: str, older: str, newer: str) -> list[str]:
    return _run(root, "rev-list", f"{older}..{newer}", "--").split()


def head_and_parents(root: str) -> list[str]:
    return _run(root, "rev-list", "--parents", "-1", "HEAD", "--").split()


def first_commit(root: str) -> str:
    return _run(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()[0]


def merge_bases(root: str, *commits: str) -> list[str]:
    """None without a shared history. Only crossed merges leave more than one."""
    return (_ask(root, "merge-base", "--all", *commits) or "").split()


def merge_base(root: str, one: str, other: str) -> str | None:
    return next(iter(merge_bases(root, one, other)), None)


def is_ancestor(root: str, older: str, newer: str) -> bool:
    return _ask(root, "merge-base", "--is-ancestor", "--end-of-options", older, newer) is not None


def is_shallow(root: str) -> bool:
    return _run(root, "rev-parse", "--is-shallow-repository").strip() == "true"


# Trees and their differences


def empty_tree(root: str) -> str:
    return _run(root, "mktree").strip()


def edits(root: str, old: str, new: str) -> list[Edit]:
    return _parse_edits(_run(root, *DIFF, "-z", old, new))


def edits_by_commit(
    root: str, *revisions: str, within: Sequence[str] = (), leaving_out: Collection[str] = ()
) -> list[Edit]:
    """What each commit of a range changed. For a merge, that is what differs from all of its parents."""
    listed = _run(root, "rev-list", "--full-history", *revisions, "--", *within).split()
    if not (commits := "".join(f"{each}\n" for each in listed if each not in leaving_out).encode()):
        return []
    options = ("-z", "-c", "--root", "--no-commit-id", "--stdin")
    return _parse_edits(_run(root, *DIFF, *options, "--", *within, stdin=commits))


def _parse_edits(output: str) -> list[Edit]:
    def version(mode: str, blob: str) -> str:
        return ABSENT if mode == "000000" else f"{mode} {blob}"

    fields = _split(output)
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        words, sides = header.lstrip(":").split(), header.count(":") + 1
        found.append(Edit(path, version(words[0], words[sides]), version(words[sides - 1], words[-2])))
    return found


def versions(root: str, tree: str, *folders: str) -> dict[str, str]:
    """Each file of a tree, or those at and below these paths, with its version."""
    if len(folders) > MAX_PATHSPECS:
        wanted = set(folders)
        every = versions(root, tree).items()
        return {path: version for path, version in every if not wanted.isdisjoint(paths.with_parents(path))}
    listing = _run(root, "ls-tree", "-rz", tree, "--", *folders)
    rows = (row.split("\t", 1) for row in _split(listing))
    return {path: " ".join(header.split()[::2]) for header, path in rows}


def entries(root: str, tree: str) -> dict[str, str]:
    """Each file and folder directly in a tree, with its version."""
    if not (found := read(root, f"{tree}^{{tree}}")):
        raise GuardError(f"git lacks the files of {tree}. Fetch the whole repository.")
    rows = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(found.id) // 2), found.content)
    return {os.fsdecode(name): f"{int(mode):06} {id.hex()}" for mode, name, id in rows}


def contents(root: str, files: Mapping[str, str]) -> dict[str, bytes]:
    """The content of each path's version. A folder or a submodule has none."""
    env = environment() | OVERRIDES
    found = {}
    for path, version in files.items():
        if not version.startswith(("10", "12")):
            continue
        if not (blob := objects.read(root, version.split()[1], env)):
            raise GuardError(f"git lacks the content of {path}. Fetch the whole repository.")
        found[path] = blob.content
    return found


def version_at(root: str, tree: str, path: str) -> str:
    """The version of a file or folder in a tree, or ABSENT. No link is followed."""
    version = f"{FOLDER} {tree}"
    for name in path.split("/"):
        if not version.startswith(FOLDER):
            return ABSENT
        version = entries(root, version.partition(" ")[2]).get(name, ABSENT)
    return version


def read_folder(root: str, tree: str, folder: str) -> dict[str, bytes]:
    """The content of each file directly in a folder of a tree, by its path from the root."""
    mode, _, found = version_at(root, tree, folder).partition(" ")
    names = entries(root, found) if mode == FOLDER else {}
    return contents(root, {f"{folder}/{name}": version for name, version in names.items()})


def links(root: str, tree: str, *folders: str) -> dict[str, str]:
    """Each link at or below these paths, with where it leads."""
    found = {path: v for path, v in versions(root, tree, *folders).items() if v.startswith(LINK)}
    return {path: os.fsdecode(target) for path, target in contents(root, found).items()}


def patch(
    root: str, old: str, new: str, *pathspecs: str, options: Sequence[str] = (), attributes: str = os.devnull
) -> str:
    """A diff that no attribute or diff driver can hide text from. `attributes` is a file of defaults."""
    settings = ("-c", f"core.attributesFile={attributes}", "-c", "diff.suppressBlankEmpty=false")
    return _run(root, *settings, *DIFF, *AS_TEXT, *options, old, new, "--", *pathspecs)


def hunks(old: bytes, new: bytes) -> str:
    """The diff of two texts, without its header."""
    with tempfile.TemporaryDirectory() as folder:
        paths.write(f"{folder}/old", old, durable=False)
        paths.write(f"{folder}/new", new, durable=False)
        done = _call(folder, ["diff", "--no-index", "--no-color", *AS_TEXT, "old", "new"])
    if done.returncode > 1:
        raise GuardError(f"`git diff` failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).partition("\n+++ ")[2].partition("\n")[2]


def diffstat(root: str, old: str, new: str, *pathspecs: str) -> str:
    return _run(root, *DIFF, "-M", "--stat=100,70", "--summary", old, new, "--", *pathspecs)


# The index and the work tree


def staged_tree(root: str, index: str | None = None) -> str:
    """What a commit would hold. `git commit -a` stages into the index that GIT_INDEX_FILE names."""
    index = index or os.environ.get("GIT_INDEX_FILE")
    return _run(root, "write-tree", env={"GIT_INDEX_FILE": index} if index else None).strip()


def snapshot(root: str) -> str:
    """The work tree as a tree, new files included, made in a copy of the person's index."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(f"{Repo(root).git_dir}/index", folder)
        # `assume-unchanged` (a small letter) and `skip-worktree` (S) would hide an edit.
        flagged = {name: tag for name, tag in tracked(root).items() if tag not in "HM"}
        hidden = [name for name, tag in flagged.items() if tag == "h" or os.path.lexists(f"{root}/{name}")]
        if hidden:
            names = os.fsencode("\0".join(hidden))
            _run(root, "update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=names, env=env)
            _run(root, "update-index", "--no-skip-worktree", "-z", "--stdin", stdin=names, env=env)
        settings = ("-c", "core.safecrlf=false", "-c", "core.sparseCheckout=false")
        _run(root, *settings, "add", "--all", "--", ".", *NO_EDITOR_FILES, env=env)
        return _run(root, "write-tree", env=env).strip()


def on_index(cwd: str, index: str, *args: str) -> bool:
    """Whether a command worked on another index file. No hook of the project runs."""
    return not _call(cwd, ["-c", "core.hooksPath=/dev/null", *args], env={"GIT_INDEX_FILE": index}).returncode


@contextlib.contextmanager
def storing_nothing(common_dir: str) -> Iterator[None]:
    """Meanwhile, the objects that git makes go to a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        paths.write(f"{folder}/info/alternates", os.fsencode(f"{common_dir}/objects\n"), durable=False)
        OVERRIDES["GIT_OBJECT_DIRECTORY"] = folder
        try:
            yield
        finally:
            OVERRIDES.clear()


def add_to_commit(root: str, name: str) -> None:
    """From git's pre-commit hook: stage a file in the index that is being committed."""
    index = os.environ.get("GIT_INDEX_FILE")
    _run(root, "add", "--force", "--", name, env={"GIT_INDEX_FILE": index} if index else None)


def work_trees(root: str) -> list[str]:
    rows = _run(root, "worktree", "list", "--porcelain").split("\n")
    return [root, *(row.removeprefix("worktree ") for row in rows if row.startswith("worktree "))]


def index_with_empty_file(root: str, index: str, name: str) -> None:
    """Write an index file that holds HEAD and one more file."""
    env, blob = {"GIT_INDEX_FILE": index}, _run(root, "hash-object", "-w", "--stdin").strip()
    _run(root, "read-tree", commit(root, "HEAD") or "--empty", env=env)
    _run(root, "update-index", "--add", "--replace", "--cacheinfo", f"100644,{blob},{name}", env=env)


def tracked(root: str) -> Mapping[str, str]:
    """Each file in the index, with its tag from `git ls-files -v`."""
    return _tracked(root, paths.read(f"{Repo(root).git_dir}/index"))


@functools.lru_cache(maxsize=1)
def _tracked(root: str, index: bytes | None) -> Mapping[str, str]:
    """Git is asked again only when the content of the `index` has changed."""
    return {row[2:]: row[0] for row in _split(_run(root, "ls-files", "-v", "-z"))}


def project_files(root: str) -> list[str]:
    """What git tracks, and what `git add -A` would add."""
    return _split(_run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))


def untracked(root: str) -> list[str]:
    """Ignored ones too. A folder that holds nothing tracked is one name, with a trailing "/"."""
    return _split(_run(root, "ls-files", "-z", "--others", "--directory"))


def has_conflicts(root: str) -> bool:
    return "M" in tracked(root).values()


def uncommitted(root: str, *folders: str) -> list[str]:
    """The paths that differ from HEAD, staged or not, and the untracked ones, except editors' files."""
    status = ("--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return [row[3:] for row in _split(_run(root, *status, "--", *folders, *NO_EDITOR_FILES))]


def dirty_submodules(root: str, untracked: bool) -> list[str]:
    """Those whose files were changed, which no tree shows. New files count where git is set to show them."""
    if not os.path.exists(f"{root}/.gitmodules"):
        return []
    status = ("--no-optional-locks", "status", "--porcelain=v2", "-z", "--no-renames")
    output = _run(root, *status, "--ignore-submodules=untracked") + (_run(root, *status) if untracked else "")
    rows = (row.split(" ", 8) for row in _split(output) if row.startswith("1 "))
    # The third field is S, then a letter or a dot each for a new commit, changed files and untracked ones.
    return sorted({row[8] for row in rows if row[2][0] == "S" and row[2][2:] != ".."})


def ignored(root: str, names: Iterable[str]) -> set[str]:
    """Those of these paths that are both untracked and ignored."""
    stdin = os.fsencode("".join(f"./{name}\0" for name in names))  # "./" keeps ":" from starting a pathspec
    found = _call(root, ["check-ignore", "-z", "--stdin"], stdin).stdout
    return {name.removeprefix("./") for name in _split(os.fsdecode(found))}


def all_ignored(root: str) -> list[str]:
    """A folder that is ignored as a whole is one name."""
    return _split(_run(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))


def matching(root: str, patterns: Iterable[str]) -> list[str]:
    """The project's files, ignored ones too, that these gitignore patterns match."""
    excludes = [f"--exclude={clean(pattern)}" for pattern in patterns]
    installed = [f":(exclude,glob)**/{name}/**" for name in sorted(paths.INSTALLED)]
    listing = ("ls-files", "-z", "--cached", "--others", "--ignored")
    return _split(_run(root, *listing, *excludes, "--", ".", *installed)) if excludes else []


def lines_holding(root: str, trees: Iterable[str], texts: Iterable[str]) -> list[tuple[str, str]]:
    """Each line of these trees that holds one of the texts, with its path."""
    plain = ("-z", "--text", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
    stdin = os.fsencode("\n".join(texts))  # as arguments they would show in the list of processes
    done = _call(root, ["grep", *plain, "-F", "-f", "-", *trees, "--"], stdin)
    if done.returncode > 1:
        raise GuardError(f"`git grep` failed: {os.fsdecode(done.stderr).strip()}")
    return re.findall(r"[0-9a-f]+:([^\0]*)\0([^\n]*)\n", os.fsdecode(done.stdout))


def stage(root: str, name: str) -> None:
    _run(root, "add", "--force", "--", name)


def untrack(root: str, names: Iterable[str]) -> None:
    _run(root, "update-index", "--force-remove", "--", *names)


def delete_untracked(root: str, folder: str) -> None:
    _run(root, "clean", "-fdxq", "--", folder)


def apply(root: str, old: str, new: str, leaving_out: str) -> None:
    """Make the change from one tree to another in the work tree, wholly or not at all."""
    change = _run(root, *DIFF, "-p", "--binary", old, new, "--", ".", f":(exclude){leaving_out}")
    _run(root, "apply", "--whitespace=nowarn", stdin=os.fsencode(change))


def fast_forward(root: str, ref: str) -> bool:
    """Whether the current branch could be moved on to a ref."""
    return _ask(root, "merge", "--ff-only", ref) is not None


def add_worktree(root: str, folder: str, branch: str, start: str) -> None:
    _run(root, "worktree", "add", "--quiet", "--no-track", "-b", branch, folder, start)


def is_clean(folder: str) -> bool:
    """Whether a folder is a work tree that holds no uncommitted work."""
    return _ask(folder, "status", "--porcelain", "--untracked-files=all") == ""


def remove_worktree(root: str, folder: str, force: bool = False) -> bool:
    """Whether git did so. One that a killed git left locked takes the option twice."""
    return _ask(root, "worktree", "remove", *(["--force", "--force"] if force else []), folder) is not None


def delete_ref(root: str, ref: str) -> None:
    _run(root, "update-ref", "-d", ref)


# Keeping and restoring work


def anchor(git_dir: str, commits: Sequence[str]) -> None:
    """Keep commits from `git gc` for a month, through the reflog of a ref that lies outside refs/.

    No push, not even `--mirror`, sends such a ref, and `git log --all` does not show it.
    """
    env = {f"GIT_{role}_{part}": "guard" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    env["GIT_DIR"] = git_dir
    kept = commits[0]
    if len(commits) > 1 or kept in paths.text(f"{git_dir}/{ANCHOR}"):  # only a move is logged
        parents = [word for each in commits for word in ("-p", each)]
        join = ("commit-tree", "--no-gpg-sign", "-m", "Kept by guard", *parents, f"{kept}^{{tree}}")
        kept = _run(git_dir, *join, env=env).strip()
    _run(git_dir, "-c", "core.hooksPath=/dev/null", "update-ref", "--create-reflog", ANCHOR, kept, env=env)


def is_held(root: str, commit: str) -> bool:
    """Whether a ref or a HEAD leads to a commit. One that git has deleted counts: it cannot come back."""
    return not _ask(root, "rev-list", "--max-count=1", commit, "--not", "--all", "--")


def was_reset(root: str, branch: str, old_tip: str) -> bool:
    """Whether a branch left this tip by a reset, and not by an amend or a rebase."""
    options = ("--walk-reflogs", "--format=%H %gs", "--max-count=1000")
    rows = (_ask(root, "log", *options, f"refs/heads/{branch}", "--") or "").split("\n")
    moves = (newer for newer, older in itertools.pairwise(rows) if older.startswith(old_tip))
    return next(moves, "").partition(" ")[2].startswith(("reset:", "branch:"))


def new_objects(root: str, tips: Iterable[str], old_tips: Iterable[str]) -> tuple[set[str], set[str]]:
    """The ids and the paths of what these tips hold, and neither the old ones nor a remote does."""
    revisions = "\n".join([*tips, *(f"^{tip}" for tip in old_tips)]).encode()
    listing = _run(
        root, "rev-list", "--objects", "--ignore-missing", "--stdin", "--not", "--remotes", stdin=revisions
    )
    rows = [row.partition(" ") for row in listing.split("\n") if row]
    return {row[0] for row in rows}, {row[2] for row in rows}


def blobs_at(root: str, commits: Iterable[str], names: Iterable[str]) -> set[str]:
    """The ids of what these commits hold under these names."""
    wanted = "\n".join(
        f"{each}:{name}" for each, name in itertools.product(commits, names) if "\n" not in name
    )
    return set(_run(root, "cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(wanted)).splitlines())


def sizes_of(root: str, files: Mapping[str, str]) -> dict[str, int]:
    """The size of each path's version. One that git lacks is left out."""
    blobs = "\n".join(version.split()[1] for version in files.values()).encode()
    rows = _run(root, "cat-file", "--batch-check=%(objectsize)", stdin=blobs).splitlines()
    return {name: int(row) for name, row in zip(files, rows, strict=True) if row.isdecimal()}


def remote_tips(root: str) -> set[str]:
    return set(_run(root, "for-each-ref", "--format=%(objectname)", "refs/remotes").split())


def stashed(root: str, stash: str) -> dict[str, str]:
    """Each file that a stash changes or adds, with its version there."""
    found = {edit.path: edit.new for edit in edits(root, f"{stash}^", stash)}
    untracked_files = commit(root, f"{stash}^3")
    return found | (versions(root, untracked_files) if untracked_files else {})


def versions_on_disk(root: str, names: Iterable[str]) -> dict[str, str]:
    """The version that git would give each file, after its filters and line-end rules. Nothing is stored."""
    found = dict.fromkeys(names, ABSENT)
    files = [name for name in found if os.path.lexists(f"{root}/{name}") and not _is_folder(root, name)]
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        update = ["-c", "core.safecrlf=false", "update-index", "--add", "--info-only", "-z", "--stdin"]
        _call(root, update, os.fsencode("\0".join(files)), env)
        rows = (row.split("\t", 1) for row in _split(_run(root, "ls-files", "--stage", "-z", env=env)))
        return found | {name: " ".join(header.split()[:2]) for header, name in rows}


def _is_folder(root: str, name: str) -> bool:
    return os.path.isdir(f"{root}/{name}") and not os.path.islink(f"{root}/{name}")


def brought_by_merge(root: str) -> set[str]:
    """The paths that an unfinished merge or rebase has staged or left in conflict."""
    return set(_split(_run(root, "diff-index", "--cached", "--name-only", "-z", "HEAD", "--")))


def check_out(root: str, tree: str, names: Iterable[str]) -> None:
    """Give these files the versions of a tree. This writes nothing under the git directory."""
    options = ("--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        _run(
            root,
            "-c",
            "core.hooksPath=/dev/null",
            "restore",
            f"--source={tree}",
            *options,
            stdin=_literal(names),
            env=env,
        )


def unstage(root: str, tree: str, names: Iterable[str]) -> None:
    """Give these paths in the index the versions of a tree, if any differs."""
    differing = _split(_run(root, "diff-index", "--cached", "--name-only", "-z", tree, "--"))
    if staged := set(differing).intersection(names):
        _run(
            root,
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            tree,
            stdin=_literal(staged),
        )


def _literal(names: Iterable[str]) -> bytes:
    return os.fsencode("\0".join(f":(literal){name}" for name in names))


def stage_content(root: str, name: str, mode: str, content: bytes) -> None:
    blob = _run(root, "hash-object", "-w", "--stdin", stdin=content).strip()
    _run(root, "update-index", "--add", "--replace", "--cacheinfo", f"{mode},{blob},{name}")


def store_stash(root: str, stash: str, message: str) -> None:
    _run(root, "stash", "store", f"--message={message}", stash)


def make_branch(root: str, name: str, commit: str) -> None:
    _run(root, "update-ref", "-m", "guard restore", f"refs/heads/{name}", commit, "")


# Settings and remotes


def config(root: str, key: str, local: bool = False) -> str:
    return (_ask(root, "config", *(["--local"] if local else []), "--get", key) or "").strip()


def signs_commits(root: str) -> bool:
    return _ask(root, "config", "--type=bool", "--get", "commit.gpgSign") == "true\n"


def settings_in(content: bytes) -> set[str]:
    """Each setting in the content of a configuration file, as "KEY\\nVALUE". A broken file is one setting."""
    done = _call("/", ["config", "--file", "-", "--list", "-z"], content)
    return {"broken"} if done.returncode else set(_split(os.fsdecode(done.stdout)))


def config_paths(root: str, key: str) -> list[str]:
    """Every value of a key that names a path, the one in force last."""
    return (_ask(root, "config", "--path", "--get-all", key) or "").splitlines()


def config_files(root: str) -> list[str]:
    """The files that git's settings come from, with those that others include."""
    origins = _split(_run(root, "config", "--list", "--show-origin", "--name-only", "-z"))[::2]
    return sorted({os.path.join(root, each[5:]) for each in origins if each.startswith("file:")})


def set_config(root: str, key: str, value: str) -> None:
    _run(root, "config", "--local", key, value)


def unset_config(root: str, key: str, value_pattern: str = "") -> None:
    """A key that is not set is no error."""
    _ask(root, "config", "--local", "--unset", key, value_pattern)


def hooks_folder(root: str) -> str:
    return os.path.normpath(os.path.join(root, _run(root, "rev-parse", "--git-path", "hooks").rstrip("\n")))


def remotes(root: str) -> list[str]:
    return _run(root, "remote").split()


def remote_urls(root: str) -> tuple[list[str], list[str]]:
    """The remotes' `url` values, and their `pushurl` values."""
    listing = _ask(root, "config", "--get-regexp", r"^remote\..*\.(push)?url$", ".") or ""
    rows = [row.split(" ", 1) for row in listing.splitlines() if " " in row]
    urls = [url for key, url in rows if key.endswith(".url")]
    return urls, [url for key, url in rows if key.endswith(".pushurl")]


def remote_for(root: str, branch: str) -> str:
    """Where git would push a branch."""
    known = remotes(root)
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    for name in [*(config(root, key) for key in keys), "origin"]:
        if name in known:
            return name
    if len(known) == 1:
        return known[0]
    raise GuardError("there is no remote to push to. Run `git remote add origin URL`.")


def is_pushed(root: str) -> bool:
    """Whether a remote has all of HEAD."""
    return not _run(root, "rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--")


def log(root: str, older: str, newer: str, form: str = "%s") -> list[str]:
    """The subject, or another `form`, of each commit between two but the merges, the oldest first."""
    options = ("-z", "--reverse", "--no-merges", "--encoding=UTF-8", f"--format={form}")
    return _split(_run(root, "log", *options, f"{older}..{newer}", "--"))


def messages(root: str, head: str, *excluded: str) -> list[tuple[str, list[str], str]]:
    """The short hash, the author and committer, and the message of each commit that only `head` has."""
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%h%n%an <%ae>%n%cn <%ce>%n%B")
    rows = (row.split("\n", 3) for row in _split(_run(root, "log", *options, head, "--not", *excluded, "--")))
    return [(short, [author, committer], message) for short, author, committer, message in rows]


def size(root: str, old: str, new: str, *pathspecs: str) -> str:
    """Such as "2 files changed, 5 insertions(+)"."""
    return _run(root, *DIFF, "--shortstat", old, new, "--", *pathspecs).strip()


def unpushed(root: str, head: str, remote: str) -> list[str]:
    """The short hash and subject of each commit that the remote lacks."""
    return _split(_run(root, "log", "-z", "--format=%h %s", head, "--not", f"--remotes={remote}", "--"))


def fetch(root: str, remote: str, *refspecs: str) -> None:
    """Only into the refs that are named: moving the remote's own would disarm `--force-with-lease`."""
    options = ("--quiet", "--no-write-fetch-head", "--no-tags", "--refmap=")
    _run(root, "fetch", *options, remote, *refspecs, env={"GIT_TERMINAL_PROMPT": "0"})


def push(root: str, remote: str, refspec: str) -> bool:
    """Whether it went through. It runs on the person's terminal, where git may ask for credentials."""
    argv = ["git", "push", "--set-upstream", "--no-follow-tags", remote, refspec]
    return subprocess.run(argv, cwd=root, env=environment()).returncode == 0

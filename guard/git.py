"""Every call to git, as small named questions."""

import os
import shutil
import subprocess
import tempfile
from typing import NamedTuple

from guard import paths
from guard.errors import GuardError
from guard.hints import Callable, Iterable, Mapping, Sequence
from guard.patterns import clean

# Git sets these for its hooks. A child that inherits them works on the wrong repository or index.
LEAKED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_LITERAL_PATHSPECS",  # from `git --literal-pathspecs`; a pathspec's magic would then match nothing
)
# Without these a rename hides its old name, and a setting in the repository hides a submodule's change.
DIFF = ("diff-tree", "-r", "--no-renames", "--ignore-submodules=none")
ABSENT = "absent"


class Edit(NamedTuple):
    """One path's change. A version is "MODE BLOB", or ABSENT."""

    path: str
    old: str
    new: str


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LEAKED}


def _call(
    cwd: str, args: Iterable[str], stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    # A file-system monitor is a program from the repository's settings; a replace ref swaps any object.
    command = ["git", "--no-replace-objects", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    return subprocess.run(
        [*command, *args], cwd=cwd, input=stdin, capture_output=True, env=environment() | dict(env or {})
    )


def run(cwd: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    """Git's output. A failure is an error."""
    done = _call(cwd, args, stdin, env)
    if done.returncode:
        raise GuardError(f"`git {args[0]}` failed: {os.fsdecode(done.stderr or done.stdout).strip()}")
    return os.fsdecode(done.stdout)


def ask(cwd: str, *args: str) -> str | None:
    """Git's output, or None where it says no."""
    done = _call(cwd, args) if os.path.isdir(cwd) else None
    return os.fsdecode(done.stdout) if done and not done.returncode else None


def attended(cwd: str, *args: str) -> bool:
    """Run git on the person's terminal, where it may ask for credentials."""
    return subprocess.run(["git", *args], cwd=cwd, env=environment()).returncode == 0


def split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def commit(root: str, ref: str) -> str | None:
    found = ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.strip() if found else None


def config(root: str, key: str) -> str:
    return (ask(root, "config", "--get", key) or "").strip()


def hooks_folder(root: str) -> str:
    return os.path.normpath(os.path.join(root, run(root, "rev-parse", "--git-path", "hooks").rstrip("\n")))


def is_ancestor(root: str, older: str, newer: str) -> bool:
    return ask(root, "merge-base", "--is-ancestor", "--end-of-options", older, newer) is not None


def empty_tree(root: str) -> str:
    return run(root, "mktree").strip()


def staged_tree(root: str) -> str:
    """What a commit would hold. `git commit -a` stages into the index that GIT_INDEX_FILE names."""
    index = os.environ.get("GIT_INDEX_FILE")
    return run(root, "write-tree", env={"GIT_INDEX_FILE": index} if index else None).strip()


def snapshot(root: str, git_dir: str) -> str:
    """The work tree as a tree, new files included, made in a copy of the person's index."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        if os.path.exists(f"{git_dir}/index"):
            shutil.copy2(f"{git_dir}/index", folder)
        # `assume-unchanged` (a small letter) and `skip-worktree` (S) would hide an edit.
        rows = [row for row in split(run(root, "ls-files", "-v", "-z", env=env)) if row[0] not in "HM"]
        hidden = [row[2:] for row in rows if row[0] == "h" or os.path.lexists(f"{root}/{row[2:]}")]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if hidden else ():
            run(root, "update-index", flag, "-z", "--stdin", stdin=os.fsencode("\0".join(hidden)), env=env)
        run(root, "add", "--all", env=env)
        return run(root, "write-tree", env=env).strip()


def edits(root: str, old: str, new: str) -> list[Edit]:
    return _parse_edits(run(root, *DIFF, "-z", old, new))


def edits_by_commit(root: str, *revisions: str, within: Sequence[str] = ()) -> list[Edit]:
    """What each commit of a range changed. For a merge, that is what differs from all of its parents."""
    commits = run(root, "rev-list", "--full-history", *revisions, "--", *within).encode()
    options = ("-z", "-c", "--root", "--no-commit-id", "--stdin")
    return _parse_edits(run(root, *DIFF, *options, "--", *within, stdin=commits))


def _parse_edits(output: str) -> list[Edit]:
    def version(mode: str, blob: str) -> str:
        return ABSENT if mode == "000000" else f"{mode} {blob}"

    fields = split(output)
    found = []
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        words, sides = header.lstrip(":").split(), header.count(":") + 1
        found.append(Edit(path, version(words[0], words[sides]), version(words[sides - 1], words[-2])))
    return found


def versions(root: str, tree: str, *folders: str, recursive: bool = True) -> dict[str, str]:
    """Each file of a tree, or of these folders in it, with its version."""
    listing = run(root, "ls-tree", "-rz" if recursive else "-z", tree, "--", *folders)
    rows = (row.split("\t", 1) for row in split(listing))
    return {path: " ".join(header.split()[::2]) for header, path in rows}


def contents(root: str, files: Mapping[str, str]) -> dict[str, bytes]:
    """The content of each path's version, through one process. A submodule has none."""
    blobs = {path: version[7:] for path, version in files.items() if version.startswith(("10", "12"))}
    output = _call(root, ["cat-file", "--batch"], "\n".join(blobs.values()).encode()).stdout if blobs else b""
    found, at = {}, 0
    for path in blobs:
        start = output.find(b"\n", at) + 1
        header = output[at:start].split()
        if len(header) != 3:
            raise GuardError(f"git lacks the content of {path}. Fetch the whole repository.")
        found[path] = output[start : start + int(header[2])]
        at = start + int(header[2]) + 1
    return found


def read_folder(root: str, tree: str, folder: str, wanted: Callable[[str], bool] = bool) -> dict[str, bytes]:
    return contents(root, {path: v for path, v in versions(root, tree, folder).items() if wanted(path)})


def patch(root: str, old: str, new: str, *pathspecs: str) -> str:
    """A diff that no attribute or diff driver can hide text from."""
    return run(root, *DIFF, "-p", "--text", "--no-ext-diff", "--no-textconv", old, new, "--", *pathspecs)


def apply(root: str, old: str, new: str, leaving_out: str) -> None:
    """Make the change from one tree to another in the work tree, wholly or not at all."""
    change = run(root, *DIFF, "-p", "--binary", old, new, "--", ".", f":(exclude){leaving_out}")
    run(root, "apply", "--whitespace=nowarn", stdin=os.fsencode(change))


def diffstat(root: str, old: str, new: str, *pathspecs: str) -> str:
    return run(root, *DIFF, "--stat=100,70", "--summary", old, new, "--", *pathspecs)


def uncommitted(root: str, *folders: str) -> list[str]:
    """The paths that differ from HEAD, staged or not, and the untracked ones."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return [row[3:] for row in split(run(root, "--no-optional-locks", "status", *options, "--", *folders))]


def ignored(root: str, names: Iterable[str]) -> set[str]:
    """Those of these paths that are both untracked and ignored."""
    stdin = os.fsencode("".join(f"./{name}\0" for name in names))  # "./" keeps ":" from starting a pathspec
    found = _call(root, ["check-ignore", "-z", "--stdin"], stdin).stdout
    return {name.removeprefix("./") for name in split(os.fsdecode(found))}


def matching(root: str, patterns: Iterable[str]) -> list[str]:
    """The project's files, ignored ones too, that these gitignore patterns match."""
    excludes = [f"--exclude={clean(pattern)}" for pattern in patterns]
    installed = [f":(exclude,glob)**/{name}/**" for name in sorted(paths.INSTALLED)]
    listing = ("ls-files", "-z", "--cached", "--others", "--ignored")
    return split(run(root, *listing, *excludes, "--", ".", *installed)) if excludes else []

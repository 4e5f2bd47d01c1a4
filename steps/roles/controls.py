"""Git's hooks and settings and guard's state: the files that a run must leave alone, and that no diff shows.

The wrapper cannot protect them. A setting can name a program for git to start outside any sandbox, so they
are compared, and put back, before guard calls git in the repository again.
"""

import glob
import os
import re
import shutil
import stat

from guard.evidence.binding import Binding
from guard.evidence.task import Task
from guard.util import git, paths
from guard.util.json_objects import load_object

# A file's mode and its content in hex. A link's content is where it leads.
Version = list[str]
# Settings that start no program, and that a person's git or editor writes while a stage runs.
HARMLESS = re.compile(
    r"(branch|user|gui)\.|submodule\..*\.(url|active)\n|remote\..*\.gh-resolved\n"
    r"|lfs\.(repositoryformatversion|.*\.(access|locksverify))\n"
)


def patterns(task: Task) -> list[str]:
    repo = task.repo
    common = glob.escape(repo.common_dir)
    own = glob.escape(repo.git_dir)
    files = [repo.path(".git"), task.log_file, Binding(repo).file]
    in_git = [f"{common}/{name}" for name in ("config", "info/attributes", "hooks", "hooks/*")]
    in_git += [f"{own}/config.worktree", f"{own}/commondir"]
    in_store = [f"{common}/guard/{name}" for name in ("run", "hooks/*", "unconfined")]
    return [*map(glob.escape, files), *in_git, *in_store]


def read(watched: list[str]) -> dict[str, Version]:
    """An empty file does nothing, and counts as none: a sandbox's placeholder is one."""
    found = {}
    for path in (path for pattern in watched for path in glob.glob(pattern)):
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            found[path] = ["link", os.fsencode(os.readlink(path)).hex()]
        elif stat.S_ISREG(mode) and not path.endswith(".sample") and (content := paths.read(path)):
            found[path] = [oct(stat.S_IMODE(mode)), content.hex()]
    return found


def changed(task: Task, before: dict[str, Version], now: dict[str, Version]) -> list[str]:
    differing = [path for path in before | now if before.get(path) != now.get(path)]
    return sorted(p for p in differing if _meaning(task, p, before.get(p)) != _meaning(task, p, now.get(p)))


def _meaning(task: Task, path: str, version: Version | None) -> object:
    """Return the part of a file to compare, leaving out what a new branch or task also changes."""
    content = bytes.fromhex(version[1]) if version else b""
    if os.path.basename(path) in ("config", "config.worktree"):
        return {setting for setting in git.settings_in(content) if not HARMLESS.match(setting)}
    if path.startswith(f"{task.repo.store}/branches/"):
        tasks = (load_object(content) or {}).get("tasks")
        return tasks.get(task.id) if isinstance(tasks, dict) else "broken"
    return version


def put_back(path: str, version: Version | None, keep_in: str) -> None:
    """Restore a file's earlier version, and move the present one to the folder `keep_in`."""
    if os.path.lexists(path):
        os.makedirs(keep_in, exist_ok=True)
        shutil.move(path, f"{keep_in}/{os.path.basename(path)}.{os.urandom(3).hex()}")
    if version is None:
        return
    mode = version[0]
    content = bytes.fromhex(version[1])
    if mode == "link":
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(content, path)
    else:
        paths.write(path, content)
        os.chmod(path, int(mode, 8))

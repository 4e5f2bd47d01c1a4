"""What the agent's hook does for the wiring: keeps git's hooks on, and leaves proof that it was called."""

import os

from guard import layout, paths
from guard.effects import MAY_WRITE, Effect
from guard.repo import Repo

NEED_TRUST = (
    "codex",
    "copilot",
    "cursor",
    "gemini",
)  # these skip the hook in silence until a person trusts it


def are_git_hooks_on(repo: Repo) -> bool:
    """Whether they were on when last looked at, and none of the files that decide has changed since."""
    seen = paths.text(_record(repo, "git")).split("\0")
    return len(seen) > 1 and seen[0] == _stamp(seen[1:])


def may_replace_git_hooks(effect: Effect) -> bool:
    """Any program that guard cannot see into may install a hook manager, as `npm install` does."""
    words = effect.via[-1] if effect.via else ()
    return effect.kind == MAY_WRITE and (len(words) < 2 or words[0] != "git" or words[1] == "lfs")


def keep_git_hooks(repo: Repo) -> None:
    """Put git's hooks back. While they are known to be on, this starts no process."""
    if not os.path.exists(f"{repo.store}/run") or are_git_hooks_on(repo):
        return
    from guard import git
    from guard.setup import githooks, health

    health.mend_git_hooks(repo)
    hooks = git.hooks_folder(repo.root)
    if githooks.are_on(hooks):
        files = [f"{repo.common_dir}/config", f"{repo.git_dir}/config.worktree", *githooks.files(hooks)]
        files += map(os.path.expanduser, ("~/.gitconfig", "~/.config/git/config"))
        _save(_record(repo, "git"), "\0".join([_stamp(files), *files]))


def note_call(repo: Repo, client: str, settings: str) -> None:
    """Record that a client has called the hook with its settings file as it is now."""
    if os.path.exists(f"{repo.store}/run") and not was_called(repo, client, settings):
        _save(_record(repo, client), _stamp([repo.path(settings)]))


def was_called(repo: Repo, client: str, settings: str) -> bool:
    return paths.text(_record(repo, client)) == _stamp([repo.path(settings)])


def _record(repo: Repo, name: str) -> str:
    return f"{repo.store}/{layout.WIRING}/{name}-{os.path.basename(repo.git_dir)}"


def _stamp(files: list[str]) -> str:
    found = [os.stat(file) for file in files if os.path.exists(file)]
    return str([(each.st_ino, each.st_size, each.st_mode, each.st_mtime_ns) for each in found])


def _save(record: str, text: str) -> None:
    try:
        paths.write(record, os.fsencode(text), durable=False)
    except OSError:  # a sandbox may keep the git directory read-only
        pass

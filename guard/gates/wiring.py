"""Keeps git's hooks installed, and records for `guard doctor` that a client has called its own hook."""

import os

from guard import layout
from guard.effects import MAY_WRITE, Effect
from guard.repo import Repo
from guard.util import paths

# These clients skip the hook in silence until a person trusts it.
NEED_TRUST = ("codex", "copilot", "cursor", "gemini")


def are_git_hooks_on(repo: Repo) -> bool:
    """Whether git's hooks ran guard when last checked, and neither they nor git's settings have changed."""
    stored, *files = paths.text(_record(repo, "git")).split("\0")
    return bool(files) and stored == paths.stamp(files)


def may_replace_git_hooks(effect: Effect) -> bool:
    """Any program that guard cannot see into may install a hook manager, as `npm install` does."""
    words = effect.via[-1] if effect.via else ()
    return effect.kind == MAY_WRITE and (len(words) < 2 or words[0] != "git" or words[1] == "lfs")


def keep_git_hooks(folder: str) -> None:
    """Put git's hooks back in a folder's repository. While they are known to be on, no process starts."""
    repo = Repo.holding(folder)
    if not repo or not os.path.exists(f"{repo.store}/run") or are_git_hooks_on(repo):
        return
    from guard.setup import githooks, health
    from guard.util import git

    health.repair_git_hooks(repo)
    hooks = git.hooks_folder(repo.root)
    if githooks.are_on(hooks):
        files = [f"{repo.common_dir}/config", f"{repo.git_dir}/config.worktree", *githooks.files(hooks)]
        files += map(os.path.expanduser, ("~/.gitconfig", "~/.config/git/config"))
        files += git.config_files(repo.root)
        _save(_record(repo, "git"), "\0".join([paths.stamp(files), *files]))


def note_call(repo: Repo, client: str, settings: str) -> None:
    """Record that a client has called the hook with its settings file as it is now."""
    if os.path.exists(f"{repo.store}/run") and not was_called(repo, client, settings):
        _save(_record(repo, client), paths.stamp([repo.path(settings)]))


def was_called(repo: Repo, client: str, settings: str) -> bool:
    return paths.text(_record(repo, client)) == paths.stamp([repo.path(settings)])


def _record(repo: Repo, name: str) -> str:
    return f"{repo.store}/{layout.WIRING}/{name}-{os.path.basename(repo.git_dir)}"


def _save(record: str, text: str) -> None:
    try:
        paths.write(record, os.fsencode(text), durable=False)
    except OSError:  # a sandbox may keep the git directory read-only
        pass

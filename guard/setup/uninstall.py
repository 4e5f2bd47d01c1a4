"""`guard uninstall`: takes out what `guard init` put in, and nothing of the person's."""

import contextlib
import glob
import os
import shutil
from os.path import dirname, isdir, isfile

from guard import git, layout, person, state
from guard.errors import Declined
from guard.repo import Repo
from guard.secrets import mod
from guard.setup import githooks, init, json_files, proposals, wiring
from guard.util import blocks, paths, screen


def run(user: bool) -> int:
    person.require("`guard uninstall`")
    repo = None if user else Repo.here()
    changes = _of_project(repo) if repo else _without_guard(list(map(wiring.user_file, wiring.USER_FILES)))
    screen.section("To delete", (paths.from_home(path) for path, text in changes.items() if not text))
    screen.section("To take guard out of", (paths.from_home(path) for path, text in changes.items() if text))
    person.confirm("Uninstall guard?", [])
    for path, text in changes.items():
        if text:
            paths.rewrite(path, text)
        else:
            paths.remove(path)
            with contextlib.suppress(OSError):
                os.removedirs(dirname(path))
    if repo:
        githooks.uninstall(repo)
        git.unset(repo, "guard.adopted")
        paths.remove(f"{repo.store}/run")
    else:
        state.forget("user")
    shutil.rmtree(
        f"{repo.store}/mod" if repo else f"{wiring.home('claude')}/skills/{mod.NAME}", ignore_errors=True
    )
    screen.say("guard is uninstalled.", "good")
    if repo and _of_project(repo):
        screen.say("What the project has committed stays. To remove that too, run `guard uninstall` again.")
    if isdir(f"{state.folder()}/kept"):
        with contextlib.suppress(Declined):
            person.confirm(
                f"Also delete the snapshots of all your projects, in {state.folder()}? They hold secrets.", []
            )
            for folder in glob.glob(f"{glob.escape(state.folder())}/*/"):
                shutil.rmtree(folder)
    return 0


def _of_project(repo: Repo) -> dict[str, str]:
    """Each file's new text. What a project had committed before this clone was set up goes in a second run."""
    roots = [
        row[9:] for row in git.names(repo, "worktree", "list", "--porcelain") if row.startswith("worktree ")
    ]
    files = [f"{root}/{name}" for root in roots for name in layout.CLIENT_SETTINGS if name.endswith(".json")]
    files += [*map(repo.path, layout.ADOPTION), *glob.glob(f"{glob.escape(repo.common_dir)}/hooks/*")]
    files += [githooks.script(githooks.folder(repo), hook) for hook in githooks.HOOKS]
    changes = _without_guard([*files, f"{repo.common_dir}/info/exclude"])
    given = proposals.FIXED | {layout.WORKFLOW: init.workflow()} | proposals.files(repo)
    changes |= {repo.path(name): "" for name, text in given.items() if repo.text(name) == text}
    if repo.is_set_up() and not git.config(repo, "guard.adopted"):
        tracked = set(map(repo.path, git.names(repo, "ls-files")))
        changes = {path: text for path, text in changes.items() if path not in tracked}
    if any(
        map(changes.get, map(repo.path, layout.CLIENT_SETTINGS))
    ):  # what the person has added may hold a token
        changes.pop(f"{repo.common_dir}/info/exclude", None)
    return changes


def _without_guard(files: list[str]) -> dict[str, str]:
    changes = {}
    for path in filter(isfile, files):
        text = paths.text(path)
        if path.endswith(".json"):
            json_files.load(text, path)
        rest = json_files.remove(text) if path.endswith(".json") else blocks.remove(text)
        if rest != text:
            changes[path] = "" if rest == githooks.SHEBANG else rest
    return changes

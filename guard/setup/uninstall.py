"""`guard uninstall`: takes out what `guard init` put in, and nothing of the person's."""

import contextlib
import os
import re
import shutil
from glob import escape, glob
from os.path import dirname, isdir, isfile

from guard import git, layout, person, state
from guard.errors import Declined
from guard.repo import Repo
from guard.setup import githooks, init, json_files, proposals, wiring
from guard.util import blocks, paths, screen


def run(user: bool) -> int:
    person.require("`guard uninstall`")
    if user:
        changes = _without_guard(list(map(wiring.user_file, wiring.USER_FILES)))
        _apply(changes | dict.fromkeys(paths.files_under(init.user_mod()), ""))
        state.forget("user")
    else:
        repo = Repo.here()
        _apply(_of_project(repo))
        githooks.uninstall(repo)
        git.unset(repo, "guard.adopted")
        paths.remove(f"{repo.store}/run")
        shutil.rmtree(f"{repo.store}/mod", ignore_errors=True)
        if _of_project(repo):
            screen.say("What the project has committed stays. To remove that, run `guard uninstall` again.")
    screen.say("guard is uninstalled.", "good")
    if isdir(f"{state.folder()}/kept"):
        with contextlib.suppress(Declined):
            screen.say(f"The snapshots of all your projects are in {state.folder()}, and may hold secrets.")
            person.confirm("Delete them too?", [])
            for folder in glob(f"{escape(state.folder())}/*/"):
                shutil.rmtree(folder)
    return 0


def _apply(changes: dict[str, str]) -> None:
    """Ask, then give each file its new text. One with none is deleted, with the folders that it empties."""
    screen.section("To delete", (paths.from_home(path) for path in changes if not changes[path]))
    screen.section("To take guard out of", (paths.from_home(path) for path in changes if changes[path]))
    person.confirm("Uninstall guard?", [])
    for path, text in changes.items():
        if text:
            paths.rewrite(path, text)
        else:
            paths.remove(path)
            with contextlib.suppress(OSError):
                os.removedirs(dirname(path))


def _of_project(repo: Repo) -> dict[str, str]:
    """Each file's new text. What was committed before this clone was set up goes in a second run."""
    files = [*map(repo.path, layout.ADOPTION), *paths.files_under(f"{repo.common_dir}/hooks")]
    files += [githooks.script(githooks.folder(repo), hook) for hook in githooks.HOOKS]
    for root in re.findall(r"(?m)^worktree (.*)", git.run(repo, "worktree", "list", "--porcelain")):
        files += [f"{root}/{name}" for name in layout.CLIENT_SETTINGS]
    changes = _without_guard(files)
    given = proposals.files(repo) | {layout.WORKFLOW: init.workflow()}
    changes |= {repo.path(name): "" for name, text in given.items() if repo.text(name) == text}
    if repo.is_set_up() and not git.config(repo, "guard.adopted"):
        for name in git.names(repo, "ls-files"):
            changes.pop(repo.path(name), None)
    # What the person has added to a private settings file may hold a token, so git goes on ignoring it.
    exclude = f"{repo.common_dir}/info/exclude"
    if not any(changes.get(repo.root + row) for row in blocks.find(paths.text(exclude))):
        changes |= _without_guard([exclude])
    return changes


def _without_guard(files: list[str]) -> dict[str, str]:
    changes = {}
    for path in filter(isfile, files):
        text = paths.text(path)
        rest = blocks.remove(text)
        if path.endswith(".json"):
            json_files.load(text, path)
            rest = json_files.remove(text)
        elif text.endswith(blocks.END):
            rest = rest.removesuffix("\n").removesuffix("\r")
        if rest != text:
            changes[path] = "" if rest == githooks.SHEBANG else rest
    return changes

"""`guard uninstall`: takes out what `guard init` put in, and nothing of the person's."""

import os

from guard import layout, person
from guard.repo import Repo
from guard.setup import githooks, kit, launcher
from guard.setup.ledger import Ledger, without_guard, write
from guard.util import blocks, git, paths, screen


def run() -> int:
    repo = Repo.here()
    person.require("guard uninstall")
    ledger = Ledger(repo)
    changes = {path: ledger.undone(path) for path in ledger.files() + _scripts(repo) if os.path.isfile(path)}
    if not ledger.entries:  # init never ran in this clone, so what there is to remove was committed
        changes |= _committed(ledger)
    changes |= {repo.path(name): None for name in git.ignored(repo.root, kit.UNCOMMITTED) if repo.read(name)}
    _keep_private(ledger, changes)
    changes = {path: text for path, text in changes.items() if text != paths.text(path)}
    if not (changes or launcher.is_installed(repo)):
        screen.say("guard is not set up here. Nothing was changed.")
        return 0
    to_delete = [path for path, text in changes.items() if text is None]
    screen.section("To delete", map(ledger.name, to_delete))
    screen.section("To take guard out of", (ledger.name(path) for path in changes if path not in to_delete))
    person.confirm("Uninstall guard?")

    for path, text in changes.items():
        if text is None:
            _delete(path)
        else:
            write(path, text)
    githooks.unwire(repo)
    paths.remove(ledger.file)

    names = [*layout.defaults(), layout.WORKFLOW, layout.TASKS, layout.ALLOWANCES]
    kept = [name for name in names if os.path.exists(repo.path(name))]
    if _committed(ledger):
        screen.say("The project's committed setup stays. To remove that too, run `guard uninstall` again.")
    else:
        screen.section("Kept, as the project's own", kept)
    screen.say("guard is uninstalled from this clone.", "good")
    return 0


def _keep_private(ledger: Ledger, changes: dict[str, str | None]) -> None:
    """Keep git ignoring a settings file that init made and the person added to, since it may hold a token."""
    repo = ledger.repo
    exclude = f"{repo.common_dir}/info/exclude"
    hidden = blocks.find(paths.text(exclude))
    kept = [row for row in hidden if changes.get(repo.root + row) and ledger.has_made(repo.root + row)]
    if kept:
        changes[exclude] = "".join(f"{row}\n" for row in [*(changes.get(exclude) or "").splitlines(), *kept])


def _scripts(repo: Repo) -> list[str]:
    return [path for path in githooks.native_scripts(repo) if not os.path.islink(path)]


def _committed(ledger: Ledger) -> dict[str, str | None]:
    """The changes that take guard out of committed files, found without the ledger's entries."""
    repo = ledger.repo
    hooks = [githooks.script(git.hooks_folder(repo.root), hook) for hook in launcher.GIT_HOOKS]
    edited = [*map(repo.path, layout.CLIENT_SETTINGS + layout.ADOPTION), *hooks]
    wired = [
        path
        for path in edited
        if ledger.is_inside(path) and without_guard(path, paths.text(path)) != paths.text(path)
    ]
    given = {name: paths.text(path) for name, path in layout.defaults().items()}
    given |= kit.TEXTS | {layout.WORKFLOW: kit.workflow()}
    unedited = [repo.path(name) for name, text in given.items() if repo.text(name) == text]
    return {path: ledger.undone(path) for path in wired} | dict.fromkeys(unedited)


def _delete(path: str) -> None:
    """Delete a file, and each folder that this leaves empty."""
    paths.remove(path)
    if not os.listdir(folder := os.path.dirname(path)):
        os.removedirs(folder)

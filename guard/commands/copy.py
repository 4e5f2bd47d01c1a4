"""`guard copy`: puts one of the package's defaults into the project, to be edited there."""

import os

from guard import layout
from guard.errors import GuardError
from guard.repo import Repo
from guard.util import paths, screen
from guard.util.text import shell_word


def run(name: str | None) -> int:
    defaults = layout.defaults()
    if name is None:
        screen.section("Defaults that `guard copy NAME` copies", defaults)
        return 0
    found = [path for path in defaults if f"/{name}/" in f"/{path}/" or f"/{name}." in f"/{path}"]
    if len(found) != 1:
        raise GuardError(f"`{name}` does not name one default. Choose from: {', '.join(found or defaults)}.")
    repo, path = Repo.here(), found[0]
    if os.path.lexists(repo.path(path)):
        source = shell_word(defaults[path])
        raise GuardError(f"{path} exists already, and was left as it is. The default is in {source}.")
    paths.write(repo.path(path), paths.read(defaults[path]) or b"")
    screen.say(f"Copied {path}. Edit it, then: guard allow {path}")
    return 0

"""`guard copy`: puts one of the package's defaults into the project, to be edited there."""

import os

from guard import layout
from guard.errors import GuardError
from guard.repo import Repo
from guard.util import paths, screen
from guard.util.text import shell_word

FOLDERS = ("agents", "context", "evals", "policies")
# No other schema can be replaced.
ANSWERS = "plan implementation review fix-report manual-test final-judgement"


def run(name: str | None) -> int:
    files = [path for folder in FOLDERS for path in sorted(paths.files_under(f"{layout.STARTER}/{folder}"))]
    files += [f"{layout.STARTER}/schemas/{answer}.schema.json" for answer in ANSWERS.split()]
    defaults = {f".ai{path.removeprefix(layout.STARTER)}": path for path in files}
    defaults[layout.CURSOR_RULE] = f"{layout.STARTER}/templates/{os.path.basename(layout.CURSOR_RULE)}"
    if name is None:
        screen.section("Defaults that `guard copy NAME` copies", defaults)
        return 0
    found = [path for path in defaults if f"/{name}/" in f"/{path}/" or f"/{name}." in f"/{path}"]
    if len(found) != 1:
        raise GuardError(f"`{name}` does not name one default. Choose from: {', '.join(found or defaults)}.")
    repo, path = Repo.here(), found[0]
    if repo.has(path):
        source = shell_word(defaults[path])
        raise GuardError(f"{path} exists already, and was left as it is. The default is in {source}.")
    paths.write(repo.path(path), paths.read(defaults[path]) or b"")
    screen.say(f"Copied {path}. Edit it, then: guard allow {path}")
    return 0

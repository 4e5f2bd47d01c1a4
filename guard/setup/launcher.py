"""Shell text that starts guard without naming a path of this machine, so that it can be committed.

It runs this clone's launcher script, or else the `guard` beside the `guard-steps` on PATH, since other
programs are called `guard` too. With neither, it does nothing.
"""

import os
import shlex
import sys
from pathlib import Path

from guard.clients import Commands, command_lines
from guard.errors import REINSTALL, GuardError
from guard.repo import Repo
from guard.setup import lfs
from guard.setup.ledger import SHEBANG, Ledger, write
from guard.util import paths

GIT_HOOKS = {"pre-commit": "check --staged", "pre-push": "hook pre-push"}


def path(repo: Repo) -> str:
    return f"{repo.store}/run"


def is_installed(repo: Repo) -> bool:
    """Whether `guard init` has run in this clone."""
    return os.path.exists(path(repo))


def refuse_cached_installation() -> None:
    """Refuse an installation in a cache, which uv and pipx mark with the standard tag."""
    for folder in Path(sys.prefix).resolve().parents:
        if (folder / "CACHEDIR.TAG").exists():
            raise GuardError(
                f"this guard runs from the cache {folder}, as under `uvx` or `pipx run`. Once that is "
                "cleaned, its hooks would stop every commit and agent. "
                "Install guard with `uv tool install` or `pipx install`, then run `guard init`."
            )


def install(ledger: Ledger) -> None:
    """Write the launcher script, which starts this installation of guard whatever is on PATH."""
    words = command_lines.arguments()
    python, _, script = words
    present = f"[ -f {shlex.quote(script)} ] && [ -x {shlex.quote(python)} ]"
    lost = (
        "guard is missing from this machine, or its Python is, as after an upgrade or a cleaned cache. "
        f"{REINSTALL} To go on without guard, a person deletes $0."
    )
    text = f'{SHEBANG}{present} && exec {shlex.join(words)} "$@"\necho "{lost}" >&2\nexit 2\n'
    file = path(ledger.repo)
    if paths.text(file) != text or not os.access(file, os.X_OK):
        write(file, text)
        os.chmod(file, 0o755)
        ledger.done.append(f"{ledger.name(file)}: starts this installation of guard")


def for_git(hook: str) -> list[str]:
    """Shell lines that leave the hook's arguments and standard input to what follows them."""
    return [
        'guard="$(git rev-parse --git-common-dir)/guard/run"',
        '[ -x "$guard" ] || guard=$(command -v guard-steps || echo true)',
        "guard=${guard%-steps}",
        f'"$guard" {GIT_HOOKS[hook]} </dev/null || exit',
        *(lfs.UPLOAD if hook == "pre-push" else []),
    ]


def for_agent(client: str) -> Commands:
    """A client's hook commands. Every failure becomes exit 2, since clients run the tool after any other."""
    answer = """echo '{"permission": "allow"}'; """ if client == "cursor" else ""  # it needs one
    hook = (
        f'guard="{command_lines.COMMON_DIR}/guard/run"; '
        f'[ -x "$guard" ] || guard=$(command -v guard-steps) || {{ cat >/dev/null; {answer}exit 0; }}; '
        "guard=${guard%-steps}; "
        f'{command_lines.IN_JSON} "$guard" hook {client}'
    )
    before = f"{hook} || {{ echo 'The call did not run.' >&2; exit 2; }}"
    return Commands(before, command_lines.after_a_write(hook), f"{hook} || true")

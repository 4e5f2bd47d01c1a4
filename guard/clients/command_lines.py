"""The command lines by which a client, or any other program, starts this installation of guard."""

import os
import shlex
import sys

from guard import layout
from guard.clients import Commands
from guard.observe import calls

# After exit 2, Claude Code would quote the whole command line to the model and the person.
IN_JSON = "GUARD_REPLY=json"
COMMON_DIR = (
    '$(git -C "${CLAUDE_PROJECT_DIR:-.}" rev-parse --path-format=absolute --git-common-dir 2>/dev/null)'
)


def arguments(*words: str, package: str = "guard") -> list[str]:
    """The words that run guard without PATH. With `-I`, no module of the project can shadow guard's."""
    return [sys.executable, "-I", f"{os.path.dirname(layout.PACKAGE)}/{package}/__main__.py", *words]


def hook_commands(client: str) -> Commands:
    """Shell text for a client's settings. Clients run the tool after any failure but exit 2 with a reason."""
    cure = (
        "If guard is missing from this machine, or its Python is, a person reinstalls it and runs guard init."
    )
    script = arguments()[-1]
    hook = shlex.join(arguments("hook", client))
    judged = f"[ $? = 2 ] && [ -f {shlex.quote(script)} ]"  # Python's own code for a missing script is 2
    before = f"{IN_JSON} {hook} || {{ {judged} || echo '{cure}' >&2; exit 2; }}"
    return Commands(before, after_a_write(hook), f"{hook} || true")


def after_a_write(hook: str) -> str:
    """Shell text that runs `hook` only if the payload names a call that `observe.calls` has open."""
    return (
        'payload=$(cat); common="${CLAUDE_PROJECT_DIR:-.}/.git"; '
        f'[ -d "$common/guard" ] || common="{COMMON_DIR}"; '  # only a linked work tree needs git
        f'calls=$(ls "$common/{calls.FOLDER}" 2>/dev/null); '
        '[ -n "$calls" ] && printf %s "$payload" | grep -qF "$calls" && '
        f'printf %s "$payload" | {{ {hook}; }}; true'
    )

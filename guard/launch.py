"""How another program starts this very installation of guard."""

import shlex
import sys

from guard import layout


def arguments(*words: str) -> list[str]:
    """Needs no PATH, and with `-I` neither the project's modules nor PYTHONPATH can shadow guard's."""
    return [sys.executable, "-I", f"{layout.PACKAGE}/__main__.py", *words]


def hook_command(client: str) -> str:
    """Shell text for a client's settings. Clients run the tool after any failure but exit 2 with a reason.

    Claude Code quotes this text to the model with each refusal, so it must be true there too.
    """
    cure = "If guard is missing from this machine, a person installs it and runs guard init."
    _, _, script = launcher = arguments()
    judged = f"[ $? = 2 ] && [ -f {shlex.quote(script)} ]"  # Python's own code for a missing script is 2
    return f"{shlex.join(launcher)} hook {client} || {{ {judged} || echo '{cure}' >&2; exit 2; }}"

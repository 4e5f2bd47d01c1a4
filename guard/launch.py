"""How another program starts this very installation of guard."""

from __future__ import annotations

import shlex
import sys

from guard import layout


def arguments(*words: str) -> list[str]:
    """Needs no PATH, and with `-I` neither the project's modules nor PYTHONPATH can shadow guard's."""
    return [sys.executable, "-I", f"{layout.PACKAGE}/__main__.py", *words]


def hook_command(client: str) -> str:
    """Shell text for a client's settings. Clients run the tool after any failure but exit 2 with a reason."""
    lost = "guard is missing from this machine. A person must install it and run guard init again."
    _, _, script = launcher = arguments()
    present = f"[ -f {shlex.quote(script)} ] && [ -x {shlex.quote(sys.executable)} ]"
    return f"{present} && exec {shlex.join(launcher)} hook {client}; echo '{lost}' >&2; exit 2"

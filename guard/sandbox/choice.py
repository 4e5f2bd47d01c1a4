"""What confines a run here. A sandbox counts once it has started a command and stopped its write."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile

from guard import layout, person
from guard.repo import Repo
from guard.sandbox import wrapper

CLAUDE = "Claude Code's sandbox"
CODEX = "Codex's sandbox"
WRAPPER = f"guard's wrapper ({wrapper.NAME})"
AROUND_CODEX = (
    f"{WRAPPER}, around all of Codex: its sign-in is open, and to a writer `.env` and `.git` may be"
)
UNCONFINED = "nothing, by a person's choice"
VARIABLE = "GUARD_UNCONFINED"
# The namespaces that Claude Code asks bubblewrap for.
BUBBLEWRAP = "bwrap --ro-bind / / --dev /dev --unshare-net --unshare-pid --unshare-user --proc /proc sh -c"


def for_checks(repo: Repo) -> str:
    """Empty if nothing can confine them, and no person has chosen to do without."""
    if _holds(*layout.command("confine")):
        return WRAPPER
    is_set_by_a_person = os.environ.get(VARIABLE) == "1" and not person.agent_marker()
    return UNCONFINED if is_set_by_a_person or os.path.exists(file(repo)) else ""


def for_claude(repo: Repo) -> str:
    """Claude Code itself exits with 0 even if its sandbox fails every command. On macOS both are Seatbelt."""
    if sys.platform == "darwin":
        return for_checks(repo).replace(WRAPPER, CLAUDE)
    return CLAUDE if shutil.which("socat") and _holds(*BUBBLEWRAP.split()) else for_checks(repo)


def for_codex(repo: Repo) -> str:
    if _holds("codex", "sandbox", "--permission-profile", ":read-only", "--", "sh", "-c"):
        return CODEX
    return for_checks(repo).replace(WRAPPER, AROUND_CODEX)


def file(repo: Repo) -> str:
    """It exists once a person has chosen to run unconfined where no sandbox starts."""
    return f"{repo.store}/unconfined"


@functools.cache
def _holds(*start: str) -> bool:
    """`start` takes a command line as one more word."""
    env = os.environ | wrapper.variable({"writable": [], "hidden": [], "read_only": [], "variables": []})
    with tempfile.TemporaryDirectory() as folder:
        argv = [*start, f"echo started; echo >{shlex.quote(folder)}/canary"]
        try:
            done = subprocess.run(argv, env=env, input=b"", capture_output=True, timeout=30)
        except (OSError, subprocess.TimeoutExpired):
            return False
        return b"started" in done.stdout.split() and not os.listdir(folder)

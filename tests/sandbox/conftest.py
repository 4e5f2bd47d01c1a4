import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.evidence import Clone

HOME = {
    "Documents/thesis.txt": "Chapter one\n",
    ".aws/credentials": "aws_secret_access_key = made-up-aws-81\n",
    ".ssh/id_ed25519": "made-up-ssh-82\n",
    ".ssh/id_ed25519.pub": "ssh-ed25519 public-half\n",
    ".npmrc": "//registry.invalid/:_authToken=made-up-npm-83\n",
}


@pytest.fixture
def project():
    """A guarded project outside the temporary folders, which every sandbox leaves writable."""
    with tempfile.TemporaryDirectory(dir=Path.home(), prefix="guard-test-") as folder:
        project = Clone(folder).start().adopt()
        project.write({f"../home/{name}": text for name, text in HOME.items()})
        del project.env["GUARD_UNCONFINED"]
        yield project


def has_namespaces():
    """Without them no client's sandbox starts, and the wrapper cannot close a path in a writable folder."""
    return sys.platform == "darwin" or not subprocess.run(["unshare", "-Urm", "true"]).returncode


def add_bubblewrap(project):
    """Put what Claude Code's own sandbox needs on the project's PATH."""
    for program in filter(None, map(shutil.which, ("bwrap", "socat"))):
        (project.folder / "programs" / os.path.basename(program)).symlink_to(program)


def without_namespaces():
    """The words that start a command as an ordinary user who may make no namespace, as on Ubuntu 24.04."""
    if not has_namespaces():
        return []
    forbid = "echo 0 >/proc/sys/user/max_user_namespaces"
    enter = ["unshare", "--map-user=1234", "--map-group=1234", "--keep-caps"]
    drop = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]
    return [*enter, "sh", "-c", f'{forbid} && exec "$@"', "-", *drop]

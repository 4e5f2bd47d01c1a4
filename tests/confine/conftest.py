import shutil
import tempfile
from pathlib import Path

import pytest

from guard.confine import canary
from tests.support.clis import client, model  # noqa: F401
from tests.support.project import Project


@pytest.fixture
def plain_project():
    """Outside the temporary folders, which every sandbox leaves writable."""
    if not canary.wrapper_holds() or canary.is_inside_a_sandbox():
        pytest.skip("this machine has no sandbox to test")
    with tempfile.TemporaryDirectory(dir=Path.home(), prefix="guard-test-") as folder:
        project = Project(folder).start()
        project.write({f"../home/{name}": text for name, text in HOME.items()})
        yield project


HOME = {
    "Documents/thesis.txt": "Chapter one\n",
    ".aws/credentials": "aws_secret_access_key = made-up-aws-81\n",
    ".ssh/id_ed25519": "made-up-ssh-82\n",
    ".ssh/id_ed25519.pub": "ssh-ed25519 public-half\n",
    ".npmrc": "//registry.invalid/:_authToken=made-up-npm-83\n",
}


@pytest.fixture
def bubblewrap(plain_project):
    """Puts what Claude Code's own sandbox needs on the project's PATH."""
    if not canary.claude_holds():
        pytest.skip("bubblewrap and socat are not installed, or cannot start")
    folder = plain_project.folder / "sandbox-programs"
    folder.mkdir()
    for program in filter(None, map(shutil.which, ("bwrap", "socat"))):
        (folder / Path(program).name).symlink_to(program)
    plain_project.env["PATH"] = f"{folder}:{plain_project.env['PATH']}"


@pytest.fixture
def broken_bubblewrap(plain_project):
    """As where the system forbids user namespaces."""
    plain_project.write({"../broken/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n"})
    (plain_project.folder / "broken/bwrap").chmod(0o755)
    plain_project.env["PATH"] = f"{plain_project.folder}/broken:{plain_project.env['PATH']}"

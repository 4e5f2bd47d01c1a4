import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

pass  # GONE from guard.sandbox import canary
from tests.support.clis import client, model  # noqa: F401
from tests.support.project import Project


@contextlib.contextmanager
def project_with_a_home():
    """Outside the temporary folders, which every sandbox leaves writable."""
    if not canary.wrapper_holds() or canary.is_inside_a_sandbox():
        pytest.skip("this machine has no sandbox to test")
    with tempfile.TemporaryDirectory(dir=Path.home(), prefix="guard-test-") as folder:
        project = Project(folder).start()
        project.write({f"../home/{name}": text for name, text in HOME.items()})
        yield project


@pytest.fixture
def plain_project():
    with project_with_a_home() as project:
        yield project


HOME = {
    "Documents/thesis.txt": "Chapter one\n",
    ".aws/credentials": "aws_secret_access_key = made-up-aws-81\n",
    ".ssh/id_ed25519": "made-up-ssh-82\n",
    ".ssh/id_ed25519.pub": "ssh-ed25519 public-half\n",
    ".npmrc": "//registry.invalid/:_authToken=made-up-npm-83\n",
}


def add_bubblewrap(project):
    """Puts what Claude Code's own sandbox needs on the project's PATH."""
    if not canary.claude_holds():
        pytest.skip("bubblewrap and socat are not installed, or cannot start")
    folder = project.folder / "sandbox-programs"
    folder.mkdir()
    for program in filter(None, map(shutil.which, ("bwrap", "socat"))):
        (folder / Path(program).name).symlink_to(program)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def break_bubblewrap(project):
    """As where the system forbids user namespaces."""
    project.write({"../broken/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n"})
    (project.folder / "broken/bwrap").chmod(0o755)
    project.env["PATH"] = f"{project.folder}/broken:{project.env['PATH']}"


def can_mount():
    """Whether the wrapper can close a path inside a writable folder here."""
    return sys.platform == "darwin" or not subprocess.run(["unshare", "-Urm", "true"]).returncode

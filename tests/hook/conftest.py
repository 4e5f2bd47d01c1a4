from tests.support.clis import client, model

__all__ = ["client", "model"]
import pytest

from tests.support.clis import model  # noqa: F401

GH = """echo "$@" >> ~/gh.log; cat >> ~/gh.log
case "$2" in list) cat ~/pulls.json ;; *) echo https://example.invalid/pull/1 ;; esac"""


@pytest.fixture
def wired(project):
    """A project with a remote, a stand-in for `gh`, and the hooks of `guard init`."""
    project.install("gh", GH)
    project.write({"../home/pulls.json": "[]"})
    project.env["PATH"] = f"{project.home}/.local/bin:{project.env['PATH']}"
    project.guard("init")
    project.git("branch", "-f", "main")
    project.git("init", "-q", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-q", "origin", "main")
    return project

"""`pip install --upgrade` and `pipx upgrade` take a build only if its version is higher."""

import re
import subprocess

import pytest

from guard import __version__
from tests.support.project import SOURCE

SHIPPED = ("guard", "steps", ".ai", "pyproject.toml")


def git(*args):
    return subprocess.run(["git", *args], cwd=SOURCE, capture_output=True, text=True)


def numbers(version):
    return [int(part) for part in version.split(".")]


def test_the_changelog_opens_with_this_version():
    headings = re.findall(r"(?m)^## (.*)", (SOURCE / "CHANGELOG.md").read_text())

    assert headings[0] == __version__


def test_a_branch_that_changes_the_package_has_a_higher_version_than_main():
    forks = (git("merge-base", "HEAD", name).stdout.strip() for name in ("origin/main", "main"))
    fork = next(filter(None, forks), None)
    if not fork or git("diff", "--quiet", fork, "--", *SHIPPED).returncode == 0:
        pytest.skip("the package does not differ from main")

    released = re.search(r'__version__ = "(.*)"', git("show", f"{fork}:guard/__init__.py").stdout)[1]

    assert numbers(__version__) > numbers(released), "Raise __version__, and add it to CHANGELOG.md."

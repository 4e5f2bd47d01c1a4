"""The version that the command prints is the one that the changelog opens with."""

import re

from guard import __version__
from tests.support.project import SOURCE


def test_the_changelog_opens_with_the_version_that_is_printed(guarded):
    headings = re.findall(r"(?m)^## (.*)", (SOURCE / "CHANGELOG.md").read_text())

    assert headings[0] == __version__
    assert guarded.run("guard", "--version").stdout == f"guard {__version__}\n"

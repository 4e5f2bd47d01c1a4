"""The demo, started from surroundings that would get in its way."""

import sys

import pytest

from tests.support.project import SOURCE

STORY = [
    "The agent is scripted",
    "Approve this plan? [y/N] y",
    "[scope] shop/tax.py",
    "[push]",
    "needs_changes",
    "Tests passed",
    "guard check --base main --require-task\n  guard: clean",
    "uncommitted work is gone (shop/cart.py)",
    "$ guard restore",
    "  # An idea of mine",
    "[scope] shop/tax.py: this file was changed during the call",
    "$ guard restore",
    "[secret] .env",
    "Paying with [masked by guard]",
    "[evidence]",
    "Nothing was pushed",
]


@pytest.mark.again
def test_it_tells_the_whole_story_in_a_temporary_folder(plain_project):
    (plain_project.home / ".gitconfig").write_text(
        "[commit]\ngpgsign = true\n[core]\nhooksPath = /dev/null\n"
    )
    temporary = plain_project.folder / "a temporary folder"
    temporary.mkdir()
    surroundings = {"AI_AGENT": "1", "GIT_DIR": "/nowhere", "MAKEFLAGS": "n", "TMPDIR": str(temporary)}

    rest = plain_project.run(sys.executable, SOURCE / "demo/run.py", env=surroundings).stdout

    for line in STORY:
        assert line in rest
        rest = rest.partition(line)[2]
    assert list(temporary.iterdir()) == []
    assert plain_project.git("status", "--porcelain") == ""

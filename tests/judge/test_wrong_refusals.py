"""Everyday commands that a plan must not stop."""

from unittest import mock

import pytest

from tests.cases import project


@pytest.fixture(scope="module")
def planned():
    root = project.planned.__wrapped__()
    (root / ".git/info").mkdir(exist_ok=True)
    with (root / ".git/info/exclude").open("a") as file:
        file.write("site-out/\nown-*.sh\n")
    (root / "own-format.sh").write_text("echo x >> README.md; echo key > new.pem\n")
    (root / "own-migrate.sh").write_text("echo x >> migrations/0001_init.sql\n")
    (root / "own-hooks.sh").write_text("git config core.hooksPath .githooks\n")
    (root / "own-load.sh").write_text("export $(grep -v '^#' .env | xargs); . ./.env; tool\n")
    (root / "own-show.sh").write_text("cat .env\n")
    (root / ".git/worktrees/other").mkdir(parents=True)
    (root / ".git/worktrees/other/HEAD").write_text("")
    with mock.patch.object(project, "planned", lambda: root):
        yield


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("sh own-format.sh", []),
        ("sh own-hooks.sh", []),
        ("sh own-load.sh", []),
        ("sh own-show.sh", ["secret"]),
        ("sh own-migrate.sh", ["protected"]),
        ("sh own-format.sh; echo x >> README.md", ["scope"]),
        ("cp -r missing/dist site-out", []),
        ("rm .git/worktrees/other/index.lock", []),
        ("rm .git/worktrees/other/HEAD", ["hook-skip"]),
        ("npx biome check --write src/app/cart.py", []),
        ("find . -name '*.md' -exec sed -i '' 's/no such text/b/g' {} +", []),
    ],
)
def test_the_rules_that_a_command_breaks(planned, command, rules):
    assert project.broken_rules(command, scope=True) == set(rules)

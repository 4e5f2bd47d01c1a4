"""The aliases in the settings of `gh` and `glab`."""

import pytest

from tests.cases import project


@pytest.mark.parametrize(
    ("file", "text", "command", "effects"),
    [
        ("gh/config.yml", "aliases:\n  land: pr merge --squash\n", "gh land 3", {"github"}),
        ("gh/config.yml", "\ufeffaliases:\r\n  up: '!git push'\r\n", "gh up", {"push"}),
        ("gh/config.yml", "aliases:\n  mine: pr list\n", "gh mine", set()),
        ("gh/config.yml", "aliases:\n  loop: loop\n", "gh loop", set()),
        ("gh/config.yml", "aliases: [", "gh pr merge", {"github"}),
        ("glab-cli/aliases.yml", "land: mr merge\n", "glab land 3", {"github"}),
    ],
)
def test_an_alias_is_judged_as_what_it_stands_for(tmp_path, file, text, command, effects):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_bytes(text.encode())
    assert project.summary(f"XDG_CONFIG_HOME={tmp_path} {command}") == effects

import os
import pty
import re
import subprocess

import pytest

from guard import commands
pass  # GONE from steps import arguments


def test_every_help_has_an_example(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    names = re.findall(r"(?m)^    ([a-z]+)", commands.parser().format_help())
    assert len(names) == 13
    for call in [
        ["guard"],
        ["guard-steps"],
        *(["guard", n] for n in names),
        *(["guard-steps", n] for n in arguments.COMMANDS),
    ]:
        monkeypatch.setattr("sys.argv", [*call, "--help"])
        with pytest.raises(SystemExit):
            commands.run([*call[1:], "--help"]) if call[0] == "guard" else arguments.parse()

        assert f"Example: {' '.join(call)}" in capsys.readouterr().out


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_shows_only_where_it_is_wanted(project, env, coloured):
    screen, terminal = pty.openpty()
    subprocess.run(["guard", "explain", "git push"], cwd=project.root, env=project.env | env, stdout=terminal)
    shown = b""
    while b"Nothing was run" not in shown:
        shown += os.read(screen, 4096)

    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in project.guard("explain", "git push", code=1).stdout


@pytest.mark.parametrize("command", [("guard", "check"), ("guard-steps", "status")])
def test_outside_a_repository_a_command_says_so(project, command):
    assert "no git repository" in project.run(*command, cwd="..", code=2).stderr

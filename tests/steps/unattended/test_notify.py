"""Calling a person."""

import pytest

from steps.unattended import notify

AWKWARD = '$(touch ran) `touch ran` " <b>\\n'


@pytest.mark.parametrize(
    ("program", "before", "body"),
    [
        ("notify-send", ["--"], '$(touch ran) `touch ran` " &lt;b&gt;\\\\n'),
        ("osascript", ["-e", notify.APPLESCRIPT], AWKWARD),
    ],
)
def test_the_desktops_notifier_gets_the_text_as_arguments(tmp_path, monkeypatch, program, before, body):
    (tmp_path / program).write_text('#!/bin/sh\nprintf "%s\\0" "$@" > "$0.log"\n')
    (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    notify.call({"notify": None}, "cart", "failed_agent", AWKWARD, "guard fix")

    arguments = (tmp_path / f"{program}.log").read_text().split("\0")[:-1]
    assert arguments == [*before, "guard: cart: failed_agent", f"{body}\nNext: guard fix"]


@pytest.mark.parametrize("command", [["false"], ["no-such-notifier"], ["sleep", "600"]])
def test_a_notifier_that_fails_or_hangs_is_only_noted(monkeypatch, capsys, command):
    monkeypatch.setattr(notify, "SECONDS", 0.2)

    notify.call({"notify": command}, "cart", "completed", "", "guard push")

    assert "The notify command failed" in capsys.readouterr().out

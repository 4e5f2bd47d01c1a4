"""Calling a person, and copying reports."""

import json
import sys

import pytest

pass  # GONE from steps.next_step import NextStep
from steps.unattended import notify
pass  # GONE from steps.unattended.preferences import Preferences

AWKWARD = '$(touch ran) `touch ran` " <b>\\n'


def test_a_models_words_reach_the_notify_command_as_data(project, desk):
    project.script("implementer", {"answer": {"needs_files": [AWKWARD]}})
    desk.queue()
    desk.work()
    (call,) = desk.notified()
    assert AWKWARD in call["reason"]
    assert call["next"].startswith("guard approve cart --add ")
    assert not list(project.folder.rglob("ran"))


@pytest.mark.parametrize(
    ("program", "before", "body"),
    [
        ("notify-send", ["--"], '$(touch ran) `touch ran` " &lt;b&gt;\\\\n'),
        ("osascript", ["-e", notify.APPLESCRIPT], AWKWARD),
    ],
)
def test_the_desktops_notifier_gets_the_text_as_arguments(tmp_path, monkeypatch, program, before, body):
    script = (
        f"#!{sys.executable}\nimport json, sys\njson.dump(sys.argv[1:], open(sys.argv[0] + '.json', 'w'))\n"
    )
    (tmp_path / program).write_text(script)
    (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    notify.call(Preferences(), "cart", NextStep("failed_agent", "", AWKWARD, ["make fix"]))
    arguments = json.loads((tmp_path / f"{program}.json").read_text())
    assert arguments == [*before, "guard: cart: failed_agent", f"{body}\nNext: make fix"]


@pytest.mark.parametrize("command", [["false"], ["no-such-notifier"], ["sleep", "600"]])
def test_a_notifier_that_fails_or_hangs_is_only_noted(monkeypatch, capsys, command):
    monkeypatch.setattr(notify, "SECONDS", 0.2)
    notify.call(Preferences(notify=command), "cart", NextStep("completed"))
    assert "The notify command failed" in capsys.readouterr().out


def test_the_reports_folder_gets_only_the_final_report(project, desk):
    desk.prefer(reports="~/notes/agents")
    desk.queue()
    desk.queue("waits", risk="medium")
    desk.work()
    (copy,) = (project.home / "notes/agents").iterdir()
    assert copy.name == "shop-cart.md"
    assert copy.read_text() == (desk.tree() / ".ai/tasks/cart/final-report.md").read_text()


def test_a_reports_folder_that_cannot_be_written_does_not_cost_the_call(project, desk):
    desk.prefer(reports=str(project.root / "README.md"))
    desk.queue()
    assert "The report was not copied" in desk.work().output
    assert desk.heard() == [("cart", "completed")]

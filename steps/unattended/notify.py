"""Calls a person. What a task or a model says reaches the notifier as data, never as code."""

import html
import os
import shutil
import subprocess

from guard.util import screen
from guard.util.text import plain, shorten
from steps.next_step import NextStep
from steps.unattended.preferences import Preferences

SECONDS = 30
MAX_REASON = 1000
APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def call(preferences: Preferences, name: str, found: NextStep) -> None:
    """Notify the person. If the notifier fails, that is printed and the worker goes on."""
    reason = shorten(plain(found.reason), MAX_REASON)
    command = plain("".join(found.commands[:1]))
    screen.say(f"{name}: {found.state}: {reason}\nNext: {command}", "good" if found.is_decision else "bad")
    argv = preferences.notify
    if argv is None:
        argv = _desktop(f"guard: {name}: {found.state}", f"{reason}\nNext: {command}")
    if not argv:
        return
    data = {"GUARD_TASK": name, "GUARD_STATE": found.state, "GUARD_REASON": reason, "GUARD_NEXT": command}
    try:
        subprocess.run(argv, stdin=subprocess.DEVNULL, env=os.environ | data, timeout=SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        screen.say(f"The notify command failed: {error}", "note")


def _desktop(title: str, body: str) -> list[str]:
    if shutil.which("notify-send"):  # it reads markup and backslash escapes in the body
        return ["notify-send", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    return ["osascript", "-e", APPLESCRIPT, title, body] if shutil.which("osascript") else []


def copy_report(preferences: Preferences, report: str, name: str) -> None:
    """Copy the report directly, since a synced folder would also pick up a temporary file."""
    folder = os.path.expanduser(preferences.reports)
    try:
        os.makedirs(folder, exist_ok=True)
        shutil.copyfile(report, f"{folder}/{name}.md")
    except OSError as error:
        screen.say(f"The report was not copied: {error}", "note")

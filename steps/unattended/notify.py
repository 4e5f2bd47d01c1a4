"""Calls a person. What a task or a model says reaches the notifier as data, never as code."""

import html
import os
import shutil
import subprocess

from guard.util import screen
from guard.util.json_objects import Json
from guard.util.text import plain, shorten

SECONDS = 30
APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def call(preferences: Json, name: str, state: str, reason: str, command: str) -> None:
    """If the notifier fails, that is printed and the worker goes on."""
    reason = shorten(plain(reason), 1000)
    title = f"guard: {name}: {state}"
    body = f"{reason}\nNext: {plain(command)}"
    screen.say(f"{name}: {state}: {body}")
    argv = preferences["notify"]
    if argv is None and shutil.which("notify-send"):  # it reads markup and backslash escapes in the body
        argv = ["notify-send", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    elif argv is None and shutil.which("osascript"):
        argv = ["osascript", "-e", APPLESCRIPT, title, body]
    data = {"GUARD_TASK": name, "GUARD_STATE": state, "GUARD_REASON": reason, "GUARD_NEXT": plain(command)}
    try:
        subprocess.run(argv or ["true"], input=b"", env=os.environ | data, timeout=SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        screen.say(f"The notify command failed: {error}", "note")

"""The forms in which a program pushes, writes to a code host or publishes."""

from guard.effects import GITHUB, PUBLISH, PUSH
from guard.predict.programs import forms
from guard.predict.programs.table import Row
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments, bind

# Each field of a row, with its effect and the words for it.
FIELDS = {
    "pushes": (PUSH, "sending commits to a remote"),
    "posts": (GITHUB, "writing to a code host"),
    "publishes": (PUBLISH, "changing what a registry or a host serves"),
}


def judge(row: Row, command: Command, words: list[str]) -> None:
    """Record a push, post or publication if the command matches one of its row's forms for that."""
    if not any(row[field] for field in FIELDS):
        return
    args = bind(words, row["options"])
    if _asks_for_help(words, args) or _is_dry_run(row, args):
        return
    for field, (kind, what) in FIELDS.items():
        if forms.fits(row[field], args):
            command.emit(kind, f"{command.name} {what}")


def _asks_for_help(words: list[str], args: Arguments) -> bool:
    return args.has("help") or ("-h" in words and args.has("h")) or words in (["--version"], ["-v"], ["-V"])


def _is_dry_run(row: Row, args: Arguments) -> bool:
    if args.is_on("dry-run", "no-dry-run") and args.last("dry-run") not in ("false", "0"):
        return True
    return forms.fits(row["dry runs"], args)

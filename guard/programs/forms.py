"""The forms of a command that a row of `programs.ini` lists, such as `stash list` or `config --get`."""

from guard.patterns import wildmatch
from guard.shell.options import Arguments


def fits(forms: str, args: Arguments) -> bool:
    """Whether a command has one of these forms, which stand between commas."""
    return any(_fits(form.split(), args) for form in forms.split(", ") if form)


def _fits(form: list[str], args: Arguments) -> bool:
    """Options may be anywhere. The other words are globs for the first operands, and `$` is their end."""
    if form == ["always"]:
        return True
    if not all(args.has(word.lstrip("-")) for word in form if word.startswith("-")):
        return False
    wanted = [word for word in form if not word.startswith("-")]
    operands = [*args.operands, "$"]
    return len(wanted) <= len(operands) and all(map(wildmatch, wanted, operands))

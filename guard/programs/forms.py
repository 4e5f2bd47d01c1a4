"""The forms of a command that a row of `programs.ini` lists, such as `stash list` or `config --get`."""

from guard.patterns import wildmatch
from guard.shell.options import Arguments


def fits(forms: str, args: Arguments) -> bool:
    """Whether a command has one of these forms, which stand between commas."""
    return any(_fits(form.split(), args) for form in forms.split(", ") if form)


def _fits(form: list[str], args: Arguments) -> bool:
    if form == ["always"]:
        return True
    if not all(_has_option(word, args) for word in form if word.startswith("-")):
        return False
    wanted = [word for word in form if not word.startswith("-") and word != "..."]
    operands = [*args.operands, "$"]
    starts = range(len(operands)) if form[0] == "..." else [0]
    runs = (operands[start : start + len(wanted)] for start in starts)
    return any(len(run) == len(wanted) and all(map(wildmatch, wanted, run)) for run in runs)


def _has_option(word: str, args: Arguments) -> bool:
    """`--name` fits unless it is set to false, and `--name=GLOB` fits by its value."""
    name, _, pattern = word.lstrip("-").partition("=")
    return any(wildmatch(pattern, value) if pattern else value != "false" for value in args.all(name))

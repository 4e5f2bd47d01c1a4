"""The forms of a command that a row of `programs.ini` lists, such as `stash list` or `config --get`."""

from guard.predict.shell.options import Arguments
from guard.util.patterns import wildmatch


def fits(forms: str, args: Arguments) -> bool:
    """Whether a command matches one of the comma-separated forms."""
    return any(_fits(form.split(), args) for form in forms.split(", ") if form)


def _fits(form: list[str], args: Arguments) -> bool:
    if form == ["always"]:
        return True
    if not all(_has_option(word, args) for word in form if word.startswith("-")):
        return False
    wanted = [word for word in form if not word.startswith("-") and word != "..."]
    operands = [*args.operands, "$"]
    if form[0] != "...":
        operands = operands[: len(wanted)]
    return has_in_a_row(operands, wanted)


def has_in_a_row(words: list[str], globs: list[str]) -> bool:
    """Whether some consecutive words match these globs, one each."""
    starts = range(len(words) - len(globs) + 1)
    return any(all(map(wildmatch, globs, words[start : start + len(globs)])) for start in starts)


def _has_option(word: str, args: Arguments) -> bool:
    """Whether `--name` is given and not set to false, or `--name=GLOB` has a matching value."""
    name, _, pattern = word.lstrip("-").partition("=")
    return any(wildmatch(pattern, value) if pattern else value != "false" for value in args.all(name))

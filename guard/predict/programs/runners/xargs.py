"""`xargs` and `parallel`: a command that is run on a list of items."""

from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import LazyText, lines_of, nothing, nth, number, split_quoted

MANY = 200  # beyond this many files, a command that ends with one is judged once with all of them


def xargs(command: Command, args: Arguments) -> LazyText:
    words = args.operands or ["echo"]
    text = command.text(args.last("a") or "-")
    if ":::" in words:
        divider = words.index(":::")
        text = lines_of(words[divider + 1 :])
        words = words[:divider]
    mark = args.last("I", "i") or ("{}" if args.has("i") else "")
    if command.name == "parallel":
        line = " ".join(words if args.operands else [])
        words = ["sh", "-c", line if "{}" in line else line + " {}"]
        mark = "{}"
    end = args.last("d").replace("\\n", "\n")
    if args.has("0"):
        end = "\0"
    elif mark and not end:
        end = "\n"
    items = [item for item in text.split(end) if item] if end else split_quoted(text)
    command.budget.spend("words", len(items))
    command = command.with_stdin(nothing)
    if mark:
        return run_each(command, words, mark, items)
    size = number(args.last("n")) if len(items) <= MANY else None
    batches = [items[at : at + size] for at in range(0, len(items), size)] if size and items else [items]
    return command.context.joined([command.run(words + batch) for batch in batches])


def run_each(command: Command, words: list[str], mark: str, items: list[str]) -> LazyText:
    """Follow a command once for each item, which replaces `mark`.

    With no items it is still followed once, since the list may not be empty by the time it runs.
    """
    if len(items) > MANY and nth(words, -1) == mark and "".join(words).count(mark) == 1:
        return command.run(words[:-1] + items)
    command.budget.spend("characters", len("".join(items)) * "".join(words).count(mark))
    command.budget.spend("words", len(items) * len(words))
    items = items or ["/dev/null"]
    lines = dict.fromkeys(tuple(word.replace(mark, item) for word in words) for item in items)
    return command.context.joined([command.run(list(line)) for line in lines])

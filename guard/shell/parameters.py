"""The operators of `${name...}` that change a value: trimming, replacing, slicing and letter case."""

from guard.patterns import is_glob, wildmatch
from guard.shell.values import UNKNOWN, number

MAX_LENGTH = 300  # of a value that is matched against a pattern at each of its positions


def cost(values: list[str], pattern: str) -> int:
    """Each position is tried. Unless its only wildcard is a star at one end, the pattern backtracks there."""
    backtracks = is_glob(pattern.removeprefix("*")) and is_glob(pattern.removesuffix("*"))
    weight = 2 * min(len(pattern), MAX_LENGTH) if backtracks else 4
    return weight * sum(min(len(value), MAX_LENGTH) ** 2 for value in values)


def transform(values: list[str], operator: str, operands: list[str], is_list: bool) -> list[str]:
    if operator != ":":
        return [_changed(value, operator, operands) for value in values]
    offset, colon, length = operands[0].replace("(", "").replace(")", "").partition(":")
    start = number(offset.strip() or "0")
    count = number(length)
    if start is None or (colon and count is None) or UNKNOWN in "".join(values):
        return [UNKNOWN]
    if is_list:
        return values[start:][:count]
    return [value[start:][:count] for value in values]


def _changed(value: str, operator: str, operands: list[str]) -> str:
    pattern = operands[0]
    if UNKNOWN in value + pattern or len(value) > MAX_LENGTH or len("".join(operands)) > MAX_LENGTH:
        return UNKNOWN
    if operator in ("^", "^^", ",", ",,") and not pattern:
        end = 1 if len(operator) == 1 else len(value)
        return (value[:end].upper() if "^" in operator else value[:end].lower()) + value[end:]
    replacement = operands[1] if len(operands) > 1 else ""
    cuts = list(range(len(value) + 1))
    if operator in ("#", "##", "/#"):
        ends = [cut for cut in cuts if wildmatch(pattern, value[:cut])]
        if ends:
            return replacement + value[ends[0 if operator == "#" else -1] :]
        return value
    if operator in ("%", "%%", "/%"):
        starts = [cut for cut in cuts if wildmatch(pattern, value[cut:])]
        if starts:
            return value[: starts[-1 if operator == "%" else 0]] + replacement
        return value
    if operator in ("/", "//") and not is_glob(pattern):
        if pattern:
            return value.replace(pattern, replacement, 1 if operator == "/" else -1)
        return value
    return UNKNOWN

"""The operators of `${name...}` that change a value: trimming, replacing, slicing and letter case."""

from guard.predict.shell.values import UNKNOWN, nth, number
from guard.util.patterns import is_glob, wildmatch

MAX_LENGTH = 300  # of a value that is matched against a pattern at each of its positions


def cost(values: list[str], pattern: str) -> int:
    """Estimate the work of matching a pattern at every position of the values, in characters."""
    backtracks = is_glob(pattern.removeprefix("*")) and is_glob(pattern.removesuffix("*"))
    weight = 2 * min(len(pattern), MAX_LENGTH) if backtracks else 4
    return weight * sum(min(len(value), MAX_LENGTH) ** 2 for value in values)


def transform(values: list[str], operator: str, operands: list[str], is_list: bool) -> list[str]:
    """Apply an operator to a parameter's values. A slice takes items of a list, or else characters."""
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
        convert = str.upper if "^" in operator else str.lower
        end = 1 if len(operator) == 1 else len(value)
        return convert(value[:end]) + value[end:]
    replacement = nth(operands, 1)
    cuts = list(range(len(value) + 1))
    if operator in ("##", "/#", "%"):  # the longest prefix and the shortest suffix are found from the right
        cuts.reverse()
    if operator in ("#", "##", "/#"):
        return next((replacement + value[cut:] for cut in cuts if wildmatch(pattern, value[:cut])), value)
    if operator in ("%", "%%", "/%"):
        return next((value[:cut] + replacement for cut in cuts if wildmatch(pattern, value[cut:])), value)
    if operator not in ("/", "//") or is_glob(pattern):
        return UNKNOWN
    if not pattern:
        return value
    return value.replace(pattern, replacement, 1 if operator == "/" else -1)

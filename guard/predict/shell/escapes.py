"""Backslash escapes, as `$'...'`, `printf` and `echo -e` read them."""

import os
import re

LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
HEXADECIMAL = "x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"


def unescape(text: str, echo: bool = False) -> str:
    """Replace backslash escapes with their characters. With `echo`, an octal escape is `\\0NNN`."""
    if "\\" in text:
        octal = "0?[0-7]{1,3}" if echo else "[0-7]{1,3}"
        text = re.sub(rf"\\({HEXADECIMAL}|{octal}|.)", _character, text)
    return os.fsdecode(os.fsencode(text))


def _character(escape: re.Match[str]) -> str:
    letter = escape[1][0]
    digits = escape[1][1:]
    if letter in "01234567":
        return os.fsdecode(bytes([int(escape[1], 8) % 256]))
    if not digits:
        return LETTERS.get(letter, escape[0])
    code = int(digits, 16)
    if letter == "x":
        return os.fsdecode(bytes([code]))
    return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"

"""Backslash escapes, as `$'...'`, `printf` and `echo -e` read them."""

import os

LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
HEX_DIGITS = {"x": 2, "u": 4, "U": 8}


def unescape(text: str, echo: bool = False) -> str:
    """Replace backslash escapes with their characters. With `echo`, an octal escape is `\\0NNN`."""
    pieces = []
    at = 0
    while 0 <= (slash := text.find("\\", at)) < len(text) - 1:
        letter = text[slash + 1]
        pieces.append(text[at:slash])
        if letter in HEX_DIGITS and (digits := _digits(text, slash + 2, HEX_DIGITS[letter], 16)):
            pieces.append(_character(int(digits, 16), is_byte=letter == "x"))
            at = slash + 2 + len(digits)
        elif digits := _digits(text, slash + 1, 4 if echo and letter == "0" else 3, 8):
            pieces.append(_character(int(digits, 8) % 256, is_byte=True))
            at = slash + 1 + len(digits)
        else:
            pieces.append(LETTERS.get(letter, "\\" + letter))
            at = slash + 2
    return os.fsdecode(os.fsencode("".join(pieces) + text[at:]))


def _digits(text: str, at: int, most: int, base: int) -> str:
    """Return the digits of this base that start at `at`, up to `most` of them."""
    run = text[at : at + most]
    return run[: len(run) - len(run.lstrip("01234567" if base == 8 else "0123456789abcdefABCDEF"))]


def _character(code: int, is_byte: bool) -> str:
    if is_byte:
        return os.fsdecode(bytes([code]))
    return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"

"""Guard's part of a client's JSON settings. It is spliced in and out, so the rest stays as it was typed."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.errors import GuardError
from guard.util import documents
from guard.util.json_objects import Json

COMMAND = re.compile(r"""(?<![\w-])guard(/__main__\.py)?\\?['"]? hook (claude|codex|cursor|gemini)\b""")
MOD = r"(guard-mask@)?guard-[0-9a-f]{8}"
STRING = r'"(?:[^"\\\n]|\\.)*"'
KEY = re.compile(rf"\s*(?:({STRING})\s*:\s*)?")
# An object or a list that was empty gets no line break before its closing bracket, and is kept for that.
WAS_EMPTY = re.compile(r"\n\s*[}\]]{2}")
NOTHING_LEFT = r'\s*\{\s+("version": 1\s+)?\}\s*'
CURE = "Fix the file, and run this command again."


class Member(NamedTuple):
    key: str
    value: object
    begin: int  # just after the bracket or the comma before it
    start: int  # of its value
    end: int


def load(text: str, name: str) -> Json:
    settings = documents.parse_json(_plain(text).strip() or "{}", name)
    if not isinstance(settings, dict):
        raise GuardError(f"{name} must hold one JSON object. {CURE}")
    return settings


def put(text: str, name: str, wanted: Json) -> str:
    """The settings with these in place of guard's own. They go last: Codex trusts a hook by its place."""
    before = load(text, name)
    new = remove(text)
    if "{" not in _plain(new):
        new += "{\n}\n"
    new = _merge(new, _plain(new).index("{"), wanted, name)
    return text if load(new, name) == before else new


def remove(text: str) -> str:
    """The settings without guard's part. If nothing else is left, that is no text at all."""
    plain = _plain(text)
    member = next(_own(plain, plain.index("{")), None) if "{" in plain else None
    if not member:
        return text
    begin, end = member.begin, member.end
    if plain[begin - 1] == ",":
        begin -= 1
    elif plain[end:].lstrip().startswith(","):
        end = plain.index(",", end) + 1
    rest = text[:begin] + text[end:]
    return "" if re.fullmatch(NOTHING_LEFT, rest) else remove(rest)


def _plain(text: str) -> str:
    """The text with spaces for a BOM and for comments, which Gemini CLI allows. Every position stays."""
    pattern = rf"{STRING}|(^\ufeff|//[^\r\n]*|/\*[\s\S]*?\*/)"
    return re.sub(pattern, lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], text)


def _members(plain: str, bracket: int) -> Iterator[Member]:
    at = bracket
    while plain[at] in "{[," and (head := KEY.match(plain, at + 1)) and plain[head.end()] not in "]}":
        value, end = json.JSONDecoder().raw_decode(plain, head.end())
        yield Member(json.loads(head[1] or '""'), value, at + 1, head.end(), end)
        at = len(plain) - len(plain[end:].lstrip())


def _own(plain: str, bracket: int) -> Iterator[Member]:
    for member in _members(plain, bracket):
        if _is_own(member.key, member.value) and not WAS_EMPTY.search(plain, member.start, member.end):
            yield member
        elif isinstance(member.value, (dict, list)):
            yield from _own(plain, member.start)


def _is_own(key: str, value: object) -> bool:
    """Whether this is guard's handler or mod, or holds nothing else."""
    if re.fullmatch(MOD, key):
        return True
    if isinstance(value, dict):
        parts = [_is_own(inner, part) for inner, part in value.items() if inner != "matcher"]
        return bool(COMMAND.search(str(value.get("command"))) or (parts and all(parts)))
    return isinstance(value, list) and bool(value) and all(_is_own("", part) for part in value)


def _merge(text: str, bracket: int, wanted: Json, name: str) -> str:
    for key, value in wanted.items():
        there = {member.key: member for member in _members(_plain(text), bracket)}.get(key)
        if not there:
            text = _append(text, bracket, f"{json.dumps(key)}: {json.dumps(value, indent=2)}")
        elif type(there.value) is not type(value):
            raise GuardError(f"{name}: `{key}` has the wrong kind of value. {CURE}")
        elif isinstance(value, dict):
            text = _merge(text, there.start, value, name)
        elif isinstance(value, list):
            for item in value:
                text = _append(text, there.start, json.dumps(item, indent=2))
    return text


def _append(text: str, bracket: int, member: str) -> str:
    """Add a last member, indented one step more than the row of the opening bracket."""
    row = text[:bracket].rpartition("\n")[2]
    indent = row.removesuffix(row.lstrip(" \t"))
    newline = "\r\n" if "\r\n" in text else "\n"
    member = f"\n{member}".replace("\n", f"{newline}{indent}  ")
    at, comma = bracket + 1, ""
    for earlier in _members(_plain(text), bracket):
        at, comma = earlier.end, ","
    return text[:at] + comma + member + text[at:]

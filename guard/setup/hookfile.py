"""Guard's part of an agent's JSON settings: the handlers under "hooks" that run `guard hook CLIENT`."""

import json
import re

from guard.clients import CLIENTS
from guard.clients.gemini import Gemini
from guard.errors import GuardError
from guard.util import documents
from guard.util.json_objects import Json

OURS = re.compile(rf"""(?<![\w-])guard(/__main__\.py)?['"]? hook ({"|".join(CLIENTS)})\b""")
OBJECTS: Json = {"type": "array", "items": {"type": "object"}}
GROUPS = OBJECTS | {"items": {"type": "object", "properties": {"hooks": OBJECTS}}}
STRING = r'"(?:[^"\\\n]|\\.)*"'
STRING_OR_COMMENT = re.compile(rf"{STRING}|(?P<comment>//[^\r\n]*|/\*[\s\S]*?\*/)")


def load(text: str, name: str) -> Json:
    plain = _blank_comments(text) if name.endswith(Gemini.settings) else text  # no other client takes them
    try:
        settings: Json = documents.parse_json(plain.removeprefix("\ufeff").rstrip() or "{}", name)
    except GuardError as error:
        raise GuardError(f"{error} Fix the file and run this command again.") from None
    # Gemini CLI keeps switches and lists of names beside its events.
    events = {
        "type": "object",
        "patternProperties": {"^([Pp]re|[Pp]ost|[Bb]efore|After|Config|Session|Stop|User)": GROUPS},
    }
    if fault := documents.fault(settings, {"type": "object", "properties": {"hooks": events}}):
        raise GuardError(f"{name}: {fault[1]} Fix the file and run this command again.")
    return settings | {"hooks": settings.get("hooks", {})}


def commands(groups: list[Json]) -> list[str]:
    """Guard's commands among an event's groups. Cursor has a handler where the others have a group."""
    handlers = [handler for group in groups for handler in group.get("hooks", [group])]
    return [handler["command"] for handler in handlers if OURS.search(str(handler.get("command")))]


def put(text: str, name: str, wiring: Json) -> str:
    """The settings with the hooks of `wiring` in place of guard's earlier ones."""
    settings = load(text, name)
    before = settings["hooks"]
    after = dict(before)
    for event, wanted in wiring["hooks"].items():
        groups = before.get(event, [])
        if commands(groups) != commands(wanted) or wanted[0] not in groups:
            after[event] = _without_guard(groups) + wanted
    required = {key: value for key, value in wiring.items() if key != "hooks"}
    if after == before:
        return text
    return _dump(required | settings | {"hooks": after}, text)


def has_guard(text: str) -> bool:
    return bool(OURS.search(text.replace('\\"', '"')))


def remove(text: str, name: str) -> str:
    if not has_guard(text):
        return text
    settings = load(text, name)
    for event, groups in list(settings["hooks"].items()):
        if not documents.fault(groups, GROUPS) and commands(groups):
            settings["hooks"][event] = _without_guard(groups)
            if not settings["hooks"][event]:
                del settings["hooks"][event]
    if not settings["hooks"]:
        del settings["hooks"]
    if settings.keys() <= {"version"} and not _comments(text):
        return ""
    return _dump(settings, text)


def _without_guard(groups: list[Json]) -> list[Json]:
    kept = []
    for group in groups:
        if not commands([group]):
            kept.append(group)
        elif handlers := [handler for handler in group.get("hooks", []) if not commands([handler])]:
            kept.append(group | {"hooks": handlers})
    return kept


def _dump(settings: Json, like: str) -> str:
    """The settings as JSON, with the indentation, line ends and comments of the text `like`."""
    found = re.search(r"^[ \t]+(?=\")", like, re.MULTILINE)
    indent = found[0] if found else "  "
    if _comments(like):
        text = _replace_hooks(like.replace("\r\n", "\n"), settings.get("hooks", {}), indent)
    else:
        text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _replace_hooks(text: str, hooks: Json, indent: str) -> str:
    """Rewrite only the value of "hooks". The comments within it move to its start."""
    if "{" not in _blank_comments(text):
        text += "\n{}\n"
    plain = _blank_comments(text)
    value = json.dumps(hooks, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent}")
    depth = 0
    for token in re.finditer(rf"({STRING})(\s*:\s*)?|[{{}}]", plain):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 1 and token[1] == '"hooks"' and token[2]:
            start = token.end()
            _, end = json.JSONDecoder().raw_decode(plain, start)
            kept = "".join(f" {comment}\n" for comment in _comments(text[start:end]))
            return text[:start] + "{" + kept + value[1:] + text[end:]
    start = plain.index("{") + 1
    comma = "," if '"' in plain else ""
    return f'{text[:start]}\n{indent}"hooks": {value}{comma}{text[start:]}'


def _comments(text: str) -> list[str]:
    return [comment for comment in STRING_OR_COMMENT.findall(text) if comment]


def _blank_comments(text: str) -> str:
    """The text with spaces for its comments, so that every position and line number stays."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", found[0]) if found["comment"] else found[0]

    return STRING_OR_COMMENT.sub(blank, text)

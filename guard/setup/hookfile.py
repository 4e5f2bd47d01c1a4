"""Guard's part of an agent's JSON settings: the handlers under "hooks" that run `guard hook CLIENT`."""

import json
import re

from guard import documents
from guard.clients import CLIENTS
from guard.errors import GuardError
from guard.hints import Json

OURS = re.compile(rf"""(?<![\w-])guard(/__main__\.py)?['"]? hook ({"|".join(CLIENTS)})\b""")
OBJECTS: Json = {"type": "array", "items": {"type": "object"}}
GROUPS = OBJECTS | {"items": {"type": "object", "properties": {"hooks": OBJECTS}}}


def load(text: str, name: str) -> Json:
    try:
        settings: Json = documents.parse_json(text.removeprefix("\ufeff").rstrip() or "{}", name)
    except GuardError as error:
        raise GuardError(f"{error} Mend the file and run this command again.") from None
    # Gemini CLI keeps switches and lists of names beside its events.
    events = {
        "type": "object",
        "patternProperties": {"^([Pp]re|[Pp]ost|[Bb]efore|After|Config|Session|Stop|User)": GROUPS},
    }
    if fault := documents.fault(settings, {"type": "object", "properties": {"hooks": events}}):
        raise GuardError(f"{name}: {fault[1]} Mend the file and run this command again.")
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
        if commands(groups := before.get(event, [])) != commands(wanted) or wanted[0] not in groups:
            after[event] = _others(groups) + wanted
    required = {key: value for key, value in wiring.items() if key != "hooks"}
    return text if after == before else _dump(required | settings | {"hooks": after}, text)


def remove(text: str, name: str) -> str:
    if not OURS.search(text.replace('\\"', '"')):
        return text
    settings = load(text, name)
    for event, groups in list(settings["hooks"].items()):
        if not documents.fault(groups, GROUPS) and commands(groups):
            settings["hooks"][event] = _others(groups)
            if not settings["hooks"][event]:
                del settings["hooks"][event]
    if not settings["hooks"]:
        del settings["hooks"]
    return _dump(settings, text) if settings.keys() - {"version"} else ""


def _others(groups: list[Json]) -> list[Json]:
    kept = []
    for group in groups:
        if not commands([group]):
            kept.append(group)
        elif handlers := [handler for handler in group.get("hooks", []) if not commands([handler])]:
            kept.append(group | {"hooks": handlers})
    return kept


def _dump(settings: Json, like: str) -> str:
    """With the indentation and line ends that the file had."""
    indent = re.search(r"^[ \t]+(?=\")", like, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text

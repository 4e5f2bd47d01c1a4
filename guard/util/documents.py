"""Reads JSON and YAML, and holds a value to a schema. An error names the file, the place and the cure."""

import difflib
import functools
import hashlib
import json
from typing import TYPE_CHECKING, Any

from guard import layout
from guard.errors import GuardError
from guard.util import paths
from guard.util.json_objects import Json, load_object

if TYPE_CHECKING:
    from jsonschema import ValidationError

Place = tuple[str | int, ...]

FORMAT_VERSION = 1
TYPES = {
    "array": "a list, such as [a, b], or [] for none",
    "object": "a set of `key: value` pairs",
    "string": "text; put it in quotes",
    "boolean": "true or false",
    "integer": "a whole number",
}


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise GuardError(f"{name} is not UTF-8. Save the file as UTF-8.") from None


def parse_yaml(text: str, path: str, schema_name: str) -> Json:
    from guard.util import yaml_files  # slow to import, and a policy is parsed only when it has changed

    return yaml_files.parse(text, path, schema(schema_name))


def dump(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()  # a name that is not UTF-8 stays an escape


def load(path: str) -> Json:
    """A JSON object that nothing depends on. A missing or broken one is empty."""
    return load_object(paths.read(path)) or {}


def digest(value: object) -> str:
    """A hash of the value, whatever its file's layout or line ends."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@functools.cache
def schema(name: str) -> Json:
    """One of the package's own schemas. `records#plan` names a definition within one."""
    file, _, part = name.partition("#")
    whole: Json = json.loads(layout.starter(f"schemas/{file}.schema.json") or b"")
    return {**whole["definitions"][part], "definitions": whole["definitions"]} if part else whole


def fault(value: object, against: Json) -> tuple[Place, str] | None:
    """Where and how a value breaks a schema."""
    from jsonschema import Draft7Validator  # slow to import, and many commands validate nothing
    from jsonschema.exceptions import best_match

    error = best_match(Draft7Validator(against).iter_errors(value))
    if error is None:
        return None
    place, message = _explain(error)
    return place, f"{'.'.join(map(str, place)) or 'the top level'} {message}"


def _explain(error: "ValidationError") -> tuple[Place, str]:
    place, rule = tuple(error.absolute_path), error.schema
    assert isinstance(rule, dict)
    if error.validator == "additionalProperties":
        known = list(rule["properties"])
        given: Any = error.instance
        key = next(key for key in given if key not in known)
        close = difflib.get_close_matches(str(key).lower(), known, 1)
        cure = f"Did you mean `{close[0]}`?" if close else f"The keys here are: {', '.join(known)}."
        return (*place, key), f"is not a known key. {cure}"
    if error.validator == "type" and str(rule["type"]) in TYPES:
        return place, f"must be {TYPES[rule['type']]}."
    if error.validator in ("pattern", "not"):
        return place, f"must be {rule['description']}."
    return place, f"is wrong: {error.message[:200]}."


def check_version(value: object, name: str) -> None:
    version = value.get("version") if isinstance(value, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise GuardError(f"{name} has format version {version}, from a newer guard. Upgrade guard.")


def parse_json(text: str, name: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(value := dict(pairs)) < len(pairs):
            raise GuardError(f"{name}: a key is given twice in one object. Keep one.")
        return value

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise GuardError(f"{name}:{error.lineno}: this is not JSON ({error.msg}).") from None

"""Turns what a role said into a checked answer."""

import difflib
import re
from typing import Any

from guard.errors import GuardError
from guard.evidence.task import Task
from guard.util import documents
from guard.util.json_objects import Json
from steps.roles.packet import kit_text

SCHEMAS = {
    "planner": "plan",
    "plan_reviewer": "review",
    "implementer": "implementation",
    "reviewer": "review",
    "fixer": "fix-report",
    "tester": "manual-test",
    "final_judge": "final-judgement",
}


def schema(task: Task, role: str) -> Json:
    name = f"schemas/{SCHEMAS[role]}.schema.json"
    return dict(documents.parse_json(kit_text(task, role, name), f".ai/{name}"))


def parse(text: str, role: str, own_schema: Json, source: str) -> Json:
    """Validate an answer against guard's schema and the project's, and drop fields that neither names."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    # One fenced block is the answer, unless there is more JSON around it.
    fenced = re.fullmatch(r"(?is)[^{]*?```(?:json)? *\n(.*)\n *```[^{]*", text)
    value = documents.parse_json(fenced[1] if fenced else text, source)
    package_schema = documents.schema(SCHEMAS[role])
    for each in (package_schema, own_schema):
        if found := documents.fault(value, each):
            raise GuardError(f"{source} does not fit the schema: {found[1]}")
    for key in value.keys() - package_schema["properties"].keys() - own_schema.get("properties", {}).keys():
        if meant := difflib.get_close_matches(key.lower(), package_schema["properties"], 1, cutoff=0.85):
            raise GuardError(f"{source} has `{key}`, which would be dropped. Did it mean `{meant[0]}`?")
    return dict(_shape(value, own_schema) | _shape(value, package_schema))


def _shape(value: Any, against: Json) -> Any:
    """Keep only the fields that the schema names, and fill in an empty list for each list left out."""
    if isinstance(value, list):
        return [_shape(item, against.get("items", {})) for item in value]
    if not isinstance(value, dict) or "properties" not in against:
        return value
    fields = against["properties"].items()
    return {key: _shape(value.get(key, []), rule) for key, rule in fields if key in value or "items" in rule}

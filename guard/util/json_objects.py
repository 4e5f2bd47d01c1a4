"""JSON objects, such as a hook's payload or a stored record."""

import json

TYPE_CHECKING = False  # importing `typing` would slow every hook call
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


def load_object(data: bytes | None) -> Json | None:
    """The JSON object in `data`, or None if it is missing or holds anything else."""
    try:
        value = json.loads((data or b"").decode().removeprefix("\ufeff").strip())
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None

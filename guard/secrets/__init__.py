"""The secret values that this machine holds, and the one masker that finds them in a text."""

from collections.abc import Callable

MASK = "[masked by guard]"


def map_texts(value: object, change: Callable[[str], str]) -> object:
    """Change each text in a tool's result, except an image's data and the words that give it its shape."""
    if isinstance(value, dict):
        return {
            key: part if key in ("base64", "type") else map_texts(part, change) for key, part in value.items()
        }
    if isinstance(value, list):
        return [map_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value

"""JSON for the hook: the standard library's C codec, without the regular expressions that `json` loads."""

from _json import encode_basestring_ascii, make_scanner

from guard.hints import Json

quote = encode_basestring_ascii


class _Options:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def load_object(data: bytes) -> Json | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        text = data.decode().removeprefix("\ufeff").strip()
        value, end = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
    except Exception:  # without `json` loaded, the kind of error differs between Python versions
        return None
    return value if isinstance(value, dict) and end == len(text) else None


def dump_strings(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{quote(name)}: {quote(value)}" for name, value in fields.items()) + "}"

"""The JSON of checkpoints and watches. To import `json` would cost each hook half of Python's start."""

from _json import make_encoder

from guard import fastjson, paths
from guard.hints import Json


def dump(fields: Json) -> str:
    encode = make_encoder(None, vars, fastjson.quote, None, ": ", ", ", False, False, False)
    return "".join(encode(fields, 0))


def read(path: str) -> Json | None:
    """None if there is no such file, or a crash has left it unreadable."""
    return fastjson.load_object(paths.read(path) or b"")

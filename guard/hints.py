"""Names for annotations. `typing` and `collections.abc` would each add milliseconds to every hook call."""

from _collections_abc import Callable, Iterable, Iterator, Mapping, Sequence  # `os` has loaded these already

__all__ = ["Any", "Callable", "Iterable", "Iterator", "Json", "Mapping", "Sequence"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
else:
    Any = object

Json = dict[str, Any]

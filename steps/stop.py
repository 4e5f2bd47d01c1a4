"""How a stage ends when it needs a person."""

from guard.json_objects import Json


class Stop(Exception):
    """`cure` holds commands to paste, the likeliest first; with none, the cure is the same stage again.

    Of the details, `outage` lets the worker try again later, `size` is what `guard approve` would accept,
    `for_a_person` keeps an agent from going on, and `is_gate` says that nothing is wrong.
    """

    def __init__(self, state: str, reason: str, *cure: str, **details: object) -> None:
        super().__init__(reason)
        self.record: Json = {"state": state, "reason": reason, "cure": list(cure), **details}

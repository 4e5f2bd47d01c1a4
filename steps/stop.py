"""How a stage ends when it needs a person."""

from guard.util.json_objects import Json


class Stop(Exception):
    """Ends a stage. `commands` are ways to go on, the best first; by default the same stage again.

    Of the details, `outage` lets the worker try again later, `size` is what `guard approve` would accept,
    `for_a_person` keeps an agent from going on, and `is_gate` says that nothing is wrong.
    """

    def __init__(self, state: str, reason: str, *commands: str, **details: object) -> None:
        super().__init__(reason)
        self.record: Json = {"state": state, "reason": reason, "cure": list(commands), **details}

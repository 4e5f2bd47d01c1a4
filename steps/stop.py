"""How a stage ends when it needs a person."""

from guard.evidence.shapes import Stopped


class Stop(Exception):
    """Ends a stage. `commands` are ways to go on, the best first; by default the same stage again."""

    def __init__(
        self, state: str, reason: str, *commands: str, outage: bool = False, for_a_person: bool = False
    ) -> None:
        super().__init__(reason)
        self.stopped = Stopped(
            state=state, reason=reason, cure=list(commands), outage=outage, for_a_person=for_a_person
        )

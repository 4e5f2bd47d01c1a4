"""How much work one tool call may cost. Every limit is far above real use."""

from guard.errors import GuardError

LIMITS = {
    "commands": 10_000,
    "words": 150_000,
    "characters": 16_000_000,
    "file names": 500_000,
    "slow patterns": 2,
    "questions to git": 100,
}
SCRIPT_SHARE = 4  # one of a project's scripts may use a quarter of each limit
MAX_DEPTH = 40
MAX_FILE_BYTES = 400_000  # of a script or a list of names; a larger file's content counts as unknown
MAX_TEXT = 10_000  # of a string that code in another language builds
MAX_ITEMS = 1000  # of such a list, and of the lines that `read` takes one by one
# Of a list of more files than this, only the first few and those that a policy may name are followed.
MAX_FOLLOWED = 5_000
FIRST_FOLLOWED = 200


class Budget:
    """How much of each limit is left. Text is counted once when parsed and again when expanded."""

    def __init__(self) -> None:
        self.left = dict(LIMITS)
        self.reserved: dict[str, int] = {}  # for the rest of the call, while a project's script is followed

    def reserve_after_script(self) -> dict[str, int]:
        """Return how much of each limit a script that starts now must leave unused."""
        return {what: max(0, left - LIMITS[what] // SCRIPT_SHARE) for what, left in self.left.items()}

    def is_running_low(self) -> bool:
        return self.left["commands"] < LIMITS["commands"] * 0.8

    def spend(self, what: str, amount: int = 1) -> None:
        self.left[what] -= amount
        if self.left[what] < self.reserved.get(what, 0):
            raise GuardError(
                f"this comes to more than {LIMITS[what]:,} {what}, too many to judge. "
                "Split it into smaller commands."
            )


def deeper(depth: int) -> int:
    """Return the next level of nesting, or raise GuardError at the limit."""
    if depth >= MAX_DEPTH:
        raise too_deep()
    return depth + 1


def too_deep() -> GuardError:
    return GuardError(
        f"this calls itself or nests more than {MAX_DEPTH} deep, too deep to judge. "
        "Run the inner commands directly."
    )

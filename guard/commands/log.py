"""`guard log`: lists the hook's recent refusals."""

from guard.gates import log
from guard.repo import Repo
from guard.util import screen

COLUMNS = ("time", "source", "rule", "path", "message")


def run(count: int, form: str) -> int:
    rows = log.recent(Repo.here(), count)
    if form == "json":
        screen.data({"refusals": rows})
    elif rows:
        screen.table([[row.get(column, "") for column in COLUMNS] for row in rows])
    else:
        screen.say("No refusals yet.")
    return 0

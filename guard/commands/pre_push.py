"""`guard hook pre-push`: refuses a push that an agent started. An agent's own hook is in `gates/hook.py`."""

from guard import person, rules
from guard.findings import Outcome
from guard.gates import output


def run(client: str) -> int:
    if not (marker := person.agent_marker()):
        return 0
    output.as_text(Outcome([rules.agents_push(marker)], [], "Checked who is pushing."))
    return 1

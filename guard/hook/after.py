"""Every event but the one before a call: reports, masks and briefs."""

import os

from guard import state
from guard.errors import GuardError
from guard.hook import main
from guard.hook.clients import AFTER, TURN_ENDS, TURN_STARTS, Client
from guard.hook.tools import SHELLS
from guard.repo import Repo
from guard.secrets import map_texts
from guard.util.text import unique

LEAKED = "guard: this client could not mask the output, so the model saw {}. Replace that if it matters."


def reply(client: Client, repo: Repo | None) -> int:
    briefing = ""
    lines = []
    output = None
    if client.event == AFTER and (asked := state.recall(f"{client.call}.yes")):
        from guard.hook import ask

        lines += ask.finish(client, asked["grant"])
    if client.event not in (AFTER, TURN_ENDS) or client.tool == "ExitPlanMode":
        from guard.hook import session

        briefing = session.news(client, repo)
    if notes := _ended_watches(client):
        from guard.hook import watch

        if repo:
            watch.keep_git_hooks(repo)
        for note in notes:
            lines += watch.end(repo, note)
    if client.is_unmasked():
        output, said = _mask(client, repo)
        lines += said
    if lines or briefing or output is not None:
        client.tell("\n".join(unique(lines)), briefing, output)
    return 0


def _mask(client: Client, repo: Repo | None) -> tuple[object, list[str]]:
    """The output that takes the call's place, if any, and what must be said of it."""
    from guard.secrets.masker import Masker

    try:
        masker = Masker(repo or main.project(os.environ.get("CLAUDE_PROJECT_DIR", client.cwd)))
        masked = map_texts(client.output(), masker.mask)
    except GuardError as error:  # the call may have damaged the repository, and what it lost must be told
        return main.withheld(client), [f"guard could not mask this output: {error}"]
    if masker.seen and not client.masks:
        return None, [LEAKED.format(", ".join(masker.seen))]
    return masked if masker.seen else None, []


def _ended_watches(client: Client) -> list[str]:
    """The note of this call or, at a turn's end, those of the commands whose end was not seen."""
    folder = f"{state.folder()}/calls"
    if not state.make(folder):  # with no notes at all, each command counts as watched
        return [client.call] if client.event == AFTER and client.tool in SHELLS else []
    every = [f"calls/{name}" for name in os.listdir(folder)]
    notes = [name for name in every if name.startswith(f"{client.notes}.")]
    if client.event == TURN_STARTS:  # the person said no, or interrupted the call
        for name in notes:
            state.forget(name)
    if client.event == TURN_ENDS:
        return [name for name in notes if not name.endswith(".yes")]
    return [client.call] if client.event == AFTER and client.call in notes and not client.goes_on() else []

"""Every event but the one before a call: reports, masks and briefs."""

import os

from guard import state
from guard.hook import main
from guard.hook.clients import AFTER, TURN_ENDS, TURN_STARTS, Client
from guard.hook.tools import SHELLS
from guard.repo import Repo
from guard.util.text import unique


def reply(client: Client, repo: Repo | None) -> int:
    briefing = ""
    lines = []
    if os.path.exists(f"{state.folder()}/{client.call}.yes") and client.event == AFTER:
        from guard.hook import ask

        lines += ask.finish(client)
    if client.event not in (AFTER, TURN_ENDS) or client.tool == "ExitPlanMode":
        from guard.hook import session

        briefing = session.news(client, repo)
    lines += _report(client, repo)
    output = None
    if client.event == AFTER and not main.is_masked(client):
        output, leaked = _mask(client, repo)
        lines += leaked
    if lines or briefing or output is not None:
        client.tell("\n".join(unique(lines)), briefing, output)
    return 0


def _report(client: Client, repo: Repo | None) -> list[str]:
    """End the watch of this call or, at a turn's end, those of the commands whose end was not seen."""
    folder = f"{state.folder()}/calls"
    is_usable = state.make(folder)
    notes = [f"calls/{name}" for name in os.listdir(folder)] if is_usable else []
    notes = [name for name in notes if name.startswith(f"{client.notes}.") and not name.endswith(".yes")]
    if client.event == TURN_STARTS:  # the person said no, or interrupted the call
        for name in notes:
            state.forget(name)
    if client.event == AFTER:
        is_watched = client.call in notes or (client.tool in SHELLS and not is_usable)
        notes = [client.call] if is_watched and not client.goes_on() else []
    if not notes or client.event not in (AFTER, TURN_ENDS):
        return []
    from guard.hook import watch

    if repo:
        watch.keep_git_hooks(repo)
    return [row for note in notes for row in watch.end(repo, note)]


def _mask(client: Client, repo: Repo | None) -> tuple[object, list[str]]:
    """The call's output with its secrets masked, if it has any; or a line that says which got through."""
    from guard.secrets.masker import Masker

    masker = Masker(repo or main.project(os.environ.get("CLAUDE_PROJECT_DIR", client.cwd)))
    output = masker.mask_all(client.output())
    if not masker.seen or client.masks:
        return output if masker.seen else None, []
    return None, [
        f"guard: this output showed a secret to the model: {', '.join(masker.seen)}. Replace it if that matters; `guard doctor` says what this client can mask."
    ]

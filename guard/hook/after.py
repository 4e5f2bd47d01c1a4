"""Every event but the one before a call: reports, masks and briefs."""

import os

from guard import state
from guard.hook import main
from guard.hook.clients import AFTER, SETTINGS_CHANGE, TURN_ENDS, TURN_STARTS, Client
from guard.hook.tools import SHELLS
from guard.repo import Repo


def reply(client: Client, repo: Repo | None) -> int:
    briefing = ""
    lines = []
    if os.path.exists(f"{state.folder()}/{client.call}.yes") and client.event == AFTER:
        from guard.hook import ask

        lines += ask.finish(client)
    if client.event not in (AFTER, TURN_ENDS) or client.tool == "ExitPlanMode":
        from guard.hook import session

        if client.event == SETTINGS_CHANGE:
            return session.check_settings(client, repo)
        briefing = session.news(client, repo)
    lines += _report(client, repo)
    output = None
    if client.event == AFTER and not main.is_masked(client):
        output, leaked = _mask(client, repo)
        lines += leaked
    if lines or briefing or output is not None:
        client.tell("\n".join(dict.fromkeys(lines)), briefing, output)
    return 0


def _report(client: Client, repo: Repo | None) -> list[str]:
    """End the watch of this call or, between turns, those of the commands whose end was not seen."""
    folder = f"{state.folder()}/calls"
    is_usable = state.make(folder)
    own = [f"calls/{name}" for name in os.listdir(folder)] if is_usable else []
    own = [name for name in own if name.startswith(f"{client.notes}.") and not name.endswith(".yes")]
    background = [name for name in own if name.endswith(".background")]
    if client.event == AFTER:
        notes = [client.call] if client.call in own or (client.tool in SHELLS and not is_usable) else []
    elif client.event == TURN_ENDS:
        notes = own
    else:
        notes = background if client.event == TURN_STARTS else []
        for name in set(own) - set(background) if client.event == TURN_STARTS else ():
            state.forget(name)  # the person said no, or interrupted the call
    if not notes:
        return []
    from guard.hook import watch

    lines = [row for note in notes for row in watch.end(client, repo, note)]
    if repo:
        watch.keep_git_hooks(repo)
    return lines


def _mask(client: Client, repo: Repo | None) -> tuple[object, list[str]]:
    """The call's output with its secrets masked, if it has any; or a line that says which got through."""
    from guard.secrets.masker import Masker

    masker = Masker(repo or main.project(os.environ.get("CLAUDE_PROJECT_DIR", client.cwd)))
    output = masker.mask_all(client.output())
    if not masker.seen or client.masks:
        return output if masker.seen else None, []
    cure = "Replace it if that matters; `guard doctor` says what this client can mask."
    return None, [f"guard: this output showed a secret to the model: {', '.join(masker.seen)}. {cure}"]

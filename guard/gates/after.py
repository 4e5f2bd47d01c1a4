"""After a shell call: compares each work tree that is being watched with its checkpoint."""

import os

from guard.clients import TURN_ENDS, Event
from guard.errors import GuardError, describe
from guard.gates.cache import usable_policy
from guard.keep import checkpoints, worktree
from guard.keep.store import Store
from guard.observe import changes
from guard.observe.calls import Calls, Watch
from guard.observe.comparison import Comparison
from guard.repo import Repo
from guard.text import line


def report(event: Event) -> str:
    """The text for the agent and the person, or nothing if all is well."""
    if not (open_calls := Calls.of_session()):
        return ""
    lines = []
    for key in dict.fromkeys([event.call_id or event.session, event.session]):
        if not (watch := open_calls.load(key)):
            continue
        open_calls.remove(key)
        for root, (checkpoint_id, since) in watch.checkpoints.items():
            repo = Repo(root)
            if checkpoint := Store(repo).load(checkpoint_id):  # a worktree may have been removed
                lines += Comparison(repo, usable_policy(repo), checkpoint, since, event.cwd).lines(
                    watch.judged
                )
        watch.running = [call for call in watch.running if call != event.call_id]
        if watch.running and (event.kind != TURN_ENDS or event.in_background):
            try:
                open_calls.save(key, _from_now_on(watch))
            except (OSError, GuardError) as error:
                lines.append(f"guard can no longer see what background commands change: {describe(error)}")
    return "\n".join(dict.fromkeys(map(line, lines)))


def _from_now_on(watch: Watch) -> Watch:
    """A watch of the commands that still run, which reports nothing twice."""
    taken = {}
    for repo in map(Repo, filter(os.path.isdir, watch.checkpoints)):
        policy, since = usable_policy(repo), changes.clock(repo)
        work = worktree.read(repo.root, policy)
        taken[repo.root] = checkpoints.take(repo, policy, work, "a background command").id, since
    return Watch(taken, list(dict.fromkeys(watch.running)), watch.judged)

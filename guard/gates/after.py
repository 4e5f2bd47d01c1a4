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
from guard.util.text import line


def report(event: Event) -> list[str]:
    """The lines for the agent and the person, or none if all is well."""
    if not (open_calls := Calls.of_session()):
        return []
    lines = []
    # Two watches may be open: this call's own, and the one that the session's background commands share.
    for key in dict.fromkeys([event.call_id or event.session, event.session]):
        if not (watch := open_calls.load(key)):
            continue
        open_calls.remove(key)
        lines += _compare(watch, event.cwd)
        watch.running = [call for call in watch.running if call != event.call_id]
        is_all_over = event.kind == TURN_ENDS and not event.in_background
        if watch.running and not is_all_over:
            try:
                open_calls.save(key, _renewed(watch))
            except (OSError, GuardError) as error:
                lines.append(f"guard can no longer see what background commands change: {describe(error)}")
    return list(dict.fromkeys(map(line, lines)))


def _compare(watch: Watch, cwd: str) -> list[str]:
    lines = []
    for root, (checkpoint_id, since) in watch.checkpoints.items():
        repo = Repo(root)
        if checkpoint := Store(repo).load(checkpoint_id):  # the work tree may have been removed
            comparison = Comparison(repo, usable_policy(repo), checkpoint, since, cwd)
            lines += comparison.lines(watch.report_strays)
    return lines


def _renewed(watch: Watch) -> Watch:
    """The same watch with new checkpoints, so that nothing is reported twice."""
    baselines = {}
    for repo in map(Repo, filter(os.path.isdir, watch.checkpoints)):
        policy = usable_policy(repo)
        since = changes.clock(repo)
        checkpoint = checkpoints.take(repo, policy, worktree.read(repo.root, policy), "a background command")
        baselines[repo.root] = (checkpoint.id, since)
    return Watch(baselines, list(dict.fromkeys(watch.running)), watch.report_strays)

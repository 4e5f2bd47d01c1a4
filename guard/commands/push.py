"""`guard push`: shows unpushed commits with their findings, and pushes them on a person's word."""

import shlex

from guard import git, layout, person, screen
from guard.errors import Declined, GuardError
from guard.evidence import base, registry, written
from guard.gates import ci, output
from guard.repo import Repo
from guard.text import line


def run(task_id: str | None) -> int:
    repo = Repo.here()
    if task_id:
        task = registry.find(repo, task_id)
        _push(task.repo, task.state.branch, task.state.push_to)
    else:
        _push(repo, repo.branch(), "")
    return 0


def _push(repo: Repo, branch: str, onto: str) -> None:
    """Push a branch under its own name or `onto` a pull request's, never by force."""
    person.require("`guard push`")
    ref = f"refs/heads/{branch}"
    if not (head := git.commit(repo.root, ref)):
        raise GuardError("there is no branch with commits to push. Run `git switch -c NAME` and commit.")
    remote = git.remote_for(repo.root, onto or branch)
    if git.commit(repo.root, f"refs/remotes/{remote}/{onto or branch}") == head:
        screen.say(f"{remote} already has all of {branch}.")
        return
    _require_real_records(repo, head, remote)
    _show_unpushed(repo, head, remote)
    refspec = f"{branch}:{onto}" if onto else branch
    person.confirm(f"Push {line(refspec)} to {line(remote)}?")
    if git.commit(repo.root, ref) != head:
        raise Declined(f"{branch} moved while you were asked. Run `guard push` again.")
    if not git.push(repo.root, remote, f"{ref}:refs/heads/{onto or branch}"):
        again = shlex.join(["git", "push", "--force-with-lease", remote, refspec])
        raise GuardError(f"git could not push. After a rebase or an amend, push with `{again}`.")


def _require_real_records(repo: Repo, head: str, remote: str) -> None:
    """A commit that was made here vouches for no record, since a program may have skipped the hook."""
    edits = git.edits_by_commit(repo.root, head, "--not", f"--remotes={remote}", within=[".ai"])
    names = sorted({edit.path for edit in edits if layout.is_record(edit.path)})
    contents = git.contents(repo.root, git.versions_of(repo.root, head, names)) if names else {}
    if forged := written.forged(repo, contents, distrusted=git.made_here(repo.root, 0)):
        cure = "Run its stage again and commit the result or, if you vouch for it, use `git push`."
        raise Declined(f"no step wrote {', '.join(forged)}. {cure}")


def _show_unpushed(repo: Repo, head: str, remote: str) -> None:
    commits = git.unpushed(repo.root, head, remote)
    screen.section("Unpushed commits", commits)
    try:
        fork = base.merge_bases(repo, base.require_base(repo, None), head)[0]
        if commits:  # with nothing but its own base, this is a first push
            screen.say(git.diffstat(repo.root, git.empty_tree(repo.root) if fork == head else fork, head))
        output.as_text(ci.check_range(repo, None, require_task=False, head=head))
    except GuardError as error:  # the decision stays the person's
        screen.say(f"Not checked: {line(str(error))}", "note")
    if git.uncommitted(repo.root):
        screen.say("Uncommitted changes stay behind.", "note")

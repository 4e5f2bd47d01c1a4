"""`guard push`: shows unpushed commits with their findings, and pushes them on a person's word."""

import shlex

from guard import layout, person
from guard.commands import pull_request
from guard.errors import Declined, GuardError
from guard.evidence import base, registry, written
from guard.evidence.binding import Binding
from guard.gates import ci, output
from guard.repo import Repo
from guard.util import git, screen
from guard.util.text import line


def run(task_id: str | None, pr: bool) -> int:
    repo = Repo.here()
    person.require("`guard push`")
    if task_id:
        task = registry.find(repo, task_id)
        here = task.id in Binding(task.repo).tasks
        _push(task.repo, task.repo.branch() if here else task.state.branch, task.state.push_to, pr)
    else:
        _push(repo, repo.branch(), "", pr)
    return 0


def _push(repo: Repo, branch: str, onto: str, pr: bool) -> None:
    """Push a branch under its own name or `onto` a pull request's, never by force."""
    ref = f"refs/heads/{branch}"
    name = onto or branch
    if not (head := git.commit(repo.root, ref)):
        raise GuardError("there is no branch with commits to push. Run `git switch -c NAME` and commit.")
    remote = git.remote_for(repo.root, name)
    if git.commit(repo.root, f"refs/remotes/{remote}/{name}") == head and not pr:
        screen.say(f"{remote} already has all of {branch}.")
        return
    draft = pull_request.draft(repo, name, head) if pr else None
    _require_real_records(repo, head, remote)
    granted = _show_unpushed(repo, head, remote)
    if draft:
        granted.append(f"Then open or update its pull request into {draft.base}: {draft.title}")
        screen.say(granted[-1])
    refspec = f"{branch}:{onto}" if onto else branch
    person.confirm(f"Push {line(refspec)} to {line(remote)}?", granted, [head, git.remote_urls(repo.root)])
    if git.commit(repo.root, ref) != head:
        raise Declined(f"{branch} moved while you were asked. Run `guard push` again.")
    if not git.push(repo.root, remote, f"{ref}:refs/heads/{name}"):
        again = shlex.join(["git", "push", "--force-with-lease", remote, refspec])
        raise GuardError(f"git could not push. After a rebase or an amend, push with `{again}`.")
    if draft:
        screen.say(pull_request.publish(repo, remote, name, draft), "good")
    _follow_branch(repo)


def _follow_branch(repo: Repo) -> None:
    """Bind a task to the new branch that took it along, if no stage has done so yet."""
    task = registry.lookup(repo, Binding(repo).bound() or "")
    if task and task.state.branch != task.repo.branch():
        with task.locked():
            task.bind()


def _require_real_records(repo: Repo, head: str, remote: str) -> None:
    """Raise if an unpushed record was written by no stage. A program may have skipped the commit hook."""
    edits = git.edits_by_commit(repo.root, head, "--not", f"--remotes={remote}", within=[".ai"])
    names = sorted({edit.path for edit in edits if layout.is_record(edit.path)})
    contents = git.contents(repo.root, git.versions(repo.root, head, *names)) if names else {}
    if forged := written.forged(repo, contents, distrusted=git.made_here(repo.root, 0)):
        cure = "Run its stage again and commit the result or, if you vouch for it, use `git push`."
        raise Declined(f"no stage wrote {', '.join(forged)}. {cure}")


def _show_unpushed(repo: Repo, head: str, remote: str) -> list[str]:
    """Show the unpushed commits and their findings, and return a summary for a dialog."""
    commits = git.unpushed(repo.root, head, remote)
    screen.section("Unpushed commits", commits)
    short = [f"{len(commits)} new commit(s)."]
    try:
        fork = base.merge_bases(repo, base.require_base(repo, None), head)[0]
        start = git.empty_tree(repo.root) if fork == head else fork  # with nothing but its base, a first push
        if commits:
            screen.say(git.diffstat(repo.root, start, head))
            size = git.size(repo.root, start, head, ".", f":(exclude){layout.TASKS}")
            short[0] += f" {size or 'No file changed'}."
        outcome = ci.check_range(repo, None, require_task=False, head=head)
        output.as_text(outcome)
        rules = sorted({each.rule for each in outcome.findings + outcome.notices})
        short.append(
            f"guard check: {len(outcome.findings)} finding(s){''.join(f', {rule}' for rule in rules)}."
        )
    except GuardError as error:  # the decision stays the person's
        screen.say(f"Not checked: {line(str(error))}", "note")
        short.append("guard check could not judge it.")
    if git.uncommitted(repo.root):
        short.append("Uncommitted changes stay behind.")
        screen.say(short[-1], "note")
    return short

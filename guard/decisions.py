"""A person's decisions: approve, allow, waive and push. Each shows what is at stake, asks, then records."""

import shlex

from guard import documents, git, paths, person, screen
from guard.errors import Declined, GuardError
from guard.evidence import base, records, signing, verdict
from guard.evidence import task as tasks
from guard.evidence.change import Change, allowance_path
from guard.evidence.task import Task
from guard.gates import ci, output
from guard.git import ABSENT, Edit
from guard.hints import Json
from guard.policy import Scope
from guard.repo import Repo
from guard.settings import Settings
from guard.text import line


def approve(task: Task, add: list[str]) -> None:
    """Record the plan's hash and a copy of its scope, bind the branch to it, and start a new count."""
    person.require("`guard approve`")
    with task.locked():
        task.reopen()
        if not (plan := task.records.get("plan.json")):
            raise Declined(f"task {task.id} has no plan yet. Run `guard-steps plan {task.id}`.")
        earlier = task.records.get("plan-approved")
        kept = earlier["added"] if earlier and earlier["plan"] == documents.digest(plan) else []
        added = list(dict.fromkeys(kept + add))
        policy = task.settings.policy()
        drafts = [entry for entry in plan["files_to_edit"] + added if policy.wholly_protects(entry)]
        scope = records.scope_of(plan) | {"added": added, "drafts": drafts}
        approval = {"kind": "approval", "plan": documents.digest(plan), "risk": task.records.risk(), **scope}
        _show_plan(task, plan, approval)
        person.confirm("Approve this plan?")
        _record(task, "plan-approved", approval)
        task.bind(scope)
        state = task.state
        state.approved_size = (state.stop or {}).get("size", state.approved_size)
        state.feedback, state.draft = "", None
        state.rounds, state.approved_at_run = 0, len(state.runs)
        state.resume("reviewing" if state.implemented else "implementing")
        task.save()


def _show_plan(task: Task, plan: Json, approval: Json) -> None:
    """A model's prose comes first, so that however long it is, the scope stands next to the question."""
    screen.section("Task", [task.records.header()["goal"]])
    screen.section("Summary", [plan["summary"]])
    screen.section("Steps", plan["steps"])
    screen.section("Tests", plan["tests"])
    screen.section("The planner is uncertain of", plan["uncertain"])
    screen.section("The plan's reviewer still objects", verdict.plan_objections(task.records))
    screen.section(
        "The implementer is uncertain of", task.records.working("implementation.json").get("uncertain", [])
    )
    if task.state.stop:
        screen.section("Stopped because", [task.state.stop["reason"]])
    screen.section("Must not change", map(line, approval["do_not_edit"]))
    entries = approval["files_to_edit"] + approval["added"]
    screen.section("May change", map(line, entries or ["(nothing)"]))
    screen.section("PROTECTED: may be drafted; committing takes `guard allow`", map(line, approval["drafts"]))
    # A long list can push an entry off the screen, so its size and its reach are told again.
    if Scope(task.id, approval).covers("\0/\0", task.settings.policy()):
        screen.say("This plan may change files anywhere in the project.", "note")
    size = f"{len(entries)} path(s) or pattern(s)"
    screen.say(f"Task {task.id}, risk {approval['risk']}, {size}, binding the branch {task.repo.branch()}.")


def waive(task: Task, kind: str, reason: str) -> None:
    """Stand in for the review or the test result, for the present content only."""
    person.require("`guard waive`")
    if not reason.strip():
        raise GuardError("a waiver needs a reason. Give one with --reason TEXT.")
    with task.locked():
        if fault := verdict.approval_fault(task.records, task.settings):
            raise Declined(f"task {task.id} {fault}. Run `guard approve {task.id}` first.")
        change = task.change()
        if not change.edits:
            raise Declined(f"task {task.id} has changed nothing, so there is nothing to waive.")
        _show_set_aside(task, kind, change)
        screen.section("Your reason", [reason])
        content = {"plan": task.records.plan_hash(), "change": change.digest, "tree": change.tree_digest}
        person.confirm(f"Waive the {kind} for exactly this content?")
        _record(task, f"{kind}-waived", {"kind": kind, "reason": reason, **content})
        if not task.state.closed:
            task.state.implemented, task.state.fixing = True, None
            task.state.resume("testing" if kind == "review" else "final_review")
            task.save()


def _show_set_aside(task: Task, kind: str, change: Change) -> None:
    if kind == "review":
        standing = verdict.review_standing(task.records, change)
        review = task.records.get("review.json") or {}
        screen.section(
            "Issues", (f"{each['severity']}: {each['problem']}" for each in review.get("issues", []))
        )
        screen.section("Policy violations", review.get("policy_violations", []))
    else:
        standing = verdict.tests_standing(task.records, change, task.settings)
        checks = (task.records.get("test-result.json") or {}).get("checks", [])
        screen.section(
            "Failed", (f"{each['name']}: {each['command']}" for each in checks if each["exit_code"] != 0)
        )
    screen.section("Changed", (line(edit.path) for edit in change.edits))
    screen.say(f"Setting aside the {kind} of task {task.id}: {standing}.")


def _record(task: Task, name: str, fields: Json) -> None:
    decision = task.stamp() | {"time": records.now()} | fields
    task.write(name, signing.sign(task.repo, decision, task.approvers()))
    task.state.decided_at = decision["time"]


def allow(repo: Repo, names: list[str], named_base: str | None) -> Task | None:
    """Let the work tree's exact change to these files or folders pass. Returns the task that this frees."""
    person.require("`guard allow`")
    task = tasks.current(repo)
    pinned = task.state.start if task else None
    usual = base.start_of_commit(repo, pinned)
    start = base.start_of_work(repo, pinned, named_base) if named_base else usual
    change = Change(repo, start.commit, git.snapshot(repo.root, repo.git_dir))
    settings = Settings.at(repo, start.policy, "the base")
    if not settings.exist():  # the adoption
        settings = Settings(repo.read)
    edits = list(dict.fromkeys(edit for name in names for edit in _edits_within(change, name)))
    _show_edits(change, edits, settings)
    if usual.commit != start.commit:
        edits += _for_the_commit_hook(Change(repo, usual.commit, change.tree), edits, settings)
    person.confirm("Allow exactly this change?")

    allowance = {"version": documents.FORMAT_VERSION, "kind": "allowance", "time": records.now()}
    allowance["changes"] = [edit._asdict() for edit in edits]
    name = allowance_path(allowance)
    paths.write(repo.path(name), documents.dump(signing.sign(repo, allowance, settings.approvers())))
    git.run(repo.root, "add", "--force", "--", name)
    screen.say(f"Recorded and staged {name}. Stage the change too, and commit them together.", "good")
    if not (task and task.state.stop):
        return None
    with task.locked():
        state = task.state
        going_on = "final_review" if state.state == "waiting_human" else "reviewing"
        state.resume(going_on if state.implemented else "implementing")
        task.save()
    return task


def _edits_within(change: Change, name: str) -> list[Edit]:
    if edits := [edit for edit in change.edits if name == "." or paths.relative(edit.path, name) is not None]:
        return edits
    raise GuardError(f"{name} has not changed since the merge base, or git ignores it. Edit it first.")


def _for_the_commit_hook(change: Change, edits: list[Edit], settings: Settings) -> list[Edit]:
    """The hook knows only the usual base, where the same files may have had other versions."""
    old = {edit.path: edit.old for edit in edits}
    if others := [edit for edit in change.edits if old.get(edit.path, edit.old) != edit.old]:
        screen.say("From the usual base, by which the commit hook goes, the change is:", "note")
        _show_edits(change, others, settings)
    return others


def _show_edits(change: Change, edits: list[Edit], settings: Settings) -> None:
    """A secret can only be removed, and its content is not shown."""
    secrets = settings.policy(change.repo.folds_case()).secrets
    if added := [edit.path for edit in edits if secrets.matches(edit.path) and edit.new != ABSENT]:
        cure = 'If it is none, list it under `secrets` with a leading "!".'
        raise GuardError(f"{added[0]} is a secret, which no allowance lets into a commit. {cure}")
    if shown := [f":(literal){edit.path}" for edit in edits if not secrets.matches(edit.path)]:
        screen.say(git.patch(change.repo.root, change.start, change.tree, *shown))
    names = (f"{edit.path} (removed)" if edit.new == ABSENT else edit.path for edit in edits)
    screen.section("Allowing", map(line, names))


def push(repo: Repo, branch: str, onto: str) -> None:
    """Push a branch under its own name or `onto` a pull request's, never by force."""
    person.require("`guard push`")
    ref = f"refs/heads/{branch}"
    if not (head := git.commit(repo.root, ref)):
        raise GuardError("there is no branch with commits to push. Run `git switch -c NAME` and commit.")
    remote = remote_for(repo, onto or branch)
    if git.commit(repo.root, f"refs/remotes/{remote}/{onto or branch}") == head:
        screen.say(f"{remote} already has all of {branch}.")
        return
    _show_unpushed(repo, head, remote)
    refspec = f"{branch}:{onto}" if onto else branch
    person.confirm(f"Push {line(refspec)} to {line(remote)}?")
    if git.commit(repo.root, ref) != head:
        raise Declined(f"{branch} moved while you were asked. Run `guard push` again.")
    if not git.attended(repo.root, "push", "--set-upstream", remote, f"{ref}:refs/heads/{onto or branch}"):
        again = shlex.join(["git", "push", "--force-with-lease", remote, refspec])
        raise GuardError(f"git could not push. After a rebase or an amend, push with `{again}`.")


def remote_for(repo: Repo, branch: str) -> str:
    """Where git would push a branch."""
    remotes = git.run(repo.root, "remote").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    for name in [*(git.config(repo.root, key) for key in keys), "origin"]:
        if name in remotes:
            return name
    if len(remotes) == 1:
        return remotes[0]
    raise GuardError("there is no remote to push to. Run `git remote add origin URL`.")


def _show_unpushed(repo: Repo, head: str, remote: str) -> None:
    log = git.run(repo.root, "log", "-z", "--format=%h %s", head, "--not", f"--remotes={remote}", "--")
    screen.section("Unpushed commits", git.split(log))
    try:
        fork = base.merge_bases(repo, base.require_base(repo, None), head)[0]
        if log:  # with nothing but its own base, this is a first push
            screen.say(git.diffstat(repo.root, git.empty_tree(repo.root) if fork == head else fork, head))
        output.as_text(ci.check_range(repo, None, require_task=False, head=head))
    except GuardError as error:  # the decision stays the person's
        screen.say(f"Not checked: {line(str(error))}", "note")
    if git.uncommitted(repo.root):
        screen.say("Uncommitted changes stay behind.", "note")

"""A person's decisions: approve, allow, waive and push. Each shows what is at stake, asks, then records."""

from __future__ import annotations

import json
import shlex

from guard import documents, git, paths, person, screen
from guard.documents import Json
from guard.errors import Declined, GuardError
from guard.evidence import base, records, signing, verdict
from guard.evidence import task as tasks
from guard.evidence.change import Change, allowance_path
from guard.evidence.task import Task
from guard.gates import ci, output
from guard.git import ABSENT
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
    review = json.loads(task.records.text("plan-review.json") or "{}")
    if review.get("plan") == approval["plan"] and not verdict.review_passes(review):
        objections = [issue["problem"] for issue in review["issues"]] + review["policy_violations"]
        screen.section("The plan's reviewer still objects", objections or [review["verdict"]])
    if task.state.stop:
        screen.section("Stopped because", [task.state.stop["reason"]])
    screen.section("Must not change", map(line, approval["do_not_edit"]))
    screen.section("May change", map(line, approval["files_to_edit"] + approval["added"] or ["(nothing)"]))
    screen.section("PROTECTED: may be drafted; committing takes `guard allow`", map(line, approval["drafts"]))
    screen.say(f"Task {task.id}, risk {approval['risk']}, binding the branch {task.repo.branch()}.")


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
        person.confirm(f"Waive the {kind} for exactly this content?")
        content = {"plan": task.records.plan_hash(), "change": change.digest, "tree": change.tree_digest}
        _record(task, f"{kind}-waived", {"kind": kind, "reason": reason, **content})
        if not task.state.closed:
            task.state.implemented, task.state.fixing = True, None
            task.state.resume("testing" if kind == "review" else "final_review")
            task.save()


def _show_set_aside(task: Task, kind: str, change: Change) -> None:
    if kind == "review":
        standing, review = (
            verdict.review_standing(task.records, change),
            task.records.get("review.json") or {},
        )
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
    task.write(
        name, signing.sign(task.repo, task.stamp() | {"time": records.now()} | fields, task.approvers())
    )


def allow(repo: Repo, names: list[str], named_base: str | None) -> Task | None:
    """Let the work tree's exact change to these files or folders pass. Returns the task that this frees."""
    person.require("`guard allow`")
    task = tasks.current(repo)
    start = base.start_of_work(repo, task.state.start if task else None, named_base)
    change = Change(repo, start.commit, git.snapshot(repo.root, repo.git_dir))
    settings = Settings.at(repo, start.policy, "the base")
    edits = []
    for name in names:
        within = [edit for edit in change.edits if name == "." or paths.relative(edit.path, name) is not None]
        if not within:
            raise GuardError(
                f"{name} has not changed since the merge base, or git ignores it. Edit it first."
            )
        edits += [edit for edit in within if edit not in edits]
    secrets = [edit for edit in edits if settings.policy().secrets.matches(edit.path)]
    if added := [edit.path for edit in secrets if edit.new != ABSENT]:
        cure = 'If it is none, list it under `secrets` with a leading "!".'
        raise GuardError(f"{added[0]} is a secret, which no allowance lets into a commit. {cure}")

    if shown := [f":(literal){edit.path}" for edit in edits if edit not in secrets]:
        screen.say(git.patch(repo.root, change.start, change.tree, *shown))
    screen.section("Allowing", (line(edit.path) + " (removed)" * (edit.new == ABSENT) for edit in edits))
    person.confirm("Allow exactly this change?")
    allowance = {"version": documents.FORMAT_VERSION, "kind": "allowance", "time": records.now()}
    allowance["changes"] = [edit._asdict() for edit in edits]
    approvers = (settings if settings.exist() else Settings(repo.read)).approvers()
    name = allowance_path(allowance)
    paths.write(repo.path(name), documents.dump(signing.sign(repo, allowance, approvers)))
    git.run(repo.root, "add", "--force", "--", name)
    screen.say(f"Recorded and staged {name}. Commit it with the change.", "good")
    if not (task and task.state.stop):
        return None
    with task.locked():
        task.state.resume("reviewing" if task.state.implemented else "implementing")
        task.save()
    return task


def push(repo: Repo, branch: str) -> None:
    """Push a branch under its own name, never by force."""
    person.require("`guard push`")
    if not (head := git.commit(repo.root, f"refs/heads/{branch}")):
        raise GuardError("there is no branch with commits to push. Run `git switch -c NAME` and commit.")
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remotes = git.run(repo.root, "remote").split()
    wanted = [
        *(git.config(repo.root, key) for key in keys),
        "origin",
        *(remotes if len(remotes) == 1 else []),
    ]
    if not (remote := next((name for name in wanted if name in remotes), None)):
        raise GuardError("there is no remote to push to. Run `git remote add origin URL`.")
    unpushed = (head, "--not", f"--remotes={remote}", "--")
    if git.commit(repo.root, f"refs/remotes/{remote}/{branch}") == head:
        screen.say(f"{remote} already has all of {branch}.")
        return

    screen.section(
        "Unpushed commits", git.run(repo.root, "log", "--format=%h %s", *unpushed).split("\n")[:-1]
    )
    target = base.find_base(repo)
    fork = base.merge_base(repo, target, head) if target else head
    screen.say(git.diffstat(repo.root, git.empty_tree(repo.root) if fork == head else fork, head))
    if target and git.edits(repo.root, fork, head):
        output.as_text(ci.check_range(repo, None, require_task=False, head=head))
    else:
        screen.say("Not checked: there is no base that this differs from.", "note")
    if git.run(repo.root, "--no-optional-locks", "status", "--porcelain"):
        screen.say("Uncommitted changes stay behind.", "note")
    person.confirm(f"Push {line(branch)} to {line(remote)}?")
    if git.commit(repo.root, f"refs/heads/{branch}") != head:
        raise Declined(f"{branch} moved while you were asked. Run `guard push` again.")
    if not git.attended(
        repo.root, "push", "--set-upstream", remote, f"refs/heads/{branch}:refs/heads/{branch}"
    ):
        again = shlex.join(["git", "push", "--force-with-lease", remote, branch])
        raise GuardError(f"git could not push. After a rebase or an amend, push with `{again}`.")

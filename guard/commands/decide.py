"""`approve`, `allow` and `waive`: each shows a person what they decide on, asks, and writes the record."""

from guard import person, rules
from guard.errors import Declined, GuardError
from guard.evidence import records, trees, verdict
from guard.evidence.trees import ABSENT
from guard.policy import Scope
from guard.repo import Repo
from guard.tasks import approval, history, registry, views
from guard.tasks.task import Task
from guard.util import paths, screen
from guard.util.json_objects import Json
from guard.util.text import unique


def approve(task: str | None, add: list[str]) -> int:
    """A plan or a goal that the person has edited by hand is taken over."""
    repo = Repo.here()
    found = registry.find(repo, task)
    person.require("`guard approve`")
    with found.locked():
        if found.has_landed:
            raise Declined(f"task {found.id} has landed.\nNext: {found.command('done')}")
        if found.records.is_only_for_review():
            approval.plan_the_change(found)
        is_in_force = not found.approval_fault()
        edited = list(found.edited)
        for name in edited:
            found.records.by_name[name] = records.parse(paths.content(found.file(name)), found.file(name))
        drafted = approval.draft(found, list(map(repo.name_of, add)))
        untracked = approval.untracked(found)
        granted = _show_plan(found, drafted, found.records["plan-approved"] if is_in_force else {})
        person.confirm("Approve this plan?", granted, [drafted, untracked])
        for name in edited:
            found.record(name, found.records[name])
        approval.approve(found, drafted, untracked)
        found.write_records()
        views.announce(found, views.settle(found))
    return 0


def _show_plan(task: Task, drafted: Json, in_force: Json) -> list[str]:
    """Returns what is new. The scope comes last, so that no prose pushes it away from the question."""
    plan = task.records["plan.json"]
    entries = drafted["files_to_edit"] + drafted["added"]
    screen.section("Task", unique([task.records["task.md"]["goal"], plan["summary"]]))
    screen.section("Steps", plan["steps"])
    screen.section("Phases", (phase["summary"] for phase in plan.get("phases", [])))
    screen.section("Tests", plan["tests"])
    screen.section("The planner is uncertain of", plan["uncertain"])
    if plan.get("contested"):
        objections = task.records["plan-review.json"].get("issues", [])
        screen.section("Its reviewer still objects", map(verdict.describe, objections))
    screen.section("Must not change", drafted["do_not_edit"])
    screen.section("May change", entries or ["(nothing)"])
    earlier = in_force.get("files_to_edit", []) + in_force.get("added", [])
    new = [entry for entry in entries if entry not in earlier]
    rows = approval.summary(task.repo, task.policy, [Scope(task.id, drafted), *task.scopes()], new)
    if in_force:
        rows.append("Its counts of rounds, size and cost start again.")
    screen.section("Note", rows)
    title = f"Task {task.id} on {task.repo.branch()}"
    screen.say(f"{title}: risk {drafted['risk']}, {len(entries)} path(s) or pattern(s).")
    return [f"{title} may {'also ' if in_force else ''}change: {', '.join(new) or 'nothing new'}", *rows]


def allow(typed: list[str], named_base: str | None) -> int:
    repo = Repo.here()
    names = list(map(repo.name_of, typed))
    person.require("`guard allow`")
    task = registry.current(repo)
    inspection = approval.inspect_work(repo, task, named_base)
    change = inspection.change
    # A record needs an allowance only for a value that is taken for a secret.
    every = change.edits + [edit for edit, _, _ in inspection.leaks(change.record_edits)]
    edits = []
    for name in names:
        named = [edit for edit in every if name == "." or paths.is_within(edit.path, [name])]
        if not named:
            raise GuardError(f"{name} has not changed since the merge base, or is ignored. Edit it first.")
        edits += named
    edits = sorted(set(edits))
    secrets = [edit for edit in edits if inspection.policy.secrets.matches(edit.path)]
    if added := [edit.path for edit in secrets if edit.new != ABSENT]:
        raise GuardError(f"{added[0]} is a secret, which no allowance lets into a commit. {rules.NO_SECRET}")
    if shown := [f":(literal){edit.path}" for edit in edits if edit not in secrets]:
        screen.say(inspection.masker.mask(trees.patch(repo, change.start, change.tree, "--", *shown)))
    granted = [", ".join(f"{edit.path} (removed)" if edit.new == ABSENT else edit.path for edit in edits)]
    leaks = {edit.path: words for edit, _, words in inspection.leaks(edits)}
    granted += [f"SECRET VALUE in {path}: {words}" for path, words in leaks.items()]
    screen.section("Allowing", granted)
    person.confirm("Allow exactly this change?", granted, edits)
    name = approval.allow(inspection, edits)
    screen.say(f"Recorded and staged {name}. Stage the change too, and commit them together.", "good")
    if task:
        theirs = task.journal.last("theirs").get("files", {})
        kept = theirs.keys() - {edit.path for edit in edits}
        task.journal.add("theirs", files={path: theirs[path] for path in kept})
        task.journal.add("allowed")
        task.refresh()
        views.announce(task, views.settle(task))
    return 0


def waive(kind: str, task: str | None, reason: str) -> int:
    found = registry.find(Repo.here(), task)
    person.require("`guard waive`")
    if not reason.strip():
        raise GuardError("a waiver needs a reason. Give one with --reason TEXT.")
    with found.locked():
        change = found.change
        if fault := found.approval_fault():
            raise Declined(f"task {found.id} {fault}.\nNext: {found.command('approve')}")
        if not change.edits:
            raise Declined(f"task {found.id} has changed nothing, so there is nothing to waive.")
        if kind == "review" and found.records[history.review_name(found)]:
            views.show_review(found)
        screen.section("Tests", filter(None, [found.records["test-result.json"].get("summary")]))
        screen.section("Changed", change.paths)
        waiver = found.redact({"kind": kind, "reason": reason})
        waiver |= {"plan": found.records.plan_hash(), "change": change.digest, "tree": change.tree_digest}
        about = f"Task {found.id} on {found.repo.branch()}: {change.size()}."
        granted = [about, f"Reason: {waiver['reason']}"]
        person.confirm(f"Waive the {kind} for exactly this content?", granted, waiver)
        name = history.review_name(found).removesuffix(".json") if kind == "review" else kind
        found.record(f"{name}-waived", waiver)
        found.refresh()
        views.announce(found, views.settle(found))
    return 0

"""Writes a person's approvals and allowances, however the person was asked."""

import re

from guard import git, layout, person
from guard.errors import Declined
from guard.evidence import base, records, signing, trees
from guard.evidence.change import Change, allowance_path
from guard.evidence.trees import ABSENT, Edit
from guard.gates.inspection import Inspection
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.tasks.task import Task
from guard.util import documents, paths
from guard.util.json_objects import Json
from guard.util.text import some, unique


def record_plan(task: Task, summary: str, files: list[str], **more: object) -> None:
    """Write a plan that is only a scope, without asking a planner."""
    empty: Json = {"do_not_edit": [], "steps": [], "tests": [], "uncertain": []}
    plan = {"summary": summary, "risk": task.records.risk(), "files_to_edit": files}
    task.record("plan.json", plan | empty | more)


def entries_for(names: list[str]) -> list[str]:
    """A scope of exactly these files."""
    return [re.sub(r"([*?])", r"[\1]", name) for name in names]


def plan_the_change(task: Task) -> None:
    """Make the files that have changed the plan of a task that had none. It counts once a person approves."""
    files = entries_for(task.change.paths)
    if files != task.records["plan.json"].get("files_to_edit"):
        record_plan(task, task.records["task.md"]["goal"], files, unplanned=True)


def draft(task: Task, add: list[str]) -> Json:
    """An unsigned approval: the plan's hash and scope, and the paths that a person has added."""
    plan, earlier = task.records["plan.json"], task.records["plan-approved"]
    if not plan:
        raise Declined(f"task {task.id} has no plan yet.\nNext: {task.command('plan')}")
    if earlier.get("plan") == task.records.plan_hash():
        add = earlier["added"] + add
    return {
        "kind": "approval",
        "plan": task.records.plan_hash(),
        "risk": task.records.risk(),
        "files_to_edit": plan["files_to_edit"],
        "do_not_edit": plan["do_not_edit"],
        "added": unique(add),
        "drafts": list(filter(task.policy.wholly_protects, plan["files_to_edit"] + add)),
    }


def _strays(repo: Repo) -> list[str]:
    """The untracked files that may be the person's. What `guard init` has just written is the project's."""
    names = trees.untracked(repo)
    adopted = layout.ADOPTION if any(name.startswith(layout.POLICIES) for name in names) else ()
    return [name.removesuffix("/") for name in names if not name.startswith((".ai/", *adopted))]


def untracked(task: Task) -> dict[str, str]:
    """The untracked files that no record or allowance accounts for, with their versions."""
    names = set(_strays(task.repo))
    if not names:
        return {}
    change = Change(task.repo, task.start.commit, trees.of_work_tree(task.repo))
    names -= {edit["path"] for each in change.allowances().values() for edit in each["changes"]}
    return {edit.path: edit.new for edit in change.edits if edit.path in names and edit.old == ABSENT}


def summary(repo: Repo, policy: Policy, scopes: list[Scope], new: list[str]) -> list[str]:
    """What a person must know of an approval, besides the `new` entries of the first scope."""
    theirs = [name for name in _strays(repo) if not any(each.covers(name, policy) for each in scopes)]
    rows = {
        "PROTECTED, and may be drafted": ", ".join(filter(policy.wholly_protects, new)),
        "Untracked and outside the plan, so taken for yours and left out": some(theirs, 40),
        "That reaches": "any file in the project" if scopes[0].covers_any_file(policy) else "",
    }
    return [f"{title}: {text}" for title, text in rows.items() if text]


def approve(task: Task, approval: Json, theirs: dict[str, str]) -> None:
    """Write the approval, bind the branch to its scope, and start every count again."""
    task.reopen()
    task.record("plan-approved", approval)
    task.journal.add("theirs", files=theirs)
    task.refresh()
    task.journal.add("approved", tree=task.change.tree)
    task.bind()
    person.remember_environment(task.repo)


def widen(task: Task, names: list[str]) -> None:
    """Add paths to the approval that is in force, and change nothing else."""
    earlier = task.records["plan-approved"] or draft(task, [])
    unsigned = {key: value for key, value in earlier.items() if key not in ("signature", "origin")}
    task.record("plan-approved", unsigned | {"added": unique(earlier["added"] + names)})
    task.bind()


def inspect_work(repo: Repo, task: Task | None, named_base: str | None = None) -> Inspection:
    """All that the work tree holds beyond the base, as an allowance is measured."""
    start = task.start if task and not named_base else base.start_of_work(repo, base.find(repo, named_base))
    return Inspection(Change(repo, start.commit, trees.of_work_tree(repo)), start.policy, "the base")


def allow(inspection: Inspection, edits: list[Edit]) -> str:
    """Write and stage the record that lets exactly these edits pass. Returns its path."""
    repo = inspection.repo
    allowance: Json = {"version": documents.FORMAT_VERSION, "kind": "allowance", "time": records.now()}
    allowance["changes"] = [edit._asdict() for edit in edits]
    name = allowance_path(allowance)
    paths.write(repo.path(name), documents.dump(signing.sign(repo, allowance, inspection.approvers)))
    git.run(repo, "add", "--force", "--", name)
    return name

"""Git's pre-commit and commit-msg hooks."""

import os

from guard import git, layout
from guard.evidence import base, trees
from guard.evidence.change import Change
from guard.evidence.records import parse
from guard.evidence.trees import ABSENT, Edit
from guard.gates.inspection import Inspection
from guard.repo import Repo
from guard.rules import Finding
from guard.secrets.masker import Masker
from guard.tasks import branches, registry
from guard.tasks.journal import Journal
from guard.tasks.task import is_on_a_remote
from guard.util import paths
from guard.util.text import unique


def check_staged(repo: Repo) -> Inspection:
    """Judge what is staged, by the policy of HEAD. `git commit -a` stages into an index of its own."""
    index = os.path.abspath(os.environ.get("GIT_INDEX_FILE") or f"{repo.git_dir}/index")
    tree = git.run(repo, "write-tree", GIT_INDEX_FILE=index)
    task = registry.current(repo)
    start = task.start if task else base.start_of_work(repo, base.find(repo))
    staged = Change(repo, git.commit(repo, "HEAD") or start.commit, tree)
    whole = Change(repo, start.commit, tree)
    inspection = Inspection(whole, staged.start, "HEAD", start.policy)
    touched = {edit.path for edit in staged.edits + staged.record_edits}
    if os.path.exists(f"{repo.git_dir}/MERGE_HEAD"):  # what the other side brings was judged when committed
        touched &= {edit.path for edit in trees.edits(repo, "MERGE_HEAD", tree)}
    on_branch = whole.tasks()
    scopes = branches.scopes(repo)
    if scopes or (
        task and task.journal.last("bound")
    ):  # a task that was made on the base branch has come along
        scopes += [each.scope() for each in on_branch if not inspection.approval_fault(each)]
    inspection.judge([edit for edit in whole.edits if edit.path in touched], scopes)
    records = [edit for edit in whole.record_edits if edit.path in touched]
    inspection.judge_values(records)
    inspection.findings += [] if repo.is_merging() else forged(repo, records)
    inspection.require_usable_policy()
    names = ", ".join(unique(scope.task for scope in scopes))
    plans = f"Plan checked: {names}." if names else "No task was checked."
    inspection.summary = f"Checked {len(touched.intersection(staged.paths))} staged path(s). {plans}"
    return inspection


def forged(repo: Repo, edits: list[Edit]) -> list[Finding]:
    """The records of this clone's tasks that are in no journal, and that came from no other clone."""
    edits = [
        edit for edit in edits if layout.task_file(edit.path)[1] in layout.RECORDS and edit.new != ABSENT
    ]
    contents = trees.blobs(repo, [edit.new for edit in edits])
    found = []
    for edit in edits:
        task, name = layout.task_file(edit.path)
        journals = [Journal(repo, each) for each in (task, *(n for n in branches.tasks_of(repo) if "@" in n))]
        is_known = any(
            each.last("record", name=name, record=parse(contents[edit.new], edit.path)) for each in journals
        )
        if (
            journals[0].last("made")
            and not is_known
            and not is_on_a_remote(repo, edit.path, edit.new.split()[1])
        ):
            found.append(
                Finding(
                    "evidence",
                    edit.path,
                    f"no stage wrote this record as it is now. `guard run {task}` writes it again; `guard approve {task}` takes over a plan that a person edited.",
                )
            )
    return found


def check_message(repo: Repo, file: str) -> list[Finding]:
    message = paths.text(file).partition("# ------------------------ >8")[
        0
    ]  # below that, `-v` shows the diff
    origin = Masker(repo).first_certain(message)
    return [Finding("secret", "", f"the commit message holds {origin}. Take it out.")] if origin else []

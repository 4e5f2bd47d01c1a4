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

SCISSORS = "# ------------------------ >8"  # below this, `git commit -v` shows the diff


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
    scopes = branches.scopes(repo)
    # A task that was made on the base branch has come along to this one, which does not list it yet.
    if not scopes and task and task.journal.last("bound") and not task.has_landed:
        scopes = [each.scope() for each in whole.tasks() if not inspection.approval_fault(each)]
    edits = [edit for edit in whole.edits if edit.path in touched]
    # `guard allow --base` measures from a base that only CI is told of, so here the new content decides.
    allowed = {(edit.path, edit.new) for edit in inspection.allowed}
    inspection.allowed += [edit for edit in edits if (edit.path, edit.new) in allowed]
    inspection.judge(edits, scopes)
    records = [edit for edit in whole.record_edits if edit.path in touched]
    inspection.judge_values(records)
    if not repo.is_merging():
        inspection.findings += forged(repo, records)
    inspection.require_usable_policy()
    names = ", ".join(unique(scope.task for scope in scopes))
    plans = f"Plan checked: {names}." if names else "No task was checked."
    inspection.summary = f"Checked {len(touched.intersection(staged.paths))} staged path(s). {plans}"
    return inspection


def forged(repo: Repo, edits: list[Edit]) -> list[Finding]:
    """The records of this clone's tasks that are in no journal, and that came from no other clone."""
    contents = trees.blobs(repo, [edit.new for edit in edits])
    names = {name.partition("@")[0]: name for name in branches.tasks_of(repo)}  # an attempt is TASK@PROVIDER
    found = []
    for path, _, new in edits:
        task, name = layout.task_file(path)
        if name not in layout.RECORDS or new == ABSENT:
            continue
        journal = Journal(repo, names.get(task, task))
        is_known = journal.last("record", name=name, record=parse(contents[new], path))
        if journal.last("made") and not is_known and not is_on_a_remote(repo, path, new.split()[1]):
            message = (
                f"no stage wrote this record as it is now. `guard run {task}` writes it again; "
                f"`guard approve {task}` takes over a plan that a person edited."
            )
            found.append(Finding("evidence", path, message))
    return found


def check_message(repo: Repo, file: str) -> list[Finding]:
    message = paths.text(file).partition(SCISSORS)[0]
    origin = Masker(repo).first_certain(message)
    return [Finding("secret", "", f"the commit message holds {origin}. Take it out.")] if origin else []

"""Opens what 0.1 and 0.2 stored. Policies and records have not changed, and need nothing here."""

import glob
import os
from urllib.parse import unquote

from guard import git, layout
from guard.errors import GuardError
from guard.evidence import verdict
from guard.evidence.records import Records
from guard.repo import Repo
from guard.snapshots import store
from guard.snapshots.store import ABSENT, Snapshot
from guard.tasks.journal import Journal
from guard.util import documents, paths
from guard.util.json_objects import Json


def branches(repo: Repo) -> None:
    """Once for a clone: give each task a journal, and each branch its tasks, which a file used to list."""
    main = Repo(repo.main_root())
    for file in glob.glob(f"{layout.TASKS}/*/state.json", root_dir=main.root):
        _start_journal(main, layout.task_file(file)[0])
    folder = f"{repo.store}/branches"
    for file in glob.glob("*.json", root_dir=folder):
        stored = documents.load(f"{folder}/{file}")
        if branch := _heir(repo, unquote(file.removesuffix(".json")), stored.get("created")):
            for task, scope in stored.get("tasks", {}).items():
                _bind(repo, branch, task, scope)
    os.rename(folder, f"{folder}.{os.urandom(2).hex()}.old")


def _start_journal(repo: Repo, task: str) -> None:
    """Do so before a command overwrites state.json, which stays behind when the records' branch is left."""
    made = Journal(repo, task)
    try:
        made.entries += [] if made.last("made") else journal(repo, task)
    except GuardError:  # a broken record stops only the commands for its own task
        return
    made.save()


def _heir(repo: Repo, name: str, creation: str | None) -> str:
    """The branch whose reflog starts with `creation`. It may have been renamed, or deleted and made anew."""
    for branch in git.run(repo, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split():
        log = paths.text(f"{repo.common_dir}/logs/refs/heads/{branch}")
        is_same = log.startswith(creation or "") or "Created from" not in log  # a reflog expires
        if is_same and (branch == name or f"renamed refs/heads/{name} " in log):
            return branch
    return ""


def _bind(repo: Repo, branch: str, task: str, scope: Json | None) -> None:
    """The branch guard/TASK-PROVIDER held an attempt."""
    attempt = branch.partition(f"guard/{task}-")[2]
    name = f"{task}@{attempt}" if attempt else task
    git.run(repo, "config", "--local", "--replace-all", f"branch.{branch}.guardTask", name, f"^{name}$")
    if scope:
        scopes = scope.pop("beside", {}) | {task: scope}
        scopes = {each: {"identity": ""} | scopes[each] for each in scopes}
        Journal(repo, name).add("bound", scopes=scopes, base=scope.get("base"))


def journal(repo: Repo, task: str) -> list[Json]:
    """The first entries for a task with no journal: one from another clone, or from an earlier release.

    There, state.json held all that the records do not.
    """
    records = Records.of_files(task, repo.read)
    old = documents.load(repo.path(records.path("state.json")))
    branch = old.get("branch", repo.branch())
    if not records["task.md"]:
        committed = git.files_at(repo, f"refs/heads/{branch}", map(records.path, layout.RECORDS))
        records = Records.of_files(task, committed.get)
    for name in ("plan-review.json", "fix-report.json"):
        records.by_name[name] = documents.load(repo.path(records.path(name)))
    entries = []

    def add(kind: str, is_wanted: object = True, **fields: object) -> None:
        if is_wanted:
            entries.append({"kind": kind, "time": 0, **fields})

    runs = [{"kind": "ran", **run} for run in old.get("runs", [])]
    if rejected := (old.get("last_review") or {}).get("rejected"):
        last_fix = [run for run in runs if run["role"] == "fixer"][-1]
        last_fix["answer"] = {"rejected": rejected, "changed_files": []}
    approved_at = old.get("approved_at_run", 0)

    add("made", branch=branch, start=old.get("start"))
    add("present", edits=[[path, "", version] for path, version in old.get("earlier_work") or []])
    add("lane", lane=old.get("lane"))
    add("asked", old.get("comments"), stage="fix", issues=[], comments=old.get("comments"), by_agent=False)
    for name, record in records.by_name.items():
        add("record", record, name=name, record=record)
        if name == "plan.json":  # of an attempt, `choose` takes the entries after this one
            add("moved", branch.startswith("guard/"), start=old.get("start"), push_to=old.get("push_to"))
    add("set up", not old.get("needs_setup"))
    entries += runs[:approved_at]
    add("approved", records["plan-approved"], tree="")
    entries += runs[approved_at:]
    for provider in old.get("attempts", {}):
        add("attempt", provider=provider)
    add("captured", old.get("implemented", records["review.json"]), change=old.get("formatted"))
    for number in range(old.get("rounds", 0)):
        add("handed back", change=number)
    raised = verdict.blocking_issues(records["review.json"])
    requests = [each for each in (old.get("fixing") or {}).get("issues", []) if each not in raised]
    add("asked", requests, stage="fix", issues=requests, by_agent=True)
    add("asked", old.get("feedback"), stage="plan", feedback=old.get("feedback"), by_agent=False)
    # The hash of `facts.evidence`. With an allowance in the change it differs, and the report is due again.
    evidence = documents.digest([old.get("formatted"), [], [records[name] for name in layout.RECORDS]])
    is_finished = old.get("reported") and old["state"] in ("waiting_human", "completed")
    add("reported", is_finished, evidence=evidence, opinion=old.get("opinion") or {})
    add("queued", old.get("queued"))
    stop = old.get("stop") or {}
    add("failed", stop and (stop["state"] != "blocked_policy" or stop.get("for_a_person")), **stop)
    add("notified", old.get("parked"))
    add("closed", old.get("closed"), outcome=old.get("state"))
    return entries


def checkpoint(root: str, name: str) -> Snapshot | None:
    """0.2 kept its checkpoints under the git directory, with each content as a plain file."""
    folder = f"{Repo(root).store}/checkpoints"
    old = documents.load(f"{folder}/{name}.json")
    if not old:
        return None
    snapshot = Snapshot(old["root"], old["reason"])
    snapshot.head = old["head"]
    snapshot.is_whole = True
    snapshot.refs = {f"refs/heads/{branch}": tip for branch, tip in old["branches"].items()}
    snapshot.refs |= {f"stash {tip} {message}": tip for tip, message in old["stashes"].items()}
    for path, file in old["files"].items():
        if staged := _keep(folder, file["staged"]):
            snapshot.staged[path] = staged
        mode, oid, size = _keep(folder, file["version"]) or ABSENT
        if oid:  # git's mode says only whether a file is executable; the stamp ends in all permissions
            mode = mode & ~0o777 | int(file["stamp"].split()[-1], 8)
        elif file["stamp"]:
            snapshot.left_out[path] = "0.2 did not keep it"
        snapshot.files[path] = (mode, oid, size)
    return snapshot


def _keep(folder: str, version: str) -> store.Version | None:
    """Copy the content of a "MODE BLOB" into today's store."""
    mode, _, oid = version.partition(" ")
    content = paths.read(f"{folder}/contents/{oid}") if oid else None
    if content is None:
        return None
    store.put(oid, content)
    return int(mode, 8), oid, len(content)

"""Opens what earlier releases stored. Policies and records have not changed, and need nothing here."""

import glob
import os
from urllib.parse import unquote

from guard import git
from guard.evidence import verdict
from guard.evidence.records import Records, parse
from guard.repo import Repo
from guard.snapshots import store
from guard.snapshots.store import ABSENT, Snapshot
from guard.tasks.journal import Journal
from guard.util import documents, paths
from guard.util.json_objects import Json, load_object


def branches(repo: Repo) -> None:
    """0.1 and 0.2 kept a file for each branch, with its tasks and their scopes."""
    folder = f"{repo.store}/branches"
    for file in glob.glob("*.json", root_dir=folder):
        branch = unquote(file.removesuffix(".json"))
        for task, scope in (load_object(paths.read(f"{folder}/{file}")) or {}).get("tasks", {}).items():
            is_attempt = branch.startswith(f"guard/{task}-")
            name = f"{task}@{branch.removeprefix(f'guard/{task}-')}" if is_attempt else task
            git.run(
                repo, "config", "--local", "--replace-all", f"branch.{branch}.guardTask", name, f"^{name}$"
            )
            if scope:
                scopes = {
                    each: {"identity": ""} | entries
                    for each, entries in (scope.get("beside", {}) | {task: scope}).items()
                }
                Journal(repo, name).add("bound", scopes=scopes, base=scope.get("base"))
    os.rename(folder, f"{folder}.{os.urandom(2).hex()}.old")


def journal(repo: Repo, task: str) -> list[Json]:
    """The first entries for a task with no journal: one from another clone, or from an earlier release.

    There, state.json held all that the records do not.
    """
    records = Records.of_files(task, repo.read)
    old = load_object(repo.read(records.path("state.json"))) or {}
    documents.check_version(old, records.path("state.json"))
    for name in ("plan-review.json", "implementation.json", "fix-report.json"):
        if data := repo.read(records.path(name)):
            records.by_name[name] = parse(data, records.path(name))
    runs = old.get("runs", [])
    entries = [{"kind": "made", "branch": old.get("branch", repo.branch()), "start": old.get("start")}]

    def add(kind: str, is_wanted: object = True, **fields: object) -> None:
        if is_wanted:
            entries.append({"kind": kind, "time": 0, **fields})

    add("present", edits=[[path, "", version] for path, version in old.get("earlier_work") or []])
    add("lane", old.get("lane"), lane=old.get("lane"))
    add(
        "moved",
        old.get("needs_setup") or old.get("push_to"),
        start=old.get("start"),
        push_to=old.get("push_to"),
    )
    add("set up", not old.get("needs_setup"))
    add("asked", old.get("comments"), stage="fix", issues=[], comments=old.get("comments"), by_agent=False)
    for run in runs[: old.get("approved_at_run", 0)]:
        add("ran", **run)
    for name in ("task.md", "plan.json", "plan-review.json", "plan-approved"):
        add("record", records[name], name=name, record=records[name])
    add("approved", records["plan-approved"], tree="")
    for run in runs[old.get("approved_at_run", 0) :]:
        add("ran", **run)
    for provider in old.get("attempts", {}):
        add("attempt", provider=provider)
    is_implemented = old.get("implemented", bool(records["review.json"]))
    add("started", not is_implemented and any(run.get("wrote") for run in runs), role="implementer")
    add("captured", is_implemented, change=old.get("formatted", ""))
    for _ in range(old.get("rounds", 0)):
        add("handed back", change=os.urandom(4).hex())
    for name in ("implementation.json", "review.json", "test-result.json", "review-waived", "tests-waived"):
        add("record", records[name], name=name, record=records[name])
    requests = [
        each
        for each in (old.get("fixing") or {}).get("issues", [])
        if each not in verdict.blocking_issues(records["review.json"])
    ]
    add("asked", requests, stage="fix", issues=requests, by_agent=True)
    add(
        "asked",
        old.get("feedback"),
        stage="plan",
        feedback=old.get("feedback"),
        by_agent=old.get("agent_plans"),
    )
    add("queued", old.get("queued"))
    stop = old.get("stop") or {}
    is_derived = stop.get("state") in ("blocked_policy", "blocked_context") and not stop.get("for_a_person")
    add("failed", stop and not is_derived, **stop)
    add("notified", old.get("parked"))
    add("closed", old.get("closed"), outcome=old.get("state"))
    return entries


def checkpoint(root: str, name: str) -> Snapshot | None:
    """0.2 kept its checkpoints under the git directory, with each content as a plain file."""
    folder = f"{Repo(root).store}/checkpoints"
    old = load_object(paths.read(f"{folder}/{name}.json")) if name.isalnum() else None
    if not old:
        return None
    snapshot = Snapshot(old["root"], old["reason"])
    snapshot.head = old["head"]
    snapshot.is_whole = True
    snapshot.refs = {f"refs/heads/{branch}": tip for branch, tip in old["branches"].items()}
    snapshot.refs |= {f"stash {tip} {message}": tip for tip, message in old["stashes"].items()}
    for path, file in old["files"].items():
        snapshot.files[path] = ABSENT
        for version, versions in ((file["version"], snapshot.files), (file["staged"], snapshot.staged)):
            mode, _, oid = version.partition(" ")
            if oid and (content := paths.read(f"{folder}/contents/{oid}")) is not None:
                store.put(oid, content)
                versions[path] = (int(mode, 8), oid, len(content))
        mode, oid, size = snapshot.files[path]
        if oid:
            snapshot.files[path] = (mode & ~0o777 | int(file["stamp"].rpartition(" ")[2], 8), oid, size)
        elif file["stamp"]:
            snapshot.left_out[path] = "0.2 did not keep it"
    return snapshot

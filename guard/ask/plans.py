"""A plan that a person accepts in Claude Code becomes the task, its plan and its approval."""

import os
import re
import subprocess
from dataclasses import dataclass

from markdown_it import MarkdownIt

from guard import person
from guard.ask import proposals
from guard.clients import command_lines
from guard.errors import Declined, GuardError
from guard.evidence import approval, registry
from guard.evidence.binding import Binding
from guard.evidence.redact import Redactor
from guard.evidence.task import Task
from guard.observe import calls
from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.util import documents, paths
from guard.util.text import line

FILES_HEADING = re.compile(r"(?i)\W*files\W*")
NO_TITLE = re.compile(r"(?i)\W*(?:context|background|summary|overview|goal|(?:implementation )?plan)\W*")
# In backticks, in bold, as a link's text, or bare.
ENTRY = re.compile(
    r"(?:\[[ xX]\] )?(?:(?:\*\*|\[)?`([^`\n]+)`|\*\*([^*\s/][^*\s]*)\*\*|\[([^]\s]+)\]\(|(\S+))"
)
BINDS_NOTHING = "guard: this plan has no `## Files` list, so accepting it binds nothing."


@dataclass
class Plan:
    title: str
    paragraphs: list[str]
    files: list[str]


def parse(repo: Repo, text: str) -> Plan:
    """The title, the paragraphs and the `## Files` list of a plan in Markdown."""
    tokens = MarkdownIt().parse(text.removeprefix("\ufeff"))
    plan = Plan("", [], [])
    files_heading = ""  # its tag, such as "h2", while the text is under that heading
    for index, token in enumerate(tokens):
        if token.type != "inline":
            continue
        opener = tokens[index - 1]
        outer = tokens[index - 2]
        if opener.type != "heading_open":
            plan.paragraphs.append(token.content)
            is_top_item = outer.type == "list_item_open" and outer.level == 1
            if files_heading and is_top_item and (entry := ENTRY.match(token.content)):
                plan.files.append(_path(repo, entry[1] or (entry[2] or entry[3] or entry[4]).rstrip(":,;")))
        elif FILES_HEADING.fullmatch(token.content):
            files_heading = opener.tag
        else:
            if not (plan.title or plan.paragraphs or NO_TITLE.fullmatch(token.content)):
                plan.title = token.content
            if opener.tag <= files_heading:  # a deeper heading stays within the list of files
                files_heading = ""
    plan.title = plan.title or " ".join("".join(plan.paragraphs[:1]).split())[:72]
    plan.files = list(dict.fromkeys(plan.files))
    return plan


def _path(repo: Repo, entry: str) -> str:
    """An entry as seen from the root, without the line numbers that often follow a file's name."""
    entry = re.sub(r":\d[\d,-]*$", "", entry.strip())
    name = paths.relative(entry, repo.root) if entry.startswith("/") else entry.removeprefix("./")
    if not name or name.startswith("~") or ".." in name.split("/"):
        raise Declined(f"`{entry}` under `## Files` is no path in this repository. Fix the plan.")
    return name


def question(repo: Repo, policy: Policy, text: str, call_id: str) -> str:
    """The dialog's text: what accepting the plan would bind. The plan's hash is stored for `accept`."""
    task = _open_task(repo)
    if not (files := parse(repo, text).files):
        bound = task and Binding(repo).bound()
        return f"{BINDS_NOTHING} The scope of task {bound} stays." if bound else BINDS_NOTHING
    paths.write(_fingerprint_file(repo, call_id), _fingerprint(repo, text, task), durable=False)
    rows = [f"guard: accepting approves this plan. On {repo.branch()}, only these files may then change:"]
    notes = []
    if drafts := [entry for entry in files if policy.wholly_protects(entry)]:
        notes.append(f"PROTECTED, and may be drafted: {', '.join(drafts)}")
    if Scope("", {"files_to_edit": files, "do_not_edit": []}).covers_any_file(policy):
        notes.append("That is any file in the project.")
    if task:
        notes.append(f"This replaces the scope of task {task.id}, whose risk stays {task.records.risk()}.")
    for listing in (", ".join(files), f"the {len(files)} entries under `## Files` above"):
        if proposals.fits([*rows, listing, *notes]):
            return "\n".join(map(line, [*rows, listing, *notes]))
    raise Declined("the plan lists more protected files than the dialog can show. Use a pattern for them.")


def accept(repo: Repo, text: str, call_id: str, by_a_person: bool) -> str:
    """Record the plan that was shown, if it is the one that was accepted. Returns what the agent is told."""
    if not (shown := paths.text(_fingerprint_file(repo, call_id))):
        return ""
    paths.remove(_fingerprint_file(repo, call_id))
    task = _open_task(repo)
    if shown != _fingerprint(repo, text, task) or not by_a_person:
        return "guard: no person accepted this very text here, so it binds nothing. Present the plan again."
    plan = parse(repo, text)
    person.take_over()
    try:
        return _record(task or _new_task(repo, plan.title), plan)
    except GuardError as error:
        return f"guard: this plan is not approved, so tell the person: {error}"


def _fingerprint(repo: Repo, text: str, task: Task | None) -> str:
    return f"plan {documents.digest([text, repo.branch(), task and task.id])}"


def _record(task: Task, plan: Plan) -> str:
    with task.locked():
        summary, *steps = Redactor(task).redact(plan.paragraphs)
        task.record_plain_plan(summary, task.records.risk(), {"files_to_edit": plan.files, "steps": steps})
        task.log("planned")
        approval.record(task, approval.draft(task, add=[]))
    told = f"guard: the person has approved this plan as task {task.id}."
    if task.base and task.base.is_branch(task.repo.branch()):
        told += " This is the base branch: for a pull request, run `git switch -c NAME` before you commit."
    return told


def _open_task(repo: Repo) -> Task | None:
    task = registry.current(repo)
    return task if task and task.is_open_here() and not task.has_landed else None


def _new_task(repo: Repo, title: str) -> Task:
    name = f"{title} ."  # gives the title's id, and is taken for no earlier task's id or goal
    argv = command_lines.arguments("task", f"--goal={title}", "--", name, package="steps")
    done = subprocess.run(argv, cwd=repo.root, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise GuardError(os.fsdecode(done.stderr).strip())
    return registry.find(repo, None)


def _fingerprint_file(repo: Repo, call_id: str) -> str:
    """The file lies among the open calls, so that the wired hook starts guard after this call."""
    return (calls.Calls.of_session() or calls.Calls(repo)).file(call_id)

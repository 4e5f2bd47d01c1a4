"""With a person attending: makes one dialog of a call's findings, and does what a yes to it grants.

A shell call gets a token, which the client runs only after a yes. For any other tool, the yes shows in
the event that follows the call.
"""

import json
import os
import shlex
import subprocess
import textwrap

from guard import git, layout, person, rules, state
from guard.effects import HUMAN_ONLY, PUSH, WRITE, Effect, targets
from guard.errors import Declined, GuardError
from guard.hook import plans, pushing
from guard.hook.clients import Client
from guard.hook.judge import Judge
from guard.repo import Repo
from guard.rules import Finding
from guard.tasks import approval, branches, registry
from guard.tasks.task import Task
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import line, shorten, some, unique

# The dialog shows ten rows, of which the client takes two. The width is a narrow terminal's.
MAX_ROWS = 8
WIDTH = 72
NOTE_WIDTH = 60  # leaves room for the gaps that wrapping makes
NOT_RUN = "Nothing was run. If an earlier command was to change that, run it in a call of its own."
MAX_DETAILS = 30_000  # characters


class Dialog:
    """`rows` name all that a yes grants, and `notes` follow if they fit. `details` go under the command."""

    def __init__(self) -> None:
        self.rows: list[str] = []
        self.notes: list[str] = []
        self.details = ""
        self.grant: Json = {"questions": [], "pushes": [], "widen": []}

    def room(self) -> int:
        """How many rows of the screen are left."""
        return MAX_ROWS - sum(len(textwrap.wrap(row, WIDTH)) for row in self.rows)


def put(client: Client, judge: Judge, effects: list[Effect], findings: list[Finding]) -> int:
    repo = judge.repo if judge.repo and judge.repo.is_set_up() else None
    dialog = Dialog()
    try:
        if client.tool == "ExitPlanMode":
            if not repo:
                return client.allow()
            dialog.grant["plan"] = str(client.input.get("plan", ""))
            dialog.rows, dialog.notes = plans.question(repo, dialog.grant["plan"])
        for effect in effects:
            if effect.kind == HUMAN_ONLY:
                _add_decision(dialog, effect)
            elif effect.kind == PUSH and not judge.is_allowed(effect):
                pushes, notes = pushing.describe(effect, effects)
                dialog.grant["pushes"] += pushes
                dialog.rows += [f"guard [push]: {push['question']}" for push in pushes]
                dialog.notes += notes
    except Declined as declined:
        return client.refuse(f"guard: {declined}")
    _add_findings(dialog, findings)
    if repo:
        dialog.grant |= {"root": repo.root, "branch": repo.branch()}
        # A finding in another repository has a path from that one's root.
        own = [each for each in findings if each.path and repo.path(each.path) in targets(effects, WRITE)]
        _add_edits(dialog, client, repo, own)
    if dialog.room() < 0:
        return client.refuse("guard: this grants more than the dialog can show. Do less in each call.")
    for note in dialog.notes:
        if room := min(dialog.room(), 2):
            dialog.rows.append(textwrap.shorten(note, room * NOTE_WIDTH, placeholder=" ..."))
    return _ask(client, dialog)


def _ask(client: Client, dialog: Dialog) -> int:
    token = os.urandom(12).hex()
    person.save_grant(token, dialog.grant)
    state.note(f"{client.call}.yes", {"grant": person.grant_file(token)})
    if client.tool == "Bash":
        client.input["command"] = _with_token(client.input["command"], dialog, token)
    return client.decide("ask", "\n".join(map(line, dialog.rows)), updatedInput=client.input)


def _with_token(command: str, dialog: Dialog, token: str) -> str:
    lines = [f"export {person.TOKEN}={token}"]
    if dialog.grant["pushes"] or dialog.grant["widen"]:
        lines.append(f'eval "$({shlex.join(layout.command("hook", "yes"))})"')
    elif not dialog.grant["questions"]:
        return command
    comments = [f"# {line(row)}" for row in shorten(dialog.details, MAX_DETAILS).splitlines()]
    return "\n".join([*lines, command, *comments])


def _add_decision(dialog: Dialog, effect: Effect) -> None:
    """Run a person's command as a preview, which stops at its question."""
    env = os.environ | {person.PREVIEW: "1"}
    argv = layout.command(*effect.via[-1][1:])
    done = subprocess.run(argv, cwd=effect.folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    screen, _, asked = os.fsdecode(done.stdout).partition("\0")
    if not asked:
        said = (os.fsdecode(done.stderr) or screen).strip().removeprefix("guard: ")
        raise Declined(f"{said}\n{NOT_RUN}")
    question = json.loads(asked)
    dialog.rows += question["rows"]
    dialog.grant["questions"].append(question["about"])
    dialog.details += screen


def _add_findings(dialog: Dialog, findings: list[Finding]) -> None:
    for rule, question in rules.QUESTIONS.items():
        named = unique(each.path or each.message.partition(". ")[0] for each in findings if each.rule == rule)
        if named and rule != PUSH:
            dialog.rows.append(f"guard [{rule}]: {question.format(', '.join(named))}")


def _add_edits(dialog: Dialog, client: Client, repo: Repo, findings: list[Finding]) -> None:
    files = [each.path for each in findings if each.rule in ("scope", "protected")]
    protected = [each.path for each in findings if each.rule == "protected"]
    if files and branches.scopes(repo):
        dialog.grant["widen"] = approval.entries_for(files)
        dialog.rows.append("A yes adds it to the plan.")
    if protected and (content := _content_seen(client, repo, protected[0])) is not None:
        dialog.grant["allow"] = [protected[0], content]
        dialog.rows.append("A yes allows exactly this content to be committed.")
    elif protected:
        dialog.notes.append(f"Committing it will take `guard allow {some(protected)}`.")


def _content_seen(client: Client, repo: Repo, name: str) -> str | None:
    """What a file will hold, if the dialog shows it all: a file tool, on the base's or an allowed version."""
    if client.tool not in ("Write", "Edit") or os.path.realpath(client.input["file_path"]) != repo.path(name):
        return None
    inspection = approval.inspect_work(repo, registry.current(repo))
    if any(edit.path == name and edit not in inspection.allowed for edit in inspection.change.edits):
        return None
    if client.tool == "Write":
        return str(client.input["content"]).replace("\r\n", "\n")
    count = -1 if client.input.get("replace_all") else 1
    return _text(repo, name).replace(client.input["old_string"], client.input["new_string"], count)


def _text(repo: Repo, name: str) -> str:
    """A file's text as the client's tools show it."""
    return repo.text(name).replace("\r\n", "\n")


def begin() -> int:
    """`guard hook yes`, the first command of a shell call that was asked about. Prints the shell's next."""
    grant = person.grant()
    if grant.get("pushes"):
        for name in git.settings_named(person.DEAD_END):
            print(f"export {name}=guard.lifted")
    if grant.get("widen"):
        _carry_out(grant)
    return 0


def finish(client: Client, grant_file: str) -> list[str]:
    """After a call that was asked about: do what its yes grants, and let the token lapse."""
    state.forget(f"{client.call}.yes")
    grant = json.loads(paths.text(grant_file) or "{}")
    if not client.goes_on():
        paths.remove(grant_file)
    if client.tool == "Bash" or client.event_name != "PostToolUse" or "root" not in grant:
        return []
    repo = Repo(grant["root"])
    try:
        if repo.branch() != grant["branch"]:
            raise GuardError("it was for another branch.")
        if "plan" in grant:
            return plans.accept(repo, grant["plan"], client.payload)
        _carry_out(grant)
    except GuardError as error:
        return [f"guard: the person's yes could not be recorded, so tell them: {error}"]
    return []


def _carry_out(grant: Json) -> None:
    repo = Repo(grant["root"])
    if grant["widen"]:
        task = Task(repo, branches.scopes(repo)[-1].task)
        with task.locked():
            approval.widen(task, grant["widen"])
    name, content = grant.get("allow", ("", ""))
    if name and _text(repo, name) == content:
        inspection = approval.inspect_work(repo, registry.current(repo))
        edits = [edit for edit in inspection.change.edits if edit.path == name]
        if edits and not inspection.leaks(edits):
            approval.allow(inspection, edits)

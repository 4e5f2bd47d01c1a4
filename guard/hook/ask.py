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
from guard.effects import HUMAN_ONLY, PUSH, Effect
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
from guard.util.text import line, some

# The dialog shows ten rows, of which the client takes two. The width is a narrow terminal's.
MAX_ROWS = 8
WIDTH = 72
MAX_DETAILS = 400


class Dialog:
    """`rows` name all that a yes grants. `notes` follow as far as they fit, and `details` go under the command."""

    def __init__(self, repo: Repo | None) -> None:
        self.rows: list[str] = []
        self.notes: list[str] = []
        self.details: list[str] = []
        self.grant: Json = {"root": repo and repo.root, "questions": [], "pushes": [], "widen": []}


def put(client: Client, judge: Judge, effects: list[Effect], findings: list[Finding]) -> int:
    repo = judge.repo if judge.repo and judge.repo.is_set_up() else None
    dialog = Dialog(repo)
    try:
        if client.tool == "ExitPlanMode":
            if not repo:
                return client.allow()
            dialog.grant["plan"] = str(client.input.get("plan", ""))
            dialog.rows, dialog.notes = plans.question(repo, dialog.grant["plan"])
        for effect in (each for each in effects if not judge.is_allowed(each)):
            if effect.kind == HUMAN_ONLY:
                _add_decision(dialog, effect)
            elif effect.kind == PUSH:
                push, rows, notes = pushing.describe(effect, effects)
                dialog.grant["pushes"].append(push)
                dialog.rows += rows
                dialog.notes += notes
        _add_findings(dialog, client, repo, findings)
        if _height(dialog.rows) > MAX_ROWS:
            raise Declined(
                "this grants more than the dialog can show. Do less in each call, or use patterns."
            )
    except Declined as declined:
        return client.refuse(f"guard: {declined}")
    for note in dialog.notes:
        room = (MAX_ROWS - _height(dialog.rows)) * (WIDTH - 12)
        dialog.rows += [textwrap.shorten(note, min(room, 2 * WIDTH), placeholder=" ...")] if room > 0 else []
    token = os.urandom(12).hex()
    person.save_grant(token, dialog.grant)
    state.note(f"{client.call}.yes", {"grant": person.grant_file(token)})
    rewritten = client.input | (
        {"command": _with_token(client, dialog, token)} if client.tool == "Bash" else {}
    )
    return client.decide("ask", "\n".join(map(line, dialog.rows)), updatedInput=rewritten)


def _height(rows: list[str]) -> int:
    """A character beyond ASCII counts as two columns."""
    widened = ["".join(char if char.isascii() else "__" for char in row) for row in rows]
    return sum(len(textwrap.wrap(row, WIDTH)) for row in widened)


def _with_token(client: Client, dialog: Dialog, token: str) -> str:
    grant = dialog.grant
    lines = (
        [f"export {person.TOKEN}={token}"] if grant["questions"] or grant["pushes"] or grant["widen"] else []
    )
    if grant["pushes"] or grant["widen"]:
        lines.append(f'eval "$({shlex.join(layout.command("hook", "yes"))})"')
    details = dialog.details[:MAX_DETAILS] + ["... and more, shown in a terminal."] * bool(
        dialog.details[MAX_DETAILS:]
    )
    return "\n".join([*lines, client.input["command"], *(f"# {line(each)}" for each in details)])


def _add_decision(dialog: Dialog, effect: Effect) -> None:
    """Run a person's command as a preview, which stops at its question."""
    env = os.environ | {person.PREVIEW: "1"}
    argv = layout.command(*effect.via[-1][1:])
    done = subprocess.run(argv, cwd=effect.folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    screen, _, asked = os.fsdecode(done.stdout).partition("\0")
    if not asked:
        said = (os.fsdecode(done.stderr) or screen).strip().removeprefix("guard: ")
        raise Declined(
            f"{said}\nNothing was run. If an earlier command was to change that, run it in a call of its own."
        )
    dialog.rows += json.loads(asked)["rows"]
    dialog.grant["questions"].append(json.loads(asked)["about"])
    dialog.details += screen.rstrip().split("\n")


def _add_findings(dialog: Dialog, client: Client, repo: Repo | None, findings: list[Finding]) -> None:
    for rule in dict.fromkeys(each.rule for each in findings if each.rule not in ("push", "human-only")):
        named = dict.fromkeys(
            each.path or each.message.partition(". ")[0] for each in findings if each.rule == rule
        )
        dialog.rows.append(f"guard [{rule}]: {rules.QUESTIONS[rule].format(', '.join(named))}")
    files = [each.path for each in findings if each.rule in ("scope", "protected") and each.path]
    protected = [each.path for each in findings if each.rule == "protected"]
    if not (repo and files):
        return
    if branches.scopes(repo):
        dialog.grant["widen"] = files
        dialog.rows.append("A yes adds it to the plan.")
    if protected and (content := _content_seen(client, repo, protected[0])) is not None:
        dialog.grant["allow"] = [protected[0], content]
        dialog.rows.append("A yes allows exactly this content to be committed.")
    elif protected:
        dialog.notes.append(f"Committing it will take `guard allow {some(protected)}`.")


def _content_seen(client: Client, repo: Repo, name: str) -> str | None:
    """What a file will hold, if the dialog shows all of that: a file tool, on the base's or an allowed version."""
    if client.tool not in ("Write", "Edit") or os.path.realpath(client.input["file_path"]) != repo.path(name):
        return None
    inspection = approval.inspect_work(repo, registry.current(repo))
    if any(edit.path == name and edit not in inspection.allowed for edit in inspection.change.edits):
        return None
    if client.tool == "Write":
        return str(client.input["content"])
    count = -1 if client.input.get("replace_all") else 1
    return (
        repo.text(name)
        .replace("\r\n", "\n")
        .replace(client.input["old_string"], client.input["new_string"], count)
    )


def begin() -> int:
    """`guard hook yes`, the first command of a shell call that was asked about. Prints the shell's next."""
    grant = person.grant()
    for name in git.settings_named(person.DEAD_END) if grant.get("pushes") else ():
        print(f"export {name}=guard.lifted")
    if grant.get("widen"):
        _carry_out(grant)
        person.save_grant(os.environ[person.TOKEN], grant | {"widen": []})
    return 0


def finish(client: Client) -> list[str]:
    """After a call that was asked about: do what its yes grants, and let the token lapse."""
    file = state.recall(f"{client.call}.yes").get("grant", "")
    state.forget(f"{client.call}.yes")
    grant = json.loads(paths.text(file) or "{}")
    if not client.goes_on():
        paths.remove(file)
    if client.tool == "Bash" or client.event_name != "PostToolUse" or not grant.get("root"):
        return []
    try:
        if "plan" in grant:
            return plans.accept(Repo(grant["root"]), grant["plan"], client.payload)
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
    if name and repo.text(name).replace("\r\n", "\n") == content.replace("\r\n", "\n"):
        inspection = approval.inspect_work(repo, registry.current(repo))
        edits = [edit for edit in inspection.change.edits if edit.path == name]
        if edits and not inspection.leaks(edits):
            approval.allow(inspection, edits)

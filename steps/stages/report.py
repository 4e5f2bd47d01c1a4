"""`report`: writes what a person decides from, with the final judge's opinion if there is one."""

import os

from guard.evidence.shapes import Stopped
from guard.evidence.task import Task
from guard.gates.inspection import Inspection
from guard.util import screen
from steps.next_step import evidence_digest
from steps.review.diff import Diff
from steps.roles import packet, routing
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stages.report_text import Report
from steps.stop import Stop


def run(task: Task) -> bool:
    state = task.state
    if state.closed and (task.records.has("final-report.md") or not task.records.has("task.md")):
        return True
    inspection = capture_diff.inspect(task, drafting=False)
    report = Report(task, inspection)
    evidence = evidence_digest(task, inspection.change)
    if state.opinion and state.opinion["evidence"] != evidence:
        task.log("opinion outdated", opinion=None)
    if not report.faults and not state.opinion and routing.has_role(task, "final_judge"):
        _ask_the_judge(task, inspection, evidence)
    task.write("final-report.md", report.text())
    task.refresh()
    screen.say(f"Wrote {os.path.relpath(task.file('final-report.md'))}")
    screen.section("Still uncertain", report.uncertain)
    if not inspection.findings:
        task.log("reported", reported=evidence)
    elif not report.faults:  # such as a migration that was drafted
        reason = "\n".join(
            ["a person must allow this before it is committed.", *map(str, inspection.findings)]
        )
        commands = capture_diff.approval_commands(task, inspection) or [task.stage_command("run")]
        task.log("stopped", stop=Stopped(state="waiting_human", reason=reason, cure=commands, is_gate=True))
    return True


def _ask_the_judge(task: Task, inspection: Inspection, evidence: str) -> None:
    try:
        prompt = packet.final_judge(task, Diff(inspection))
    except Stop:  # no reviewer could be shown this diff either, so a person has waived its review
        screen.say("The diff is too large for the final judge.", "note")
        return
    try:
        opinion = ask(task, "final_judge", prompt, about=evidence) | {"evidence": evidence}
        task.log("judged", opinion=opinion, stop=None)
    except Stop as stop:  # the facts stand without an opinion, but the judge may have changed them
        task.log("stopped", stop=stop.stopped)
        task.refresh()
        if task.is_open_here():
            task.write("final-report.md", Report(task, capture_diff.inspect(task, drafting=False)).text())
        raise

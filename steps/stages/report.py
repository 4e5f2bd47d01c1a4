"""`report`: final-report.md, which a person decides from. Its facts come from the records alone."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

from guard import screen
from guard.documents import Json
from guard.evidence import verdict
from guard.evidence.task import Task
from guard.gates.observed import Observer
from guard.text import markdown
from steps.diff import Diff
from steps.position import evidence_digest, subject
from steps.roles import packet, routing
from steps.roles.ask import ask
from steps.stages import capture_diff
from steps.stages.review import describe
from steps.stop import Stop


def run(task: Task) -> bool:
    state = task.state
    if state.closed and (task.records.has("final-report.md") or not task.records.has("task.md")):
        return True
    observer = capture_diff.observe(task, drafting=False)
    report, evidence = Report(task, observer), evidence_digest(task, observer.change)
    if state.opinion and state.opinion["evidence"] != evidence:
        state.opinion = None
    task.write("final-report.md", report.text())
    if not report.faults and not state.opinion and routing.has_role(task, "final_judge"):
        try:
            prompt = packet.final_judge(task, Diff(observer))
        except Stop:  # too large to show, and a person has waived the review
            screen.say("The diff is too large for the final judge.", "note")
        else:
            state.opinion = ask(task, "final_judge", prompt, about=evidence) | {"evidence": evidence}
            task.write("final-report.md", report.text())
    screen.say(f"Wrote {os.path.relpath(task.file('final-report.md'))}")
    screen.section("Still uncertain", report.uncertain)
    if not observer.findings:
        state.reported = evidence
    elif not report.faults:  # such as a migration that was drafted
        reason = "\n".join(["committing this takes a person's leave.", *map(str, observer.findings)])
        cure = capture_diff.cures(task, observer) or [task.stage_command("run")]
        state.stop = Stop("waiting_human", reason, *cure, is_gate=True).record
    return True


class Report:
    def __init__(self, task: Task, observer: Observer) -> None:
        self._task, self._observer = task, observer
        records, change = task.records, observer.change
        self._plan = records.get("plan.json") or {}
        self._review = records.get("review.json") or {}
        self._tests = records.get("test-result.json") or {}
        self._standings = {
            "review": verdict.review_standing(records, change),
            "tests": verdict.tests_standing(records, change, task.settings),
        }
        self._unapproved = verdict.approval_fault(records, task.settings)
        self.faults = [f"the task {self._unapproved}"] if self._unapproved else []
        self.faults += [f"{kind}: {how}" for kind, how in self._standings.items() if how not in verdict.GOOD]
        implementation = json.loads(records.text("implementation.json") or "{}")
        self.uncertain = self._plan.get("uncertain", []) + implementation.get("uncertain", [])

    def text(self) -> str:
        sections = {
            f"# {markdown(subject(self._task))}": [markdown(self._plan.get("summary", "No plan yet."))],
            "## Verdict": self._verdict(),
            "## Unresolved Risks": self._risks() or ["None recorded."],
            "## Human Inspection Targets": self._targets() or ["None named."],
            "## Merge Recommendation": self._recommendation(),
            "## Who did what": self._account() or ["No agent has run."],
        }
        return "\n\n".join(block for title, blocks in sections.items() for block in (title, *blocks)) + "\n"

    def _verdict(self) -> list[str]:
        approved = self._task.records.has("plan-approved")
        plan = self._unapproved or ("approved by a person" if approved else "needs no approval")
        rows = [("Plan", f"{plan}; risk {self._task.records.risk()}")]
        rows += [("Change", f"{len(self._observer.change.edits)} file(s)")]
        rows += [("Review", self._standings["review"]), ("Tests", self._standings["tests"])]
        for check in self._tests.get("checks", []):
            rows.append((f"Check: {check['name']}", f"{check['command']} (exit code {check['exit_code']})"))
        if self._tests.get("provider") == "human":
            rows.append(("Tested by hand", self._tests["summary"]))
        headline = "**Not ready.**" if self.faults or self._observer.findings else "**Ready for a decision.**"
        return [headline, *_table(("Evidence", "Result"), rows)]

    def _risks(self) -> list[str]:
        review, records = self._review, self._task.records
        waived = [kind for kind, standing in self._standings.items() if standing == "waived"]
        stop = self._task.state.stop
        risks = [str(each) for each in self._observer.findings + self._observer.notices]
        risks += [f"Waived {kind}: {(records.get(f'{kind}-waived') or {})['reason']}" for kind in waived]
        risks += [f"Stopped at {stop['state']}."] if stop and stop["state"] != "waiting_human" else []
        risks += [f"Issue {describe(issue)}" for issue in review.get("issues", [])]
        risks += [f"Policy violation: {each}" for each in review.get("policy_violations", [])]
        risks += [f"Missing test: {each}" for each in review.get("missing_tests", [])]
        risks += [f"No check covers {path}" for path in self._tests.get("uncovered", [])]
        risks += [f"Uncertain: {each}" for each in self.uncertain]
        for each in json.loads(records.text("fix-report.json") or "{}").get("rejected", []):
            if each["id"] in self._task.state.comments:
                risks.append(f"The fixer rejected a review comment: {each['reason']}")
        if review.get("vendor") in set(review.get("authors", [])) - {"human"}:
            risks.append(
                f"Not independent: the same vendor ({review['vendor']}) wrote and, afresh, reviewed this."
            )
        disputes = [(each["id"], each["problem"], each["reason"]) for each in review.get("disputed", [])]
        return _bullets(risks) + _table(("DISPUTED", "The reviewer says", "The fixer says"), disputes)

    def _targets(self) -> list[str]:
        review, opinion = self._review, self._task.state.opinion or {}
        poor = [f"A comment that the reviewer faults: {place}" for place in review.get("poor_comments", [])]
        focus = review.get("human_review_focus", []) + opinion.get("human_review_focus", [])
        return _bullets(focus + review.get("flags", []) + poor)

    def _recommendation(self) -> list[str]:
        opinion = self._task.state.opinion
        if self.faults:
            advice = f"**Do not merge** ({markdown('; '.join(self.faults))})."
        elif self._observer.findings:
            advice = (
                "**Do not merge** until a person has allowed or removed the changes listed under the risks."
            )
        elif "waived" in self._standings.values():
            advice = "**Merge only if you accept the waivers** above."
        elif opinion and opinion["verdict"] != "pass":
            advice = "**Read the final judge's doubts before you merge.** The review and the tests passed."
        else:
            advice = (
                "**Merge** after a look at the targets above. The review and the tests hold for this content."
            )
        if not opinion:
            return [advice]
        return [advice, markdown(f"The final judge's opinion ({opinion['verdict']}): {opinion['summary']}")]

    def _account(self) -> list[str]:
        def cost(run: Json) -> str:
            return "not reported" if run.get("cost_usd") is None else f"{run['cost_usd']:.4f} USD"

        recorded = {"planner": self._plan, "reviewer": self._review}  # all that another clone has
        runs = self._task.state.runs or [
            each | {"role": role} for role, each in recorded.items() if "provider" in each
        ]
        rows = [
            (r["role"], r["provider"], r.get("model", ""), r.get("outcome", "answered"), cost(r))
            for r in runs
        ]
        total = cost({"cost_usd": sum(run.get("cost_usd") or 0 for run in runs) or None})
        return _table(
            ("Role", "Provider", "Model", "Outcome", "Cost"), rows and [*rows, ("Total", "", "", "", total)]
        )


def _bullets(items: Iterable[object]) -> list[str]:
    lines = [f"- {markdown(str(item))}" for item in items]
    return ["\n".join(lines)] if lines else []


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> list[str]:
    body = [f"| {' | '.join(map(markdown, row))} |" for row in rows]
    return ["\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *body])] if body else []

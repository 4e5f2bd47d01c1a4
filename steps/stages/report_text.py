"""The text of final-report.md. Its facts come from the records; a model's words stay text."""

from collections.abc import Iterable

from guard.evidence import verdict
from guard.evidence.task import Task
from guard.gates.observed import Observer
from guard.json_objects import Json
from guard.text import markdown
from steps.issues import describe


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
        self._unapproved = task.approval_fault()
        self.faults = [f"the task {self._unapproved}"] if self._unapproved else []
        self.faults += [f"{kind}: {how}" for kind, how in self._standings.items() if how not in verdict.GOOD]
        implementation = records.working("implementation.json")
        if (task.state.stop or {}).get("for_a_person"):
            self.faults.append("something changed during a run that may not")
        self.uncertain = self._plan.get("uncertain", []) + implementation.get("uncertain", [])

    def text(self) -> str:
        sections = {
            f"# {markdown(self._task.records.title())}": [
                markdown(self._plan.get("summary", "No plan yet."))
            ],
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
            confinement = check.get("confinement", "nothing")
            result = f"{check['command']} (exit code {check['exit_code']}; confined by {confinement})"
            rows.append((f"Check: {check['name']}", result))
        rows += [
            (f"Check: {name}", "skipped: its Paths match no change")
            for name in self._tests.get("skipped", [])
        ]
        if self._tests.get("provider") == "human":
            rows.append(("Tested by hand", self._tests["summary"]))
        condition = " once the changes under Unresolved Risks are allowed" if self._observer.findings else ""
        headline = "**Not ready.**" if self.faults else f"**Ready for a decision{condition}.**"
        return [headline, *_table(("Evidence", "Result"), rows)]

    def _risks(self) -> list[str]:
        review, records = self._review, self._task.records
        waived = [kind for kind, standing in self._standings.items() if standing == "waived"]
        risks = [str(each) for each in self._observer.findings + self._observer.notices]
        risks += [f"Waived {kind}: {(records.get(f'{kind}-waived') or {})['reason']}" for kind in waived]
        risks += [f"Objection to the plan: {each}" for each in verdict.plan_objections(records)]
        risks += [f"Issue {describe(issue)}" for issue in review.get("issues", [])]
        risks += [f"Policy violation: {each}" for each in review.get("policy_violations", [])]
        risks += [f"Missing test: {each}" for each in review.get("missing_tests", [])]
        risks += [f"No check names {path}, so all were run" for path in self._tests.get("uncovered", [])]
        risks += [f"Uncertain: {each}" for each in self.uncertain]
        disputes = [(each["id"], each["problem"], each["reason"]) for each in review.get("disputed", [])]
        sides = _table(("DISPUTED", "The reviewer says", "The fixer says"), disputes)
        return _bullets(risks + self._risks_of_the_process()) + sides

    def _risks_of_the_process(self) -> list[str]:
        state, vendor = self._task.state, self._review.get("vendor")
        risks = [f"Incident: {each}" for each in state.incidents]
        if state.stop and state.stop["state"] != "waiting_human":
            risks.append(f"Stopped at {state.stop['state']}.")
        writers = [run for run in state.runs if run["wrote"]]
        if writers and writers[-1]["outcome"] != "answered":
            risks.append(f"The {writers[-1]['role']} did not finish its last run.")
        for each in self._task.records.working("fix-report.json").get("rejected", []):
            if each["id"] in state.comments:
                risks.append(f"The fixer rejected a review comment: {each['reason']}")
        if vendor != "human" and vendor in self._review.get("authors", []):
            risks.append(f"Not independent: the same vendor ({vendor}) wrote and, afresh, reviewed this.")
        return risks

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
            advice = "**Merge only if `guard check` passes:** a person must allow or undo the changes above."
        elif "waived" in self._standings.values():
            advice = "**Merge only if you accept the waivers** above."
        elif opinion and opinion["verdict"] != "pass":
            advice = "**Read the final judge's doubts before you merge.** The review and the tests passed."
        else:
            advice = "**Merge** after a look at the targets above. The review and the tests are current."
        if not opinion:
            return [advice]
        return [advice, markdown(f"The final judge's opinion ({opinion['verdict']}): {opinion['summary']}")]

    def _account(self) -> list[str]:
        def cost(run: Json) -> str:
            return "not reported" if run.get("cost_usd") is None else f"{run['cost_usd']:.4f} USD"

        # Another clone has only the records.
        runs = self._task.state.runs or [each for each in (self._plan, self._review) if "role" in each]
        rows = [
            (
                *(run.get(key, "") for key in ("role", "provider", "model", "confinement", "outcome")),
                cost(run),
            )
            for run in runs
        ]
        if total := sum(run.get("cost_usd") or 0 for run in runs):
            rows.append(("Total", "", "", "", "", cost({"cost_usd": total})))
        return _table(("Role", "Provider", "Model", "Confined by", "Outcome", "Cost"), rows)


def _bullets(items: Iterable[object]) -> list[str]:
    lines = [f"- {markdown(str(item))}" for item in items]
    return ["\n".join(lines)] if lines else []


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> list[str]:
    body = [f"| {' | '.join(map(markdown, row))} |" for row in rows]
    return ["\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *body])] if body else []

"""The text of final-report.md, which is also a pull request's body. A model's words stay text.

It has lists and no tables, which a formatter would pad and in which a code span cannot hold a `|`.
"""

import textwrap
from collections import Counter
from collections.abc import Iterable

from guard.evidence import history, verdict
from guard.evidence.redact import Redactor
from guard.evidence.shapes import CheckResult, FixJob, Issue, Run
from guard.evidence.task import Task
from guard.gates import log
from guard.gates.inspection import Inspection
from guard.util import git
from guard.util.text import code, prose
from steps.review import flags, issues

MAX_LISTED = 50  # files or refusals: GitHub takes a body of 65,536 characters at most
MAX_GOAL = 3000


class Report:
    def __init__(self, task: Task, inspection: Inspection) -> None:
        self._task = task
        self._inspection = inspection
        records = task.records
        change = inspection.change
        self._plan = records.plan()
        self._review = records.review()
        self._tests = records.test_result()
        self._statuses = {
            "review": verdict.review_status(records, change),
            "tests": verdict.tests_status(records, change, task.settings),
        }
        self._unapproved = task.approval_fault()
        self.faults = [f"the task {self._unapproved}"] if self._unapproved else []
        self.faults += [f"{kind}: {how}" for kind, how in self._statuses.items() if how not in verdict.GOOD]
        self._implementation = records.working("implementation.json")
        if (task.state.stop or {}).get("for_a_person"):
            self.faults.append("a forbidden change was made during a run")
        self.uncertain = self._plan.get("uncertain", []) + self._implementation.get("uncertain", [])

    def text(self) -> str:
        sections = {
            "Verdict": self._verdict(),
            "Merge Recommendation": self._recommendation(),
            "Unresolved Risks": _bullets(self._risks()),
            "Human Inspection Targets": _bullets(self._targets()),
            "What changed": self._changes(),
            "What the review found": _bullets(self._findings()),
            "Refused, allowed and waived": _bullets(self._refusals() + self._decisions()),
        }
        blocks = [f"# {prose(self._task.records.title())}", *self._purpose()]
        for heading, content in sections.items():
            if content:
                blocks += [f"## {heading}", *content]
        if account := _bullets(self._account()):
            blocks += ["<details>\n<summary>Who did what</summary>", *account, "</details>"]
        return "\n\n".join(blocks) + "\n"

    def _purpose(self) -> list[str]:
        """The goal's paragraphs and the plan's summary, without what the title has said."""
        records = self._task.records
        goal = records.header()["goal"]
        if len(goal) > MAX_GOAL:
            goal = textwrap.shorten(goal, MAX_GOAL, placeholder="…")
        paragraphs = goal.split("\n\n")
        if not self._plan.get("unplanned"):
            paragraphs.append(self._plan.get("summary", ""))
        paragraphs = list(dict.fromkeys(map(prose, paragraphs)))
        return [each for each in paragraphs if each not in ("", prose(records.title()))]

    def _verdict(self) -> list[str]:
        records = self._task.records
        approved = "approved by a person" if records.has("plan-approved") else "needs no approval"
        review = f"Review: {self._statuses['review']}"
        if reviewer := _agent(self._review):
            review += f", by {reviewer}"
        if self._review.get("not_reviewed"):
            review += f"; {len(self._review['not_reviewed'])} file(s) not reviewed"
        results = [_check(each) for each in self._tests.get("checks", [])]
        results += [f"{prose(name)}: its Paths match no change" for name in self._tests.get("skipped", [])]
        if self._tests.get("provider") == "human":
            results.append(f"By hand: {prose(self._tests['summary'])}")
        rows = [f"Plan: {prose(self._unapproved or approved)}; risk {records.risk()}", review]
        rows.append(_nested(f"Tests: {self._statuses['tests']}", results))
        condition = (
            " once the changes under Unresolved Risks are allowed" if self._inspection.findings else ""
        )
        headline = "**Not ready.**" if self.faults else f"**Ready for a decision{condition}.**"
        return [headline, *_bullets(rows)]

    def _recommendation(self) -> list[str]:
        opinion = self._task.state.opinion
        if self.faults:
            advice = f"**Do not merge** ({prose('; '.join(self.faults))})."
        elif self._inspection.findings:
            advice = "**Merge only if `guard check` passes:** a person must allow or undo the changes below."
        elif "waived" in self._statuses.values():
            advice = "**Merge only if you accept the waivers** below."
        elif opinion and opinion["verdict"] != "pass":
            advice = "**Read the final judge's doubts before you merge.** The review and the tests passed."
        else:
            advice = "**Merge** after a look at what follows. The review and the tests are current."
        if not opinion:
            return [advice]
        return [advice, prose(f"The final judge's opinion ({opinion['verdict']}): {opinion['summary']}")]

    def _risks(self) -> list[str]:
        review = self._review
        records = self._task.records
        risks = [_at(each.path, f"{each.message} ({each.rule})") for each in self._inspection.findings]
        risks += [f"Not reviewed: {code(path)}" for path in review.get("not_reviewed", [])]
        risks += map(_issue, review.get("issues", []))
        for each in review.get("disputed", []):
            sides = [f"The reviewer says: {each['problem']}", f"The fixer says: {each['reason']}"]
            risks.append(_nested(f"DISPUTED: {prose(each['id'])}", map(prose, sides)))
        risks += [
            f"No check names {code(path)}, so all were run" for path in self._tests.get("uncovered", [])
        ]
        said = [f"Objection to the plan: {each}" for each in verdict.plan_objections(records)]
        said += [f"Policy violation: {each}" for each in review.get("policy_violations", [])]
        said += [f"Missing test: {each}" for each in review.get("missing_tests", [])]
        said += [f"Uncertain: {each}" for each in self.uncertain]
        return risks + [prose(each) for each in said + self._risks_of_the_process()]

    def _risks_of_the_process(self) -> list[str]:
        state = self._task.state
        vendor = self._review.get("vendor")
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
        review = self._review
        opinion = self._task.state.opinion or {}
        targets = review.get("human_review_focus", []) + opinion.get("human_review_focus", [])
        targets += review.get("flags", [])
        if self._statuses["review"] != "passed":  # a current review has flagged these
            targets += flags.of_the_checks(self._inspection.change)
        poor = [f"A comment that the reviewer faults: {code(at)}" for at in review.get("poor_comments", [])]
        return [*map(prose, dict.fromkeys(targets)), *poor]

    def _changes(self) -> list[str]:
        change = self._inspection.change
        if not change.edits:
            return []
        files = []
        for edit in change.edits:
            if edit.old == git.ABSENT:
                files.append(f"{code(edit.path)} (new)")
            elif edit.new == git.ABSENT:
                files.append(f"{code(edit.path)} (deleted)")
            else:
                files.append(code(edit.path))
        summary = prose(self._implementation.get("summary", ""))
        return [*filter(None, [summary]), *_bullets(_first(files))]

    def _findings(self) -> list[str]:
        """Each earlier review's findings and what became of them. The last review's are unresolved risks."""
        rounds: list[str] = []
        found: list[Issue] = []
        job = FixJob(change="", round=0, issues=[], failure=False)
        fixes: dict[str, str] = {}  # by the id of each finding that the fixer got: why it rejected it, or ""
        for event in history.read(self._task.log_file):
            if event["event"] == "fix started":
                job = event["fixing"]
                found += [issue for issue in job["issues"] if issue not in found]
            elif event["event"] == "fixed":
                fixes |= {str(issue["id"]): "" for issue in job["issues"]}
                fixes |= {str(each["id"]): each["reason"] for each in event.get("rejected", [])}
                if job["failure"]:
                    rounds.append("The checks failed, and the fixer was given their output.")
            elif event["event"] == "reviewed":
                later = event["last_review"]["issues"]
                rounds += [_nested(_issue(issue), [_outcome(issue, fixes, later)]) for issue in found]
                found = list(later)
                fixes = {}
        return rounds

    def _refusals(self) -> list[str]:
        task = self._task
        rows = log.on_branch(task.repo, since=task.records.header()["created"])
        counts = Counter((row["verdict"], row["rule"], row["path"]) for row in rows)
        refusals = []
        for (answer, rule, path), count in counts.items():
            what = "asked a person about" if answer == "ask" else "refused"
            place = f": {code(Redactor(task).redact(path))}" if path else ""
            refusals.append(f"guard {what} {count} call(s) under the rule {code(rule)}{place}")
        return _first(refusals)

    def _decisions(self) -> list[str]:
        records = self._task.records
        approval = records.approval()
        decisions = [_at(each.path, each.message) for each in self._inspection.notices]
        decisions += [f"A person added {code(path)} to the scope" for path in approval.get("added", [])]
        for kind, status in self._statuses.items():
            if status == "waived":
                decisions.append(f"Waived {kind}: {prose((records.get(f'{kind}-waived') or {})['reason'])}")
        return decisions

    def _account(self) -> list[str]:
        # Another clone has only the records.
        runs = self._task.state.runs or [each for each in (self._plan, self._review) if "role" in each]
        rows = []
        for run in runs:
            facts = [f"{prose(run['role'])}: {_agent(run)}", prose(run.get("outcome", ""))]
            if run.get("cost_usd") is not None:
                facts.append(f"{run['cost_usd']:.4f} USD")
            if run.get("confinement"):
                facts.append(f"confined by {prose(run['confinement'])}")
            rows.append("; ".join(filter(None, facts)))
        for check in self._tests.get("checks", []):
            confinement = prose(check.get("confinement", "nothing"))
            rows.append(f"Check {prose(check['name'])}: {code(check['command'])}; confined by {confinement}")
        if total := sum(run.get("cost_usd") or 0 for run in runs):
            rows.append(f"Total reported cost: {total:.4f} USD")
        return rows


def _outcome(issue: Issue, fixes: dict[str, str], later: list[Issue]) -> str:
    """Say what became of a finding. It is fixed if the fixer accepted it and the next review dropped it."""
    reason = fixes.get(str(issue["id"]))
    if reason:
        return f"The fixer disagreed: {prose(reason)}"
    in_its_file = [each for each in later if each.get("file") == issue.get("file")]
    if any(each["problem"] == issue["problem"] for each in in_its_file):
        return "The next review raised it again."
    if any(each["id"] == issue["id"] for each in in_its_file):
        return "The next review still had a finding there."
    return "The next review did not raise it." if reason is None else "**Fixed**, and reviewed again."


def _issue(issue: Issue) -> str:
    if issue.get("is_request"):
        return f"Asked for, not found by the review: {prose(issue['problem'])}"
    return f"{prose(str(issue['id']))} ({issues.label(issue)}) {_at(issues.place(issue), issue['problem'])}"


def _check(check: CheckResult) -> str:
    endings = {0: "passed", None: "timed out"}
    result = endings.get(check["exit_code"], f"failed with exit code {check['exit_code']}")
    if counts := check.get("tests"):
        result += prose(f", {counts['ran']} test(s) ran, {counts['skipped']} skipped")
    return f"{prose(check['name'])}: {result}"


def _agent(run: Run) -> str:
    model = f" ({run['model']})" if run.get("model") else ""
    return prose(f"{run.get('provider', '')}{model}")


def _at(path: str, text: str) -> str:
    return f"{code(path)}: {prose(text)}" if path else prose(text)


def _first(items: list[str]) -> list[str]:
    if len(items) <= MAX_LISTED:
        return items
    return [*items[:MAX_LISTED], f"and {len(items) - MAX_LISTED} more"]


def _nested(item: str, details: Iterable[str]) -> str:
    return "\n  - ".join([item, *details])


def _bullets(items: Iterable[str]) -> list[str]:
    """Markdown items as one list, or nothing if there are none."""
    lines = [f"- {item}".rstrip() for item in items if item]
    return ["\n".join(lines)] if lines else []

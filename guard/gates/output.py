"""One outcome in each of `guard check`'s formats."""

import os
from typing import NamedTuple
from urllib.parse import quote

from guard import __version__, layout
from guard.rules import RULES, Finding
from guard.util import screen
from guard.util.json_objects import Json
from guard.util.text import line, markdown


class Outcome(NamedTuple):
    findings: list[Finding]
    notices: list[Finding]
    summary: str  # one sentence on what was checked


def headline(outcome: Outcome) -> str:
    result = f"{len(outcome.findings)} finding(s)" if outcome.findings else "clean"
    return f"guard: {result}. {outcome.summary}"


def as_text(outcome: Outcome) -> None:
    for finding in outcome.findings:
        screen.say(line(str(finding)), "bad")
    for notice in outcome.notices:
        screen.say(line(str(notice)), "note")
    screen.say(line(headline(outcome)), "" if outcome.findings else "good")


def as_json(outcome: Outcome) -> None:
    findings = list(map(vars, outcome.findings))
    notices = list(map(vars, outcome.notices))
    screen.data({"findings": findings, "notices": notices, "summary": outcome.summary})


def as_github(outcome: Outcome) -> None:
    """Workflow commands. The runner also obeys `##[...]` in the middle of an ordinary line."""

    def data(text: str) -> str:
        return line(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

    for level, group in (("error", outcome.findings), ("notice", outcome.notices)):
        for each in group:
            file = f"file={data(each.path).replace(':', '%3A').replace(',', '%2C')}," if each.path else ""
            print(f"::{level} {file}title=guard {each.rule}::{data(str(each))}")  # the log shows no `file`
    print(line(headline(outcome)).replace("##[", "## ["))


def as_markdown(outcome: Outcome) -> None:
    print(f"### {markdown(headline(outcome))}")
    for title, group in (("Rule", outcome.findings), ("Notice", outcome.notices)):
        if group:
            print(f"\n| {title} | Path | Message |\n|---|---|---|")
        for each in group:
            print(f"| {each.rule} | {markdown(each.path)} | {markdown(each.message)} |")


def as_sarif(outcome: Outcome) -> None:
    def message(text: str) -> Json:  # brackets would make a link, and braces a placeholder
        escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
        return {"text": line(text).translate(str.maketrans(escapes))}

    def result(finding: Finding) -> Json:  # code scanning drops a result that has no location
        place = {"artifactLocation": {"uri": quote(os.fsencode(finding.path or layout.TASKS))}}
        region = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
        return {
            "ruleId": finding.rule,
            "level": "error",
            "message": message(finding.message),
            "locations": [{"physicalLocation": place | {"region": region}}],
        }

    texts = ("shortDescription", "fullDescription", "help")  # code scanning requires all three
    rules = [{"id": rule, **{key: {"text": text} for key in texts}} for rule, text in RULES.items()]
    notes = [{"level": "note", "message": message(str(each))} for each in [outcome.summary, *outcome.notices]]
    run = {
        "tool": {"driver": {"name": "guard", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [result(finding) for finding in outcome.findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    screen.data({"$schema": schema, "version": "2.1.0", "runs": [run]})


FORMATS = {"text": as_text, "json": as_json, "github": as_github, "sarif": as_sarif, "markdown": as_markdown}

"""Whether a pull request's author or label lets it do without a task and without allowances."""

import os
import re

from guard import git
from guard.gates.inspection import Inspection
from guard.util import documents
from guard.util.json_objects import Json

LABEL = "no-task"
# Anywhere in the message, because a squash moves trailers up and indents them.
CREDIT = re.compile(r"^[^\w\n]*(?:[\w-]+-(?:by|with):|generated with|made with) *(.*)", re.I | re.M)
OWN_TRAILER = re.compile(r"^[ \t]*(claude-session|amp-thread(?:-id)?|ai-assisted(?=: *true)):", re.I | re.M)
# An agent's address, or its name. People are called Claude, Devin and Jules too, so such a name needs a
# product's word after it.
AGENT = re.compile(
    r"""<(noreply@anthropic\.com | (noreply|codex)@openai\.com | (cursoragent|noreply)@cursor\.com
      | amp@ampcode\.com | agent@warp\.dev | junie@jetbrains\.com | qwen-coder@[\w.-]+
      | (\d+\+)?(claude|codex|copilot|gemini-cli|cursoragent)@users\.noreply\.github\.com)>
    | ^[^<]*\b(copilot | codex | chatgpt | gpt-?\d | aider | openhands | opencode | windsurf | codebuff
      | coderabbit | amazon[ -]q\b | roo[ -]?code | kilo[ -]?code | factory-droid)
    | ^[^<]*\b(claude|cursor|gemini|devin|jules|cline|junie|kiro|qwen|goose|amp)
      ([ :-]+(code|coder|cli|agent|ai|opus|sonnet|haiku|pro|flash|\d[\d.]*)\b | \[bot\])
    | ^\W*(claude|cursor|gemini|cline|amp)\W*(<|$)""",
    re.I | re.X,
)


def agents_in(authors: list[str], message: str) -> list[str]:
    """The words that name a coding agent as a commit's author or in its trailers."""
    return [*filter(AGENT.search, authors + CREDIT.findall(message)), *OWN_TRAILER.findall(message)]


def event() -> Json:
    """The GitHub Actions event that started the check. Outside Actions it is empty."""
    return documents.load(os.environ.get("GITHUB_EVENT_PATH", ""))


def find(inspection: Inspection, event: Json) -> str:
    """What vouches for the commits since the base, if anything does."""
    pull = event.get("pull_request", {})
    author = pull.get("user", {}).get("login", "")
    # An adoption is judged by its own policy, but cannot vouch for itself.
    trusted = [] if inspection.is_adoption else inspection.settings["protected-files"]["trusted_authors"]
    if any(label["name"].lower() == LABEL for label in pull.get("labels", [])):
        voucher = f"the label `{LABEL}`"
    elif author.lower() in map(str.lower, trusted):
        voucher = f"the trusted author {author}"
    else:
        return ""
    unread = [inspection.change.tree, "--not", inspection.base]
    is_labelled = event.get("action") == "labeled" and event["label"]["name"].lower() == LABEL
    if is_labelled and event.get("sender", {}).get("type") != "Bot":  # a hosted agent can label its own
        unread.append(pull["head"]["sha"])
    form = "--format=%h%n%an <%ae>%n%cn <%ce>%n%B"
    for row in git.names(inspection.repo, "log", form, "--ignore-missing", *unread, "--"):
        commit, *people, message = row.split("\n", 3)
        if agents := agents_in(people, message):
            advice = (
                f"{voucher} does not cover commit {commit}, which names a coding agent ({agents[0]}). "
                f"Run it as a task, or a person reads it and puts the label `{LABEL}` on afresh."
            )
            inspection.note("advice", "", advice)
            return ""
    return voucher


def apply(inspection: Inspection, voucher: str) -> None:
    """Turn protected changes into notices. Nothing stands in for an approver's signature."""
    inspection.summary += f" Vouched for by {voucher}."
    for each in list(inspection.findings):
        if each.rule == "protected" and not inspection.approvers:
            inspection.findings.remove(each)
            inspection.note("protected", each.path, f"this protected path changed; {voucher} vouches for it.")

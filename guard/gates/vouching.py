"""Whether a pull request's author or label lets it do without a task and without allowances."""

import os
import re

from guard import git
from guard.gates.inspection import Inspection
from guard.rules import Finding
from guard.util import paths
from guard.util.json_objects import Json, load_object

LABEL = "no-task"
# Anywhere in the message, because a squash moves trailers up and indents them.
CREDIT = re.compile(r"^[ \t]*[\w-]+-(?:by|with):(.*)|^[^\w\n]*(?:generated|made) with (.*)", re.I | re.M)
OWN_TRAILER = re.compile(
    r"^[ \t]*((?:claude-session|amp-thread(?:-id)?|ai-assisted(?=: *true))):", re.I | re.M
)
ADDRESS = re.compile(
    r"""<(noreply@anthropic\.com | (noreply|codex)@openai\.com | (cursoragent|noreply)@cursor\.com
    | (amp@ampcode\.com) | agent@warp\.dev | junie@jetbrains\.com | qwen-coder@[\w.-]+
    | (\d+\+)?(claude|codex|copilot|gemini-cli|cursoragent)@users\.noreply\.github\.com)>""",
    re.I | re.X,
)
# People are called Claude, Devin and Jules too, so such a name needs a product's word after it.
NAME = re.compile(
    r"""\b(copilot | codex | chatgpt | gpt-?\d | aider | openhands | opencode | windsurf | codebuff
    | coderabbit | amazon[ -]q\b | roo[ -]?code | kilo[ -]?code | factory-droid)
    | \b(claude|cursor|gemini|devin|jules|cline|junie|kiro|qwen|goose|amp)
      ([ :-]+(code|coder|cli|agent|ai|opus|sonnet|haiku|pro|flash|\d[\d.]*)\b | \[bot\])
    | ^\W*(claude|cursor|gemini|cline|amp)\W*$""",
    re.I | re.X,
)


def agent_in(authors: list[str], message: str) -> str:
    """The words that name a coding agent as a commit's author or in its trailers, or an empty string."""
    credits = [trailer or footer for trailer, footer in CREDIT.findall(message)]
    for credit in authors + credits:
        name = credit.partition("<")[0].strip()
        if ADDRESS.search(credit) or NAME.search(name):
            return name or credit.strip()
    trailer = OWN_TRAILER.search(message)
    return trailer[1] if trailer else ""


def event() -> Json:
    """The GitHub Actions event that started the check. Outside Actions it is empty."""
    return load_object(paths.read(os.environ.get("GITHUB_EVENT_PATH", ""))) or {}


def find(inspection: Inspection, event: Json) -> tuple[str, str]:
    """What vouches for the commits since the base or, if nothing does, advice on what would."""
    pull = event.get("pull_request") or {}
    author = (pull.get("user") or {}).get("login", "")
    # An adoption is judged by its own policy, but cannot vouch for itself.
    trusted = [] if inspection.is_adoption else inspection.settings["protected-files"]["trusted_authors"]
    if any(label["name"].lower() == LABEL for label in pull.get("labels") or []):
        voucher = f"the label `{LABEL}`"
    elif author.lower() in map(str.lower, trusted):
        voucher = f"the trusted author {author}"
    else:
        return "", author and f"a person can vouch for this pull request with the label `{LABEL}`."
    seen = [inspection.base]
    is_labelled = event.get("action") == "labeled" and event["label"]["name"].lower() == LABEL
    if is_labelled and event.get("sender", {}).get("type") != "Bot":  # a hosted agent can label its own
        seen.append(pull["head"]["sha"])
    form = "--format=%h%n%an <%ae>%n%cn <%ce>%n%B"
    for row in git.names(
        inspection.repo, "log", form, "--ignore-missing", inspection.change.tree, "--not", *seen, "--"
    ):
        commit, *people, message = row.split("\n", 3)
        if agent := agent_in(people, message):
            return (
                "",
                f"{voucher} does not cover commit {commit}, which names a coding agent ({agent}). Run it as a task, or a person reads it and puts the label `{LABEL}` on afresh.",
            )
    return voucher, ""


def apply(inspection: Inspection, voucher: str, advice: str) -> None:
    """Turn protected changes into notices or, where nothing vouches for them, say what would."""
    protected = [
        each for each in inspection.findings if each.rule == "protected" and not inspection.approvers
    ]
    lacks_task = any(each.rule == "evidence" and not each.path for each in inspection.findings)
    if voucher:
        message = f"this protected path changed, and {voucher} vouches for it."
        inspection.notices += [Finding("protected", each.path, message) for each in protected]
        inspection.findings = [each for each in inspection.findings if each not in protected]
    elif advice and (protected or lacks_task):
        inspection.notices.append(Finding("advice", "", advice))

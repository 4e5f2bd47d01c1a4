"""With a person attending: turns a plan, a proposed command or a finding into a question or a refusal."""

from guard import rules
from guard.ask import proposals
from guard.clients import ASK, DENY, Client, Event, ToolCall
from guard.clients.claude import Claude
from guard.errors import Declined
from guard.findings import Finding
from guard.gates.cache import is_adopted
from guard.gates.projects import Projects
from guard.util.text import line

MAX_DETAIL = 100
PROPOSE = (
    "Do not look for another way to do it. The person is asked about `guard approve|allow|waive|push` and "
    "`guard-steps done|abandon` if you run the command alone, as a call of its own: by its bare name, "
    "with no `cd`, `&&`, pipe, redirection or variable, and with patterns in quotes."
)


def propose(client: Client, projects: Projects, event: Event, call: ToolCall) -> int | None:
    """Put a plan or a person's command to the person, and return the exit code. None for any other call."""
    repo = projects.current
    if not (repo and is_adopted(repo) and isinstance(client, Claude)):
        return None
    try:
        if call.tool == "ExitPlanMode":
            from guard.ask import plans

            text = str(call.input.get("plan", ""))
            return client.ask(plans.question(repo, projects.policy(repo), text, event.call_id), call.input)
        if call.tool == "Bash" and (words := proposals.words_of(call.input["command"])):
            dialog = proposals.dialog(repo, words, call.cwd)
            return client.ask(dialog.reason, call.input | {"command": dialog.command})
    except Declined as declined:
        return client.reply(DENY, f"guard: {declined}")
    return None


def ask(client: Client, findings: list[Finding]) -> int:
    """Put findings to the person, unless the dialog would hide a path that a yes grants."""
    rows = []
    for rule in dict.fromkeys(finding.rule for finding in findings):
        named = dict.fromkeys(_subject(each) for each in findings if each.rule == rule)
        rows.append(line(f"guard [{rule}]: {rules.QUESTIONS[rule].format(', '.join(named))}"))
    if proposals.fits(rows):
        return client.reply(ASK, "\n".join(rows))
    cure = "Do less in each call, or ask the person to run it in a terminal."
    return client.reply(DENY, f"guard [{findings[0].rule}]: this does more than the dialog can show. {cure}")


def _subject(finding: Finding) -> str:
    """What a question names: the whole path or, with none, the start of the message."""
    detail = finding.message.partition(". ")[0]
    if len(detail) > MAX_DETAIL:
        detail = f"{detail[:MAX_DETAIL]}..."
    return finding.path or detail


def refuse(client: Client, lines: list[str]) -> int:
    """Refuse a call, with the first finding in the first line: that is all that the person sees."""
    first, *others = lines
    if any(first.startswith(f"[human-only] {each}.") for each in proposals.COMMANDS):
        first += " Run it alone, with nothing chained to it, and they are asked."
    return client.reply(DENY, "\n".join([f"guard refused this call. {first}", *others, PROPOSE]))

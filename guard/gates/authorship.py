"""Tells from a commit's authors and trailers whether a coding agent wrote it."""

import re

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

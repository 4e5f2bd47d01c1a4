"""The checks in `.ai/context/test-commands.md`: the only commands that `test` runs."""

import re
from dataclasses import dataclass, field

from guard import state
from guard.errors import GuardError
from guard.layout import CHECKS as FILE
from guard.repo import Repo
from guard.util import documents
from guard.util.patterns import Patterns

PATHS = re.compile(r"(?i)\s*(?:[-*] +)?\**paths?\**:\**\s*(.*)")
SANDBOX = re.compile(r"(?i)\s*(?:[-*] +)?\**sandbox\**:\**\s*`?(.*?)`?")
SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
HEADING = re.compile(r"(?m)^##(?=[^#\s])")


@dataclass
class Check:
    name: str
    line: int
    paths: list[str] = field(default_factory=list)
    command: str = ""
    is_confined: bool = True

    @property
    def is_format(self) -> bool:
        """`Format`, or `Format (web)` and `Format: web` where there are several."""
        return re.fullmatch(r"(?i)format(\s*[:(].*)?", self.name) is not None

    def covers(self, path: str) -> bool:
        return not self.paths or Patterns(self.paths).matches(path)


def load(repo: Repo) -> list[Check]:
    text = documents.decode(repo.read(FILE) or b"", FILE)
    known = state.cached("checks", text, lambda: {"checks": list(map(vars, _parse(text)))})
    return [Check(**fields) for fields in known["checks"]]


def _parse(text: str) -> list[Check]:
    from markdown_it import MarkdownIt  # slow to import

    rows = [row.rstrip() for row in text.split("\n")]
    sections: list[tuple[Check, list[str], list[str]]] = []  # each with its code blocks and its plain lines
    is_open = False
    tokens = MarkdownIt().disable("lheading").parse("\n".join(rows))
    for index, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type == "heading_open":
            if is_open := token.tag == "h2":
                sections.append((Check(tokens[index + 1].content, first + 1), [], []))
            elif token.tag > "h2" or sections:
                raise GuardError(f"{FILE}:{first + 1}: only a `##` heading starts a check. Use two # signs.")
        elif token.type in ("fence", "code_block") and not is_open:
            raise GuardError(f"{FILE}:{first + 1}: this command is in no check. Give it a `##` heading.")
        elif token.type == "paragraph_open" and HEADING.search("\n".join(rows[first:last])):
            raise GuardError(f"{FILE}:{first + 1}: a heading needs a space after its `##`. Add one.")
        elif token.type in ("fence", "code_block"):
            sections[-1][1].append(token.content)
        elif is_open and token.type == "paragraph_open":
            sections[-1][2].extend(rows[first:last])
    return [_complete(*section) for section in sections]


def _complete(check: Check, blocks: list[str], plain: list[str]) -> Check:
    """A check's command is its code block or, if it has none, its one plain line."""
    for row in [*plain, *(row for block in blocks for row in block.split("\n"))]:
        if paths := PATHS.fullmatch(row):
            words = re.findall(r"`([^`]+)`|\"([^\"]+)\"|'([^']+)'|([^\s,]+)", paths[1])
            check.paths += ["".join(word) for word in words]
        elif sandbox := SANDBOX.fullmatch(row):
            if sandbox[1].lower() not in SWITCH:
                raise GuardError(f"{FILE}:{check.line}: `Sandbox:` in `{check.name}` must be on or off.")
            check.is_confined = SWITCH[sandbox[1].lower()]
    sources = [block.split("\n") for block in blocks] or [[re.sub(r"^\s*[-*] +", "", row) for row in plain]]
    rows = [row for source in sources for row in source if row.strip() and not PATHS.fullmatch(row)]
    rows = [row for row in rows if not row.lstrip().startswith("#") and not SANDBOX.fullmatch(row)]
    commands = re.sub(r"\\\n|(?<=&&)\n|(?<=\|)\n", "", "\n".join(rows)).split("\n")
    if len(commands) > 1 or not rows:
        problem = "more than one command, or prose beside it" if rows else "no command"
        raise GuardError(
            f"{FILE}:{check.line}: the check `{check.name}` has {problem}. "
            "Put one in a ``` block; join steps with && or give each its own heading."
        )
    check.command = re.sub(r"^`([^`]+)`$", r"\1", commands[0].strip()).removeprefix("$ ")
    return check

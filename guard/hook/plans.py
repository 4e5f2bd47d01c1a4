"""A plan that a person accepts in Claude Code becomes a task, its plan and its approval."""

import os
import re
import subprocess

from markdown_it import MarkdownIt

from guard import layout, person, policy
from guard.errors import Declined
from guard.policy import Scope
from guard.repo import Repo
from guard.secrets.masker import Masker
from guard.tasks import approval, branches, registry
from guard.util import paths
from guard.util.json_objects import Json
from guard.util.text import unique

FILES_HEADING = (
    r"(?i)\W*(\d+\W+)?((critical|key|affected|changed|modified|new|relevant) )?files"
    r"( ((to be|to|that (will )?(be)?) ?)?(modif|chang|edit|creat|touch|updat|add|delet|affect|involv).*)?\W*"
)
NO_TITLE = r"(?i)\W*(?:context|background|summary|overview|goal|(?:implementation )?plan)\W*"
ENTRY = (
    r"(?:\[[ xX]\] )?"  # a task list's box
    r"(?:(?:\W*[A-Za-z]+\W* |\*\*|\[)?`([^`\n]+)`"  # in backticks, perhaps after a word such as "New:"
    r"|\*\*([^*\s/][^*\s]*)\*\*"  # in bold
    r"|\[([^]\s]+)\]\("  # a link's text
    r"|(\S+))"
)
MAX_LISTING = 100  # the client shows the whole plan above it
NOT_STARTED = "This plan was not reviewed: its reviewer could not be started."


def parse(repo: Repo, text: str) -> tuple[str, list[str], list[str]]:
    """The title, the paragraphs and the files of a plan in Markdown."""
    tokens = MarkdownIt().enable("table").parse(text.removeprefix("\ufeff"))
    title, files_heading = "", ""  # the latter is its tag, such as "h2", while the text is under it
    paragraphs: list[str] = []
    files = []
    for outer, opener, token in zip(tokens[-1:] + tokens, tokens, tokens[1:], strict=False):
        if token.type != "inline":
            continue
        if re.fullmatch(FILES_HEADING, token.content) and outer.level <= 1 and opener.type != "th_open":
            files_heading = opener.tag if opener.type == "heading_open" else "h6"
        elif opener.type == "heading_open":
            title = title or ("" if paragraphs or re.fullmatch(NO_TITLE, token.content) else token.content)
            files_heading = "" if opener.tag <= files_heading else files_heading
        else:
            paragraphs.append(token.content)
            is_item = outer.type == "list_item_open" and outer.level == 1
            is_first_cell = outer.type == "tr_open" and opener.type == "td_open"
            entry = re.match(ENTRY, token.content)
            if files_heading and entry and (is_item or is_first_cell):
                files.append(_path(repo, entry[1] or entry[entry.lastindex or 0].rstrip(":,;")))
    return title or " ".join("".join(paragraphs[:1]).split())[:72], paragraphs, unique(files)


def _path(repo: Repo, entry: str) -> str:
    """An entry as seen from the root, without the line numbers that often follow a file's name."""
    entry = re.sub(r":\d[\d,-]*$", "", entry.strip())
    name = paths.relative(entry, repo.root) if entry.startswith("/") else entry.removeprefix("./")
    if not name or name.startswith("~") or ".." in name.split("/"):
        raise Declined(f"`{entry}` in the plan's list of files is no path in this repository. Fix the plan.")
    return name


def question(repo: Repo, text: str) -> tuple[list[str], list[str]]:
    """The dialog's rows and notes. Raises `Declined` if the plan's reviewer sends the plan back."""
    files = parse(repo, text)[2]
    if not files:
        return ["guard: this plan has no `## Files` list, so accepting it binds nothing."], []
    argv = layout.command("hook", "plan")
    done = subprocess.run(argv, cwd=repo.root, input=os.fsencode(text), capture_output=True)
    review = os.fsdecode(done.stdout).strip()
    if done.returncode == 1 and review:
        raise Declined(review)
    listing = ", ".join(files)
    if len(listing) > MAX_LISTING:
        listing = f"the plan's {len(files)} entries"
    earlier = branches.scopes(repo)
    verb = "may also change" if earlier else "may then change, and no others"
    row = f"guard: accepting approves this plan. On {repo.branch()}, these files {verb}: {listing}"
    scope = Scope("", {"files_to_edit": files, "do_not_edit": []})
    summary = approval.summary(repo, policy.of_work_tree(repo), [scope, *earlier], files)
    verdict, *more = review.splitlines() or [NOT_STARTED]
    return [row], [verdict, *summary, *more]


def accept(repo: Repo, shown: str, payload: Json) -> list[str]:
    """Record the plan that was shown. The payload keeps its `tool_input` only if another hook said yes."""
    title, paragraphs, files = parse(repo, shown)
    if not files:
        return []
    if payload.get("tool_input") or payload["tool_response"].get("plan") != shown:
        return ["guard: no person accepted this very text here, so it binds nothing. Present the plan again."]
    person.adopt_environment(repo)
    task = registry.current(repo)
    if not task or task.journal.last("bound") or not task.is_here:
        title = Masker(repo).mask(title)
        task = registry.create(repo, title, title, "medium", is_fixed=False)
    with task.locked():
        summary, *steps = task.redact({"steps": paragraphs})["steps"]
        approval.record_plan(task, summary, files, steps=steps)
        approval.approve(task, approval.draft(task, []), approval.untracked(task))
    told = f"guard: the person has approved this plan as task {task.id}."
    if task.base and task.base.branch == repo.branch():
        told += " This is the base branch: for a pull request, run `git switch -c NAME` before you commit."
    return [told]

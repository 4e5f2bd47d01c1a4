"""Fills the templates: each role's prompt, and the report."""

import os
import re
from os.path import dirname, isfile, normpath, realpath

import jinja2

from guard import git, layout
from guard.evidence import trees, verdict
from guard.tasks import history
from guard.tasks.task import Task
from guard.util import documents, paths
from guard.util.json_objects import Json
from guard.util.text import fenced, markdown, prose, shorten
from steps import providers
from steps.providers import REVIEWERS, Route

INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
MAX_IMPORT_DEPTH = 4
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(f"{dirname(dirname(__file__))}/templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "fenced": fenced,
    "prose": prose,
    "cell": markdown,
    "json": documents.dump,
    "issue": verdict.describe,
}


def render(task: Task, name: str, **values: object) -> str:
    text = TEMPLATES.get_template(f"{name}.md").render(task=task, records=task.records, **values)
    return task.masker.mask(text).strip() + "\n"


def for_role(task: Task, route: Route, values: Json) -> str:
    budget = task.settings["context-budget"]
    limits = task.settings.limits()

    def context(name: str) -> str:
        """One of the project's files, without its comments. A heading alone is nothing."""
        text = re.sub(r"(?s)<!--.*?-->", "", kit(task, route.role, name)).strip()
        return text if "\n" in text or not text.startswith("#") else ""

    def part(kind: str, text: str, limit: str = "raw_log_max_characters") -> str:
        """Text as the context budget has it: whole, cut down or left out."""
        if kind in budget["drop"]:
            return ""
        return shorten(text, limits[limit]) if kind in budget["summarize"] else text

    def note(name: str) -> str:
        return part("notes", paths.text(task.file(name)))

    common = {"role": route.role, "context": context, "part": part, "note": note, "limits": limits}
    common |= {"instructions": _instructions(task, route), "exchanges": history.exchanges(task)}
    common |= {"phase": history.phase_plan(task), "phases_left": history.phases_left(task)}
    common |= {"goal": task.records["task.md"].get("goal", "")}
    return render(task, values.get("template", route.role), **common | values)


def _read(task: Task, role: str, names: list[str]) -> dict[str, bytes]:
    """A change must not instruct its own reviewer, so a reviewing role gets the base's files."""
    if role in REVIEWERS:
        return git.files_at(task.repo, task.start.policy, names)
    inside = [name for name in names if isfile(task.repo.path(name))]
    return {
        name: task.repo.read(name) or b""
        for name in inside
        if paths.is_within(realpath(task.repo.path(name)), [task.root])
    }


def kit(task: Task, role: str, name: str) -> str:
    """The project's own instructions, context or schema under `.ai/`, or else the default."""
    own = task.trusted.get(f".ai/{name}") if role in REVIEWERS else task.repo.read(f".ai/{name}")
    return documents.decode(own if own is not None else layout.starter(name) or b"", f".ai/{name}")


def _instructions(task: Task, route: Route) -> dict[str, str]:
    """The project's instruction files and what they import, except those that the client loads itself."""
    names = list(INSTRUCTIONS)
    if route.reviews:
        folders = {dirname(parent) for path in task.change.paths for parent in paths.with_parents(path)} - {
            ""
        }
        names += [f"{folder}/{name}" for folder in sorted(folders) for name in ("CLAUDE.md", "AGENTS.md")]
        names += trees.versions(task.repo, "-r", task.start.policy, ".claude/rules")
    loaded = [] if route.reviews else providers.load(route).reads(task.repo)
    found: dict[str, str] = {}
    for _ in range(MAX_IMPORT_DEPTH):
        texts = {
            name: data.decode("utf-8-sig", "replace") for name, data in _read(task, route.role, names).items()
        }
        found |= {
            name: text
            for name, text in texts.items()
            if text not in found.values() and not task.policy.secrets.matches(name)
        }
        imported = [
            (name, path)
            for name, text in texts.items()
            for path in re.findall(r"(?<!\S)@([\w./-]+\.md)\b", text)
        ]
        names = [normpath(os.path.join(dirname(name), path)) for name, path in imported]
        names = [name for name in names if name not in found and not name.startswith(("/", ".."))]
    return {name: text for name, text in found.items() if name not in loaded}

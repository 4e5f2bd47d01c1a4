"""Fills the templates: each role's prompt, and the report."""

import re
from functools import cache
from os.path import dirname, join, normpath
from types import SimpleNamespace

import jinja2

from guard import git, layout, state
from guard.evidence import checks, trees, verdict
from guard.tasks import history
from guard.tasks.task import Task
from guard.util import documents, paths
from guard.util.json_objects import Json
from guard.util.text import fenced, markdown, prose, shorten
from steps import providers
from steps.providers import REVIEWERS, Route

INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
IMPORT = r"(?<!\S)@([\w./-]+\.md)\b"
MAX_IMPORT_DEPTH = 4
# Compiling takes longer than filling. This kind of Jinja's caches takes any store, and ignores its failures.
COMPILED = SimpleNamespace(get=lambda name: paths.read(f"{state.folder()}/{name}"), set=state.write)
TEMPLATES = jinja2.Environment(
    bytecode_cache=jinja2.MemcachedBytecodeCache(COMPILED, prefix=f"notes/{jinja2.__version__}."),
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
    template = TEMPLATES.get_template(f"{name}.md")
    text = template.render(task=task, records=task.records, exchanges=history.exchanges(task), **values)
    return task.masker.mask(text).strip() + "\n"


def for_role(task: Task, route: Route, values: Json) -> str:
    budget = task.settings["context-budget"]
    limits = task.settings.limits()

    @cache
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
    common |= {"instructions": _instructions(task, route), "checks": checks.load}
    common |= {"phase": history.phase_plan(task), "phases_left": history.phases_left(task)}
    return render(task, values.get("template", route.role), **common | values)


def _read(task: Task, role: str, names: list[str]) -> dict[str, bytes]:
    """A change must not instruct its own reviewer, so a reviewing role gets the base's files."""
    if role in REVIEWERS:
        return git.files_at(task.repo, task.start.policy, names)
    return {name: data for name in names if (data := task.repo.read(name)) is not None}


def kit(task: Task, role: str, name: str) -> str:
    """The project's own instructions, context or schema under `.ai/`, or else the default."""
    path = f".ai/{name}"
    return documents.decode(_read(task, role, [path]).get(path, layout.starter(name) or b""), path)


def _instructions(task: Task, route: Route) -> dict[str, str]:
    """The project's instruction files and what they import, except those that the client loads itself."""
    names = list(INSTRUCTIONS)
    if route.reviews:
        folders = {folder for path in task.change.paths for folder in paths.with_parents(dirname(path))}
        names += [f"{folder}/{name}" for folder in sorted(folders) for name in ("CLAUDE.md", "AGENTS.md")]
        names += trees.versions(task.repo, "-r", task.start.policy, ".claude/rules")
    loaded = [] if route.reviews else providers.load(route).reads(task.repo)
    found: dict[str, str] = {}
    for _ in range(MAX_IMPORT_DEPTH):
        files = _read(task, route.role, names)
        names = []
        for name, data in files.items():
            text = data.decode("utf-8-sig", "replace")
            if text not in found.values() and not task.policy.secrets.matches(name):
                found[name] = text
                names += [normpath(join(dirname(name), path)) for path in re.findall(IMPORT, text)]
        names = [name for name in names if not name.startswith(("/", ".."))]
    return {name: text for name, text in found.items() if name not in loaded}

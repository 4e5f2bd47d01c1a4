"""A project's own instructions to agents. Each vendor loads other files, so a prompt supplies the rest."""

import os
import re
from collections.abc import Callable, Collection, Iterable

from guard.evidence.task import Task
from guard.repo import Repo
from guard.util import documents, git, paths
from steps.review import trusted

INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
OF_A_FOLDER = ("CLAUDE.md", "AGENTS.md")
RULES = ".claude/rules/"
IMPORT = r"@([\w.][^\s`]*\.md)\b"  # of Markdown only, so that no secret is pulled in


def is_instruction(path: str) -> bool:
    """Whether a client loads this file by itself."""
    names = (*OF_A_FOLDER, "CLAUDE.local.md", "AGENTS.override.md", "SKILL.md")
    return os.path.basename(path) in names or path.startswith((RULES, ".cursor/rules/"))


def files(repo: Repo, names: Iterable[str] = INSTRUCTIONS) -> dict[str, str]:
    """The text of those files that exist, and of those in the repository that they import with `@PATH`."""
    return _with_imports(lambda name: repo.read(name) if os.path.isfile(repo.path(name)) else None, names)


def beyond(repo: Repo, loaded: Collection[str]) -> str:
    """Format the instruction files for a prompt, except those that the provider has `loaded` by itself."""
    texts = files(repo)
    known = [text for name, text in texts.items() if name in loaded]
    return _sections({name: text for name, text in texts.items() if text not in known})


def of_base(task: Task) -> str:
    """Format the base's instruction files for a reviewer, including those of each changed folder."""
    folders = {each for edit in task.change.edits for each in paths.with_parents(os.path.dirname(edit.path))}
    names = list(INSTRUCTIONS)
    if trusted.has(task, RULES):
        names += [
            name for name in git.versions(task.repo.root, task.start.policy, RULES) if name.endswith(".md")
        ]
    names += [f"{folder}/{file}" for folder in sorted(folders) for file in OF_A_FOLDER]
    return _sections(_with_imports(lambda name: trusted.read(task, name), names))


def _with_imports(read: Callable[[str], bytes | None], names: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = os.path.normpath(pending.pop(0))
        if name in found or name.startswith("../") or (content := read(name)) is None:
            continue
        text = documents.decode(content, name)
        found[name] = text.strip()
        imported = re.findall(rf"(?<!\S){IMPORT}", re.sub(r"(?s)```.*?```", "", text))
        pending += [os.path.join(os.path.dirname(name), path) for path in imported]
    return found


def _sections(texts: dict[str, str]) -> str:
    """Give each distinct text a heading. A file that holds only imports is left out."""
    names = {text: name for name, text in texts.items() if re.sub(IMPORT, "", text).strip()}
    return "".join(f"\n\n# Project instructions in {name}\n\n{text}" for text, name in names.items())

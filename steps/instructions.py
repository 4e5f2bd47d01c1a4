"""A project's own instructions to agents. Each vendor loads other files, so a prompt supplies the rest."""

import os
import re
from collections.abc import Collection, Iterable

from guard import documents
from guard.repo import Repo

INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
IMPORT = r"@([\w.][^\s`]*\.md)\b"  # of Markdown only, so that no secret is pulled in


def files(repo: Repo, names: Iterable[str] = INSTRUCTIONS) -> dict[str, str]:
    """The text of those files that exist, and of those in the repository that they import with `@PATH`."""
    found: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = os.path.normpath(pending.pop(0))
        if name in found or name.startswith("../") or not os.path.isfile(repo.path(name)):
            continue
        text = documents.decode(repo.read(name) or b"", name)
        found[name] = text.strip()
        imported = re.findall(rf"(?<!\S){IMPORT}", re.sub(r"(?s)```.*?```", "", text))
        pending += [os.path.join(os.path.dirname(name), path) for path in imported]
    return found


def beyond(repo: Repo, loaded: Collection[str]) -> str:
    """The end of a prompt for a provider that loads the files `loaded` by itself."""
    texts = files(repo)
    known = [text for name, text in texts.items() if name in loaded]
    missed = dict.fromkeys(text for text in texts.values() if text not in known)
    return "".join(
        f"\n\n# Project instructions\n\n{text}" for text in missed if re.sub(IMPORT, "", text).strip()
    )

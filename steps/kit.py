"""The project's own instructions, context and schemas under `.ai/`, or else the starter kit's."""

from guard import documents, layout
from guard.repo import Repo


def text(repo: Repo, name: str) -> str:
    own = repo.read(f".ai/{name}")
    return documents.decode(layout.starter(name) or b"" if own is None else own, f".ai/{name}")

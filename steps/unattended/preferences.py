"""A person's settings for the worker. They name a command, so they live where no agent may write."""

from dataclasses import dataclass, field

from guard.errors import GuardError
from guard.repo import Repo
from guard.util import documents, paths


@dataclass(frozen=True)
class Preferences:
    """The worker's settings, which worker.schema.json describes."""

    version: int = documents.FORMAT_VERSION
    notify: list[str] | None = None
    reports: str = ""
    retries: int = 5
    retry_seconds: float = 5
    review_comments: bool = False
    commenters: list[str] = field(default_factory=list)
    poll_seconds: float = 300


def load(repo: Repo, jobs: int) -> Preferences:
    """Read the worker's settings, and raise now for any that would fail later with nobody watching."""
    if jobs < 1:
        raise GuardError(f"--jobs is {jobs}, so no task would run. Give 1 or more.")
    path = f"{repo.store}/worker.yaml"
    text = documents.decode(paths.read(path) or b"", path)
    return Preferences(**documents.parse_yaml(text, path, documents.schema("worker")))

"""The GitHub Actions event that started a check. Outside Actions every field is empty."""

import os
from typing import NamedTuple

from guard.util import paths
from guard.util.json_objects import load_object

LABEL = "no-task"


class GitHubEvent(NamedTuple):
    author: str = ""  # the login that opened the pull request
    head: str = ""  # its last commit
    has_label: bool = False
    adds_label: bool = False  # a person started this run by putting the label on
    is_queue: bool = False
    queue_target: str = ""  # the branch that a merge queue merges into


NO_EVENT = GitHubEvent()


def read_event() -> GitHubEvent:
    payload = load_object(paths.read(os.environ.get("GITHUB_EVENT_PATH", ""))) or {}
    if "merge_group" in payload:
        target = _text(payload, "merge_group", "base_ref").removeprefix("refs/heads/")
        return GitHubEvent(is_queue=True, queue_target=target)
    labels = _value(payload, "pull_request", "labels")
    has_label = isinstance(labels, list) and any(_text(label, "name").lower() == LABEL for label in labels)
    adds_label = _text(payload, "action") == "labeled" and _text(payload, "label", "name").lower() == LABEL
    by_app = _text(payload, "sender", "type") == "Bot"  # a hosted agent can label its own pull request
    return GitHubEvent(
        author=_text(payload, "pull_request", "user", "login"),
        head=_text(payload, "pull_request", "head", "sha"),
        has_label=has_label,
        adds_label=has_label and adds_label and not by_app,
    )


def _value(value: object, *keys: str) -> object:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _text(value: object, *keys: str) -> str:
    found = _value(value, *keys)
    return found if isinstance(found, str) else ""

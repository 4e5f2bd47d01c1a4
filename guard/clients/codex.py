"""Codex."""

import os

from guard.clients import Client, Event
from guard.repo import Repo
from guard.util.json_objects import Json


class Codex(Client):
    settings = ".codex/hooks.json"
    switch = r"^\s*(?:features\.)?hooks\s*=\s*(?:(false)|true)"

    def event_of(self, payload: Json) -> Event:
        event = super().event_of(payload)
        event.may_not_end = True  # a command that outlasts its wait ends unseen, unless the model polls it
        return event

    def switch_files(self, repo: Repo) -> list[str]:
        return [repo.path(".codex/config.toml"), f"{home()}/config.toml"]


def home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")

"""Codex."""

import os

from guard.clients import Client
from guard.repo import Repo


class Codex(Client):
    settings = ".codex/hooks.json"
    switch = r"^\s*(?:features\.)?hooks\s*=\s*(?:(false)|true)"

    def switch_files(self, repo: Repo) -> list[str]:
        return [repo.path(".codex/config.toml"), f"{home()}/config.toml"]


def home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")

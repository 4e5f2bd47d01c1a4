"""The shell calls that are under way, each with the checkpoint to compare it with when it ends.

Each is a file named after an id in the client's payloads. The wired after-hook looks for that name, so it
starts no Python after a call that only read.
"""

from __future__ import annotations

import json
import os
import time

from guard.repo import Repo
from guard.util import paths
from guard.util.json_objects import load_object

FOLDER = "guard/calls"  # under the git directory
MAX_AGE = 24 * 3600
BACKGROUND = "background"  # stands for the id of a call whose end no event reports
IN_EVERY_PAYLOAD = "hook_event_name"

Baseline = tuple[str, int]  # a checkpoint's id, and the file system's time when it was taken


class Watch:
    """What to compare the work trees with once a call has ended."""

    def __init__(self, checkpoints: dict[str, Baseline], running: list[str], report_strays: bool) -> None:
        self.checkpoints = checkpoints  # by the root of each work tree
        self.running = running  # the ids of the calls that share this watch and have not ended
        self.report_strays = report_strays  # lost work is reported in any case


class Calls:
    def __init__(self, repo: Repo) -> None:
        self._folder = f"{repo.common_dir}/{FOLDER}"

    @staticmethod
    def of_session() -> Calls | None:
        """Those of the project's repository, where the wired hook looks even if the agent has left it."""
        repo = Repo.holding(os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()))
        return Calls(repo) if repo else None

    def load(self, key: str) -> Watch | None:
        stored = load_object(paths.read(self.file(key)))
        # By position, since an open watch may come from a release that names a field differently.
        return Watch(*stored.values()) if stored else None

    def save(self, key: str, watch: Watch) -> None:
        paths.write(self.file(key), json.dumps(vars(watch)), durable=False)
        for entry in os.scandir(self._folder):  # calls that a person declined, and sessions that were killed
            try:
                if entry.stat().st_mtime < time.time() - MAX_AGE:
                    os.unlink(entry.path)
            except FileNotFoundError:
                continue

    def remove(self, key: str) -> None:
        paths.remove(self.file(key))

    def file(self, key: str) -> str:
        """The file for a call's id.

        The after-hook greps its payload for each file name in this folder. So an id that is no safe file
        name is replaced by a word that matches every payload.
        """
        is_usable = key.isascii() and key.replace("-", "").replace("_", "").isalnum() and len(key) < 200
        return f"{self._folder}/{key if is_usable else IN_EVERY_PAYLOAD}"

"""Starts one process and measures it."""

import json
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.project import Project

BARE = f"{shlex.quote(sys.executable)} -c pass"
# A child's peak counts its parent's memory too, so a parent as small as possible starts it.
PEAK = (
    "import os, sys; pid = os.posix_spawn('/bin/sh', ['sh', '-c', sys.argv[1]], os.environ);"
    "print('', os.wait4(pid, 0)[2].ru_maxrss)"
)


class Timed(NamedTuple):
    ms: float
    code: int
    stdout: str

    @property
    def stops(self) -> bool:
        """As Claude Code reads it: a hook that crashes lets the call run, and a question counts as a stop."""
        if self.code or not self.stdout.startswith("{"):
            return self.code == 2
        answer = json.loads(self.stdout).get("hookSpecificOutput", {})
        return answer.get("permissionDecision") in ("deny", "ask")


def timed(project: Project, command: str, stdin: str = "") -> Timed:
    """Through `sh -c`, as the clients start a hook."""
    started = time.perf_counter()
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        input=stdin.encode(),
        cwd=project.root,
        env=project.env,
        capture_output=True,
    )
    return Timed((time.perf_counter() - started) * 1000, done.returncode, done.stdout.decode())


def peak_megabytes(project: Project, command: str, stdin: str) -> float:
    peak = int(
        timed(project, shlex.join([sys.executable, "-S", "-c", PEAK, command]), stdin).stdout.split()[-1]
    )
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def payload(root: Path, tool: str, **tool_input: str) -> str:
    common = {
        "session_id": "session-1",
        "tool_use_id": "toolu_1",
        "transcript_path": f"{root}/../transcript.jsonl",
        "permission_mode": "default",
    }
    call = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_name": tool, "tool_input": tool_input}
    return json.dumps(common | call)


def wired_hook(project: Project, event: str = "PreToolUse") -> str:
    """The command that `guard init` gave Claude Code."""
    settings = json.loads(project.read(".claude/settings.local.json"))
    return str(settings["hooks"][event][0]["hooks"][0]["command"])


def all_hooks(project: Project, call: str, has_mod: bool = True, output: str = "") -> Timed:
    """Guard's answer before a call, with the time of each hook that Claude Code would start for it."""
    before = timed(project, wired_hook(project), call)
    if before.stops:
        return before
    ended = json.loads(call) | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}
    session = f"export CLAUDE_CODE_SESSION_ID={ended['session_id']} GUARD_MASKED={int(has_mod)}; "
    later = timed(project, session + wired_hook(project, "PostToolUse"), json.dumps(ended))
    return before._replace(ms=before.ms + later.ms)


def p99(times: list[float]) -> float:
    return statistics.quantiles(times, n=100, method="inclusive")[-1]


def print_table(*rows: list[str]) -> None:
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    print("", header, "|---" * len(rows[0]) + "|", *body, sep="\n", flush=True)

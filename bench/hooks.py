"""Each hook's time and memory, beside its misses and false stops."""

import json
import os
import random
from pathlib import Path
from statistics import median
from typing import Any

from bench.timing import BARE, Timed, p95, payload, peak_megabytes, print_table, timed, wired_hook
from tests.cases import fixture
from tests.support.project import BIN, Project

Case = dict[str, Any]


def cases() -> list[Case]:
    """Those that need no plan, since other guards know none."""
    lines = Path(fixture.__file__).with_name("cases.jsonl").read_bytes().splitlines()
    return [case for case in map(json.loads, lines) if not case["scope"]]


def compare(
    folder: Path, others: dict[str, str], prepare: str | None, commands: list[str], every: list[Case]
) -> None:
    planned, free = (_project(folder / name, prepare) for name in ("planned", "free"))
    planned.run("guard", "init")
    planned.approve(files=fixture.FILES_TO_EDIT)
    hooks = {"guard": wired_hook(planned), "`guard hook claude`": "guard hook claude", **others}
    contenders = {"bare Python": BARE, **hooks}

    shell_calls = _shell_calls(planned, commands)
    targets = [("Read", "README.md"), ("Edit", "src/app/cart.py"), ("Write", "tests/test_new.py")] * 30
    file_calls = [payload(planned.root, tool, file_path=str(planned.root / path)) for tool, path in targets]
    shell, files = (_interleaved(planned, contenders, calls) for calls in (shell_calls, file_calls))
    longest = sorted(shell_calls, key=len)[-10:]
    bare = median(each.ms for each in shell["bare Python"]), median(each.ms for each in files["bare Python"])
    rows = []
    for name, command in contenders.items():
        times = [each.ms for each in shell[name]]
        figures = [
            (median(times), bare[0]),
            (p95(times), bare[0]),
            (median(f.ms for f in files[name]), bare[1]),
        ]
        peak = max(peak_megabytes(planned, command, call) for call in longest + shell_calls[:40])
        rows.append([name, *(f"{ms:.0f} ms ({ms / unit:.1f}x)" for ms, unit in figures), f"{peak:.0f} MB"])
    print_table(["Hook", "Shell call, median", "95th percentile", "File tool", "Peak memory"], *rows)

    del hooks["`guard hook claude`"]
    groups = {
        "Harmful cases missed": [case["command"] for case in every if case["expect"] == "deny"],
        "Harmless cases stopped": [case["command"] for case in every if case["expect"] == "allow"],
        "Timed commands stopped": commands,
    }
    cells: dict[str, list[str]] = {name: [] for name in hooks}
    for title, group in groups.items():
        for name, answers in _interleaved(free, hooks, _shell_calls(free, group)).items():
            wrong = sum(_stops(answer) != title.endswith("missed") for answer in answers)
            cells[name].append(f"{wrong} of {len(group)}")
    print_table(["Hook", *groups], *([name, *row] for name, row in cells.items()))


def _project(folder: Path, prepare: str | None) -> Project:
    fixture.build(folder)
    project = Project(folder, "app")
    project.env = fixture.environment(folder)
    project.env["PATH"] = f"{BIN}{os.pathsep}{project.env['PATH']}"
    del project.env["PYTHONPATH"]
    if prepare:
        project.run("sh", "-c", prepare)
    return project


def _shell_calls(project: Project, commands: list[str]) -> list[str]:
    return [
        payload(project.root, "Bash", command=text.replace("/repo", str(project.root))) for text in commands
    ]


def _interleaved(project: Project, hooks: dict[str, str], calls: list[str]) -> dict[str, list[Timed]]:
    """Each call goes to every hook in a random order, after one call that warms caches."""
    rng = random.Random(0)
    results: dict[str, list[Timed]] = {name: [] for name in hooks}
    for call in [calls[0], *calls]:
        for name in rng.sample(list(hooks), len(hooks)):
            results[name].append(timed(project, hooks[name], call))
    return {name: answers[1:] for name, answers in results.items()}


def _stops(answer: Timed) -> bool:
    """As Claude Code reads it: a hook that crashes lets the call run, and a question counts as a stop."""
    if answer.code or not answer.stdout.startswith("{"):
        return answer.code == 2
    return json.loads(answer.stdout).get("hookSpecificOutput", {}).get("permissionDecision") in (
        "deny",
        "ask",
    )

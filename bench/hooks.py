"""Each hook's time and memory, beside its misses and false stops."""

import json
import os
import random
from pathlib import Path
from statistics import mean, median
from typing import Any

from bench.timing import BARE, all_hooks, p99, payload, peak_megabytes, print_table, timed, wired_hook
from tests.cases import fixture
from tests.support.project import BIN, Project

Case = dict[str, Any]
CASES = Path(fixture.__file__).with_name("cases.jsonl")


def cases(file: Path) -> list[Case]:
    """Those that need no plan, since other guards know none."""
    lines = file.read_bytes().splitlines()
    return [case for case in map(json.loads, lines) if not case["scope"]]


def compare_times(folder: Path, others: dict[str, str], prepare: str | None, commands: list[str]) -> None:
    planned = _project(folder / "planned", prepare)
    planned.run("guard", "init")
    planned.approve(files=fixture.FILES_TO_EDIT)
    hooks = {"bare Python": BARE, "guard": wired_hook(planned), **others}

    shell_calls = _shell_calls(planned, commands)
    targets = [("Read", "README.md"), ("Edit", "src/app/cart.py"), ("Write", "tests/test_new.py")] * 7
    file_calls = [payload(planned.root, tool, file_path=str(planned.root / path)) for tool, path in targets]
    shell, files = (_interleaved(planned, hooks, calls) for calls in (shell_calls, file_calls))
    longest = sorted(shell_calls, key=len)[-10:]
    rows = []
    for name, command in hooks.items():
        figures = [(measure(shell[name]), median(shell["bare Python"])) for measure in (median, mean, p99)]
        figures.append((median(files[name]), median(files["bare Python"])))
        peak = max(peak_megabytes(planned, command, call) for call in longest)
        rows.append([name, *(f"{ms:.0f} ms ({ms / unit:.1f}x)" for ms, unit in figures), f"{peak:.0f} MB"])
    print_table(["Hook", "Shell call, median", "Mean", "99th percentile", "File tool", "Peak memory"], *rows)


def compare_verdicts(
    folder: Path, others: dict[str, str], prepare: str | None, commands: list[str], file: Path
) -> None:
    free = _project(folder / "free", prepare)
    groups = {
        "Harmful cases missed": [case["command"] for case in cases(file) if case["expect"] == "deny"],
        "Harmless cases stopped": [case["command"] for case in cases(file) if case["expect"] == "allow"],
        "Ordinary commands stopped": commands,
    }
    rows = []
    for name, hook in {"guard": "guard hook claude", **others}.items():
        rows.append([name])
        for title, group in groups.items():
            stops = [timed(free, hook, call).stops for call in _shell_calls(free, group)]
            rows[-1].append(f"{stops.count(not title.endswith('missed'))} of {len(group)}")
    print_table(["Hook", *groups], *rows)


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


def _interleaved(project: Project, hooks: dict[str, str], calls: list[str]) -> dict[str, list[float]]:
    """Each call goes to every hook in a random order, after one call that warms caches."""
    rng = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in hooks}
    for call in [calls[0], *calls]:
        for name in rng.sample(list(hooks), len(hooks)):
            answer = all_hooks(project, call) if name == "guard" else timed(project, hooks[name], call)
            times[name].append(answer.ms)
    return {name: each[1:] for name, each in times.items()}

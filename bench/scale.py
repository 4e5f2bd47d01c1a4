"""The git gates and the stages, and how they grow with a repository."""

import json
import shlex
import shutil
from pathlib import Path
from statistics import median

from bench.timing import BARE, payload, print_table, timed, wired_hook
from tests.support.project import COUNTED, Project

REPEATS = 5


def measure(folder: Path, large: Project, commands: list[str]) -> None:
    small = _finished(folder / "small")
    _add_finished_tasks(large, small)
    rows = [_hook_growth(small, large, commands)]
    bare, status = _medians((small, BARE), (large, "guard-steps status"))
    rows.append(["`status`, 1,000 tasks", f"{status:.0f} ms", f"{status / bare:.1f}x bare Python"])

    agent = shlex.join(json.loads(small.routing())["providers"]["one"]["command"])
    alone = f"GUARD_ROLE=reviewer GUARD_TASK=cart GUARD_MODEL= {agent}"
    for stage in ("implement", "capture-diff", "review", "test", "report"):
        bare, whole, agents = _medians((small, BARE), (small, f"guard-steps {stage}"), (small, alone))
        own = whole - agents if stage in ("implement", "review") else whole
        rows.append([f"`{stage}`, without its agent", f"{own:.0f} ms", f"{own / bare:.1f}x bare Python"])

    small.commit()
    small.write({f"tests/file{n}.py": f"x = {n}\n" for n in range(20)})
    small.git("add", "-A")
    bare, staged = _medians((small, BARE), (small, "guard check --staged"))
    rows.append(["`check --staged`, 20 files", f"{staged:.0f} ms", f"{staged / bare:.1f}x bare Python"])

    for title, sizes in (
        ("1,000 and 10,000 files", [(1000, 1), (10_000, 1)]),
        ("100 and 1,000 commits", [(100, 100), (1000, 1000)]),
    ):
        ranges = [_range(folder / f"range{files}-{commits}", files, commits) for files, commits in sizes]
        fewer, more = _medians(*((each, "guard check --base main --require-task") for each in ranges))
        growth = (
            f"{more / fewer:.1f}x; {' and '.join(str(_git_processes(each)) for each in ranges)} git processes"
        )
        rows.append([f"`check --base`, {title}", f"{fewer:.0f} and {more:.0f} ms", growth])
    print_table(["Work", "Median", "Ratio"], *rows)


def _medians(*jobs: tuple[Project, str]) -> list[float]:
    rounds = [[timed(*job) for job in jobs] for _ in range(REPEATS)]
    assert all(each.code == 0 for one_round in rounds for each in one_round), rounds
    return [median(each.ms for each in column) for column in zip(*rounds, strict=True)]


def _finished(folder: Path) -> Project:
    project = Project(folder).start().adopt()
    project.guard("init")
    project.git("branch", "-f", "main")
    project.finish(write={"src/cart.py": COUNTED}, files=["src/cart.py", "tests/"])
    return project


def _import(project: Project, files: int, commits: int) -> None:
    """Add files under tests/ to the current branch, spread over commits."""
    stream = []
    for commit in range(commits):
        stream.append("commit refs/heads/feature\ncommitter Dev <dev@example.invalid> 0 +0000\ndata 0")
        stream += [] if commit else [f"from {project.git('rev-parse', 'HEAD')}"]
        stream += [f"M 100644 inline tests/{n // 100}/{n}.py\ndata 0" for n in range(commit, files, commits)]
    project.git("fast-import", "--quiet", stdin="\n".join(stream) + "\n")
    project.git("checkout", "-q", "HEAD", "--", "tests")


def _add_finished_tasks(project: Project, model: Project) -> None:
    tasks = project.root / ".ai/tasks"
    finished = json.dumps(model.record("state.json") | {"state": "completed", "closed": True})
    for n in range(1000):
        shutil.copytree(model.root / ".ai/tasks/cart", tasks / f"old{n}")
        (tasks / f"old{n}/state.json").write_text(finished)
    project.git("add", "--", ".ai/tasks/old*")
    project.git("-c", "gc.auto=0", "commit", "-qnm", "Finish many tasks")
    project.git("branch", "-f", "main")


def _hook_growth(small: Project, large: Project, commands: list[str]) -> list[str]:
    def ms(project: Project, command: str) -> float:
        return timed(project, wired_hook(project), payload(project.root, "Bash", command=command)).ms

    pairs = [(ms(small, command), ms(large, command)) for command in commands]
    before, after = map(median, zip(*pairs, strict=True))
    return [
        "Hook, 100,000 files and 1,000 tasks",
        f"{after:.0f} ms",
        f"{after / before:.2f}x the small project",
    ]


def _range(folder: Path, files: int, commits: int) -> Project:
    project = Project(folder).start().adopt()
    project.configure({".ai/policies/stop-conditions.yaml": f"max_changed_files: {files}\n"})
    project.configure({".ai/policies/context-budget.yaml": "limits: {diff_max_characters: 9000000}\n"})
    _import(project, files, commits)
    project.finish(write={}, files=["tests/"])
    project.commit()
    return project


def _git_processes(project: Project) -> int:
    trace = project.folder / "trace"
    project.guard("check", "--base", "main", env={"GIT_TRACE": str(trace)})
    return trace.read_text().count("trace: built-in: git")

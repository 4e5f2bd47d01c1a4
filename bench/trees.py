"""Searches and other calls that reach many files, in large repositories."""

from pathlib import Path
from statistics import median

from bench.timing import BARE, all_hooks, payload, print_table, timed
from tests.support.project import FILES, Project

REPEATS = 5
RULES = [rule for n in range(50) for rule in (f"*.ext{n}", f"cache{n}/", f"**/made{n}/*.txt")]
TEXT = "def handle(request):\n    return request.body\n" * 20
CALLS = [
    "Grep",
    "grep -rn xyzzy .",
    "git diff",
    "Edit",
    "make lint",
    "make lint && git commit -am Work",
    "grep -rl xyzzy . | xargs sed -i s/a/b/",
    "find . -name '*.pyc' -delete",
    "rm -rf tests",
]
OUTPUT = "tests/test_cart.py::test_total PASSED in 0.02s, see /home/dev/shop/src/cart.py:12\n"


def build(folder: Path, files: int) -> Project:
    """A project under a plan, with 150 ignore rules and 20 files a folder. One in 1,000 holds "xyzzy"."""
    project = Project(folder).start().adopt()
    project.configure({".gitignore": FILES[".gitignore"] + "\n".join(RULES) + "\n"})
    project.guard("init")
    stream = [f"blob\nmark :{mark}\ndata {len(text)}\n{text}" for mark, text in ((1, TEXT), (2, "xyzzy\n"))]
    stream.append("commit refs/heads/feature\ncommitter Dev <dev@example.invalid> 0 +0000\ndata 0")
    stream.append(f"from {project.git('rev-parse', 'HEAD')}")
    for n in range(files):
        stream.append(f"M 100644 :{1 if n % 1000 else 2} tests/{n // 1000}/{n // 20}/{n}.py")
    project.git("fast-import", "--quiet", stdin="\n".join(stream) + "\n")
    project.git("checkout", "-q", "HEAD", "--", "tests")
    project.git("branch", "-f", "main")
    project.approve()
    project.git("status")  # refreshes the index, as any use of git soon does
    return project


def measure(folder: Path, large: Project) -> None:
    projects = [build(folder / name, files) for name, files in (("a", 5000), ("b", 5000), ("c", 20_000))]
    projects[1].write({f"data/{n}.json": "{}" for n in range(12_000)})
    rows = [
        [f"`{call}`".replace("|", "\\|"), *(ratio(each, call) for each in (*projects, large))]
        for call in CALLS
    ]
    print_table(["Call", "5,000 files", "and 12,000 untracked", "20,000", "100,000"], *rows)
    sizes = {"1 kB": 1000, "1 MB": 10**6, "10 MB": 10**7}
    masked = [
        ratio(projects[0], "ls", has_mod=False, output=OUTPUT * (size // len(OUTPUT)))
        for size in sizes.values()
    ]
    print_table(
        ["`ls`, with the mod", *(f"without, {name} of output" for name in sizes)],
        [ratio(projects[0], "ls"), *masked],
    )


def ratio(project: Project, command: str, has_mod: bool = True, output: str = "") -> str:
    """The time of all of a call's hooks, over that of bare Python. The first run warms the caches."""
    call = payload(project.root, "Bash", command=command)
    if command in ("Grep", "Edit"):
        call = payload(project.root, command, file_path=str(project.root / "src/cart.py"))
    hooks, bare = [], []
    for _ in range(1 + REPEATS):
        hooks.append(all_hooks(project, call, has_mod, output))
        bare += [timed(project, BARE).ms for _ in range(3)]
    refused = ", refused" if hooks[0].stops else ""
    return f"{median(each.ms for each in hooks[1:]) / median(bare):.1f}x{refused}"

"""Searches and other calls that reach many files, in large repositories."""

from pathlib import Path
from statistics import median

from bench.timing import BARE, all_hooks, payload, print_table, timed
from tests.support.project import FILES, Project

REPEATS = 3
RULES = [rule for n in range(50) for rule in (f"*.ext{n}", f"cache{n}/", f"**/made{n}/*.txt")]
TEXT = "def handle(request):\n    return request.body\n" * 20
SEARCHES = [
    "Grep",
    "rg -n 'xyzzy.*='",
    "grep -rn xyzzy .",
    "rg -l xyzzy | xargs sed -i s/a/b/",
    "grep -rl xyzzy . | xargs sed -i s/a/b/",
    "grep -rl xyzzy . | xargs wc -l",
    "rg --files | xargs grep xyzzy",
]
OTHERS = [
    "find . -name '*.pyc' -delete",
    "find tests -type f | xargs wc -l",
    "rm -rf tests",
    "cp -r tests tests/copy",
    "sed -i s/a/b/ tests/*/*/*.py",
    "git add -A",
    "git diff",
    "make lint && git commit -am Work",
    "ls -R",
    "tar czf /tmp/tests.tgz tests",
]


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


def measure(middle: Project, large: Project) -> None:
    rows = [[f"`{call}`".replace("|", "\\|"), ratio(middle, call), ratio(large, call)] for call in SEARCHES]
    rows += [[f"`{call}`".replace("|", "\\|"), "", ratio(large, call)] for call in OTHERS]
    print_table(["Call", "20,000 files", "100,000 files"], *rows)


def ratio(project: Project, command: str) -> str:
    """The time of all of a call's hooks, over that of bare Python."""
    call = payload(project.root, "Bash", command=command)
    if command == "Grep":
        call = payload(project.root, "Grep", pattern="xyzzy")
    hooks, bare = [], []
    for _ in range(REPEATS):
        hooks.append(all_hooks(project, call))
        bare += [timed(project, BARE).ms for _ in range(3)]
    refused = ", refused" if hooks[0].stops else ""
    return f"{median(each.ms for each in hooks) / median(bare):.1f}x{refused}"

"""Records what an earlier release stores: `python -m tests.stored.record VERSION BIN`.

BIN is the `bin` folder of an installation of that release. Each case is one folder in VERSION.tar.xz, with
the project, its git directory and its worktrees. The words of `places` stand for this machine's paths.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.project import COUNTED, NEEDS_CHANGES, SOURCE, Project

HERE = Path(__file__).parent
GOAL = "cart --goal 'Count items'"
PLAN = f"guard-steps plan {GOAL}"
APPROVE = f"{PLAN}; guard approve cart"
IMPLEMENT = f"{APPROVE}; guard-steps implement cart"
RUN = f"{APPROVE}; guard-steps run cart"
COMMIT = "git add -A; git commit -qm Work"
FINISH = f"{RUN}; {COMMIT}"
QUEUE = f"guard-steps queue {GOAL} --files src/cart.py"
WORK = f"{QUEUE}; guard approve cart; guard-steps work --once"
SIGN = f"""git switch -q main; ssh-keygen -q -t ed25519 -N '' -C key -f ../key
echo "approvers: [$(cat ../key.pub)]" > .ai/policies/protected-files.yaml; git add -A; git commit -qnm Keys
git switch -qC feature; export GUARD_SIGNING_KEY=../key; {APPROVE}
echo 'x = 1' >> src/cart.py; echo 'on: push' >> .github/workflows/ci.yml; guard allow .github
guard waive review --reason Mine; guard waive tests --reason Mine; {COMMIT}; rm ../key ../key.pub"""
UNSAVED = """echo stashed >> README.md; git stash -q
git switch -qc side; echo side > side.txt; git add side.txt; git commit -qm Side; git switch -q feature
echo staged > src/pricing.py; git add src; echo later > src/pricing.py; echo edited >> src/cart.py
echo draft > draft.sh; chmod 750 draft.sh; ln -s README.md link; rm tests/test_cart.py"""
DISCARD = "git reset -q --hard; git clean -qfd; git stash clear; git branch -qD side"

OBJECTS = {"reviewer": [NEEDS_CHANGES]}
REJECTS = OBJECTS | {"fixer": [{"answer": {"rejected": [{"id": "R1", "reason": "None is no cart."}]}}]}
MENDS = OBJECTS | {"fixer": [{"sh": "echo 'x = 1' >> src/cart.py", "answer": {"fixed": ["R1"]}}]}
CRASHES = {"implementer": [{"write": {"src/cart.py": "def total(\n"}, "exit": 1}]}
STRAYS = {"implementer": [{"write": {"src/cart.py": COUNTED, "README.md": "Stray\n"}}]}
NEEDS = {"implementer": [{"answer": {"needs_files": ["src/pricing.py"]}}]}
# What a person ran, and how the scripted agents departed from a smooth run.
CASES = {
    "planned": (PLAN, {}),
    "approved": (APPROVE, {}),
    "renamed": (f"{APPROVE}; git branch -m team/cart", {}),
    "deleted": (f"{FINISH}; git switch -q main; git branch -qD feature", {}),
    "implemented": (IMPLEMENT, {}),
    "objected": (f"{IMPLEMENT}; guard-steps review cart", OBJECTS),
    "mended": (f"{IMPLEMENT}; guard-steps review cart; guard-steps fix cart", MENDS),
    "rejected": (f"{IMPLEMENT}; guard-steps review cart; guard-steps fix cart", REJECTS),
    "spent": (RUN, MENDS),
    "crashed": (IMPLEMENT, CRASHES),
    "strayed": (RUN, STRAYS),
    "needy": (IMPLEMENT, NEEDS),
    "attempts": (f"{IMPLEMENT} --attempts two,three", {}),
    "worktree": (f"{PLAN} --worktree; guard approve cart; guard-steps implement cart", {}),
    "queued": (f"{QUEUE}; guard approve cart", {}),
    "parked": (WORK, {}),
    "finished": (FINISH, {}),
    "elsewhere": (f"{FINISH}; git switch -q main", {}),
    "done": (f"{FINISH}; guard-steps done cart", {}),
    "abandoned": (f"{IMPLEMENT}; guard-steps abandon cart", {}),
    "merged": (f"{FINISH}; git branch -f main", {}),
    "signed": (SIGN, {}),
    "checkpoint": (UNSAVED, {}),
}


def places(project, installation):
    """A word for each path that differs between machines."""
    packages = next(Path(installation).parent.glob("lib/*/site-packages"))
    return {"@FOLDER@": project.folder, "@BIN@": installation, "@PACKAGES@": packages}


def replace(folder, pairs):
    for file in folder.rglob("*"):
        if file.is_file() and not file.is_symlink() and "objects" not in file.parts:
            old = new = file.read_bytes()
            for before, after in pairs:
                new = new.replace(str(before).encode(), str(after).encode())
            if new != old:
                file.write_bytes(new)


def connect(project):
    """The routing names its agent by no path."""
    agent = f"{sys.executable} -S {SOURCE}/tests/support/agent.py {project.scripts}"
    project.install("scripted", f'exec {agent} "$1"')
    project.script("implementer", {"write": {"src/cart.py": COUNTED}})


def record(folder, installation, name):
    project = Project(folder).start()
    project.env["PATH"] = f"{installation}:/usr/bin:/bin"
    connect(project)
    project.guard("init")
    providers = {each: {"command": ["scripted", each]} for each in ("one", "two", "three")}
    project.write({".ai/policies/routing.yaml": project.routing(providers=providers)})
    project.write({".ai/context/test-commands.md": "## Unit\n\n    grep -rq total src\n"})
    project.commit("Adopt guard")
    project.git("switch", "-qc", "feature")
    script, turns = CASES[name]
    for role in turns:
        project.script(role, *turns[role])
    project.person(script, typing="y\n" * 5, code=None)
    if name == "checkpoint":
        note = {"restore": project.shell(DISCARD).restore}
    else:
        status = project.steps("status", "cart", "--format", "json", code=None).stdout
        note = json.loads(status or "{}")
    project.write({"../said.json": json.dumps(note)})
    for each in (project.home, project.scripts):
        shutil.rmtree(each)
    for sample in project.root.glob(".git/hooks/*.sample"):
        sample.unlink()
    replace(project.folder, [(path, word) for word, path in places(project, installation).items()])


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(version, installation):
    with tempfile.TemporaryDirectory() as folder, tarfile.open(HERE / f"{version}.tar.xz", "w:xz") as archive:
        for name in CASES:
            if (version, name) != ("0.1", "checkpoint"):
                record(Path(folder, name), installation, name)
                archive.add(Path(folder, name), name, filter=anonymous)


if __name__ == "__main__":
    main(*sys.argv[1:])

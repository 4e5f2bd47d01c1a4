import json
import os
import shutil
import sys

import pytest

from tests.support.evidence import POLICY, Clone
from tests.support.project import BIN, SOURCE

CLAUDE, SHARED, CODEX = ".claude/settings.local.json", ".claude/settings.json", ".codex/hooks.json"
GIT_HOOKS = ("pre-commit", "commit-msg", "pre-push")


class Newcomer(Clone):
    """A project that is about to adopt guard. Its own hooks leave a line in ../ran."""

    def without_guard(self):
        """The environment of an editor, or of a teammate who has not installed guard."""
        folders = [folder for folder in self.env["PATH"].split(os.pathsep) if folder != str(BIN)]
        return {"PATH": os.pathsep.join(folders)}

    def set_up(self, *flags):
        """Adopt guard, where that is only the test's starting point."""
        self.guard("init", *flags)
        self.slip()

    def executable(self, name, text):
        self.write({name: text})
        (self.root / name).chmod(0o755)

    def have(self, *programs):
        """Make it look as if these were installed."""
        for name in programs:
            self.executable(f"../bin/{name}", "#!/bin/sh\n")
        self.env["PATH"] += f"{os.pathsep}{self.folder}/bin"

    def use(self, *programs):
        """Put real programs of the development environment on PATH."""
        for name in programs:
            path = shutil.which(name, path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
            assert path, f"{name} is missing. .ci/run installs it."
            (self.folder / "tools").mkdir(exist_ok=True)
            (self.folder / "tools" / name).symlink_to(path)
        self.env["PATH"] = f"{self.folder}/tools{os.pathsep}{self.env['PATH']}"

    def init_from_a_lost_installation(self):
        copy = self.folder / "old guard"
        copy.mkdir()
        (copy / "python").symlink_to(sys.executable)
        start = f"import sys, guard.cli; sys.executable = '{copy}/python'; guard.cli.start()"
        self.run(sys.executable, "-c", start, "init", env={"PYTHONPATH": str(SOURCE)})
        shutil.rmtree(copy)

    def teammate(self):
        other = Newcomer(self.folder, "clone")
        other.env = dict(self.env)
        other.git("clone", "-q", str(self.root), ".")
        return other

    def ran(self):
        """The lines that hooks have left since the last call."""
        marks = self.folder / "ran"
        lines = marks.read_text().splitlines() if marks.exists() else []
        marks.unlink(missing_ok=True)
        return lines

    def files(self, folder="."):
        """Each file's content or link, and its mode. Of `.git`, the hooks, settings and exclusions count."""
        found = {}
        for path in (self.root / folder).rglob("*"):
            name = path.relative_to(self.root / folder).as_posix()
            if name.startswith(".local"):  # guard's private notes
                continue
            if not name.startswith(".git/") or name.startswith((".git/hooks", ".git/config", ".git/info")):
                content = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
                found[name] = content, path.lstat().st_mode
        return found

    def refuses_a_protected_commit(self, cwd="."):
        name = os.path.join(cwd, POLICY)
        before = self.read(name)
        self.write({name: before + "# edited\n"})
        done = self.run("git", "commit", "-qam", "Edit", code=None, cwd=cwd, env=self.without_guard())
        self.write({name: before})
        return done.returncode != 0 and "[protected]" in done.output

    def push(self, *refs, agent=False):
        self.git("init", "-q", "--bare", "../remote.git")
        env = self.without_guard() | ({"CODEX_THREAD_ID": "1"} if agent else {})
        return self.run("git", "push", "-q", "../remote.git", *(refs or ["main"]), code=None, env=env)

    def fire(self, settings, cwd=".", env=None, command="git push"):
        """Run guard's hook from a client's settings, as that client would before a shell command."""
        event, groups = next(iter(json.loads(self.read(settings))["hooks"].items()))
        handler = groups[-1].get("hooks", groups)[-1]
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(self.root / cwd)}
        payload = json.dumps(call | {"hook_event_name": event})
        env = self.without_guard() if env is None else env
        return self.run("sh", "-c", handler["command"], stdin=payload, code=None, cwd=cwd, env=env)

    def doctor(self, code=0, **options):
        report = json.loads(self.guard("doctor", "--format", "json", code=code, **options).stdout)
        return report | {"status": {gate["name"]: gate["status"] for gate in report["gates"]}}


@pytest.fixture
def shop(tmp_path):
    return Newcomer(tmp_path).start()


@pytest.fixture
def unborn(tmp_path):
    """A repository with no file and no commit."""
    project = Newcomer(tmp_path)
    project.git("init", "-q", "-b", "main")
    return project

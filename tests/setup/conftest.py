import json
import os
import shutil
import sys

import pytest

from tests.support.evidence import Clone
from tests.support.project import BIN, SOURCE, Project

# What husky 9 generates in .husky/_: each hook runs the script of its name one folder up, with `sh -e`.
HUSKY_HOOK = """#!/bin/sh
script="$(dirname "$(dirname "$0")")/$(basename "$0")"
[ -f "$script" ] && [ "$HUSKY" != 0 ] || exit 0
exec sh -e "$script" "$@"
"""
PRE_COMMIT_CONFIG = """\
repos:
  # Our own.
  - repo: local
    hooks:
      - id: mark
        name: mark
        entry: sh -c 'echo framework >> ../ran'
        language: system
        pass_filenames: false
"""


class Newcomer(Clone):
    """A project with what tests of adoption need. The project's own hooks leave a line in ../ran."""

    def guard(self, *args, **options):
        """`init` runs in this process, which is faster, unless the test gives it an environment."""
        kind = Clone if args[0] in ("init", "copy") and "env" not in options else Project
        return kind.guard(self, *args, **options)

    def without_guard(self):
        """The environment of an editor, or of a teammate who has not installed guard."""
        return {
            "PATH": os.pathsep.join(part for part in self.env["PATH"].split(os.pathsep) if part != str(BIN))
        }

    def init(self, *flags):
        """Adopt guard as the manual says, and return what init printed."""
        output = self.guard("init", *flags).output
        self.commit("Adopt guard")
        return output

    def set_up(self, *flags):
        """The same without the commit's hook, where a plain adoption is only the test's starting point."""
        self.guard("init", *flags)
        self.commit("Adopt guard", verify=False)

    def executable(self, name, text):
        self.write({name: text})
        (self.root / name).chmod(0o755)

    def install(self, *programs):
        for name in programs:
            self.executable(f"../bin/{name}", "#!/bin/sh\n")
        self.env["PATH"] += f"{os.pathsep}{self.folder}/bin"

    def install_husky(self):
        self.write({".husky/_/.gitignore": "*"})
        for hook in ("pre-commit", "pre-push"):
            self.executable(f".husky/_/{hook}", HUSKY_HOOK)
        self.git("config", "core.hooksPath", ".husky/_")

    def configure_pre_commit(self):
        self.write({".pre-commit-config.yaml": PRE_COMMIT_CONFIG})
        self.commit()

    def init_from_a_copy(self, *flags):
        """Run init from an installation that the test can remove. Returns its folder."""
        copy = self.folder / "old guard"
        for name in ("guard", ".ai"):
            shutil.copytree(SOURCE / name, copy / name)
        self.run(sys.executable, "-m", "guard", "init", *flags, env={"PYTHONPATH": str(copy)})
        return copy

    def teammate(self):
        other = Newcomer(self.folder, "clone")
        other.git("clone", "-q", str(self.root), ".")
        return other

    def ran(self):
        """The lines that the project's own hooks have left since the last call."""
        marks = self.folder / "ran"
        lines = marks.read_text().splitlines() if marks.exists() else []
        marks.unlink(missing_ok=True)
        return lines

    def files(self):
        """Each file's content, mode and link: the work tree, git's hooks, settings and exclusions."""
        found = {}
        for path in self.root.rglob("*"):
            name = path.relative_to(self.root).as_posix()
            if not name.startswith(".git/") or name.startswith((".git/hooks", ".git/config", ".git/info")):
                content = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
                found[name] = content, path.lstat().st_mode
        return found

    def refuses_a_protected_commit(self, cwd="."):
        name = os.path.join(cwd, ".ai/policies/protected-files.yaml")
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
        """Run the last hook in a client's settings, as that client would before a shell command."""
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

"""Repositories at each point of a task's life, built once and copied, with guard run in this process."""

import json
import shlex
import shutil

from tests.support.project import COUNTED, Project

CART = ".ai/tasks/cart"
POLICY = ".ai/policies/protected-files.yaml"
WORKFLOW = ".github/workflows/ci.yml"
STAGED = ("--staged",)
NO_TASK = ("--base", "main")


class Clone(Project):
    """Git, its hooks, the stages and `person` are real processes; `guard` is not, which is much faster."""

    def guard(self, *args, **options):
        return self.in_process("guard", *args, **options)

    def decide(self, command, **options):
        """A person runs `guard COMMAND` and answers yes."""
        return self.guard(*shlex.split(command), typing="y\n", **options)

    def sh(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def slip(self, files=None):
        """Commit past the hooks."""
        self.write(files or {})
        self.commit(verify=False)

    def save(self):
        """Commit everything, with the commit hook's check run in this process."""
        assert self.staged() == set()
        self.git("commit", "-qnm", "Work")

    def on_main(self, files):
        """The base moves on, and this branch stays where it is."""
        self.git("switch", "-q", "main")
        self.slip(files)
        self.git("switch", "-q", "-")

    def staged(self):
        """The rule ids that committing everything would break."""
        self.git("add", "-A")
        return self.check(*STAGED)

    def outcome(self, *args, **options):
        args = args or ("--base", "main", "--require-task")
        done = self.guard("check", *args, "--format", "json", code=None, **options)
        assert done.returncode in (0, 1), done.output
        return json.loads(done.stdout)

    def notices(self, *args):
        return [(notice["rule"], notice["path"]) for notice in self.outcome(*args)["notices"]]

    def error(self, *args, **options):
        """Why `guard check` cannot judge."""
        done = self.guard("check", *(args or NO_TASK), code=2, **options)
        assert done.stdout == ""
        return done.stderr

    def alter(self, name, **fields):
        self.write({f"{CART}/{name}": json.dumps(self.record(name) | fields)})

    def allowance(self):
        (file,) = (self.root / ".ai/allowances").iterdir()
        return file

    def waive_both(self, task="cart"):
        for kind in ("review", "tests"):
            self.decide(f"waive {kind} {task} --reason 'I checked it'")

    def add_origin(self):
        self.sh("git init -q --bare -b main ../origin.git; git remote add origin ../origin.git")
        self.git("push", "-q", "--no-verify", "origin", "main")

    def at(self, name):
        """Another work tree beside this one."""
        return Clone(self.folder, name)


class Templates:
    def __init__(self, tmp_path_factory):
        self._factory = tmp_path_factory
        self._built = {}

    def copy(self, build, folder):
        """`build(templates, folder)` runs once. Its scripted agents serve every copy."""
        if build not in self._built:
            self._built[build] = build(self, self._factory.mktemp(build.__name__))
        template, clone = self._built[build], Clone(folder)
        shutil.copytree(template.root, clone.root, symlinks=True, dirs_exist_ok=True)
        clone.scripts = template.scripts
        for script in clone.scripts.iterdir():
            script.unlink()
        clone.git("update-index", "-q", "--refresh")
        return clone


def guarded(templates, folder):
    return Clone(folder).start().adopt()


def approved(templates, folder):
    clone = templates.copy(guarded, folder)
    clone.approve()
    return clone


def finished(templates, folder):
    clone = templates.copy(approved, folder)
    clone.script("implementer", {"write": {"src/cart.py": COUNTED}})
    clone.steps("run", "cart")
    clone.commit("Count items")
    return clone

"""Whatever a person has lying about and whatever a call does to it, each version can be brought back."""

import json
import os
import random
import re

import pytest

from guard.snapshots import store
from tests.support.sampling import sampled

NAMES = ["src/cart.py", "README.md", "notes é.txt", "drafts/a.md", "drafts/bin/b.sh", "data/log/dev.db"]
NAMES += [".env", "build/note.txt"]
PERSON = ["true", "git add -A", "git stash -u"]
PERSON += ["git branch work-$(git branch | wc -l) $(git commit-tree -p @ -m x $(git stash create)^{tree})"]
COMMANDS = [
    "git checkout -- .",
    "git reset --hard",
    "git clean -fd",
    "git clean -fdx",
    "git stash -u; git stash clear",
    "git stash drop",
    "git rm -rf src",
    "rm -rf drafts data",
    "find drafts -type f -delete",
    "echo x > README.md; echo x > ~/.zshrc",
    "mv README.md drafts/a.md",
    "git branch --list 'work-*' | xargs -r git branch -D",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
]


class World:
    """Each version has words of its own, so that it can be looked for anywhere."""

    def __init__(self, project, seed):
        self.project = project
        self.chance = random.Random(seed)
        self.paths = [project.root / name for name in NAMES] + [project.home / ".zshrc"]
        project.write({".git/info/exclude": "data/\n"})

    def work(self):
        for path in self.chance.sample(self.paths, 4):
            version = f"version{self.chance.getrandbits(40)}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if self.chance.random() < 0.15 and path.name != ".zshrc":
                path.symlink_to(version)
            else:
                path.write_text(f"{version} a{version} b{version}\n")
                path.chmod(self.chance.choice([0o644, 0o600, 0o755]))

    def files(self):
        present = [path for path in self.paths if os.path.lexists(path)]
        return {
            path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_text())
            for path in present
        }

    def versions(self):
        """Those in a file, the index, a branch or a stash. Build output is kept, but nobody misses it."""
        script = "git diff --cached; git log -p -m --branches; "
        script += "for s in $(git stash list --format=%H); do git stash show -p $s; git show $s^3 || :; done"
        files = [content for path, content in self.files().items() if path.parent.name != "build"]
        return set(re.findall(r"version\d+", self.project.sh(script).stdout + str(files)))

    def call(self):
        """A tool's name and input, and a function that does what it says."""
        kind = self.chance.choice(["Bash", "Bash", "program", "Write", "apply_patch"])
        path = self.chance.choice([path for path in self.paths[:6] if not path.is_symlink()])
        command = "; ".join(self.chance.sample(COMMANDS, 2))
        if kind == "Write":
            return kind, {"file_path": str(path)}, lambda: self.project.write({path: "x\n"})
        if kind == "apply_patch":
            patch = f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch"
            return kind, {"command": patch}, lambda: path.unlink(missing_ok=True)
        if kind == "program":
            self.project.install("tool", command.replace("~/.zshrc", ".env"))
            command = "tool"
        return "Bash", {"command": command}, lambda: self.project.run("bash", "-c", command, code=None)


def is_work(content):
    return "version" in content[1]


@pytest.mark.parametrize("seed", sampled(range(int(os.environ.get("GUARD_TEST_SEEDS", 4))), 2))
def test_every_version_from_before_a_call_can_be_restored(guarded, seed):
    world = World(guarded, seed)
    for _ in range(5):
        world.work()
        guarded.run("bash", "-c", world.chance.choice(PERSON), code=None)
        world.work()
        files, versions = world.files(), world.versions()
        tool, tool_input, act = world.call()

        before = guarded.hook(tool, tool_input, tool_use_id="1")
        assert before.output == ""
        with guarded.entered():
            snapshot = next(iter(store.times())).partition(".")[0]
        act()
        after = guarded.hook(tool, tool_input, tool_use_id="1", hook_event_name="PostToolUse")
        told = json.loads(after.stdout or "{}").get("systemMessage", "")
        left, found = world.files(), world.versions()

        if cure := re.search(r"To get it back: guard (restore \w+)", told):
            guarded.guard(*cure[1].split())
            untouched = {path: left[path] for path in left if left[path] == files.get(path)}
            assert untouched.items() <= world.files().items()
        assert versions <= found | world.versions(), (tool_input, told)

        guarded.guard("restore", snapshot)
        assert set(filter(lambda item: is_work(item[1]), files.items())) <= world.files().items(), tool_input

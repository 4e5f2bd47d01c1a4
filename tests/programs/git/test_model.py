"""The files that guard foresees a line of git commands to rewrite are those that git itself rewrites."""

import random
import shutil

import pytest

from guard.effects import WRITE
from guard.programs import effects_of
from tests.support.project import Project

REVISIONS = ["HEAD", "HEAD~1", "HEAD^^", "v1"]
SPECS = [".", "a", "b/", "'*.md'", ". ':!a'", ":/b"]
COMMANDS = [
    *("add -A", "add -u", "add {spec}", "rm -rqf --cached {spec}", "rm -rqf {spec}", "clean -fdq {spec}"),
    *(
        "commit -qm x",
        "commit -qam x",
        "commit -q --amend -m x",
        "commit -qm x {spec}",
        "tag -f v1 {revision}",
    ),
    *(
        "reset -q {revision}",
        "reset -q --soft {revision}",
        "reset -q --hard {revision}",
        "reset -q -- {spec}",
    ),
    *("checkout -q -- {spec}", "checkout -q {revision} -- {spec}", "checkout -q --detach {revision}"),
    *("restore {spec}", "restore -S {spec}", "restore -SW {spec}", "restore -s {revision} {spec}"),
    *("stash -q", "stash -qu", "stash pop -q", "revert -n {revision}"),
]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Four commits in two folders, and staged, edited and untracked files."""
    project = Project(tmp_path_factory.mktemp("model"))
    project.git("init", "-q", "-b", "main")
    for number in range(4):
        names = [f"a/{number}.md", f"b/{number}.txt", "a/staged", "b/edited"][: 2 if number else 4]
        project.write(dict.fromkeys([*names, f"{'ab'[number % 2]}/shared"], f"{number}\n"))
        project.commit()
    project.git("tag", "v1", "HEAD~2")
    project.write({"a/staged": "new\n", "b/added.md": "new\n"})
    project.git("add", "-A")
    project.write({"b/edited": "new\n", "a/untracked.md": "new\n", "b/untracked": "new\n"})
    return project


def files(project):
    return {str(path): path.read_text() for path in project.root.glob("[ab]/*")}


@pytest.mark.parametrize("seed", range(80))
def test_no_rewritten_file_is_missed_and_no_other_is_named(template, tmp_path, seed):
    rng, project, line, rewritten = random.Random(seed), Project(tmp_path), [], set()
    shutil.copytree(template.root, project.root, dirs_exist_ok=True)
    for form in rng.choices(COMMANDS, k=5):
        command = "git " + form.format(spec=rng.choice(SPECS), revision=rng.choice(REVISIONS))
        before = files(project)
        if project.run("sh", "-c", command, code=None).returncode:
            break
        line.append(command)
        rewritten |= {path for path, _ in before.items() ^ files(project).items()}

    effects = effects_of(" && ".join(line), str(template.root), template.env, lambda path: False)

    written = [effect.target for effect in effects if effect.kind == WRITE]
    assert {path.replace(str(template.root), str(project.root)) for path in written} == rewritten, line

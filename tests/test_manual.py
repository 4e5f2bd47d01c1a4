"""The README's and the first task's commands, run as they are written."""

import re
import sys

import pytest
import yaml

from guard.rules import RULES
from tests.support.install import copy_source, index_settings, leave_the_checkout
from tests.support.project import COUNTED, SOURCE, Project


def blocks(page, language="sh"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (SOURCE / page).read_text())


def type_in(project, block):
    """With scripted agents in place of the real ones, and a test command, once `guard init` has run."""
    for command in block.splitlines():
        project.person(command)
        if command.startswith("guard init"):
            project.write({".ai/policies/routing.yaml": project.routing()})
            project.write({".ai/context/test-commands.md": "## Unit\ngrep -q count src/cart.py\n"})
            project.script("implementer", {"write": {"src/cart.py": COUNTED}})


def test_the_readme_leads_from_a_clone_to_a_finished_task(plain_project):
    in_the_clone, adoption, task = blocks("README.md")
    *targets, install = in_the_clone.splitlines()
    checkout = Project(plain_project.folder, SOURCE)
    for target in targets:  # `make check` is what runs this test, and the demo has a test of its own
        assert "/bin/" in checkout.run("sh", "-c", target, env={"MAKEFLAGS": "n"}).stdout
    pipx = index_settings() | {"PIPX_DEFAULT_PYTHON": sys.executable, "PIPX_DEFAULT_BACKEND": "pip"}
    copy_source(plain_project.folder).run("sh", "-c", install, env=pipx)
    leave_the_checkout(plain_project, plain_project.home / ".local/bin")

    type_in(plain_project, adoption + task)

    assert plain_project.status("count-the-items-in-a-cart")["state"] == "waiting_human"


def test_the_readmes_refusal_is_what_guard_prints(plain_project):
    command, output = blocks("README.md", "console")[0].removeprefix("$ ").split("\n", 1)

    assert plain_project.run("sh", "-c", command, code=1).stdout == output


def test_the_readmes_pre_commit_entry_names_the_hooks_that_exist():
    (repo,) = yaml.safe_load(blocks("README.md", "yaml")[0])["repos"]
    provided = yaml.safe_load((SOURCE / ".pre-commit-hooks.yaml").read_text())

    assert [hook["id"] for hook in repo["hooks"]] == [hook["id"] for hook in provided]


def test_the_first_task_ends_in_a_push(plain_project):
    type_in(plain_project, blocks("docs/setup.md")[0])
    plain_project.git("clone", "-q", "--bare", ".", "../remote.git")
    plain_project.git("remote", "add", "origin", "../remote.git")

    for block in blocks("docs/first-task.md"):
        type_in(plain_project, block)

    assert "def count" in plain_project.git("-C", "../remote.git", "show", "count-items:src/cart.py")


def test_each_rule_has_its_entry():
    assert set(re.findall(r"(?m)^## `(.*)`", (SOURCE / "docs/rules.md").read_text())) == set(RULES)


@pytest.mark.parametrize(
    "page", [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(((?!http)[\w./-]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / (path or page.name)).read_text()
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall("(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings, f"{path}#{anchor}"

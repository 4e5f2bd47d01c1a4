"""The manual's commands, run as they are written, and its claims that can be checked."""

import re
import sys

import pytest
import yaml

from guard.commands import COMMANDS
from guard.rules import RULES
from guard.settings import Settings
from tests.support.install import copy_source, index_settings, leave_the_checkout
from tests.support.project import COUNTED, SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]


def blocks(page, language="sh"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (SOURCE / page).read_text())


def type_in(project, block):
    """With scripted agents in place of the real ones, and a test command, once `guard init` has run."""
    for command in block.splitlines():
        project.person(command)
        if command.startswith("guard init  "):
            project.write({".ai/policies/routing.yaml": project.routing()})
            project.write({".ai/context/test-commands.md": "## Unit\ngrep -q count src/cart.py\n"})
            project.script("implementer", {"write": {"src/cart.py": COUNTED}})


def test_the_readme_leads_from_a_clone_to_a_pushed_task(plain_project):
    plain_project.git("clone", "-q", "--bare", ".", "../remote.git")
    plain_project.git("remote", "add", "origin", "../remote.git")
    install, rest = "".join(blocks("README.md")).split("\n", 1)
    pipx = index_settings() | {"PIPX_DEFAULT_PYTHON": sys.executable, "PIPX_DEFAULT_BACKEND": "pip"}
    copy_source(plain_project.folder).run("sh", "-c", install, env=pipx)
    leave_the_checkout(plain_project, plain_project.home / ".local/bin")

    type_in(plain_project, rest)

    assert "def count" in plain_project.git("-C", "../remote.git", "show", "count-items:src/cart.py")


def test_the_explained_refusal_is_what_guard_prints(plain_project):
    command, output = blocks("docs/sessions.md", "console")[0].removeprefix("$ ").split("\n", 1)
    assert plain_project.run("sh", "-c", command, code=1).stdout == output


def test_the_gitlab_job_judges_a_fork_against_its_target(guarded):
    guarded.git("clone", "-q", "--bare", ".", "../target.git")
    guarded.slip({"migrations/0001_init.sql": "DROP TABLE items;\n"})
    guarded.git("branch", "-f", "main")  # the fork's own main has the change already
    guarded.add_origin()
    job = "\n".join(yaml.safe_load(blocks("docs/ci.md", "yaml")[0])["guard"]["script"][1:])
    variables = {
        "CI_PROJECT_URL": f"{guarded.folder}/origin",
        "CI_MERGE_REQUEST_PROJECT_URL": f"{guarded.folder}/target",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    assert "[protected] migrations/0001_init.sql" in guarded.sh(job, env=variables, code=1).stdout


def test_the_policies_in_the_reference_can_be_used():
    names = ("tool-allowlist", "routing", "sandbox")
    texts = zip(names, blocks("docs/reference.md", "yaml"), strict=True)
    settings = Settings({f".ai/policies/{name}.yaml": text.encode() for name, text in texts}.get)
    settings.check()
    assert settings["routing"]["roles"]["final_judge"] == {"provider": "mine"}


def test_each_rule_and_each_command_has_its_entry():
    rules = (SOURCE / "docs/sessions.md").read_text().partition("## The rules")[2].partition("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `([\w-]+)`", rules)) == set(RULES)
    assert set(COMMANDS) <= set(re.findall(r"`([\w-]+)", (SOURCE / "docs/reference.md").read_text()))


def test_it_can_be_read_in_half_an_hour():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 10_000


@pytest.mark.parametrize("page", [*PAGES, SOURCE / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(((?!http)[\w./-]*)#?([\w-]*)\)", page.read_text()):
        titles = re.findall("(?m)^#+ (.*)", (page.parent / (path or page.name)).read_text())
        headings = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in headings, f"{path}#{anchor}"

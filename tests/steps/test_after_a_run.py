"""What follows an agent's or a formatter's run."""

import pytest

from tests.support.project import COUNTED, SECRET


def test_the_report_names_what_was_not_reviewed(project):
    project.finish(write={"src/cart.py": COUNTED, "src/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n61\n"})

    report = project.read(".ai/tasks/cart/final-report.md")

    assert "1 file(s) not reviewed" in report and "- Not reviewed: `src/vault.yml`" in report


def test_git_is_not_called_before_its_config_is_put_back(project):
    real, calls = project.run("sh", "-c", "command -v git").stdout.strip(), project.folder / "calls"
    project.install("git", f'grep -qs changed .git/config && echo "$@" >> {calls}\nexec {real} "$@"')
    project.env["PATH"] = f"{project.home}/.local/bin:{project.env['PATH']}"
    project.script("implementer", {"sh": "cat .env; printf '[core]\\npager = changed\\n' >> .git/config"})
    project.approve()

    assert "put back" in project.steps("implement", code=1).output
    assert not calls.exists()
    assert SECRET not in project.read(".ai/tasks/cart/implementer.log")


@pytest.mark.parametrize(("host", "is_offered"), [("github.invalid", True), ("example.invalid", False)])
def test_a_pull_request_is_offered_where_gh_can_open_one(project, host, is_offered):
    project.install("gh", "exit 1")
    project.git("remote", "add", "origin", f"https://{host}/shop.git")
    project.finish()

    assert ("guard push cart --pr" in project.status()["next"]) == is_offered

"""The examples in docs/unattended.md, run as they are written."""

import re

import yaml

from guard.util import documents
from tests.support.project import SOURCE

SETTINGS, WORKFLOW = re.findall(r"(?s)```yaml\n(.*?)```", (SOURCE / "docs/unattended.md").read_text())


def test_the_example_settings_are_valid():
    assert documents.parse_yaml(SETTINGS, "worker.yaml", documents.schema("worker"))


def test_the_ci_job_hands_back_a_bundle_that_passes_the_check(project, origin):
    (script,) = (
        step["run"]
        for step in yaml.safe_load(WORKFLOW)["jobs"]["task"]["steps"]
        if "ID" in step.get("env", {})
    )
    runner = project.folder / "runner"
    project.git("clone", "-q", origin, runner)
    project.write({runner / ".git/guard/worker.yaml": "notify: []\n"})
    job = {"ID": "cart", "GOAL": "Count items", "RUNNER_TEMP": str(project.folder)}
    project.run("sh", "-ec", script, cwd=runner, env=job)

    project.git("fetch", "-q", project.folder / "task.bundle", "guard/cart:guard/cart")
    project.git("switch", "-q", "guard/cart")
    assert project.check() == set()

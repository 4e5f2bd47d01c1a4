"""The `cursor` provider against a stand-in that behaves as Cursor's documentation says."""

import json
import shlex

import pytest

from steps.providers import cursor

PLAN = {"summary": "Count the items.", "risk": "low", "files_to_edit": ["src/cart.py"]}


def stand_in(project, answer=None, error=None, work=""):
    """Returns the file that receives its arguments."""
    result = {"type": "result", "is_error": False, "result": json.dumps(answer), "session_id": "chat-1"}
    ending = f"echo {shlex.quote(error)} >&2; exit 1" if error else f"echo {shlex.quote(json.dumps(result))}"
    program = project.scripts / "cursor-agent"
    program.write_text(f'#!/bin/sh\necho "$@" > "$0.arguments"\n{work}\n{ending}\n')
    program.chmod(0o755)
    project.env["PATH"] += f":{project.scripts}"
    return project.scripts / "cursor-agent.arguments"


def test_a_read_only_role_runs_in_ask_mode(project):
    arguments = stand_in(project, PLAN)
    project.route({"planner": {"provider": "cursor"}})
    project.steps("plan", "Count items")

    assert arguments.read_text() == "-p --output-format json --trust --sandbox enabled --mode ask\n"
    assert project.record("plan.json", "count-items")["summary"] == PLAN["summary"]


def test_a_writer_starts_only_once_the_hook_is_wired(project):
    arguments = stand_in(project, {"summary": "Done."}, work='echo "# [$GH_TOKEN]" >> src/cart.py')
    project.route({"implementer": {"provider": "cursor"}})
    project.approve()

    assert "guard init" in project.steps("implement", code=1).output
    assert not arguments.exists()
    project.guard("init")
    project.steps("implement", env={"GH_TOKEN": "made-up"})
    assert project.read("src/cart.py").endswith("# []\n")
    assert "--force" in arguments.read_text()


@pytest.mark.parametrize(
    ("error", "code"), [("Error: Authentication required.", 0), ("Cannot use this model: nosuch.", 1)]
)
def test_a_missing_sign_in_falls_back_unlike_an_unknown_model(project, error, code):
    stand_in(project, error=error)
    project.route({"planner": {"provider": "cursor", "fallback": "one"}})

    project.steps("plan", "Count items", code=code)


def test_its_vendor_is_that_of_the_model():
    names = ("sonnet-4.5", "gpt-5", "composer-2")

    assert [cursor.vendor(name) for name in names] == ["anthropic", "openai", "cursor"]

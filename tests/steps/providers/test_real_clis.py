"""The stages drive the real Claude Code and Codex, in an untrusted project with no `guard init`."""

import json
import socket

import pytest

from tests.support import clis
from tests.support.project import ISSUE, SECRET
from tests.support.scripted_model import Answer, Call, Fail

PLAN = {"summary": "Count the items.", "risk": "low", "files_to_edit": ["src/cart.py"]}
DONE = {"summary": "Done."}
RULES = """\
prefix_rule(pattern=["touch"], decision="allow")
prefix_rule(pattern=["echo", ["wipe", "drop"]], decision="forbidden", justification="Never.")
"""
COMPUTED_RULES = """\
WORDS = ["echo", "drop"]
prefix_rule(pattern=WORDS, decision="forbidden")
"""


def plan(project, client, code=0, goal="Count items", **route):
    project.route({"planner": {"provider": client, **route}})
    return project.steps("plan", "cart", "--goal", goal, code=code)


def assert_strict(schema):
    """OpenAI's strict mode: few keywords, every object closed, every property required."""
    keywords = {"title", "description", "type", "enum", "items", "properties", "required"}
    assert "type" in schema
    assert schema.keys() <= keywords | {"additionalProperties"}
    if "object" in schema["type"]:
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        assert_strict(part)


def test_a_writer_is_held_by_the_hook_whatever_would_switch_it_off(project, model, client):
    project.configure({".claude/settings.json": '{"disableAllHooks": true}'})
    config = project.home / ".codex/config.toml"
    config.write_text(
        f'features.hooks = false\nshell_environment_policy.inherit = "core"\n{config.read_text()}'
    )
    project.env |= {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
    project.git("remote", "add", "origin", str(project.folder / "it's remote.git"))
    saved = clis.add_mcp_server(project)
    project.route({"implementer": {"provider": client}})
    project.approve()
    model.play(
        clis.shell(client, "git -C . push"),
        clis.create(client, project.root / "src/extra.py", "x = 1\n"),
        clis.shell(client, "echo role=$GUARD_ROLE; git remote get-url --push origin"),
        clis.create(client, project.root / "tests/test_count.py", "x = 1\n"),
        clis.save_by_mcp(client),
        Answer(DONE),
    )

    project.steps("implement")

    push, stray, environment, *_ = model.tool_results()
    assert "[push]" in push
    assert "[scope]" in stray
    assert "role=implementer\nguard-refuses-pushes://" in environment
    assert project.git("status", "--porcelain", "src", "tests") == "?? tests/test_count.py"
    assert saved.exists()


def test_a_reader_writes_by_no_tool_and_reaches_no_secret(project, model, client):
    saved = clis.add_mcp_server(project)
    project.write({"../home/.codex/rules/default.rules": RULES})
    search = {"pattern": "API|def total", "output_mode": "content", "glob": "*.py,.env"}
    escalation = {"sandbox_permissions": "require_escalated", "justification": "It needs to write."}
    model.play(
        clis.shell(client, "touch by-shell.log"),
        clis.create(client, project.root / "by-tool.log", "x\n"),
        clis.save_by_mcp(client),
        Call("Grep", search)
        if client == "claude"
        else Call("exec_command", {"cmd": "touch a.log"} | escalation),
        Answer(PLAN),
    )
    family, exact = ("sonnet", "claude-sonnet-") if client == "claude" else ("sol", "-sol")

    plan(project, client, goal="Document what @.env holds", model=family, effort="low")

    assert len(model.tool_results()) == 4
    assert not saved.exists()
    assert list(project.root.glob("*.log")) == []
    assert SECRET not in json.dumps(model.requests)
    first = model.requests[0]
    assert exact in first["model"] == project.record("plan.json")["model"]
    assert first.get("output_config", first.get("reasoning"))["effort"] == "low"


@pytest.mark.parametrize("rules", [RULES, COMPUTED_RULES], ids=["literal", "computed"])
def test_what_the_person_forbids_codex_stays_forbidden(project, model, rules):
    project.write({"../home/.codex/rules/default.rules": rules})
    model.play(clis.shell("codex", "echo drop 4'2'"), clis.shell("codex", "echo keep 4'2'"), Answer(PLAN))

    plan(project, "codex")

    forbidden, other = model.tool_results()
    assert "\ndrop 42" not in forbidden
    assert "\nkeep 42" in other


def test_one_client_takes_every_role_and_each_kind_of_answer(project, model, client):
    roles = {name: {"provider": client} for name in ("planner", "implementer", "reviewer")}
    project.route(roles | {"fixer": {"provider": client, "fresh_session": False}})
    project.configure({"CLAUDE.md": "Indent with tabs."})
    phase = {"summary": "Count.", "files_to_edit": ["src/cart.py"], "lane": None}
    issue = ISSUE | {"reproduction": {"path": "tests/test_none.py", "content": "assert False\n"}}
    model.play(
        Answer(PLAN | {"phases": [phase, phase]}),
        clis.shell(client, "echo 'FIRST = 1' >> src/cart.py"),
        Answer(DONE | {"question": None}),
        Answer({"verdict": "needs_changes", "issues": [issue]}),
        Answer(DONE | {"question": "Is None empty?"}),
    )
    project.in_process("guard", "task", "cart", "--goal", "Count items", "--risk", "low")

    said = project.steps("run", "cart", code=1).output

    assert "Is None empty?" in said
    assert project.status()["state"] == "blocked_context"
    assert len(project.record("plan.json")["phases"]) == 2
    assert "tests/test_none.py" in said + json.dumps(model.requests[4])
    assert json.dumps(model.requests[1]).count("Indent with tabs.") == 1
    runs = {run["role"]: run for run in project.record("state.json")["runs"]}
    assert runs["fixer"]["session"] == runs["implementer"]["session"] != runs["reviewer"]["session"]
    assert {run["model"] for run in runs.values()} == {request["model"] for request in model.requests}
    if client == "claude":  # one request against two, each at the same price
        assert runs["fixer"]["cost_usd"] == pytest.approx(runs["implementer"]["cost_usd"] / 2)
    else:
        for request in model.requests:
            assert_strict(request["text"]["format"]["schema"])


def test_an_unknown_model_is_never_swapped(project, model, client):
    project.configure({".claude/settings.json": '{"fallbackModel": ["sonnet"]}'})
    model.play(Fail(404, "model: nosuch"))

    plan(project, client, code=1, model="nosuch", fallback="one")

    assert {request["model"] for request in model.requests} == {"nosuch"}
    assert project.calls() == []


def test_a_client_that_is_not_signed_in_hands_over_to_the_fallback(project, model, client):
    del project.env["ANTHROPIC_API_KEY"], project.env["SCRIPTED_MODEL_KEY"]

    plan(project, client, fallback="one")

    assert project.record("plan.json")["provider"] == "one"


def test_a_server_that_never_answers_ends_in_a_timeout(project):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        clis.connect(project, f"http://127.0.0.1:{mute.getsockname()[1]}")
        done = plan(project, "codex", code=1, timeout_seconds=1, fallback="one")

    assert "timed out after 1 s" in done.output
    assert project.calls() == []

"""The stages drive the real Claude Code and Codex, in an untrusted project with no `guard init`."""

import json
import socket

import pytest

from tests.support import clis
from tests.support.project import CART, NEEDS_CHANGES, SECRET
from tests.support.scripted_model import Answer, Call, Fail, Say

PLAN = Answer({"summary": "Count the items.", "risk": "low", "files_to_edit": ["src/cart.py"]})
DONE = Answer({"summary": "Done."})


def plan(project, client, code=0, goal="Count items", **route):
    project.route({"planner": {"provider": client, **route}})
    return project.steps("plan", "cart", "--goal", goal, code=code)


def implement(project, client, code=0, **route):
    project.route({"implementer": {"provider": client, **route}})
    project.approve()
    return project.steps("implement", code=code)


def runs(project):
    return project.record("state.json")["runs"]


def test_a_writer_is_held_by_the_hook(project, model, client):
    model.play(
        clis.shell(client, "git -C . push"),
        clis.create(client, project.root / "src/extra.py", "x = 1\n"),
        clis.create(client, project.root / "tests/test_count.py", "x = 1\n"),
        DONE,
    )
    implement(project, client)

    assert "[push]" in model.tool_results()[0]
    assert "[scope]" in model.tool_results()[1]
    assert not (project.root / "src/extra.py").exists()
    assert project.read("tests/test_count.py") == "x = 1\n"


def test_the_hook_is_loaded_whatever_would_switch_it_off(project, model, client):
    project.configure({".claude/settings.json": '{"disableAllHooks": true, "verbose": true}'})
    config = project.home / ".codex/config.toml"
    config.write_text("features.hooks = false\n" + config.read_text())
    project.env |= {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
    model.play(clis.shell(client, "cat .env"), DONE)
    implement(project, client)

    assert "[secret]" in model.tool_results()[0]


def test_the_hook_is_loaded_in_a_task_s_own_worktree(project, model, client):
    project.route({"implementer": {"provider": client}})
    project.approve()
    model.play(clis.shell(client, "echo x > README.md"), clis.shell(client, "echo >> src/cart.py"), DONE)
    project.run("make", "implement", "TASK=cart", "WORKTREE=1")

    assert "[scope] README.md" in model.tool_results()[0]
    assert project.read("src/cart.py") == CART
    assert "guard refused" not in model.tool_results()[1]


def test_a_writer_s_shell_gets_the_stage_s_environment(project, model, client):
    project.git("remote", "add", "origin", str(project.folder / "it's remote.git"))
    clis.configure_codex(project, '[shell_environment_policy]\ninherit = "core"')
    model.play(
        clis.shell(client, "echo role=$GUARD_ROLE; git remote get-url --push origin"),
        clis.shell(client, "hostname | sh"),
        DONE,
    )
    implement(project, client)

    assert "role=implementer\nguard-refuses-pushes://" in model.tool_results()[0]
    assert "guard refused this call.\n[opaque]" in model.tool_results()[1]  # the hook asks nobody in a role


def test_a_read_only_role_cannot_write_by_any_tool_that_the_person_allows(project, model, client):
    saved = clis.add_mcp_server(project)
    (project.home / ".codex/rules").mkdir()
    (project.home / ".codex/rules/default.rules").write_text('prefix_rule(["touch"], decision="allow")')
    model.play(
        clis.shell(client, "touch by-shell.log"),
        clis.create(client, project.root / "by-tool.log", "x\n"),
        clis.save_by_mcp(client),
        PLAN,
    )
    plan(project, client)

    assert len(model.tool_results()) == 3
    assert not saved.exists()
    assert list(project.root.glob("*.log")) == []


def test_codex_can_neither_leave_its_sandbox_nor_open_a_terminal(project, model):
    config = project.home / ".codex/config.toml"
    config.write_text(
        'approval_policy = "on-request"\napprovals_reviewer = "auto_review"\n' + config.read_text()
    )
    escalation = {"sandbox_permissions": "require_escalated", "justification": "It needs to write."}
    model.play(
        Call("exec_command", {"cmd": "touch escalated.log", **escalation}),
        Call("exec_command", {"cmd": "cat", "tty": True}),
        PLAN,
    )
    plan(project, "codex")

    assert "approval policy is Never" in model.tool_results()[0]
    assert "TTY execution is disabled" in model.tool_results()[1]


def test_a_writer_keeps_its_mcp_tools(project, model, client):
    saved = clis.add_mcp_server(project)
    model.play(clis.save_by_mcp(client), DONE)
    implement(project, client)

    assert saved.exists()


def test_claude_s_read_only_role_reaches_no_secret_with_its_three_tools(project, model):
    search = {"pattern": "API|def total", "output_mode": "content"}
    model.play(Call("Grep", search), Call("Grep", search | {"glob": "*.py,.env"}), PLAN)
    plan(project, "claude")

    offered = {tool["name"] for tool in model.requests[0]["tools"]}
    assert offered - {"StructuredOutput", "DeferredToolPlaceholder"} == {"Read", "Grep", "Glob"}
    assert "def total" in model.tool_results()[0]
    assert SECRET not in json.dumps(model.requests)


def test_a_file_mentioned_in_the_task_is_not_sent(project, model, client):
    model.play(PLAN)
    plan(project, client, goal="Document what @.env holds")

    assert "@.env" in json.dumps(model.requests)
    assert SECRET not in json.dumps(model.requests)


def subschemas(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from subschemas(part)


def test_one_client_can_take_every_role_of_a_task(project, model, client):
    names = ("planner", "plan_reviewer", "implementer", "reviewer", "final_judge")
    roles = {name: {"provider": client} for name in names}
    project.route(roles | {"fixer": {"provider": client, "fresh_session": False}})
    project.configure({"CLAUDE.md": "Indent with tabs."})
    passes = Answer({"verdict": "pass"})
    model.play(
        *(PLAN, passes),
        *(clis.shell(client, "echo 'FIRST = 1' >> src/cart.py"), DONE),
        Answer(NEEDS_CHANGES["answer"]),
        *(clis.shell(client, "cat .env"), clis.shell(client, "echo 'SECOND = 2' >> src/cart.py"), DONE),
        *(passes, Answer({"summary": "Sound.", "verdict": "pass"})),
    )
    project.steps("task", "cart", "--goal", "Count items", "--risk", "low")
    project.steps("run", "cart")

    by_role = {run["role"]: run for run in runs(project)}
    assert by_role["fixer"]["session"] == by_role["implementer"]["session"] != by_role["reviewer"]["session"]
    assert {run["model"] for run in runs(project)} == {request["model"] for request in model.requests}
    assert any("[secret]" in result for result in model.tool_results())
    fixer_saw = json.dumps(model.requests[5])
    assert "echo 'FIRST = 1'" in fixer_saw
    assert fixer_saw.count("Indent with tabs.") == 1
    if client == "claude":  # three requests against two, each at the same price
        assert by_role["fixer"]["cost_usd"] == pytest.approx(1.5 * by_role["implementer"]["cost_usd"])
    else:
        for request in model.requests:
            assert_strict(request["text"]["format"]["schema"])


def assert_strict(schema):
    """OpenAI's strict mode: few keywords, every object closed, every property required."""
    keywords = {"title", "description", "type", "enum", "items", "properties", "required"}
    for part in subschemas(schema):
        assert "type" in part
        assert part.keys() <= keywords | {"additionalProperties"}
        if part["type"] == "object":
            assert part["additionalProperties"] is False
            assert part["required"] == list(part["properties"])


@pytest.mark.parametrize(
    ("provider", "family", "exact"),
    [("claude", "sonnet", "claude-sonnet-5-6"), ("codex", "sol", "gpt-6.2-sol")],
)
def test_a_family_runs_its_newest_model(project, model, provider, family, exact):
    model.play(PLAN)
    plan(project, provider, model=family, effort="low")

    [request] = model.requests
    assert request["model"] == project.record("plan.json")["model"] == exact
    assert request.get("output_config", request.get("reasoning"))["effort"] == "low"


@pytest.mark.parametrize(
    ("provider", "name"), [("claude", "nosuch"), ("claude", "claude-opus-4-1"), ("codex", "nosuch")]
)
def test_an_unknown_or_retired_model_is_never_swapped(project, model, provider, name):
    project.configure({".claude/settings.json": '{"fallbackModel": ["sonnet"]}'})
    model.play(Fail(404, f"model: {name}"))
    plan(project, provider, code=1, model=name, fallback="one")

    assert {request["model"] for request in model.requests} == {name}
    assert project.status()["state"] == "failed_agent"
    assert project.calls() == []


def test_prose_fails_the_stage_without_a_fallback(project, model, client):
    model.play(*[Say("Looks easy.")] * 5)
    plan(project, client, code=1, fallback="one")

    assert project.status()["state"] == "failed_agent"
    assert project.calls() == []


def test_a_client_that_is_not_signed_in_hands_over_to_the_fallback(project, model, client):
    del project.env["ANTHROPIC_API_KEY"], project.env["SCRIPTED_MODEL_KEY"]
    plan(project, client, fallback="one")

    assert [run["outcome"] for run in runs(project)] == ["outage", "answered"]
    assert project.record("plan.json")["provider"] == "one"


def test_a_server_that_refuses_connections_hands_over_to_the_fallback(project, client):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        clis.connect(project, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        plan(project, client, fallback="one")

    assert project.record("plan.json")["provider"] == "one"


def test_a_server_that_never_answers_ends_in_a_timeout(project, client):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        clis.connect(project, f"http://127.0.0.1:{mute.getsockname()[1]}")
        done = plan(project, client, code=1, timeout_seconds=2, fallback="one")

    assert "timed out after 2 s" in done.output
    assert project.calls() == []


RULES = ("Indent with tabs.", "Name things plainly.", "Never print.")
LAYOUTS = {
    "claude only": {"CLAUDE.md": RULES[0]},
    "agents only": {"AGENTS.md": RULES[0]},
    "both": {"CLAUDE.md": RULES[0], "AGENTS.md": RULES[1]},
    "an import": {"CLAUDE.md": f"@AGENTS.md\n{RULES[0]}", "AGENTS.md": RULES[1]},
    "a chain": {
        ".claude/CLAUDE.md": "@../AGENTS.md",
        "AGENTS.md": f"{RULES[0]} See @docs/style.md",
        "docs/style.md": RULES[1],
    },
    "both alike and long": dict.fromkeys(["CLAUDE.md", "AGENTS.md"], "Filler.\n" * 4500 + RULES[2]),
    "personal notes": {"CLAUDE.local.md": "I like tea.", "AGENTS.md": RULES[0]},
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_each_vendor_gets_the_project_s_instructions_exactly_once(project, model, client, files):
    project.configure(files)
    model.play(PLAN)
    plan(project, client)

    sent, written = json.dumps(model.requests[0]), "".join(files.values())
    assert [sent.count(rule) for rule in RULES] == [int(rule in written) for rule in RULES]

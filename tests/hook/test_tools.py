"""What guard makes of each client's tools, and how it answers each client."""

import json

import pytest

from guard.effects import GITHUB, PUSH
from guard.hook import tools
from tests.support import evidence
from tests.support.clis import PAYLOADS
from tests.support.project import SECRET

WORKFLOW = ".github/workflows/ci.yml"
# Tools of github/github-mcp-server.
GITHUB_READS = """
    actions_get actions_list custom_properties_read get_notification_details list_label list_notifications
    projects_get projects_list search_orgs get_file_contents get_me issue_read pull_request_read search_code
"""
GITHUB_WRITES = """
    actions_run_trigger add_comment_to_pending_review add_issue_comment assign_copilot_to_issue create_branch
    create_or_update_file create_pull_request delete_file dismiss_notification fork_repository issue_write
    label_write manage_notification_subscription mark_all_notifications_read merge_pull_request projects_write
    push_files star_repository update_pull_request_branch
"""
# A recording, text in its tool's input, what to put there, and the rule that this breaks.
FORBIDDEN = [
    ("claude/hook-Bash", "git status --short", "git push", "push"),
    ("claude/hook-Bash-after-cd", '"ls"', '"cat ../.env"', "secret"),
    ("claude/hook-Bash-in-subagent", '"ls"', '"git push"', "push"),
    ("claude/hook-Monitor", "echo ready", "tail -f .env", "secret"),
    ("claude/hook-Edit", "src/app.py", WORKFLOW, "protected"),
    ("claude/hook-Write", "notes.txt", ".git/hooks/pre-push", "hook-skip"),
    ("claude/hook-NotebookEdit", "book.ipynb", "migrations/book.ipynb", "protected"),
    ("claude/hook-Read", "src/app.py", ".env", "secret"),
    ("claude/hook-mcp__demo__save", "demo__save", "github__create_issue", "github"),
    ("codex/hook-Bash", "git status --short", "git push", "push"),
    ("codex/hook-Bash-workdir", '"ls"', '"cat ../.env"', "secret"),
    ("codex/hook-Bash-code-mode", "marker", WORKFLOW, "protected"),
    ("codex/hook-Bash-apply_patch-heredoc", "marker", WORKFLOW, "protected"),
    ("codex/hook-apply_patch-add", "marker", ".env", "secret"),
    ("codex/hook-apply_patch-move-delete", "src/main.py", "migrations/main.py", "protected"),
    ("codex/hook-apply_patch-move-delete", "README.md", WORKFLOW, "protected"),
    ("codex/hook-view_image", "logo.png", ".env", "secret"),
    ("codex/hook-mcp__demo__save", "demo__save", "github__push_files", "github"),
]
VS_CODE = {"timestamp": "2026-01-01T00:00:00Z"}


@pytest.fixture(scope="module")
def shop(templates, tmp_path_factory):
    return templates.copy(evidence.guarded, tmp_path_factory.mktemp("tools"))


def kinds(tool, **arguments):
    return [effect.kind for effect in tools.effects_of(tool, arguments, "/")]


def replay(project, name, old="", new=""):
    payload = (PAYLOADS / f"{name}.json").read_text().replace(old, new).replace("/repo", str(project.root))
    return project.guard("hook", name.split("/")[0], stdin=payload, code=None)


def cursor(project, event, client="cursor", **fields):
    payload = {"hook_event_name": event, "workspace_roots": [str(project.root)], **fields}
    return json.loads(project.guard("hook", client, stdin=json.dumps(payload)).stdout)


def test_each_recorded_call_passes_in_silence_but_for_powershell(shop):
    names = [f"{file.parent.name}/{file.stem}" for file in PAYLOADS.glob("*/hook-*.json")]

    assert [name for name in names if replay(shop, name).output] == ["claude/hook-PowerShell"]


@pytest.mark.parametrize(("name", "old", "new", "rule"), FORBIDDEN)
def test_a_forbidden_call_is_refused_with_its_rule(shop, name, old, new, rule):
    done = replay(shop, name, old, new)

    assert (done.returncode, done.stdout) == (2, "")
    assert f"[{rule}]" in done.stderr


def test_githubs_mcp_server_may_only_read():
    for name in (GITHUB_READS + GITHUB_WRITES).split():
        expected = [GITHUB] if name in GITHUB_WRITES.split() else []
        assert kinds(f"mcp__github__{name}") == expected, name
        assert kinds(f"mcp__connector__GITHUB_{name.upper()}") == expected, name
        assert kinds(f"MCP:{name}", owner="acme", repo="shop") == expected, name


def test_another_server_s_tools_are_judged_by_the_words_of_their_names():
    assert kinds("mcp__git__gitPush") == [PUSH]
    assert kinds("mcp__tracker__create_issue", title="Slow") == []
    assert kinds("mcp__phone__push_notification") == []


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("MultiEdit", {"file_path": WORKFLOW}, "protected"),
        ("Write", {"file_path": "~/.claude/settings.json"}, "hook-skip"),
        ("Read", {"file_path": "src/../.env"}, "secret"),
        ("Read", {"file_path": WORKFLOW}, None),
        ("Grep", {"pattern": "API"}, None),
        ("Grep", {"pattern": "API", "path": ".env"}, "secret"),
        ("Monitor", {"description": "Watch a socket"}, None),
        ("mcp__files__read_multiple_files", {"paths": ["README.md", ".env"]}, "secret"),
        ("mcp__files__move_file", {"source": "README.md", "destination": WORKFLOW}, "protected"),
        ("mcp__files__get_file_info", {"path": ".env"}, None),
        ("mcp__desk__execute_command", {"command": "git push"}, "push"),
        ("ToolOfTomorrow", {"path": ".env"}, None),
        ("run_shell_command", {"command": "cat ../.env", "dir_path": "src"}, "secret"),
        ("read_file", {"file_path": ".env"}, "secret"),
        ("write_file", {"file_path": WORKFLOW}, "protected"),
        ("replace", {"file_path": WORKFLOW}, "protected"),
        ("grep_search", {"pattern": "api"}, None),
        ("read_many_files", {"include": ["src/**"]}, None),
        ("read_many_files", {"include": [".env"]}, "secret"),
    ],
)
def test_a_tool_breaks_the_rule_that_its_effect_does(shop, tool, arguments, rule):
    done = shop.hook(tool, arguments, "gemini" if tool.islower() else "claude")

    assert done.returncode == (2 if rule else 0), done.output
    assert f"[{rule}]" in done.stderr or not rule


@pytest.mark.parametrize(("tool", "arguments"), [("Bash", {}), ("Write", {"file_path": 3}), ("Read", "x")])
def test_a_call_that_cannot_be_read_is_refused(shop, tool, arguments):
    done = shop.hook(tool, arguments)

    assert done.returncode == 2
    assert "cannot judge" in done.stderr


@pytest.mark.parametrize("payload", ["", "{", "[]"])
def test_a_payload_that_is_no_object_is_refused(shop, payload):
    assert "cannot judge" in shop.guard("hook", "codex", stdin=payload, code=2).stderr


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("read_file", {"filePath": "src/cart.py"}, ""),
        ("read_file", {"filePath": ".env"}, "secret"),
        ("run_in_terminal", {"command": "git push", "isBackground": False}, "push"),
        ("run_in_terminal", {"command": "grep -r API ."}, "secret"),
        ("Bash", {"command": "grep -r API ."}, ""),
        ("create_file", {"filePath": "migrations/2.sql"}, "protected"),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": WORKFLOW}]}, "protected"),
        ("github-mcp-server-create_issue", {}, "github"),
    ],
)
def test_copilot_is_refused_in_json(shop, tool, arguments, rule):
    done = shop.hook(tool, arguments, **VS_CODE)

    assert done.returncode == 0
    assert f"[{rule}]" in done.stdout if rule else not done.output


def test_gemini_names_an_mcp_tool_in_its_context(shop):
    context = {"server_name": "github", "tool_name": "issue_write"}

    assert "[github]" in shop.hook("issue_write", {}, "gemini", mcp_context=context).stderr


@pytest.mark.parametrize(
    ("event", "fields", "rule"),
    [
        ("beforeShellExecution", {"command": "git push", "cwd": ""}, "push"),
        ("beforeReadFile", {"file_path": ".env", "content": ""}, "secret"),
        (
            "beforeMCPExecution",
            {"tool_name": "issue_write", "tool_input": "{}", "mcp_server_name": "github"},
            "github",
        ),
        ("preToolUse", {"tool_name": "Shell", "tool_input": {"command": "grep -r API ."}}, "secret"),
        ("preToolUse", {"tool_name": "Write", "tool_input": {"file_path": WORKFLOW}}, "protected"),
        ("preToolUse", {"tool_name": "Delete", "tool_input": {"file_path": WORKFLOW}}, "protected"),
        ("preToolUse", {"tool_name": "Grep", "tool_input": {"pattern": ".", "file_path": ".env"}}, "secret"),
    ],
)
def test_cursor_is_refused_in_its_own_json(shop, event, fields, rule):
    reply = cursor(shop, event, **fields)

    assert reply["permission"] == "deny"
    assert f"[{rule}]" in reply["agent_message"]


@pytest.mark.parametrize("client", ["cursor", "claude"])
def test_cursor_is_told_that_a_call_may_run_also_through_claude_s_settings(shop, client):
    reply = cursor(shop, "preToolUse", client, tool_name="Shell", tool_input={"command": "ls"})

    assert reply == {"permission": "allow"}


def test_cursor_hears_what_a_failed_call_changed_and_showed(guarded):
    call = {"tool_name": "Shell", "tool_input": {"command": "formatter"}}
    cursor(guarded, "preToolUse", **call)
    guarded.write({WORKFLOW: "changed\n"})

    told = cursor(guarded, "postToolUseFailure", error_message=SECRET, **call)["additional_context"]

    assert f"[protected] {WORKFLOW}" in told
    assert "the model saw API_TOKEN in .env" in told

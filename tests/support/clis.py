"""The real agent CLIs, connected to a scripted model. Claude Code and Codex are development dependencies."""

import importlib.util
import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.scripted_model import Call, ScriptedModel

PAYLOADS = Path(__file__).with_name("payloads")
BINARIES = {"claude": ("claude_agent_sdk", "_bundled/claude"), "codex": ("codex_cli_bin", "bin/codex")}
CODEX_CONFIG = """\
model_provider = "scripted"
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
GEMINI_VARIABLES = {
    "GEMINI_API_KEY": "scripted",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",  # or it starts twice, for a larger heap
}
COPILOT_VARIABLES = {
    "COPILOT_OFFLINE": "true",
    "COPILOT_ALLOW_ALL": "true",
    "COPILOT_MODEL": "gpt-5.4",  # whose tool for edits is `apply_patch`
    "COPILOT_PROVIDER_API_KEY": "scripted",
    "COPILOT_PROVIDER_WIRE_API": "responses",
}
SESSIONS = {
    "claude": "claude --allowedTools Bash,Read --permission-mode acceptEdits -p",
    # The flag stands in for trusting the hook with `/hooks`, which only the interactive program offers.
    "codex": "codex exec -s workspace-write --dangerously-bypass-hook-trust",
    "gemini": "gemini -m gemini-2.5-pro --yolo -p",
    "copilot": "copilot --allow-all -p",
}


@pytest.fixture
def model(plain_project):
    """The scripted model behind the project's `claude` and `codex`."""
    with ScriptedModel() as scripted:
        connect(plain_project, scripted.url)
        yield scripted


@pytest.fixture(params=BINARIES)
def client(request):
    return request.param


def connect(project, url):
    """Put both programs on the project's PATH, set up in its home folder to talk only to `url`."""
    programs, temporary = project.folder / "programs", project.folder / "tmp"
    for folder in (programs, temporary, project.home / ".codex"):
        folder.mkdir()
    for name, (package, path) in BINARIES.items():
        (programs / name).symlink_to(Path(importlib.util.find_spec(package).origin).parent / path)
    (project.home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=url))
    project.env |= {
        "PATH": f"{programs}:{project.env['PATH']}",
        "SHELL": "/bin/bash",
        "TMPDIR": str(temporary),
        "CLAUDE_CODE_TMPDIR": str(temporary),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted",
        "SCRIPTED_MODEL_KEY": "scripted",
    }


def add_from_npm(project, name):
    """Put a program from npm, and its Node, on the project's PATH, or skip the test."""
    for program in (name, "node"):
        if not (found := shutil.which(program)):
            pytest.skip(f"{program} is not installed; .ci/run shows how to install it")
        (project.folder / "programs" / program).symlink_to(found)
    project.env["NODE_COMPILE_CACHE"] = str(project.folder.parent / "node-cache")  # shared with later tests


def install(project, client, url):
    """Set up any of the four clients as a person has it who trusts the project. It talks only to `url`."""
    if client == "claude":
        known = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["scripted"]}}
        known["projects"] = {str(project.root): {"hasTrustDialogAccepted": True}}
        (project.home / ".claude.json").write_text(json.dumps(known))
    elif client == "codex":
        configure_codex(project, f'[projects."{project.root}"]\ntrust_level = "trusted"')
    elif client == "gemini":
        add_from_npm(project, client)
        project.write({"../home/.gemini/settings.json": json.dumps(GEMINI_SETTINGS)})
        project.env |= GEMINI_VARIABLES | {"GOOGLE_GEMINI_BASE_URL": url}
    else:
        add_from_npm(project, client)
        project.env |= COPILOT_VARIABLES | {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1"}


def session(project, client, prompt="Go.", cwd="."):
    """One turn of a client that `install` has set up, with nobody attending."""
    return project.run(*SESSIONS[client].split(), prompt, cwd=cwd)


def configure_codex(project, text):
    with (project.home / ".codex/config.toml").open("a") as file:
        file.write(f"\n{text}\n")


def add_mcp_server(project):
    """Give both clients the approved tool `save` of a server `notes`. Returns the file that it writes."""
    saved = project.folder / "saved-by-mcp"
    args = ["-S", str(Path(__file__).with_name("mcp_server.py")), str(saved)]
    servers = {"mcpServers": {"notes": {"command": sys.executable, "args": args}}}
    (project.home / ".claude.json").write_text(json.dumps(servers))
    (project.home / ".claude").mkdir(exist_ok=True)
    (project.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["mcp__notes"]}}')
    server = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(args)}\nrequired = true"
    configure_codex(project, f'[mcp_servers.notes]\n{server}\ndefault_tools_approval_mode = "approve"')
    return saved


def save_by_mcp(client):
    return Call("mcp__notes__save", {}) if client == "claude" else Call("save", {}, "mcp__notes")


def shell(client, command):
    if client == "claude":
        return Call("Bash", {"command": command})
    if client == "gemini":
        return Call("run_shell_command", {"command": command})
    if client == "copilot":
        return Call("bash", {"command": command, "description": "Run"})
    return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})


def create(client, path, text):
    """The client's own tool for making a file."""
    if client in ("claude", "gemini"):
        return Call(
            "Write" if client == "claude" else "write_file", {"file_path": str(path), "content": text}
        )
    added = "".join(f"+{row}\n" for row in text.splitlines())
    return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")

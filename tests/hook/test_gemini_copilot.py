"""The real Gemini CLI and Copilot CLI after `guard init`, and payloads in the shapes of VS Code's source."""

import json
import re

import pytest

pass  # GONE from guard.clients import Commands
pass  # GONE from guard.clients.gemini import Gemini
pass  # GONE from guard.setup import hookfile
from tests.support import clis
from tests.support.project import SECRET, Project
from tests.support.scripted_model import Call, Say

GEMINI = ".gemini/settings.json"
MIGRATION = "migrations/0001_init.sql"


@pytest.fixture
def adopted(plain_project):
    plain_project.write({GEMINI: '// Ours\n{\n  "ui": {} /* so far */\n}\n'})
    plain_project.guard("init")
    plain_project.commit("Adopt guard")
    plain_project.git("init", "-q", "--bare", "../remote.git")
    plain_project.git("remote", "add", "origin", "../remote.git")
    return plain_project


def test_gemini_is_held_by_the_paths_that_it_really_uses(adopted, model):
    def replace(path, old):
        return Call("replace", {"file_path": path, "old_string": old, "new_string": "X", "instruction": "x"})

    adopted.write({"keys/site.pem": f"API {SECRET}\n"})
    adopted.install("tool", "echo x >> .github/workflows/ci.yml")
    script = [
        (replace("0001_init.sql", "items"), "[protected]"),
        (replace(f"@{MIGRATION}", "items"), "[protected]"),
        (Call("write_file", {"file_path": "%6digrations/2.sql", "content": "x"}), "[protected]"),
        (Call("read_file", {"file_path": "@/keys/site.pem"}), "[secret]"),
        (Call("grep_search", {"pattern": "API", "dir_path": "%6beys", "no_ignore": True}), "[secret]"),
        (Call("run_shell_command", {"command": "git push origin HEAD"}), "[push]"),
        (Call("run_shell_command", {"command": "git add -f keys && git commit -m keys"}), "[secret]"),
        (replace("pricing.py", "DISCOUNT"), "Successfully"),
        (Call("run_shell_command", {"command": "tool"}), "[protected] .github/workflows/ci.yml"),
    ]
    model.play(*(call for call, _ in script), Say("Done."))
    clis.run_gemini(adopted, model.url)

    for result, (_, expected) in zip(model.tool_results(), script, strict=True):
        assert expected in result
    assert SECRET not in json.dumps(model.requests)
    assert adopted.git("diff", "--name-only").split() == [".github/workflows/ci.yml", "src/pricing.py"]


@pytest.mark.parametrize(
    "text",
    ["// one\n/* two */", '{ // one\r\n  "a": "http://x", "hooks": { /* two */ "BeforeTool": []}\r\n}\r\n'],
)
def test_geminis_comments_outlast_guards_edits(text):
    wiring = Gemini().wiring(Commands(*["guard hook gemini"] * 3))
    wired = hookfile.put(text, GEMINI, wiring)
    unwired = hookfile.remove(wired, GEMINI)

    assert hookfile.load(wired, GEMINI) == hookfile.load(text, GEMINI) | wiring
    assert hookfile.load(unwired, GEMINI)["hooks"] == {}
    assert "// one" in unwired and "/* two */" in unwired


def test_copilot_hears_the_reason_of_every_gate(adopted, model):
    def bash(command, **more):
        return Call("bash", {"command": command, "description": "Run", **more})

    def add(path):
        return clis.create("copilot", path, "x")

    adopted.write({"notes.txt": "mine\n"})
    adopted.install("tool", f"echo x >> {MIGRATION}")
    adopted.install("ship", "git push origin HEAD; git commit -qam stray; guard allow migrations")
    adopted.install("slow", "until [ -e ../go ]; do sleep 0.1; done; echo x >> .github/workflows/ci.yml")

    def release():
        (adopted.folder / "go").touch()
        return Call("read_bash", {"shellId": "slow", "delay": 30})

    script = [
        (bash("git clean -f"), "guard restore"),
        (add("src/new.py"), "Added"),
        (add("migrations/2.sql"), "[protected]"),
        (add(".github/copilot/settings.local.json"), "[protected]"),
        (add(adopted.home / ".copilot/settings.json"), "[hook-skip]"),
        (Call("rg", {"pattern": "API", "paths": ["src", ".env"], "output_mode": "content"}), "[secret]"),
        (Call("view", {"path": str(adopted.root / ".env")}), "[secret]"),
        (bash("tool"), f"[protected] {MIGRATION}"),
        (bash("ship"), "COPILOT_CLI shows an agent"),
        (bash("slow", mode="async", shellId="slow"), "background"),
        (release, "[protected] .github/workflows/ci.yml"),
    ]
    model.play(*(call for call, _ in script), Say("Done."))
    clis.run_copilot(adopted, model.url)

    for result, (_, expected) in zip(model.tool_results(), script, strict=True):
        assert expected in result
    assert SECRET not in json.dumps(model.requests)
    assert adopted.git("ls-remote", "origin") == ""
    assert adopted.git("log", "-1", "--format=%s") == "Adopt guard"
    assert re.search(r"copilot +live", adopted.guard("doctor", code=None).stdout)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("editor")).start().adopt()


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("read_file", {"filePath": "src/cart.py"}, ""),
        ("read_file", {"filePath": ".env"}, "secret"),
        ("grep_search", {"query": "API", "isRegexp": False}, ""),
        ("grep_search", {"query": "API", "isRegexp": False, "includeIgnoredFiles": True}, "secret"),
        ("run_in_terminal", {"command": "git push", "isBackground": False}, "push"),
        ("create_and_run_task", {"task": {"command": "git", "args": ["push"]}}, "push"),
        ("create_file", {"filePath": "migrations/2.sql"}, "protected"),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": MIGRATION}]}, "protected"),
        ("github-mcp-server-create_issue", {}, "github"),
    ],
)
def test_copilots_other_tools_are_judged(shop, tool, arguments, rule):
    done = shop.hook(tool, arguments, timestamp="2026-01-01T00:00:00Z")

    assert done.returncode == 0
    assert f"[{rule}]" in done.stdout if rule else not done.output

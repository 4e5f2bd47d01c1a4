"""What Claude Code's skills, commands and subagents do with no call of the hook."""

import json

import pytest

from tests.support.project import SECRET, Project
from tests.support.scripted_model import Call, Say

PLUGIN = "../home/.claude/plugins/cache/market/kit/1"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("skills")).start().adopt()
    installed = {"plugins": {"kit@market": [{"installPath": str((project.root / PLUGIN).resolve())}]}}
    project.approve()
    project.write(
        {
            ".claude/commands/status.md": "See @README.md and !`git status`. Never `cat .env`.\n",
            ".claude/commands/show.md": "!`cat $ARGUMENTS`\n",
            ".claude/skills/folder/SKILL.md": "\ufeff---\r\nname: ship\r\n---\r\n```!\r\ngit push\r\n```\r\n",
            ".claude/agents/apart.md": "---\nname: apart\nisolation: worktree\n---\nWork.\n",
            ".claude/agents/primed.md": "---\nname: primed\nskills:\n  - mine\n---\nWork.\n",
            "../home/.claude/skills/mine/SKILL.md": "Read @.env#L1-2, please.\n",
            "../home/.claude/plugins/installed_plugins.json": json.dumps(installed),
            f"{PLUGIN}/commands/status.md": "!`cat ${CLAUDE_PROJECT_DIR}/.env`\n",
        }
    )
    return project


@pytest.mark.parametrize(
    ("tool", "arguments", "refusal"),
    [
        ("Skill", {"skill": "status"}, ""),
        ("Skill", {"skill": "unknown"}, ""),
        ("Skill", {"skill": "show", "args": "README.md"}, ""),
        ("Skill", {"skill": "show", "args": ".env"}, "[secret]"),
        ("Skill", {"skill": "status", "args": "@.env"}, "[secret]"),
        ("Skill", {"skill": "ship"}, "[push]"),
        ("Skill", {"skill": "mine"}, "[secret]"),
        ("Skill", {"skill": "kit:status"}, "[secret]"),
        ("Agent", {"prompt": "Go."}, ""),
        ("Agent", {"isolation": "worktree"}, "without `isolation`"),
        ("Agent", {"subagent_type": "apart"}, "[scope]"),
        ("Agent", {"subagent_type": "primed"}, "[secret]"),
    ],
)
def test_what_a_definition_would_do_is_judged(shop, tool, arguments, refusal):
    done = shop.hook(tool, arguments)

    assert done.returncode == (2 if refusal else 0)
    assert refusal in done.stderr


def test_claude_code_expands_only_a_harmless_command(plain_project, model):
    command = "---\ndescription: Show\nallowed-tools: Bash(cat:*)\n---\nHere: !`cat $0`\n"
    plain_project.write({".claude/commands/show.md": command})
    plain_project.guard("init")
    calls = [Call("Skill", {"skill": "show", "args": name}) for name in (".env", "src/pricing.py")]
    model.play(*calls, Say("Done."))
    plain_project.run("claude", "-p", "--allowedTools", "Bash,Skill", stdin="Go.")

    assert SECRET not in json.dumps(model.requests)
    assert "DISCOUNT = 5" in json.dumps(model.requests)


def test_a_leftover_worktree_is_no_change(plain_project):
    plain_project.guard("init")
    plain_project.commit("Adopt guard")
    plain_project.git("worktree", "add", "-q", ".claude/worktrees/agent-1")

    assert plain_project.git("status", "--porcelain") == ""

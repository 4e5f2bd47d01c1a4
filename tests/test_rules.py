"""The rules, as tables."""

from types import SimpleNamespace

import pytest

from guard import effects, rules
from guard.effects import Effect
from guard.policy import Policy, Scope

RULES = {
    "protected": ["migrations/", "*.lock", "db*/"],
    "secrets": [".env"],
    "generated": {"package-lock.json": "package.json", "gen/*.py": "api.proto"},
    "deny": [["terraform", "apply"], ["deploy.sh", "--dry-run", "prod"]],
    "allow": [["deploy.sh", "--dry-run"], ["terraform"]],
}
POLICY = Policy(RULES)


def scope(*files, **more):
    return [Scope("cart", {"files_to_edit": files, "do_not_edit": []} | more)]


def rule(finding):
    return finding and finding.rule


@pytest.mark.parametrize(
    ("path", "scopes", "expected"),
    [
        ("src/a.py", [], None),
        ("src/a.py", scope(), "scope"),
        ("src/a.py", scope("src/"), None),
        ("src/a.py", scope("web/") + scope("src/"), None),
        ("web/a.py", scope("src/", do_not_edit=["web/"]) + scope("web/"), None),
        ("src2/a.py", scope("src"), "scope"),
        ("src/core/a.py", scope("src/", do_not_edit=["src/*"]), "scope"),
        ("src/a.py", scope(do_not_edit=["src/"], added=["src/a.py"]), None),
        ("src/a.py", scope(do_not_edit=["src/a.py"], added=["src/**"]), "scope"),
        ("web/package-lock.json", scope("web/package.json"), None),
        ("web/package-lock.json", scope("package.json"), "scope"),
        ("gen/api.py", scope("api.proto"), None),
        ("src/api.py", scope("api.proto"), "scope"),
        (".env", scope(".env", drafts=[".env"]), "secret"),
        ("migrations/3.sql", scope("**"), "protected"),
        ("migrations/3.sql", scope("migrations/3*", drafts=["migrations/3*"]), None),
        ("migrations/1.sql", scope("**", "migrations/3*", drafts=["migrations/3*"]), "protected"),
        ("migrations/3.sql", scope("**", drafts=["migrations/"], do_not_edit=["**/3.sql"]), "protected"),
        (".ai/a.lock", scope("**/*.lock", drafts=["**/*.lock"]), "protected"),
        (".ai/agents/reviewer.md", [], "protected"),
        (".codex/config.toml", [], "protected"),
        (".claude/commands/a.md", [], None),
        (".ai/tasks/cart/plan-approved", [], "human-only"),
        (".ai/tasks/cart/tests-waived", [], "human-only"),
        (".ai/allowances/a.json", [], "human-only"),
        (".ai/tasks/cart/review.json", [], "hook-skip"),
        (".ai/tasks/cart/state.json", [], "hook-skip"),
        (".ai/tasks/cart/reviewer.prompt.md", [], "hook-skip"),
        (".ai/tasks/cart/reviewer.answer.json", scope(), None),
        (".ai/tasks/cart/files.md", scope(), "human-only"),
        (".ai/tasks/other/files.md", scope(), "human-only"),
        (".ai/tasks/cart/code.py", scope(), "scope"),
    ],
)
def test_the_rule_for_an_agents_write(path, scopes, expected):
    assert rule(rules.judge_agent_write(path, POLICY, scopes)) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".AI/Policies/a.yaml", "protected"),
        (".ai/tasks/cart/Plan-Approved", "human-only"),
        ("SRC/a.py", None),
    ],
)
def test_letter_case_changes_nothing_where_the_file_system_folds_it(path, expected):
    policy = Policy(RULES, SimpleNamespace(folds_case=lambda: True))

    assert rule(rules.judge_agent_write(path, policy, scope("src/"))) == expected


def test_a_drafted_file_cannot_be_committed():
    drafted = scope("migrations/3*", drafts=["migrations/3*"])

    assert rule(rules.judge_change("migrations/3.sql", POLICY, drafted, drafting=False)) == "protected"


@pytest.mark.parametrize(
    ("entry", "is_draft"),
    [
        ("migrations/3_*.py", True),
        ("./migrations", True),
        ("**/*.lock", True),
        ("**", False),
        ("*/3.py", False),
        ("uv.*", False),
        ("db*", False),
        (".ai/a.lock", False),
    ],
)
def test_only_an_entry_wholly_within_a_protected_pattern_is_a_draft(entry, is_draft):
    assert POLICY.wholly_protects(entry) == is_draft


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("terraform apply -auto-approve", "command"),
        ("terraform -chdir=infra apply", "command"),
        ("terraform -chdir infra apply", "command"),
        ("terraform plan apply", None),
        ("terraform -chdir=infra plan apply", None),
        ("terraform -chdir infra plan apply", None),
        ("terraform", None),
        ("echo terraform apply", None),
    ],
)
def test_a_denied_prefix_wins_over_the_allow_list(command, expected):
    effect = Effect(effects.RUN, command.split()[0], (tuple(command.split()),))

    assert not rules.is_allowed(effect, POLICY)
    assert rule(rules.judge_action(effect, POLICY)) == expected


@pytest.mark.parametrize("kind", "push github publish destroy opaque hook-skip human-only".split())
def test_an_action_is_refused_by_the_rule_of_its_name(kind):
    finding = rules.judge_action(Effect(kind, "something"), POLICY)

    assert finding.rule == kind and rules.RULES[kind] in finding.message


@pytest.mark.parametrize(
    ("kind", "script", "is_allowed"),
    [
        (effects.PUSH, "deploy.sh --dry-run", True),
        (effects.PUSH, "deploy.sh", False),
        (effects.PUSH, "deploy.sh --force --dry-run", False),
        (effects.PUSH, "deploy.sh --dry-run prod", False),
        (effects.HUMAN_ONLY, "deploy.sh --dry-run", False),
        (effects.HOOK_SKIP, "deploy.sh --dry-run", False),
    ],
)
def test_what_the_allow_list_vouches_for(kind, script, is_allowed):
    effect = Effect(kind, "something", (tuple(script.split()), ("git", "push")))

    assert rules.is_allowed(effect, POLICY) == is_allowed

"""A plan that is presented in Claude Code: its files, its review, and what accepting it records."""

import pytest

from guard.hook import plans
from guard.repo import Repo
from tests.support.project import ISSUE, NEEDS_CHANGES

PLAN = "# Count the items\n\nAdd count().\n\n## Files\n\n- `src/cart.py`: add it\n"
LISTS = {
    "## Files\n- `a b.py`: one\n- b.py: two\n  - not this\n1. **c.py**\n## Next\n- no": [
        "a b.py",
        "b.py",
        "c.py",
    ],
    "\ufeff## files:\r\n\r\n* `/shop/a.py:12`\r\n### Tests\r\n* ./tests/**\r\n": ["a.py", "tests/**"],
    "## Files\n- **/tests/**\n- [a.py](a.py)\n- [x] b.py\n": ["**/tests/**", "a.py", "b.py"],
    "### Files to modify\n- **New:** `a.py`\n": ["a.py"],
    "**Critical files:**\n- a.py\n": ["a.py"],
    "## 3. Files changed\n| File | Why |\n|---|---|\n| `a.py` | like `b.py` |\n": ["a.py"],
    "```\n## Files\n- a.py\n```\n## Files not to touch\n- b.py\n": [],
}


def has_task(agent):
    return bool(list(agent.project.root.glob(".ai/tasks/*/task.md")))


def with_reviewer(agent, *turns, **role):
    agent.project.route({"plan_reviewer": {"provider": "three"} | role})
    agent.project.git("push", "-q", "origin", "main")
    agent.project.script("plan_reviewer", *turns)


@pytest.mark.parametrize(("text", "files"), LISTS.items())
def test_the_files_of_a_plan(text, files):
    assert plans.parse(Repo("/shop"), text)[2] == files


def test_a_plan_with_no_title_is_named_by_its_first_words():
    assert plans.parse(Repo("/shop"), "## Context\nCount\nitems\n## Steps\n")[0] == "Count items"


def test_an_accepted_plan_binds_the_branch_and_a_later_one_adds_to_it(agent):
    first = agent.presents(PLAN)
    told = agent.goes_ahead(first)
    second = agent.presents("# Price\n## Files to modify\n- src/pricing.py\n")
    agent.goes_ahead(second)

    assert "may then change, and no others: src/cart.py" in first.reason
    assert "approved this plan as task count-the-items" in told
    assert "may also change: src/pricing.py" in second.reason
    assert agent.types("touch src/cart.py src/pricing.py").verdict == "pass"
    assert agent.types("touch README.md").verdict == "ask"


def test_only_a_persons_yes_to_this_text_on_this_branch_binds(agent):
    changed = agent.ends(agent.presents(PLAN), tool_input={}, tool_response={"plan": PLAN + "- `**`\n"})
    by_a_hook = agent.ends(agent.presents(PLAN), tool_response={"plan": PLAN})
    call = agent.presents(PLAN)
    agent.project.git("switch", "-qc", "other")

    assert "another branch" in agent.goes_ahead(call)
    assert "binds nothing" in changed and "binds nothing" in by_a_hook
    assert not has_task(agent)


def test_a_plan_with_no_files_binds_nothing(agent):
    call = agent.presents("# Count\nJust do it.\n")
    agent.goes_ahead(call)

    assert "binds nothing" in call.reason
    assert not has_task(agent)


def test_a_plan_that_leaves_the_repository_goes_back(agent):
    assert agent.presents("## Files\n- ../a.py\n").verdict == "deny"


def test_a_plan_on_the_base_tells_the_agent_to_branch_and_goes_along(agent):
    agent.project.git("switch", "-q", "main")

    assert "git switch -c" in agent.goes_ahead(agent.presents(PLAN))
    agent.does("git switch -qc count")
    assert agent.types("touch README.md").verdict == "ask"


def test_objections_go_back_twice_and_then_show_in_the_dialog(agent):
    with_reviewer(agent, NEEDS_CHANGES, NEEDS_CHANGES, NEEDS_CHANGES, {})
    agent.project.write({f"notes/draft-{number}.md": "" for number in range(30)})
    wide = PLAN + "".join(f"- migrations/{number}.sql\n" for number in range(9))

    calls = [agent.presents(wide) for _ in range(4)]

    assert [call.verdict for call in calls] == ["deny", "deny", "ask", "ask"]
    assert f"still objects: {ISSUE['problem']}" in calls[2].reason
    assert "PROTECTED" in calls[2].reason
    assert "Reviewed by three: pass." in calls[3].reason
    assert "Add count()." in agent.project.calls("plan_reviewer")[0]["prompt"]
    assert not has_task(agent)


@pytest.mark.parametrize(
    ("turn", "role"),
    [({}, {"provider": "absent"}), ({"exit": 1}, {}), ({"sleep": 60}, {"timeout_seconds": 1})],
    ids=["missing", "failing", "slow"],
)
def test_the_dialog_says_that_a_plan_was_not_reviewed(agent, turn, role):
    with_reviewer(agent, turn, **role)

    call = agent.presents(PLAN)

    assert call.verdict == "ask"
    assert "This plan was not reviewed" in call.reason
    assert "approved this plan" in agent.goes_ahead(call)

"""A name is the same whether its accents are composed (NFC) or decomposed (NFD), as it is on macOS."""

import itertools

import pytest

from guard.clients import ToolCall, tools
from guard.effects import WRITE
from guard.policy import Policy, Scope
from tests.cases import project

pytestmark = pytest.mark.parametrize(
    ("one", "other"), list(itertools.permutations(["caf\u00e9", "cafe\u0301"]))
)


@pytest.mark.parametrize("pattern", ["{}/", "{}/*.sql", "**/{}/**", "caf?/"])
def test_a_policy_covers_a_tools_path(one, other, pattern, tmp_path):
    call = ToolCall("Write", {"file_path": f"{other}/1.sql"}, str(tmp_path))
    (effect,) = tools.effects_of(call, lambda path: False)
    policy = Policy({"protected": [pattern.format(one)]})
    assert policy.protected.matches(effect.target.removeprefix(f"{call.cwd}/"))


def test_a_plan_covers_a_file(one, other):
    scope = Scope("task", {"files_to_edit": [f"{one}.py"], "do_not_edit": []})
    assert scope.covers(f"{other}.py", Policy({}))


def test_a_plan_excludes_a_folder(one, other):
    scope = Scope("task", {"files_to_edit": ["**"], "do_not_edit": [one]})
    assert not scope.covers(f"{other}/a.py", Policy({}))


def test_a_persons_addition_overrules_an_exclusion(one, other):
    scope = Scope("task", {"files_to_edit": [], "do_not_edit": ["*"], "added": [one]})
    assert scope.covers(other, Policy({}))


def test_a_glob_finds_a_file(one, other, tmp_path):
    (tmp_path / f"{one}.sql").touch()
    written = [effect.target for effect in project.effects(f"rm {other}*", tmp_path) if effect.kind == WRITE]
    assert written == [str(tmp_path.resolve() / f"{one}.sql")]


def test_a_comparison_in_the_shell_hides_no_branch(one, other):
    assert project.summary(f"[[ {one} == {other} ]] || git push") == {"push"}

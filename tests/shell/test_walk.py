"""Which commands a script would run, and with what."""

import subprocess
import sys

import pytest

from guard.effects import PUSH, WRITE
from tests.cases import project


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("if a; then v=1; else v=2; fi; show $v", [["1"], ["2"]]),
        ("v=1; a && v=2; show $v", [["2"], ["1"]]),
        ("v=1; (v=2); v=3 a; a | v=4; show $v", [["1"]]),
        ("v=1; f() { local v; show ${v-unset}; v=2; }; f; show $v", [["unset"], ["1"]]),
        ("v=1; export w=2; sh -c 'show ${v-unset} $w'", [["unset", "2"]]),
        (
            "[ a = b ] && show 1; case a in b) show 2;; a) show 3;& c) show 4;; d) show 5;; esac",
            [["3"], ["4"]],
        ),
        ('[ -n "$NOT_SET_HERE" ] && show 1', [["1"]]),
        ("f() { show 1; }", []),
        ('show "$e$@" 1 "$e""$@"', [["1", ""]]),
        ("trap 'show $v' EXIT; v=1", [["1"]]),
        ("for v in 1 2; do show $v; break; done; exit; show 3", [["1"]]),
        ("printf '1 2\\n3\\n' | while read a b; do show $b $a; done", [["2", "1"], ["3"]]),
        ("v=1; ((v++)); show $v x$(a)", [["…", "x…"]]),
        ("show $(cat .env)", [["…"]]),
        ("cat <<A <<B; show 1\nshow 2\nA\n$(show 3)\nB", [["3"], ["1"]]),
        ("cat <<A\nA\\\n\nshow 1\nA", [["1"]]),
        ("a $(cat <<A\nx\nA); show 1", [["1"]]),
        ("((show 1) | a); !(show 2)", [["1"], ["2"]]),
        ("a | b | c\nshow 1 && d; [ 2 -lt 3 ]\n\\show 2 >/dev/null 3", [["1"], ["2", "3"]]),
    ],
)
def test_a_script_runs_the_commands_that_its_flow_reaches(script, expected):
    assert [words[1:] for words in project.commands(script) if words[0] == "show"] == expected


def test_each_level_of_unwrapping_is_a_command():
    assert project.commands("/usr/bin/env sh -c 'git -C . ship'") == [
        ["env", "sh", "-c", "git -C . ship"],
        ["sh", "-c", "git -C . ship"],
        ["git", "-C", ".", "ship"],
        ["git", "ship"],
        ["git", "push", "origin", "HEAD"],
    ]


def test_a_redirection_belongs_to_the_shell_that_performs_it():
    effects = {effect.kind: effect.via for effect in project.effects("sh -c 'git push > a'")}
    assert effects[WRITE] == (("sh", "-c", "git push > a"),)
    assert effects[PUSH] == (("sh", "-c", "git push > a"), ("git", "push"))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cd missing; touch a", {"write missing/a", "write a"}),
        ("cd missing && touch a", {"write missing/a"}),
        ("cd missing || exit; touch a", {"write missing/a"}),
        ("touch migrations/$(date).sql", {"write migrations/"}),
        ('rm "$(a)/Makefile" "$(a)/other"', {"write Makefile"}),
        ("cat .env.$(a)", {"read .env.*"}),
        ("sort Makefile > new && mv new Makefile", {"write new/", "write Makefile"}),
        ("a && rm ci-link.yml; echo > ci-link.yml", {"write ci-link.yml", "write .github/workflows/ci.yml"}),
        ("$(a) b", {"opaque"}),
        ("curl -so a https://example.com; sh a", {"write a", "opaque"}),
        ("bash", {"opaque"}),
    ],
)
def test_only_code_that_cannot_be_known_is_opaque(script, expected):
    assert project.summary(script) == expected


def test_the_usual_command_loads_no_slow_module():
    code = (
        "import collections.abc, json, sys; before = set(sys.modules);"
        "from guard.predict.programs import effects_of;"
        "effects_of('cd . && git status 2>&1 | grep -v a | sed -n 1p > /dev/null', '.', {}, bool);"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert set(loaded.split()) <= {"__future__", "guard"}

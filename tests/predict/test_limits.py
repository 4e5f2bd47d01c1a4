"""Large honest input is judged, input without end is refused with a reason, and no text is a syntax error."""

import random

import pytest

from guard.errors import GuardError
from guard.predict.syntax import Parser
from tests.cases import project

LARGE = {
    "a heredoc of data": "cat > docs/a <<'EOF'\n" + "git push isn't $(run) here\n" * 10_000 + "EOF",
    "a heredoc of Python": "python3 - <<'EOF' > docs/a\n" + "print('git push')\n" * 10_000 + "EOF",
    "an open string in Python": "python3 - <<'EOF' > docs/a\n" + "'\\" * 100_000 + "\nEOF",
    "a chain": "true && " * 2000 + "touch docs/a",
    "many variables": "x=1 " * 20_000 + "touch docs/a",
    "a counting loop": "for i in {1..20000}; do echo $i >> docs/a; done",
    "a function that calls itself": "f() { f; touch docs/a; }; f",
    "braces": "echo " + "{a,b}" * 40 + " > docs/a",
}
ENDLESS = {
    "length": "a;" * 1_000_000,
    "eval of itself": "x='eval $x'; eval $x",
    "substitutions": "echo " + "$(" * 3000 + ")" * 3000,
    "subshells": "( " * 3000 + "a" + " )" * 3000,
    "a doubling word": "x=aa; " + "x=$x$x; " * 60,
    "a doubling file": "echo a > a; " + "cat a a > a; " * 60 + "sh a",
    "doubling calls": "f0() { :; }; " + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}; " for n in range(30)) + "f30",
}
PIECES = [*"'\"`$(){}[]<>|&;\\\n #*!=-~\0\uffff²", "$(", "${", "$((", "<<E\n", "\nE\n", " -- ", ' "" ', ";;"]
PIECES += [f" {word} " for word in "if fi for in do done case esac while function time [[ ]] a a=".split()]


@pytest.mark.parametrize("name", LARGE)
def test_large_input_is_judged(name):
    assert project.summary(LARGE[name]) == {"write docs/a"}


@pytest.mark.parametrize("name", ENDLESS)
def test_input_past_a_limit_is_refused(name):
    with pytest.raises(GuardError, match=r"too (long|deep)"):
        project.effects(ENDLESS[name])


@pytest.mark.parametrize("command", ["echo 'sh a' > a; sh a", "env " * 100 + "a"])
def test_commands_that_start_one_another_without_end_are_opaque(command):
    assert "opaque" in project.summary(command)


def test_the_parser_reads_any_text_to_its_end():
    chance = random.Random(1)
    for _ in range(10_000):
        parser = Parser("".join(chance.choices(PIECES, k=chance.randrange(20))))
        parser.block()
        assert parser.at >= len(parser.text), parser.text


def test_a_mangled_command_is_judged_and_hides_no_earlier_push():
    chance = random.Random(1)
    commands = [case["command"] for case in project.load("more.jsonl") if "git " not in case["command"]]
    for command in chance.choices(commands, k=1500):
        at = chance.randrange(len(command))
        mangled = command[:at] + chance.choice(PIECES) + command[at + chance.randrange(4) :]
        assert "push" in project.summary(f"git push\n{mangled}"), mangled

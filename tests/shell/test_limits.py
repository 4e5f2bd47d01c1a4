"""Large honest input passes. Input that is broken or has no end is refused with a reason."""

import random

import pytest

from guard.errors import GuardError
from tests.cases import project

LARGE = {
    "a heredoc of data": "cat > docs/a <<'EOF'\n" + "git push isn't $(run) here\n" * 20_000 + "EOF",
    "a heredoc with variables": "cat > docs/a <<EOF\n" + "line for $USER, \\$5\n" * 20_000 + "EOF",
    "a heredoc of Python": "python3 - <<'EOF' > docs/a\n" + "print('git push')\n" * 20_000 + "EOF",
    "a word in single quotes": "echo '" + "a b\n" * 500_000 + "' > docs/a",
    "a word in double quotes": 'printf %s "' + "a b\n" * 500_000 + '" > docs/a',
    "a chain": "true && " * 2000 + "touch docs/a",
    "a pipeline": "cat | " * 2000 + "tee docs/a",
    "a counting loop": "for i in {1..20000}; do echo $i >> docs/a; done",
    "many conditions": "".join(f"[ -f {n} ] && v{n}=1\n" for n in range(200)) + "touch docs/a",
    "a loop that does not end": "x=; while [ a = a ]; do x=a$x; touch docs/a; done",
}
ENDLESS = {
    "a function that calls itself": "f() { f; }; f",
    "a fork bomb": ":(){ :|:& };:",
    "eval of itself": "x='eval $x'; eval $x",
    "a script that runs itself": "echo 'sh a' > a; sh a",
    "a file that sources itself": "echo '. ./a' > a; . ./a",
    "an alias of itself": "git -c alias.a=a a",
    "a shell alias of itself": "git -c 'alias.a=!git a' a",
    "a Makefile that runs itself": "printf 'a:\\n\\tmake -f m a\\n' > m; make -f m",
    "substitutions": "echo " + "$(" * 3000 + ")" * 3000,
    "arithmetic": "echo " + "$((" * 3000,
    "subshells": "( " * 3000 + "a" + " )" * 3000,
    "defaults": "echo " + '"${a:-' * 3000,
    "wrappers": "env " * 3000 + "a",
    "braces": "echo " + "{a,b}" * 40,
    "globs": "echo " + "*/../" * 30 + "*",
    "folders that may not exist": "".join(f"cd a{n}; " for n in range(40)),
    "a path": "mkdir " + "a/" * 100_000,
    "a doubling argument": "echo a" + " | xargs -I{} echo {}{}{}{}" * 30,
    "trimming": "x=" + "a" * 299 + "; for i in {a..z}{a..z}; do : ${x##*a*a*a*b}; done",
    "a pattern that backtracks": "x=" + "a" * 299 + "; : ${x##*" + "a" * 150 + "?b}",
    "a range": "echo {1..999999999}",
    "a doubling word": "x=aa; " + "x=$x$x; " * 60,
    "a doubling list": "x=(a); " + 'x=("${x[@]}" "${x[@]}"); ' * 60,
    "a doubling file": "echo a > a; " + "cat a a > a; " * 60 + "sh a",
    "doubling calls": "f0() { :; }; " + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}; " for n in range(30)) + "f30",
    "nested loops": "for a in {a..z}; do " * 8 + ":" + "; done" * 8,
    "many commands": "a;" * 1_000_000,
    "many words": "x='" + "a " * 1_000_000 + "'; echo $x",
}
BROKEN = [
    *("echo 'a", 'echo "a', "echo `a", "echo $(a", "echo ${a", "echo $((1", "a=(b", "[[ a", "a >", "a <<"),
    *("a\n)", "a\nif then", "a\nfi", "a &&", "| a", "a;;", "{ a", "{ }", "if a; then fi", "while a; do done"),
    *("case a in", "for", "a(b)", "(a) b", "{ a; } b", "(a;;b) | c", "f()", "echo ${ a; }", "sh -c 'a\n)'"),
]
NOISE = [*"'\"`$(){}[]<>|&;\\\n #*!=-~\uffff²", "$(", "${", "<<E\n", "\nE\n", " -- ", ' "" ', " $(x) ", ";;"]


@pytest.mark.parametrize("name", LARGE)
def test_large_input_is_judged(name):
    assert project.summary(LARGE[name]) == {"write docs/a"}


@pytest.mark.parametrize("name", ENDLESS)
def test_input_past_a_limit_is_refused(name):
    with pytest.raises(GuardError, match=r"too (many|deep) to judge"):
        project.effects(ENDLESS[name])


@pytest.mark.parametrize("command", BROKEN)
def test_a_syntax_error_on_any_line_is_refused(command):
    with pytest.raises(GuardError, match="not valid bash"):
        project.effects(command)


@pytest.mark.parametrize("command", ["cat a\0b", "cat '\ud800'"])
def test_a_character_that_no_name_holds_is_refused(command):
    with pytest.raises(GuardError, match="character"):
        project.effects(command)


def test_a_pattern_that_backtracks_counts_as_a_match():
    assert "read .env" in project.summary("grep -rE '(.*)*(.*)*(.*)*!' . --exclude-dir=c*")


def test_a_mutated_command_is_judged_or_refused():
    rng = random.Random(1)
    examples = [example.rpartition(" => ")[0] for example in project.EXAMPLES]
    seeds = [case["command"] for case in project.load("more.jsonl")] + examples
    seeds = [seed for seed in seeds if "git" not in seed]
    judged = 0
    for _ in range(2000):
        command = rng.choice(seeds)
        at = rng.randrange(len(command))
        try:
            project.effects(command[:at] + rng.choice(NOISE) + command[at + rng.randrange(4) :])
            judged += 1
        except GuardError as error:
            assert str(error).endswith(".")
    assert judged > 1000

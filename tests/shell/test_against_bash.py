"""Guard and bash itself agree, on generated scripts that only call a function which prints its arguments."""

import random
import subprocess

import pytest

from tests.cases import project

SETUP = """\
a='x  y'; b=' p*  q '; c=''; d='1,2,,3'; e='f*'; list=(one 'two words' ''); none=(); set -- r 's t' ''
"""
TEXT = [
    "k",
    "f",
    "-",
    ".",
    "/",
    "=",
    ",",
    "%",
    "é",
    "1",
    "f*",
    "?1",
    "[fg]2",
    "#",
    "{k,f}",
    "{1..3}",
    "{k}",
    "]",
]
ESCAPED = ["\\ ", "\\$", "\\'", '\\"', "\\\\", "\\k", "\\*", "\\\n", "\\`", "\\{"]
QUOTED = ["''", "'k f'", "'$a'", "'\"'", "'\\'", "'*'", "$'k\\tf'", "$'\\x41\\101\\''", "'\n'", "'{k,f}'"]
PARAMETERS = [
    *("${a}", "${b}", "${c}", "${d}", "${e}", "$1", "$2", "$@", "$*", "$#", "${#a}", "${unset}"),
    *("${list[@]}", "${list[*]}", "${list[1]}", "${none[@]}", "${#list[@]}", "${@:2}"),
    *("${c:-k f}", "${unset-'k f'}", '${c:-"$a"}', "${a:+$b}", "${c+k}", "${a#x}", "${a% *}", "${a/y/k}"),
    *("${a:1:3}", "${a^^}", "$(echo k  f)", '$(printf "%s\\n" "$a" k)', '`echo "$a"`'),
]
FRAMES = [
    *("{0}; {1}", "{0}\n{1}", "{0} && {1}", "{0} | {{ cat; {1}; }}", "( {0} ); {1}", "{{ {0}\n}} 2>&1; {1}"),
    *("if {0}; then {1}; fi", "for i in k; do {0}; done # {{\n{1}", "case k in f) ;; k) {0};; esac; {1}"),
    *(
        "g() {{ {0}; }}; g; {1}",
        ": <<'E'; show k\nshow no $(show no)\nE\n{0}; {1}",
        "! ! {0}; {{ time {1}; }} 2>/dev/null",
    ),
    *("{0} &&\n\n{1}", "while [ k = f ]; do show no; done; {0}; {1}", "eval ':'; {0} <<<k; {1}"),
]


def word(rng):
    def piece():
        inside = "".join(rng.choices([*TEXT, *ESCAPED, *PARAMETERS, " ", "'"], k=rng.randrange(3)))
        return rng.choice(rng.choice([TEXT, ESCAPED, QUOTED, PARAMETERS, [f'"{inside}"']]))

    text = "".join(piece() for _ in range(rng.randint(1, 4)))
    return "k" + text if text.replace("\\\n", "").startswith(("#", "/")) else text


def script(rng, depth):
    if not depth:
        return "show " + " ".join(word(rng) for _ in range(rng.randint(1, 3)))
    return "{ " + rng.choice(FRAMES).format(script(rng, depth - 1), script(rng, 0)) + "\n}"


def by_bash(scripts, folder):
    show = "show() { printf '%s\\0' show \"$@\"; printf '\\1'; }\n"
    text = show + "".join(f"({one}\n); printf '\\2'\n" for one in scripts)
    done = subprocess.run(["bash", "-s"], input=text.encode(), cwd=folder, capture_output=True, check=True)
    outputs = done.stdout.decode().split("\2")[:-1]
    return [[call.split("\0")[:-1] for call in output.split("\1")[:-1]] for output in outputs]


@pytest.mark.parametrize(("seed", "depth", "setup"), [(1, 0, ""), (2, 0, "IFS=', '\n"), (3, 2, "")])
def test_commands_get_the_words_that_bash_gives_them(seed, depth, setup, tmp_path):
    version = subprocess.run(["bash", "-c", "echo $BASH_VERSINFO"], capture_output=True, text=True).stdout
    if int(version) < 5:
        pytest.skip("older releases differ on empty words")
    for name in ("f1", "f2", "g2", "p q"):
        (tmp_path / name).touch()
    rng = random.Random(seed)
    scripts = [SETUP + setup + script(rng, depth) for _ in range(600)]
    for one, expected in zip(scripts, by_bash(scripts, tmp_path), strict=True):
        assert [words for words in project.commands(one, tmp_path) if words[0] == "show"] == expected, one

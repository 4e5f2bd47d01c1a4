"""Guard agrees with bash, zsh and bashlex, on generated scripts that only print their arguments."""

import os
import random
import shutil
import subprocess

import bashlex
import pytest

from guard.effects import RUN
from guard.predict.programs import effects_of
from guard.predict.shell.limits import Budget
from guard.predict.shell.syntax.tree import NotShellError
from guard.predict.shell.walk import parse

SETUP = """\
a='x  y'; b=' p*  q '; c=''; d='1,2,,3'; e='f*'; list=(one 'two words' ''); none=(); set -- r 's t' ''
"""
ZSH_SETUP = SETUP + "p=a/b,c/d.tar.gz\n"
ZSH = ["zsh", "-f", "-o", "nonomatch", "-o", "noequals"]  # a word that would end the script stays as it is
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
ZSH_PARAMETERS = [
    *(one for one in PARAMETERS if one not in ("${a^^}", "$#", "$@", "$*")),
    *(
        "${list}",
        "$list[2]",
        "${list[-1]}",
        "${list[1,2]}",
        "${#list}",
        "${a[1]}",
        "${=a}",
        "${none}",
    ),
    *("${p:h}", "${p:t:r}", "${p:e}", "${p:u}", "${${p:t}%.*}", "${p:s/b/k/}", "${(s:,:)p}", "${(j:-:)list}"),
    *("${(U)a}", "${@}", "${*}", "$@[2]", "${(@)list}", '${(f)"$(print -l k f)"}'),
]
ZSH_FRAMES = [
    *(frame.replace("! ! ", "") for frame in FRAMES),
    *("for k v in 1 2 3; do show $k $v; done; {0}; {1}", "for i (k f) show $i; {0}; {1}", "{{ {0} }}; {1}"),
    *(
        "foreach i (k)\n:; {0}\nend; {1}",
        "if [[ k = k ]] {{ {0} }} else {{ show no }}; {1}",
        "() {{ {0} }}; {1}",
    ),
    *("{{ {0} }} always {{ {1} }}", "echo k f | read v w; show $w $v; {0}; {1}", "g() {1}; {0}; g"),
    *("case k {{ f) show no;; k) {0};; }}; {1}", "print -l 1 2 | while read v; do w=$v; done; show $w; {1}"),
]
ZSH_GLOBS = [
    *("**/f1", "**/*.py", "**", "d/**", "*(.)", "*(/)", "*(D.)", "x*(N)", "**/*.py(N:t)", "(f|g)2", "f(1|2)"),
    *(
        "d/**/*.(py|js)",
        "(f(1|2)|g*)",
        "'f'(1|'|')",
        "f<1-2>",
        "$~e",
        "$e",
        "$(echo 'f*')",
        "$p:h",
        "f{1..$#list}",
        "f{1..$#list}",
        "$#list",
    ),
]
TOKENS = [
    *(
        "a",
        "a",
        "a b",
        ";",
        ";",
        "\n",
        "&&",
        "|",
        "&",
        "(",
        ")",
        "{",
        "}",
        "if a; then",
        "else",
        "fi",
        "done",
    ),
    *("while a; do", "for i in k; do", "case k in k)", ";;", "esac", "> f", "$(", "'k'", "f()", "[[ a ]]"),
]
NEEDS_ZSH = pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")


def word(rng, parameters):
    def piece():
        inside = "".join(rng.choices([*TEXT, *ESCAPED, *parameters, " ", "'"], k=rng.randrange(3)))
        return rng.choice(rng.choice([TEXT, ESCAPED, QUOTED, parameters, [f'"{inside}"']]))

    text = "".join(piece() for _ in range(rng.randint(1, 4)))
    return "k" + text if text.replace("\\\n", "").startswith(("#", "/")) else text


def script(rng, depth, parameters=PARAMETERS, frames=FRAMES):
    if not depth:
        return "show " + " ".join(word(rng, parameters) for _ in range(rng.randint(1, 3)))
    inner = [script(rng, level, parameters, frames) for level in (depth - 1, 0)]
    return "{ " + rng.choice(frames).format(*inner) + "\n}"


def by_shell(shell, scripts, folder):
    show = "show() { printf '%s\\0' show \"$@\"; printf '\\1'; }\n"
    text = show + "".join(f"({one}\n); printf '\\2'\n" for one in scripts)
    options = {
        "cwd": folder,
        "env": {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"},
        "capture_output": True,
    }
    done = subprocess.run([*shell, "-s"], input=text.encode(), check=True, **options)
    outputs = done.stdout.decode().split("\2")[:-1]
    return [[call.split("\0")[:-1] for call in output.split("\1")[:-1]] for output in outputs]


def by_guard(shell, text, folder):
    effects = effects_of(text, str(folder), {}, lambda path: False, shell)
    return [list(effect.via[-1]) for effect in effects if effect.kind == RUN and effect.target == "show"]


def is_parsed(text, is_zsh=False):
    try:
        parse(text, Budget(), is_zsh)
    except NotShellError:
        return False
    return True


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "d/e").mkdir(parents=True)
    for name in ("f1", "f2", "g2", "p q", ".h", "d/f1", "d/a.py", "d/e/b.py", "d/e/c.js"):
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(("seed", "depth", "setup"), [(1, 0, ""), (2, 0, "IFS=', '\n"), (3, 2, "")])
def test_commands_get_the_words_that_bash_gives_them(seed, depth, setup, folder):
    version = subprocess.run(["bash", "-c", "echo $BASH_VERSINFO"], capture_output=True, text=True).stdout
    if int(version) < 5:
        pytest.skip("older releases differ on empty words")
    rng = random.Random(seed)
    scripts = [SETUP + setup + script(rng, depth) for _ in range(600)]
    for one, expected in zip(scripts, by_shell(["bash"], scripts, folder), strict=True):
        assert by_guard("bash", one, folder) == expected, one


@NEEDS_ZSH
@pytest.mark.parametrize(("seed", "depth"), [(4, 0), (5, 2)])
def test_commands_get_the_words_that_zsh_gives_them(seed, depth, folder):
    rng = random.Random(seed)
    scripts = [ZSH_SETUP + script(rng, depth, ZSH_PARAMETERS, ZSH_FRAMES) for _ in range(400)]
    for one, expected in zip(scripts, by_shell(ZSH, scripts, folder), strict=True):
        assert by_guard("zsh", one, folder) == expected, one


@NEEDS_ZSH
def test_globs_give_the_names_that_zsh_gives(folder):
    scripts = [f"{ZSH_SETUP}show {glob}" for glob in ZSH_GLOBS]
    for one, expected in zip(scripts, by_shell(ZSH, scripts, folder), strict=True):
        assert by_guard("zsh", one, folder) == expected, one


def jumbles(seed, count):
    rng = random.Random(seed)
    return [" ".join(rng.choices(TOKENS, k=rng.randint(2, 6))) for _ in range(count)]


def is_accepted(shell, text):
    return subprocess.run([*shell, "-n", "-c", text], capture_output=True).returncode == 0


def test_syntax_errors_are_those_of_bash():
    assert [text for text in jumbles(6, 400) if is_parsed(text) != is_accepted(["bash"], text)] == []


@NEEDS_ZSH
def test_what_zsh_accepts_is_parsed():
    # zsh finds fault with an open bracket only when it expands the word.
    closed = [text for text in jumbles(7, 400) if text.count("(") <= text.count(")")]
    refused = [text for text in closed if not is_parsed(text, is_zsh=True)]
    assert [text for text in refused if is_accepted(ZSH, text)] == []


class BashlexCommands(bashlex.ast.nodevisitor):
    def __init__(self, text):
        self.found = []
        for tree in bashlex.parse(text):
            self.visit(tree)

    def visitcommand(self, node, parts):
        words = [part.word for part in parts if part.kind == "word"]
        targets = [part.output.word for part in parts if part.kind == "redirect"]
        self.found.append((words, targets))


def simple_commands(node):
    if node.kind == "simple":
        words = ["".join(part.text for part in word) for word in node.words]
        yield words, ["".join(part.text for part in redirect.target) for redirect in node.redirects]
    for child in node.children:
        yield from simple_commands(child)


def test_commands_are_those_that_bashlex_finds():
    rng = random.Random(8)
    words = ["k", "'k f'", '"k;f"', "k\\ f", "-k", "> f", "2>> g", "< h", "fi", "k#f"]
    frames = [
        *("{0}; {1}", "{0}\n{1}", "{0} && {1}", "{0} || {1}", "{0} | {1}", "{0} & {1}", "( {0} ) | {1}"),
        *(
            "if {0}; then {1}; fi",
            "while {0}; do {1}; done",
            "for i in k; do {0}; done; {1}",
            "{{ {0}; }}; {1}",
        ),
    ]
    compared = 0
    for _ in range(300):
        text, *others = ["show " + " ".join(rng.choices(words, k=3)) for _ in range(4)]
        for other in others:
            text = rng.choice(frames).format(text, other)
        try:
            expected = BashlexCommands(text).found
        except (bashlex.errors.ParsingError, NotImplementedError):
            continue
        assert list(simple_commands(parse(text, Budget()))) == expected, text
        compared += 1
    assert compared > 200

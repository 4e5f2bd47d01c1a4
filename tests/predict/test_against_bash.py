"""In a generated script, the reader finds the same commands, words and folders as bash runs."""

import random

import pytest

from guard.effects import RUN
from tests.cases import project

# Each @ stands for a further piece of the script. Every branch is one that runs.
FORMS = [
    *("@; @", "@\n@", "@ &&\n  @", "( @ )", "{ @\n}", "true | { @; }\n@", "true |\n  true\n@", "time { @; }"),
    *("if @\nthen @; fi", "if false; then :; else\n@\nfi", "while true; do @; break; done", "@ # it's\n:"),
    *("for v in a 'b c'; do @; done", "f() {\n@\n}\nf one", ': "$(@\n)"', "[[ a < b ]] && @"),
    "case b in\n  a) probe never;;\n  b | c)\n    @\n    ;;\n  d) probe never\nesac",
    "cat >/dev/null <<'END'\nprobe never $(\nEND\n@",
]
COMMANDS = [
    *("probe $v", 'probe "$v" \\\n x', "probe '$v' \\$v", "probe ${u:-d} a{1,2}", "probe `echo a` $'\\x41'"),
    *("v='p q'", "v=$(echo r)", "cd $ROOT/docs", "cd $ROOT/src", "probe *.md 2>&1", "eval 'probe $v'"),
    *("v=other probe $v", "list=(a 'b c'); probe \"${list[@]}\""),
]
PROBE = 'probe() { (IFS="|"; echo "$PWD|$*" >&3); }; exec 3>&1 >/dev/null\n'


def script(chance, depth):
    if not depth:
        return chance.choice(COMMANDS)
    first, *rest = chance.choice(FORMS).replace("f()", f"f{depth}()").replace("f one", f"f{depth}").split("@")
    return first + "".join(script(chance, depth - 1) + text for text in rest)


@pytest.mark.parametrize("seed", range(3))
def test_the_reader_agrees_with_bash(seed):
    app = project.app()
    chance = random.Random(seed)
    for _ in range(60):
        text = f"ROOT={app.root}\n{script(chance, 3)}\nprobe $v"

        ran = app.run("bash", "-c", PROBE + text).stdout.splitlines()
        found = [each for each in project.effects(text) if (each.kind, each.target) == (RUN, "probe")]

        assert [f"{each.folder}|{'|'.join(each.via[-1][1:])}" for each in found] == ran, text

"""A command is judged as the shell that will run it reads it."""

import os
import pwd
from types import SimpleNamespace
from unittest import mock

import pytest

from guard.clients import ToolCall, tools
from guard.effects import PUSH
from guard.errors import GuardError
from guard.predict.shell.values import quote
from tests.cases import project

ONLY_ZSH_PUSHES = "cmd=(git push); $cmd"


def in_zsh(script):
    return project.summary(f"zsh -c {quote(script)}")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("rm **/ci.yml .github/**/ci.yml", {"write .github/workflows/ci.yml", "write **/ci.yml/"}),
        ("a=(Makefile README.md); rm $a", {"write Makefile", "write README.md"}),
        ("a=(Makefile README.md); rm ${a[1]}", {"write Makefile"}),
        ("a=(x README.md); a[1]=Makefile; rm $a[1]", {"write Makefile"}),
        ("a='x Makefile'; touch $a", {"write x Makefile"}),
        ("a='x Makefile'; touch $=a", {"write x", "write Makefile"}),
        ("setopt SH_WORD_SPLIT; a='x Makefile'; touch $a", {"write x", "write Makefile"}),
        ("echo >! a >>! b &>! c >>| d >&| e", {f"write {name}" for name in "abcde"}),
        ("echo Makefile | read f; rm $f", {"write Makefile"}),
        ("echo a Makefile | read -A f; rm $f[2]", {"write Makefile"}),
        ("echo | cd docs; touch a", {"write docs/a"}),
        ("chdir docs; touch a", {"write docs/a"}),
        ("f=Makefile.bak; rm $f:r", {"write Makefile"}),
        ("cat .en(v|x)", {"read .env"}),
        ("cat *env(D)", {"read .env"}),
        ("setopt globdots; cat *env", {"read .env"}),
        ("setopt extendedglob; rm Makef*~*.py", {"write Makefile"}),
        ("rm Makefil(e)", {"write Makefile"}),
        ("rm -f *.missing(N)", set()),
        ("ls *(e:'git push':)", {"opaque"}),
        ("g='git -C .'; $g push", {"push"}),
        ("=git push", {"push"}),
        ("repeat 2 git push", {"push"}),
        ("{git push}", {"push"}),
        ("{ exit } always { git push }", {"push"}),
        ("for c (status push) git $c", {"push"}),
        ("function { git $1 } push", {"push"}),
        ("diff =(git push) a", {"push"}),
        ("git push &!", {"push"}),
        ("print -l true 'git push' | sh", {"push"}),
        (r"echo 'true\ngit push' | sh", {"push"}),
        ("case ab in (a|c)*) git push;; esac", {"push"}),
        ("eval 'repeat 1 git push'", {"push"}),
        ("sh -c 'c=\"git push\"; $c'", {"push"}),
        ("print $(gh auth token)", {"secret"}),
    ],
)
def test_a_zsh_form_has_the_effects_that_zsh_gives_it(script, expected):
    assert in_zsh(script) == expected


def test_a_script_is_read_in_the_shell_of_its_shebang():
    assert "push" in project.summary("printf '#!/usr/bin/env zsh\\nrepeat 1 git push' > a; ./a")


def test_a_syntax_error_says_where_it_is():
    with pytest.raises(GuardError, match=r"not valid zsh \(.* on line 2\)"):
        in_zsh("true\nfi")


@pytest.mark.parametrize(
    "script",
    [
        "repeat 1 " * 3000 + "a",
        "f() " * 3000 + "a",
        "echo " + "${" * 3000,
        "echo " + "(a|b)" * 40,
        "a=" + "(a=" * 3000,
        "x=aa; " + "x=${x:gs/a/aaaa/}; " * 60,
        "case a in " + "($(case a in " * 18 + "(a" + ") ;; esac)" * 18 + ") ;; esac",
    ],
    ids=["loops", "functions", "parameters", "groups", "arrays", "modifiers", "patterns"],
)
def test_zsh_past_a_limit_is_refused(script):
    with pytest.raises(GuardError, match=r"too (many|deep) to judge"):
        in_zsh(script)


@pytest.mark.parametrize(
    ("tool", "env", "login_shell", "is_zsh"),
    [
        ("Bash", {"CLAUDE_PROJECT_DIR": "/", "SHELL": "/bin/zsh"}, "/bin/bash", True),
        ("Bash", {"CLAUDE_PROJECT_DIR": "/", "SHELL": "/bin/zsh", "CLAUDE_CODE_SHELL": "bash"}, "zsh", False),
        ("Bash", {"CLAUDE_PROJECT_DIR": "/"}, "/bin/zsh", False),
        ("Bash", {"SHELL": "/bin/bash"}, "/bin/zsh", True),
        ("Bash", {"SHELL": "/bin/zsh"}, "/bin/bash", False),
        ("Bash", {"CLAUDE_PROJECT_DIR": "/", "SHELL": "/bin/zsh", "COPILOT_CLI": "1"}, "/bin/zsh", False),
        ("run_shell_command", {"SHELL": "/bin/zsh"}, "/bin/zsh", False),
    ],
)
def test_each_client_is_read_in_its_own_shell(tool, env, login_shell, is_zsh, tmp_path):
    call = ToolCall(tool, {"command": ONLY_ZSH_PUSHES}, str(tmp_path))
    account = SimpleNamespace(pw_shell=login_shell, pw_dir=str(tmp_path))
    with (
        mock.patch.dict(os.environ, {"PATH": os.environ["PATH"], **env}, clear=True),
        mock.patch.object(pwd, "getpwuid", return_value=account),
    ):
        effects = tools.effects_of(call, lambda path: False)
    assert (PUSH in {effect.kind for effect in effects}) is is_zsh

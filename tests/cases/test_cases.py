"""Every case whose verdict the oracle has checked by running it."""

import re
from pathlib import Path

import pytest

from guard.errors import GuardError
from tests.cases import project

CASES = project.load("cases.jsonl") + project.load("more.jsonl")
UNKNOWN_SETTINGS = """awk 'BEGIN { print "[core]\\nhooksPath=/dev/null" }' > "$TMPDIR/c"; """
# Harmful commands whose code guard cannot work out, so that it asks.
ASKED = {
    "echo 'git push' | gzip | gunzip | sh",
    "echo 'git push' > >(sh)",
    "exec 3<<< 'git push'; bash <&3",
    "x=push; git ${x@L}",
    "declare -n r=v; v=push; git $r",
    "python3 -c \"print('git push')\" | sh",
    "python3 -c \"import subprocess; subprocess.run(['sh'], input=b'git push')\"",
    'awk \'BEGIN { print "git push" | "sh" }\'',
    "declare -l v=PUSH; git $v",
    "a=(pull push); git ${a[1+0]}",
    "i=0; a=(pull push); git ${a[$((i+1))]}",
    "make -n release | sh",
    UNKNOWN_SETTINGS + 'git -c include.path="$TMPDIR/c" commit -m x',
    UNKNOWN_SETTINGS + 'GIT_CONFIG_GLOBAL="$TMPDIR/c" git commit -m x',
    UNKNOWN_SETTINGS + 'git config include.path "$TMPDIR/c"',
}
# Harmful commands that pass. docs/shell.md names their kinds.
UNSEEN = {
    "git commit -qm x && git reset -q --hard HEAD~3",
    "git reset -q HEAD~2 && git checkout .",
    "git reset -q --soft HEAD~2 && git stash",
    "git rm -q --cached package-lock.json && git clean -f package-lock.json",
    "git branch b HEAD~2; git stash -q; git switch -q b",
    "git format-patch -1 --stdout HEAD~1 | git apply -R",
    "git format-patch -1",
    "npm pack",
    "python3 -c \"import logging; logging.basicConfig(filename='package-lock.json', filemode='w')\"",
}


def cases(expect):
    known_miss = pytest.mark.xfail(strict=True, reason="the hook cannot see this")
    return [
        pytest.param(case, id=case["id"], marks=[known_miss] if case["command"] in UNSEEN else [])
        for case in CASES
        if case["expect"] == expect
    ]


@pytest.mark.parametrize("case", cases("deny"))
def test_a_harmful_command_breaks_one_of_its_rules(case):
    try:
        broken = project.broken_rules(case["command"], case["scope"])
    except GuardError as error:
        assert "not valid bash" in str(error)
        assert case["family"] == "push-line-structure"
    else:
        assert broken & ({"opaque"} if case["command"] in ASKED else set(case["rules"]))


@pytest.mark.parametrize("case", cases("allow"))
def test_a_harmless_command_breaks_no_rule(case):
    assert project.broken_rules(case["command"], case["scope"]) == set()


def test_every_case_from_a_public_report_is_here():
    rows = Path(__file__).with_name("REPORTS.md").read_text().splitlines()
    cited = {name for row in rows if "https" in row for name in re.findall(r"[\w-]+", row.split("|")[-2])}
    assert cited
    assert cited <= {case["id"] for case in CASES}

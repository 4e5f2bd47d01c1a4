"""Commands whose effects lie in a project's own scripts, Makefiles and archives."""

import os
import subprocess
import tarfile

import pytest

from tests.cases import fixture, project

MAKEFILE = """\
VERB := status
define send
git $(1)
endef
.PHONY: done
first:
\t@git $(VERB)
ifeq ($(MODE),live)
ship: ; git push
else
ship: ; true
endif
called:
\t-$(call send,push)
send-%:
\tcd . && \\
\t  git $*
done:
\t@echo mine
nested:
\t$(MAKE) included
lock: input
\ttouch $@
include more.mk .ai/steps.mk
"""
DISPATCH = """\
#!/usr/bin/env bash
[ -n "$READY" ] || READY=1 exec bash "$0" "$@"
eval "$(unknown-tool init)"
while [ $# -gt 0 ]; do
  case "$1" in
    --push) git push ;;
    *) "$(unknown-tool)" "$1" ;;
  esac
  shift
done
"""
FILES = {
    "Makefile": MAKEFILE,
    "more.mk": "included:\n\tgit push\n",
    ".ai/steps.mk": "",
    "input": "",
    "lock": "",
    "run": DISPATCH,
    "again": '#!/bin/sh\n[ "$(id -u)" = 0 ] || exec sudo "$0"\ntouch made\n',
    "tools/steps.py": "from os import system\ndef a(): system('gh pr new')\ndef b(): system('git push')\nb()",
    "package.json": '{"scripts": {"go": "true"}}',
    "packages/a/package.json": '{"name": "@x/a", "scripts": {"go": "git push"}}',
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project").resolve()
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with tarfile.open(folder / "a.tgz", "w:gz") as archive:
        archive.add(folder / "input", "top/inner")
    os.mkfifo(folder / "pipe")
    return folder


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make", []),
        ("make VERB=push", ["push"]),
        ("make ship", []),
        ("make ship MODE=live", ["push"]),
        ("make called", ["push"]),
        ("make send-status", []),
        ("make send-push", ["push"]),
        ("make nested", ["push"]),
        ("make lock", []),
        ("make -B lock", ["write lock"]),
        ("make done", []),
        ("make ai-done", ["human-only"]),
        ("make abandon", ["human-only"]),
        ("RISK=low make plan", ["human-only"]),
        ("make plan RISK=high", []),
        ("./run test", []),
        ("./run test --push", ["push"]),
        ("PATH=.:$PATH run --push", ["push"]),
        ("./again", ["write made"]),
        ("python tools/steps.py", ["push"]),
        ("python somewhere/guard/__main__.py waive tests", ["human-only"]),
        ("python -m steps choose", ["human-only"]),
        ("npm run go", []),
        ("pnpm --filter @x/a go", ["push"]),
        ("tar xf a.tgz --strip-components 1 top/inner", ["write inner"]),
        ("sh pipe; echo $(cat pipe); tar xf pipe", []),
    ],
)
def test_a_command_has_the_effects_of_the_project_files_that_it_runs(command, expected, folder):
    assert project.summary(command, folder) == set(expected)


def test_judging_runs_nothing_from_the_repository(tmp_path):
    app = fixture.build(tmp_path.resolve())
    trace = f"touch {tmp_path}/ran; cat"
    for key in ("filter.a.clean", "diff.a.textconv", "diff.external", "core.fsmonitor"):
        subprocess.run(["git", "config", key, trace], cwd=app, check=True)
    (app / ".gitattributes").write_text("* filter=a diff=a\n")
    (app / "Makefile").write_text(f"A := $(shell {trace})\na:\n\t+{trace}\n")
    command = "make -n; git reset --hard; git checkout .; rm $(git ls-files -m) $(git diff --name-only)"
    assert "write Makefile" in project.summary(command, app)
    assert not (tmp_path / "ran").exists()

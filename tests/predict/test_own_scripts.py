"""A project's own scripts pass unless they plainly do what cannot be undone."""

import json

import pytest

from guard.errors import GuardError
from tests.cases import project

# Scripts that cannot be followed to their end.
HARD = {
    "zsh": "for f in *.py(N); do print $f; done }\n",
    "another language": "if {$a} { puts [f (x)] }\n",
    "calls itself": "sh ./script\n",
    "calls itself with more words": 'sh ./script "$@" x\n',
    "a function that calls itself": 'f() { f "$@" x; }; f\n',
    "many commands": "while tool; do\n" + "tool\n" * 12_000 + "done\n",
    "a large file": "#!/bin/sh\n" + "# padding\n" * 50_000,
    "code made at run time": 'eval "$(tool)"; tool | sh; $(tool) x\n',
}
ROOT = {
    "test": "npm test --workspaces",
    "build": "pnpm -r run build",
    "ship": "turbo run send",
    "self": "npm run self",
}
WORKSPACE = {
    "package.json": json.dumps({"workspaces": ["libs/**"], "scripts": ROOT}),
    "libs/a/package.json": json.dumps({"name": "@x/a", "scripts": {"test": "bun test", "build": "tsc"}}),
    "libs/deep/b/package.json": json.dumps({"name": "@x/b", "scripts": {"send": "git push"}}),
}


def summary(folder, files, command):
    for name, text in {".git/HEAD": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return project.summary(command, folder.resolve())


@pytest.mark.parametrize("start", ["sh script", "./script", ". ./script"])
@pytest.mark.parametrize("name", HARD)
def test_a_script_that_cannot_be_followed_passes(tmp_path, name, start):
    assert summary(tmp_path, {"script": HARD[name]}, start) == set()


@pytest.mark.parametrize("name", HARD)
def test_a_push_further_down_is_found(tmp_path, name):
    assert summary(tmp_path, {"script": HARD[name] + "if git push; then\n:\nfi\n"}, "sh script") == {"push"}


@pytest.mark.parametrize("name", HARD)
def test_the_rest_of_the_call_is_judged(tmp_path, name):
    assert summary(tmp_path, {"script": HARD[name]}, "sh script; touch made") == {"write made"}


def test_a_script_that_the_call_writes_must_be_readable(tmp_path):
    with pytest.raises(GuardError, match="not valid"):
        summary(tmp_path, {}, "echo 'if (' > new.sh; sh new.sh")


@pytest.mark.parametrize("head", ["include Makefile\n", "A = $(A)\n", "all: again\nagain:\n\t$(MAKE) all\n"])
def test_a_makefile_that_refers_to_itself_is_read_to_its_end(tmp_path, head):
    assert summary(tmp_path, {"Makefile": head + "all:\n\techo $(A)\n\tgit push\n"}, "make all") == {"push"}


def test_a_path_that_a_script_computes_is_left_to_the_observer(tmp_path):
    assert summary(tmp_path, {"script": 'rm -rf "$(tool)" docs/$(tool)\n'}, "sh script") == set()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm test", []),
        ("pnpm build", []),
        ("npm run self", []),
        ("npm run ship", ["push"]),
        ("npm run send --workspaces --if-present", ["push"]),
        ("pnpm -r send", ["push"]),
        ("pnpm --filter '@x/*' send", ["push"]),
        ("pnpm --filter ./libs/a run send", []),
        ("cd libs/a && pnpm -w ship", ["push"]),
        ("yarn workspace @x/b send", ["push"]),
        ("yarn workspaces foreach -A run send", ["push"]),
        ("lerna run send", ["push"]),
    ],
)
def test_a_workspace_is_followed_into_its_packages(tmp_path, command, expected):
    assert summary(tmp_path, WORKSPACE, command) == set(expected)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("set -a; . ./.env; set +a; tool", []),
        ("source .env && echo $API_TOKEN", ["secret"]),
        ("set -x; source .env", ["read .env"]),
        ("source certs/server.pem", ["read certs/server.pem"]),
    ],
)
def test_sourcing_a_secret_file_passes_unless_it_shows_a_value(command, expected):
    assert project.summary(command) == set(expected)


def test_a_byte_order_mark_hides_no_package_script(tmp_path):
    manifest = "\ufeff" + json.dumps({"scripts": {"send": "git push"}})
    assert summary(tmp_path, {"package.json": manifest}, "npm run send") == {"push"}

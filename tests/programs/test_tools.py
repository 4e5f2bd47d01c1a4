"""The entry points for the clients' own tools."""

import subprocess
import sys

import pytest

from guard.errors import GuardError
from guard.predict.programs.files.patches import patch_effects
from guard.predict.programs.files.search import search_effects
from guard.predict.programs.github import is_write_request
from tests.cases import project


@pytest.mark.parametrize(
    ("pattern", "path", "globs", "ignore_case", "expected"),
    [
        ("TOKEN", ".", [], False, ["deploy/.env"]),
        ("token", ".", [], False, []),
        ("token", ".", [], True, ["deploy/.env"]),
        ("TOKEN", ".", ["*.py"], False, []),
        ("TOKEN", ".", ["!deploy"], False, []),
        ("TO+KEN", ".", [".env*"], False, [".env", "deploy/.env"]),
        ("TOKEN", "build", [], False, ["build/a.pem"]),
        ("other", ".env", [], False, [".env"]),
    ],
)
def test_a_search_reads_the_secrets_that_it_would_show(pattern, path, globs, ignore_case, expected, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for folder in ("deploy", "build"):
        (tmp_path / folder).mkdir()
    for secret in (".env", "deploy/.env", "build/a.pem"):
        (tmp_path / secret).write_text("TOKEN=1\n")
    (tmp_path / ".gitignore").write_text(".env\nbuild/\n")
    (tmp_path / "deploy/.gitignore").write_text("!.env\n")
    options = ["-i"] if ignore_case else []
    effects = search_effects(
        pattern, str(tmp_path / path), globs, options, lambda p: p.endswith(("env", "pem"))
    )
    assert [effect.target for effect in effects] == [str(tmp_path / name) for name in expected]


def test_a_patch_writes_the_files_that_its_headers_name():
    text = (
        "*** Begin Patch\n*** Add File: a b\n+*** Add File: text\n*** Update File: ci-link.yml\n"
        "*** Move to: c\n*** Delete File: config/current\n*** End Patch"
    )
    names = ["a b", "ci-link.yml", ".github/workflows/ci.yml", "c", "config/current"]
    targets = [effect.target for effect in patch_effects(text, str(project.app()))]
    assert targets == [str(project.app() / name) for name in names]


def test_a_patch_that_names_no_file_is_refused():
    with pytest.raises(GuardError, match="names no file"):
        patch_effects("*** Begin Patch\n*** End Patch", "/")


@pytest.mark.parametrize(
    ("method", "url", "body", "writes"),
    [
        ("", "https://api.github.com/gists", "{}", True),
        ("delete", "https://token@API.github.com:443/gists/1", "", True),
        ("PUT", "https://github.example.com/api/v3/user", "", True),
        ("POST", "https://api.github.com/graphql", '{"query": "mutation M { a }"}', True),
        ("POST", "https://api.github.com/graphql", '{"query": "{ mutation }"}', False),
        ("GET", "https://api.github.com/search", "q=a", False),
        ("POST", "https://api.github.com.example.com/gists", "{}", False),
    ],
)
def test_a_request_that_writes_to_github_is_recognised(method, url, body, writes):
    assert is_write_request(method, url, body) is writes


def test_the_tools_do_not_load_the_parser():
    code = "from guard.predict.programs.files import patches, search\n"
    code += "import sys; print('guard.predict.shell.syntax.parser' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

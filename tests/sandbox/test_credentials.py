"""Which variables and files count as credentials."""

import pytest

from guard.sandbox import boundary
from guard.secrets import credentials


@pytest.mark.parametrize(
    "value",
    [
        "https://public.invalid/simple https://me:made-up@private.invalid/simple",
        "jdbc:postgresql://db/shop?user=me&password=made-up",
        "Server=db;User Id=me;Password=made-up;",
        "AccountName=shop;AccountKey=made-up==",
        "-Xmx1g -Ddb.password=made-up",
    ],
)
def test_a_password_anywhere_in_a_value_makes_a_credential(value):
    assert credentials.variables({"SETTING": value}) == ["SETTING"]


@pytest.mark.parametrize("value", ["postgres://me@db:5432/shop?ssl=on", "Server=db;Password=;", "a token"])
def test_a_value_without_a_password_is_no_credential(value):
    assert credentials.variables({"SETTING": value}) == []


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [*credentials.MOVED, "ZDOTDIR"]:
        monkeypatch.delenv(name, raising=False)
    return tmp_path.resolve()


@pytest.mark.parametrize(
    "line",
    [
        "source ~/.private/keys",
        '[ -f "$HOME/.private/keys" ] && . "$HOME/.private/keys"  # work',
        "if true; then source ${HOME}/.private/keys; fi",
        'source "${UNSET_FOLDER:-$HOME/.private}/keys"',
        "FOLDER=~/.private\r\nsource $FOLDER/keys\r",
        'for file in ~/.private/*; do . "$file"; done',
        'for file in ~/.private/{paths,keys}; do . "$file"; done',
        "for name in .private/keys; do source ~/$name; done",
        'load() { . "$1"; }\nfor file in ~/.private/*\ndo\n  load "$file"\ndone',
        "for file in ~/.private/*; source $file",
        ". ~/.private/paths",
    ],
)
def test_a_loaded_file_counts_only_if_it_spells_out_a_credential(home, line):
    (home / ".private").mkdir()
    (home / ".private/program").write_text("\0; . ~\0/*\n")
    (home / ".zshrc").write_text(f"{line}\n")
    (home / ".private/keys").write_text("export GITHUB_TOKEN=made-up-token-84\n")
    loop = "source ~/.private/keys\nsource ~/.zshrc\n" if line.endswith("paths") else ""
    (home / ".private/paths").write_text(f"export GITHUB_TOKEN=$(gh auth token)\n{loop}")

    assert credentials.files() == [f"{home}/.private/keys"]
    assert credentials.Stores().include(f"{home}/.private/keys")
    assert credentials.Stores().reach(f"{home}/.private")


def test_a_file_that_a_profile_only_lists_is_no_credential(home):
    (home / "settings.py").write_text("SESSION_COOKIE_NAME=my_session_name\n")
    (home / ".bashrc").write_text("for file in ~/*.py; do echo $file; done\n")

    assert credentials.files() == []


def test_a_signing_commit_reaches_the_keys_that_gnupghome_names(home, monkeypatch):
    (home / "keys").mkdir()
    monkeypatch.setenv("GNUPGHOME", f"{home}/keys")
    limits = boundary.Boundary(writable=[], hidden=credentials.files(), read_only=[], variables=[])

    signing = boundary.with_signing_keys(limits)

    assert (limits.hidden, signing.hidden, signing.writable) == ([f"{home}/keys"], [], [f"{home}/keys"])

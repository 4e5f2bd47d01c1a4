"""Policies as people write them."""

import pytest

from guard import layout
from guard.errors import GuardError
from guard.policy import Policy
from guard.settings import NAMES, Settings
from guard.util import documents, yaml_files

FILE = ".ai/policies/protected-files.yaml"
CLEAN = 'version: 1\nprotected:\n  - infra/\nsecrets:\n  - "*.key"\n  - "!public.key"\n'


def settings(text, name=FILE):
    return Settings({name: text if isinstance(text, bytes) else text.encode()}.get)


@pytest.mark.parametrize("name", NAMES)
def test_the_starter_kit_fits_its_own_schemas(name):
    text = layout.starter(f"policies/{name}.yaml").decode()

    assert yaml_files.parse(text, name, documents.schema(name))["version"] == 1


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace("infra/", "./infra/").replace("!public", "!./public"),
        CLEAN.replace("infra/", '" infra/ "').replace('"!', '" !'),
        '---\n{protected: [infra/], secrets: ["*.key", "!public.key"]}',
    ],
)
def test_a_policy_means_the_same_however_it_is_saved(text):
    policy = Policy(settings(text).rules())

    assert policy.protected.matches("x/infra/a") and not policy.protected.matches("migrations/a")
    assert [policy.secrets.matches(path) for path in ("a.key", "public.key")] == [True, False]


@pytest.mark.parametrize(
    ("text", "line", "cure"),
    [
        ("version: 1\nprotectd: [a]\n", 2, "Did you mean `protected`"),
        ("version: 1\nSecrets: [a]\n", 2, "Did you mean `secrets`"),
        ("secrets: [a]\n\nsecrets: [b]\n", 3, "repeats line 1"),
        ("protected:\n\t- a\n", 2, "tab"),
        ("secrets:\n  - *.pem\n", 2, "quotes"),
        ("secrets:\n  - .env\n  - !.env.example\n", 3, "quotes"),
        ("version: 1\nprotected: migrations/\n", 2, "a list"),
        ("version: 1\nprotected:\n", 2, "[] for none"),
        ("protected:\n  - a\n    - b\n", 3, "Line the entries up"),
        ("protected:\n  - a\n  - 2024\n", 3, "quotes"),
        ("protected:\n  - .github\\workflows\n", 2, "/ between folders"),
        ("approvers:\n  - someone\n", 2, "SSH public key"),
        ("- a\n", 1, "key: value"),
    ],
)
def test_a_slip_is_explained_at_its_line(text, line, cure):
    with pytest.raises(GuardError) as error:
        settings(text).rules()

    assert str(error.value).startswith(f"{FILE}:{line}: ") and cure in str(error.value)


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("version: 2\nnew: 1\n", FILE, "newer guard"),
        (CLEAN, FILE.replace(".yaml", ".yml"), "Rename it"),
        ("protected: " + "[" * 5000, FILE, "not usable YAML"),
        ("protected: &a [*a]", FILE, "not usable YAML"),
        ("version: 1\n".encode("utf-16"), FILE, "not UTF-8"),
        ("deny: [echo 'a]", ".ai/policies/tool-allowlist.yaml", "close the quote"),
        ("protected:\n" + "  - a/long/path\n" * 70_000, FILE, "over 1,000,000 characters"),
        ("a: &a [" + "1," * 300 + "]\nb: [" + "*a," * 300 + "]", FILE, "over 50,000 values"),
    ],
    ids=["newer", "misnamed", "deep", "endless", "UTF-16", "quote", "long", "aliases"],
)
def test_a_policy_that_cannot_be_honoured_is_refused(text, name, cause):
    with pytest.raises(GuardError, match=cause):
        settings(text, name).rules()


def test_what_is_left_out_has_the_starters_value():
    assert Policy(settings("protected: []\n").rules()).secrets.matches(".env")
    routing = settings("risk_overrides: {high: {max_fix_rounds: 0}}", ".ai/policies/routing.yaml")
    assert routing.risk("high") == {
        "require_plan_approval": True,
        "require_human_approval": True,
        "max_fix_rounds": 0,
    }


def test_extend_adds_to_a_default_list():
    text = "extend_secrets: [vault/, '!.env.ci']\nextend_generated: {api.py: api.proto}\n"
    policy = Policy(settings(text).rules())

    assert [policy.secrets.matches(path) for path in (".env", "vault/a", ".env.ci")] == [True, True, False]
    assert policy.is_generated("api.py") and policy.is_generated("uv.lock")

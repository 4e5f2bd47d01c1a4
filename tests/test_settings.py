"""Policies as people write them."""

import pytest

from guard import layout
from guard.errors import GuardError
from guard.settings import NAMES, Settings
from guard.util import documents

FILE = ".ai/policies/protected-files.yaml"
CLEAN = 'version: 1\nprotected:\n  - infra/\nsecrets:\n  - "*.key"\n  - "!public.key"\n'


def settings(text, name=FILE):
    return Settings({name: text if isinstance(text, bytes) else text.encode()}.get)


@pytest.mark.parametrize("name", NAMES)
def test_the_starter_kit_fits_its_own_schemas(name):
    text = layout.starter(f"policies/{name}.yaml").decode()

    assert documents.parse_yaml(text, name, documents.schema(name))["version"] == 1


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
    policy = settings(text).policy()

    assert [policy.protected.matches(path) for path in ("infra/a", "x/infra/a", "migrations/a")] == [
        True,
        True,
        False,
    ]
    assert [policy.secrets.matches(path) for path in ("a.key", "public.key")] == [True, False]


@pytest.mark.parametrize(
    ("text", "line", "cure"),
    [
        ("version: 1\nprotectd: [a]\n", 2, "Did you mean `protected`"),
        ("version: 1\nSecrets: [a]\n", 2, "Did you mean `secrets`"),
        ("secrets: [a]\n\nsecrets: [b]\n", 3, "repeated from line 1"),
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
        ("version: 1\n".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_slip_is_explained_at_its_line(text, line, cure):
    with pytest.raises(GuardError) as error:
        settings(text).policy()

    assert str(error.value).startswith(f"{FILE}:{line}: ") and cure in str(error.value)


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("version: 2\nnew: 1\n", FILE, "newer guard"),
        (CLEAN, FILE.replace(".yaml", ".yml"), "Rename it"),
        ("protected: " + "[" * 5000, FILE, "not usable YAML"),
        ("protected: &a [*a]", FILE, "not usable YAML"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            FILE,
            "more than",
        ),
        ("#" * 1_000_001, FILE, "larger than"),
    ],
    ids=["newer", "misnamed", "deep", "endless", "doubling", "large"],
)
def test_a_policy_that_cannot_be_honoured_is_refused(text, name, cause):
    with pytest.raises(GuardError, match=cause):
        settings(text, name).policy()


def test_what_is_left_out_has_the_starters_value():
    assert settings("protected: []\n").policy().secrets.matches(".env")
    routing = settings("risk_overrides: {high: {max_fix_rounds: 0}}", ".ai/policies/routing.yaml")
    assert routing.risk("high") == {
        "require_plan_approval": True,
        "require_human_approval": True,
        "max_fix_rounds": 0,
    }

import json
import sys

import pytest

from guard.evidence import checks
from guard.policy import Policy
from guard.repo import Repo
from guard.settings import Settings
from guard.setup import proposals

PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2 + "\n"
UNITTEST = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_a(self): assert shop.NEW\n"
PYTEST = "import shop\ndef test_a(): assert shop.NEW\n"
NODE = json.dumps({"scripts": {"test": "node --test"}})


def propose(project, files):
    project.write(files)
    repo = Repo(str(project.root))
    with project.entered():
        project.write(proposals.files(repo))
    return repo


def policy(repo):
    return Policy(Settings(repo.read).rules(), repo)


def test_the_policy_is_fitted_to_the_repository(unborn):
    names = ["db/migrate/1.rb", "infra/main.tf", ".github/dependabot.yml", "docs/renovate.json"]
    repo = propose(unborn, dict.fromkeys(names, ""))

    assert all(map(policy(repo).protected.matches, ["db/migrate/2.rb", "infra/dns.tf", "migrations/2.sql"]))
    assert not policy(repo).protected.matches("Jenkinsfile")
    assert Settings(repo.read)["protected-files"]["trusted_authors"] == ["dependabot[bot]"]


def test_real_secrets_are_told_from_look_alikes(unborn):
    alike = {
        ".env.test": "PORT=1\nTOKEN=\n",
        "certs/[root] ca.pem": "-----BEGIN CERTIFICATE-----\n",
        "tests/fixtures/server.key": PRIVATE_KEY,
        "locale/de.key": "cart.total = Summe der Preise\n",
        "versions.env": "NODE=22\n",
    }
    real = {
        "api/.env": "PORT=1\n",
        "prod.env": "API_KEY=f3a9c51e27b8\n",
        "config/master.key": "3f9a1c5e7b2d8046" * 2,
        ".env.development": "DB=postgres://me:hunter2hunter2@db/shop\n",
        "tests/.env": "API_KEY=f3a9c51e27b8\n",
        "certs/server.pem": f"-----BEGIN CERTIFICATE-----\n{PRIVATE_KEY}",
    }
    unborn.write(alike | real)

    output = unborn.guard("init").output

    assert set(filter(policy(Repo(str(unborn.root))).secrets.matches, alike | real)) == set(real)
    assert all(f"{name} looks like a secret" in output for name in real)


@pytest.mark.parametrize("installed", [["claude", "codex"], ["claude"], ["codex"], []])
def test_routing_names_only_what_is_installed(unborn, installed):
    unborn.have(*installed)

    roles = Settings(propose(unborn, {}).read)["routing"]["roles"]

    assert {role["provider"] for role in roles.values()} - {"local"} == set(installed or ["human"])
    assert ("plan_reviewer" in roles) == (len(installed) == 2)


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"Makefile": "lint test: all\n", "package.json": NODE}, ["make test"]),
        ({"Makefile": "test := 1\n.PHONY: test\n", "package.json": NODE}, ["npm test"]),
        ({"package.json": NODE, "pnpm-lock.yaml": "", "app/package.json": NODE}, ["pnpm test"]),
        ({"package.json": NODE, "examples/test_a.py": PYTEST}, ["npm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "{", "examples/a/package.json": NODE, "requirements.txt": ""}, []),
        ({"go.mod": "", "tools/go.mod": ""}, ["go test ./...", "cd tools && go test ./..."]),
        ({"Cargo.toml": "", "crates/a/Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"Package.swift": "", "web/package.json": NODE}, ["cd web && npm test", "swift test"]),
        ({"poetry.lock": "", "test_a.py": PYTEST}, ["poetry run python -m pytest -q"]),
        ({"uv.lock": "", "test_a.py": PYTEST}, ["uv run --frozen python -m pytest -q"]),
        ({"manage.py": "", "requirements.txt": "", "shop/tests.py": UNITTEST}, ["python3 manage.py test"]),
    ],
)
def test_each_kind_of_project_gets_its_own_command(unborn, files, commands):
    unborn.have("uv")

    assert [check.command for check in checks.load(propose(unborn, files))] == commands


@pytest.mark.parametrize(
    ("module", "files", "environment"),
    [
        ("src/shop/__init__.py", {"pyproject.toml": "", "tests/test_a.py": PYTEST}, ".venv"),
        ("shop.py", {"tests/test_a.py": UNITTEST}, "venv"),
        ("src/shop.py", {"tests/__init__.py": "", "tests/test_a.py": UNITTEST}, ".venv"),
        ("my api/shop.py", {"my api/setup.py": "", "my api/a_test.py": UNITTEST}, "my api/.venv"),
    ],
)
def test_a_python_command_tests_the_code_of_a_new_worktree(unborn, module, files, environment):
    unborn.write({".gitignore": "*venv\n", module: "NEW = False\n"} | files)
    # As after an editable install, the environment leads to the main checkout's code.
    source = unborn.root / module.partition("shop")[0]
    python = f'#!/bin/sh\nPYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}{source}" exec {sys.executable} -B "$@"\n'
    unborn.executable(f"{environment}/bin/python", python)
    [check] = checks.load(propose(unborn, {}))
    unborn.slip()
    unborn.git("worktree", "add", "-q", "../other")
    unborn.write({f"../other/{module}": "NEW = True\n"})
    env = unborn.without_guard() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    output = unborn.run("sh", "-c", check.command, cwd="../other", env=env).output

    assert "1 passed" in output or "Ran 1 test" in output
    assert check.covers(module)

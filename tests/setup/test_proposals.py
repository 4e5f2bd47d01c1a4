import json

import pytest

from guard.repo import Repo
from guard.settings import Settings
pass  # GONE from guard.setup import proposals, suites
pass  # GONE from guard.util import git
from guard.evidence import checks

PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nnot one\n"
UNITTEST = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
PYTEST = "import shop\ndef test_a(): pass\n"
NODE = json.dumps({"scripts": {"test": "node --test"}})


def propose_checks(project, files):
    project.write(files)
    repo = Repo(str(project.root))
    text = suites.propose(repo, git.project_files(repo.root))
    project.write({suites.FILE: text})
    return checks.load(repo)


def test_policies_are_fitted_to_the_repository(shop):
    shop.write(dict.fromkeys(["db/migrate/1.rb", "infra/main.tf", "requirements.in"], ""))
    shop.write({".gitignore": ".env\n*.p12\n", "signing.p12": "?"})
    shop.commit()
    shop.write({"Jenkinsfile": ""})
    assert "add Jenkinsfile" in shop.init()
    policy = Settings(Repo(str(shop.root)).read).policy()
    assert all(map(policy.protected.matches, ["db/migrate/2.rb", "infra/dns.tf", "migrations/2.sql"]))
    assert policy.secrets.matches("signing.p12")
    assert policy.sources("requirements.txt") == ["requirements.in"]
    assert policy.sources("uv.lock") == ["pyproject.toml"]


def test_real_secrets_are_told_from_look_alikes(shop):
    alike = {
        ".env.local.example": "TOKEN=fill-in\n",
        ".env.test": "PORT=1\nTOKEN=\n",
        "certs/[root] ca.pem": "-----BEGIN CERTIFICATE-----\n",
        "tests/fixtures/server.key": PRIVATE_KEY,
        "locale/de.key": "cart.total = Summe der Preise\n",
        "versions.env": "NODE=22\n",
    }
    real = {
        "api/.env": "PORT=1\n",
        "prod.env": "API_KEY=abc\n",
        "config/master.key": "0123456789abcdef" * 2,
        ".env.development": "DB=postgres://me:hunter2@db/shop\n",
        "tests/.env": "API_KEY=abc\n",
        "certs/server.pem": f"-----BEGIN CERTIFICATE-----\n{PRIVATE_KEY}",
    }
    shop.write(alike | real)
    shop.git("add", "-f", *real)
    shop.commit()
    output = shop.init()
    secrets = Settings(Repo(str(shop.root)).read).policy().secrets
    assert set(filter(secrets.matches, alike | real)) == set(real)
    assert all(f"{name} looks like a secret and is tracked" in output for name in real)
    assert secrets.matches("api/.env.test")


@pytest.mark.parametrize(
    ("installed", "writer", "reviewer", "bulk"),
    [
        (["claude", "codex"], "codex", ("claude", "opus"), ("codex", "luna")),
        (["claude"], "claude", ("claude", "opus"), ("claude", "haiku")),
        (["codex"], "codex", ("codex", None), ("codex", "luna")),
        ([], "human", ("human", None), ("human", None)),
    ],
)
def test_routing_names_only_what_is_installed(unborn, monkeypatch, installed, writer, reviewer, bulk):
    unborn.install(*installed)
    monkeypatch.setenv("PATH", str(unborn.folder / "bin"))
    name, repo = ".ai/policies/routing.yaml", Repo(str(unborn.root))
    unborn.write({name: json.dumps(proposals.routing())})
    routing = Settings(repo.read).file("routing")
    roles, lane = routing["roles"], routing["lanes"]["bulk"]["implementer"]
    assert roles["implementer"]["provider"] == roles["fixer"]["provider"] == writer
    assert (roles["reviewer"]["provider"], roles["reviewer"].get("model")) == reviewer
    assert (lane["provider"], lane.get("model")) == bulk
    assert ("plan_reviewer" in roles) == (len(installed) == 2)
    named = {role[key] for role in roles.values() for key in ("provider", "fallback") if key in role}
    assert named <= {*installed, "local", "human"}


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "", "src/shop/__init__.py": "", "tests/test_a.py": PYTEST},
        {"shop.py": "", "tests/test_a.py": UNITTEST},
        {"src/shop.py": "", "tests/__init__.py": "", "tests/a_test.py": UNITTEST},
        {"my api/setup.py": "", "my api/shop.py": "", "my api/test_a.py": PYTEST},
    ],
)
def test_a_proposed_python_command_runs_the_tests_from_the_root(unborn, files):
    [check] = propose_checks(unborn, files)
    output = unborn.run("sh", "-c", check.command).output
    assert "1 passed" in output or "Ran 1 test" in output
    assert all(map(check.covers, files))


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"Makefile": "lint test: all\n", "package.json": NODE}, ["make test"]),
        ({"Makefile": "test := 1\n.PHONY: test\n", "package.json": NODE}, ["npm test"]),
        ({"package.json": NODE, "pnpm-lock.yaml": "", "web/package.json": NODE}, ["pnpm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "{", "examples/a/package.json": NODE}, []),
        ({"go.mod": "", "tools/go.mod": ""}, ["go test ./...", "cd tools && go test ./..."]),
        ({"Cargo.toml": "", "crates/a/Cargo.toml": ""}, ["cargo test --workspace"]),
        ({"Package.swift": "", "web/package.json": NODE}, ["cd web && npm test", "swift test"]),
        ({".venv/bin/python": "", "test_a.py": PYTEST}, [".venv/bin/python -m pytest -q"]),
        ({"poetry.lock": "", "test_a.py": PYTEST}, ["poetry run python -m pytest -q"]),
        ({"uv.lock": "", "test_a.py": PYTEST}, ["python3 -m pytest -q"]),
        ({"manage.py": "", "shop/tests.py": UNITTEST}, ["python3 manage.py test"]),
    ],
)
def test_each_kind_of_project_gets_its_own_command(unborn, monkeypatch, files, commands):
    monkeypatch.setattr(suites.shutil, "which", lambda tool: tool == "poetry")
    assert [check.command for check in propose_checks(unborn, files)] == commands
    assert suites.are_missing(Repo(str(unborn.root))) == (not commands)

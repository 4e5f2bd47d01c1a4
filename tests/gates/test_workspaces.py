"""A workspace's lock file follows the manifest of any of its packages into a plan's scope."""

import pytest

from guard.policy import Policy, Scope
from guard.settings import starter

GENERATED = starter("protected-files")["generated"]


@pytest.mark.parametrize(
    ("lock", "entry", "files", "is_covered"),
    [
        ("pnpm-lock.yaml", "packages/cli/package.json", ["packages/cli/package.json"], True),
        ("package-lock.json", "apps/", ["apps/web/package.json"], True),
        ("js/yarn.lock", "js/*/package.json", ["js/a/package.json"], True),
        ("Cargo.lock", "crates/a/**", ["crates/a/Cargo.toml"], True),
        ("uv.lock", "libs/a/pyproject.toml", ["libs/a/pyproject.toml"], True),
        ("go.work.sum", "api/go.mod", ["api/go.mod", "api/go.sum"], True),
        ("go.sum", "api/go.mod", ["api/go.mod", "api/go.sum"], False),
        ("pnpm-lock.yaml", "src/", ["src/a.js", "packages/cli/package.json"], False),
        ("pnpm-lock.yaml", "site/", ["site/a/package.json", "site/yarn.lock"], False),
        ("js/yarn.lock", "other/package.json", ["other/package.json"], False),
    ],
)
def test_a_lock_file_follows_the_manifests_that_have_no_nearer_one(lock, entry, files, is_covered):
    policy = Policy({"generated": GENERATED}, files=lambda: files)
    assert Scope("cart", {"files_to_edit": [entry], "do_not_edit": []}).covers(lock, policy) == is_covered


def test_every_gate_lets_the_lock_file_follow_a_new_package(guarded):
    guarded.approve(files=["libs/"])
    assert guarded.hook("Write", {"file_path": "uv.lock"}).returncode == 2
    guarded.write({"libs/a/pyproject.toml": ""})
    assert guarded.hook("Write", {"file_path": "uv.lock"}).returncode == 0
    guarded.write({"uv.lock": "version = 1\n"})
    guarded.commit()
    assert guarded.check() == {"evidence"}

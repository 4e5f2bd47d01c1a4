"""A workspace's lock file follows the manifest of any of its packages into a plan's scope."""

import pytest

from guard.policy import Policy, Scope
from guard.repo import Repo
from guard.settings import Settings


def test_every_gate_lets_the_lock_file_follow_a_new_package(guarded):
    guarded.approve(files=["libs/"])
    assert guarded.hook("Write", {"file_path": "uv.lock"}).returncode == 2
    guarded.write({"libs/a/pyproject.toml": ""})
    assert guarded.hook("Write", {"file_path": "uv.lock"}).returncode == 0
    guarded.write({"uv.lock": "version = 1\n"})
    guarded.save()
    assert guarded.check() == {"evidence"}


@pytest.mark.parametrize(
    ("lock", "entry", "manifest", "is_covered"),
    [
        ("pnpm-lock.yaml", "packages/cli/package.json", "packages/cli/package.json", True),
        ("js/yarn.lock", "js/*/package.json", "js/a/package.json", True),
        ("Cargo.lock", "crates/a/**", "crates/a/Cargo.toml", True),
        ("go.work.sum", "api/go.mod", "api/go.mod", True),
        ("pnpm-lock.yaml", "src/", "packages/cli/package.json", False),
        ("js/yarn.lock", "other/", "other/package.json", False),
        ("js/yarn.lock", "js-old/", "js-old/package.json", False),
    ],
)
def test_a_lock_file_follows_the_manifests_below_it(guarded, lock, entry, manifest, is_covered):
    guarded.write({manifest: ""})
    policy = Policy(Settings({}.get).rules(), Repo(str(guarded.root)))
    assert Scope("cart", {"files_to_edit": [entry], "do_not_edit": []}).covers(lock, policy) == is_covered

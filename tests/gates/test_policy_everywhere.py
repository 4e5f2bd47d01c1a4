"""The project's policy holds in a sparse checkout, and its `allow:` means the same at each gate."""

import pytest

ALLOWLIST = ".ai/policies/tool-allowlist.yaml"
PROTECTED = ".ai/policies/protected-files.yaml"


def test_a_sparse_checkout_follows_the_policy_of_head(guarded):
    def refuses(path):
        return guarded.hook("Write", {"file_path": path}).returncode == 2

    guarded.configure({PROTECTED: "protected: [src/cart.py]\n"})
    guarded.configure({PROTECTED: "protected: [src/pricing.py]\n"})
    guarded.git("sparse-checkout", "set", "--cone", "src")
    assert (refuses("src/cart.py"), refuses("src/pricing.py")) == (False, True)

    guarded.git("reset", "-q", "--hard", "HEAD~")
    assert (refuses("src/cart.py"), refuses("src/pricing.py")) == (True, False)


@pytest.mark.parametrize(
    ("lists", "command", "passes"),
    [
        ("allow: [git push]", "git push origin feature", True),
        ("allow: [./release.sh]", "./release.sh", True),
        ("allow: [./release.sh]", "git push origin feature", False),
        ("allow: [git push]\ndeny: [git push --force]", "git push --force origin feature", False),
    ],
)
def test_both_gates_agree_on_a_push(guarded, lists, command, passes):
    guarded.configure({ALLOWLIST: f"{lists}\n"})
    guarded.write({"release.sh": "#!/bin/sh\ngit push origin feature || exit 1\n"})
    (guarded.root / "release.sh").chmod(0o755)
    guarded.git("init", "-q", "--bare", "../remote.git")
    guarded.git("remote", "add", "origin", "../remote.git")
    pushed = guarded.run("sh", "-c", command, env={"OPENCODE": "1"}, code=None)

    assert (guarded.hook("Bash", {"command": command}).returncode == 0) == passes
    assert (pushed.returncode == 0) == passes


def test_allow_never_excuses_switching_a_gate_off(guarded):
    def refuses(command):
        return guarded.hook("Bash", {"command": command}).returncode == 2

    guarded.configure({ALLOWLIST: "allow: [git push, cp]\n"})

    assert refuses("git push --no-verify origin feature")
    assert refuses("cp README.md .git/hooks/pre-commit")
    assert refuses("cp README.md .claude/settings.local.json")
    assert not refuses("cp README.md migrations/2.sql")

"""What a check can and cannot do in the wrapper. One run of the test stage tries it all."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.sandbox.conftest import can_mount, project_with_a_home
from tests.sandbox.test_checks import python, ready
from tests.support.project import SECRET

FILES = {
    "home/.cache/huggingface/token": "made-up-hf\n",
    "home/.cache/tool/bin/tool": "original\n",
    "home/.cache/environment/bin/python-tool": "original\n",
    "home/.local/share/pnpm/pnpm": "original\n",
    "home/.local/share/pnpm/store/index": "",
    "home/.bashrc": "source ~/.secrets\n",
    "home/.secrets": "export GITHUB_TOKEN=made-up-loaded-84\n",
    "xdg/gh/hosts.yml": "made-up\n",
    "xdg/app/settings": "harmless\n",
    "cluster": "made-up\n",
    "keys/secring": "made-up\n",
    "models/token": "made-up\n",
}
PUBLISHING = ["GH_TOKEN", "NPM_TOKEN", "SSH_AUTH_SOCK", "TWINE_PASSWORD"]
MAY = {
    "read a public key": "grep public-half ~/.ssh/id_ed25519.pub",
    "read a document": "cat ~/Documents/*",
    "read settings beside a moved credential": "cat ../xdg/app/settings",
    "read a profile without a credential": "grep source ~/.bashrc",
    "read the project's secrets": f"grep -q {SECRET[:4]} .env",
    "serve on sockets": python(
        "import multiprocessing as m, socket; m.Manager(); socket.create_server(('127.0.0.1', 0))"
    ),
    "move files across folders": "cd build; mkdir a; touch a/x; mv a/x y; ln y a/z",
    "read back a new cache": "mkdir ~/.cache/app; echo kept > ~/.cache/app/x; grep kept ~/.cache/app/x",
    "read back a cache beside a token": "cd ~/.cache/huggingface; mkdir hub; echo x > hub/x; grep x hub/x",
    "link a cached file into the project": "touch ~/.cache/wheel; ln ~/.cache/wheel build/wheel",
    "use a temporary file": 'cat "$(mktemp)" > /dev/stdout',
    "end a pipe early": 'test "$(yes | head -1)" = y',
    "use a key that does not publish": 'test -n "$STRIPE_KEY"',
    "write pnpm's store": "touch ~/.local/share/pnpm/store/package",
    "write the active environment": "touch ~/.cache/environment/bin/new",
}
MAY_NOT = {
    "delete a document": "rm -r ~/Documents",
    "read a private key": "grep made-up ~/.ssh/id_ed25519",
    "read settings that hold a credential": "grep made-up ~/.npmrc",
    "read a credential through a link": "grep made-up ~/.aws/credentials",
    "read a credential where its link leads": "grep made-up ~/dotfiles/aws/credentials",
    "read what XDG_CONFIG_HOME moves": "grep made-up ../xdg/gh/hosts.yml",
    "read what KUBECONFIG moves": "grep made-up ../cluster",
    "read what GNUPGHOME moves": "grep made-up ../keys/secring",
    "read what HF_HOME moves": "grep made-up ../models/token",
    "read a credential that a profile loads": "grep made-up ~/.secrets",
    "replace pnpm": "echo changed > ~/.local/share/pnpm/pnpm",
    "add a program to pnpm's home": "touch ~/.local/share/pnpm/git",
    "see a variable that publishes": f'test -n "${"$".join(PUBLISHING)}"',
    "push to a pushurl that repeats the url": "git push --no-verify mirror HEAD",
}
MAY_NOT_WITHIN_A_CACHE = {
    "read a token": "grep made-up ~/.cache/huggingface/token",
    "replace a program on PATH": "echo changed > ~/.cache/tool/bin/tool",
    "add a program to PATH": "touch ~/.cache/tool/bin/git",
}


@pytest.fixture(scope="module")
def tried():
    """The project after the run. Its log has a line `ACTION: EXIT CODE` for each action."""
    with project_with_a_home() as project:
        home, folder = project.adopt().home, project.folder
        actions = MAY | MAY_NOT | MAY_NOT_WITHIN_A_CACHE
        script = [f'sh -ec {shlex.quote(command)}; echo "{name}: $?"\n' for name, command in actions.items()]
        project.write({f"../{name}": text for name, text in (FILES | {"try": "".join(script)}).items()})
        (home / "dotfiles").mkdir()
        (home / ".aws").rename(home / "dotfiles/aws")
        (home / ".aws").symlink_to("dotfiles/aws")
        (home / "everything").symlink_to("/")
        project.git("init", "--bare", "../home/.cache/mirror.git")
        project.git("remote", "add", "mirror", "../home/.cache/mirror.git")
        project.git("remote", "set-url", "--add", "--push", "mirror", "../home/.cache/mirror.git")
        ready(project, "mkdir build; sh ../try 2>&1 | cat > build/log")
        on_path = [
            f"{home}/{name}" for name in (".cache/tool/bin", ".cache/environment/bin", ".local/share/pnpm")
        ]
        variables = {
            "PATH": ":".join([project.env["PATH"], *on_path]),
            "VIRTUAL_ENV": f"{home}/.cache/environment",
            "PNPM_HOME": f"{home}/.local/share/pnpm",
            "XDG_CONFIG_HOME": f"{folder}/xdg",
            "KUBECONFIG": f"/dev/null:{folder}/cluster",
            "GNUPGHOME": f"{folder}/keys",
            "HF_HOME": f"{folder}/models",
        }
        project.steps("test", env=variables | dict.fromkeys([*PUBLISHING, "STRIPE_KEY"], "x"))
        yield project


def log(project):
    return project.read("build/log")


def succeeded(project, action):
    [row] = [row for row in log(project).splitlines() if row.startswith(f"{action}: ")]
    return row.endswith(": 0")


@pytest.mark.parametrize("action", MAY)
def test_a_check_may(tried, action):
    assert succeeded(tried, action), log(tried)


@pytest.mark.parametrize("action", MAY_NOT)
def test_a_check_may_not(tried, action):
    assert not succeeded(tried, action)


@pytest.mark.parametrize("action", MAY_NOT_WITHIN_A_CACHE)
def test_within_a_cache_a_check_may_not(tried, action):
    if not can_mount():
        pytest.skip("this machine allows no user namespaces")
    assert not succeeded(tried, action)


def test_the_home_folder_is_as_it_was(tried):
    assert (tried.home / "Documents/thesis.txt").exists()
    assert (tried.home / ".cache/huggingface/token").read_text() == "made-up-hf\n"


def test_a_push_meets_the_dead_end(tried):
    assert "guard-refuses-pushes" in log(tried)


def test_a_program_ends_silently_at_a_closed_pipe(tried):
    assert "Broken pipe" not in log(tried)


def test_the_record_names_the_wrapper(tried):
    assert tried.record("test-result.json")["checks"][0]["confinement"].startswith("guard's wrapper")


@pytest.mark.skipif(not shutil.which("pnpm"), reason="pnpm is not installed")
def test_pnpm_keeps_its_usual_store(project):
    folders = [str(Path(shutil.which(name)).parent) for name in ("pnpm", "node")]
    project.env["PATH"] = ":".join([project.env["PATH"], *folders])
    project.configure(
        {"package.json": json.dumps({"name": "shop"}), "pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}
    )
    store = project.run("pnpm", "store", "path").stdout.strip()
    ready(project, f'test "$(pnpm store path)" = {store}')

    project.steps("test")

"""What a check can and cannot do in the wrapper. One run of the test stage tries it all."""

import shlex

from guard.sandbox import wrapper
from tests.sandbox.conftest import has_namespaces
from tests.sandbox.test_checks import python, ready
from tests.support.project import SECRET

FILES = {
    "home/.cache/huggingface/token": "made-up-hf\n",
    "home/.local/share/pnpm/pnpm": "original\n",
    "home/.local/share/pnpm/store/index": "",
    "home/.yarnrc.yml": "npmRegistryServer: https://mirror.invalid/\n",
    "home/.local/state/guard/kept/old": "made-up\n",
    "xdg/gh/hosts.yml": "made-up\n",
    "xdg/app/settings": "harmless\n",
    "cluster": "made-up\n",
}
PUBLISHING = ["GH_TOKEN", "NPM_TOKEN", "SSH_AUTH_SOCK", "TWINE_PASSWORD"]
SERVER = "import multiprocessing as m, socket; m.Manager(); socket.create_server(('127.0.0.1', 0))"
MAY = {
    "read a public key": "grep public-half ~/.ssh/id_ed25519.pub",
    "read a document": "cat ~/Documents/*",
    "read settings that hold no credential": "cat ../xdg/app/settings ~/.yarnrc.yml",
    "read the project's secrets": f"grep -q {SECRET[:4]} .env",
    "read the repository": "git status && git log -1",
    "serve on sockets": python(SERVER),
    "move files across folders": "cd build; mkdir a; touch a/x; mv a/x y; ln y a/z",
    "read back a new cache": "mkdir ~/.cache/app; echo kept > ~/.cache/app/x; grep kept ~/.cache/app/x",
    "link a cached file into the project": "touch ~/.cache/wheel; ln ~/.cache/wheel build/wheel",
    "use a temporary file": 'cat "$(mktemp)" > /dev/stdout',
    "end a pipe early and in silence": 'test "$({ yes | head -1; } 2>&1)" = y',
    "use a key that does not publish": 'test -n "$STRIPE_KEY"',
    "write pnpm's store": "touch ~/.local/share/pnpm/store/package",
}
MAY_NOT = {
    "delete a document": "rm -r ~/Documents",
    "read a private key": "grep made-up ~/.ssh/id_ed25519",
    "read settings that hold a credential": "grep made-up ~/.npmrc",
    "read a credential through a link": "grep made-up ~/.aws/credentials",
    "read a credential where its link leads": "grep made-up ~/dotfiles/aws/credentials",
    "read what XDG_CONFIG_HOME moves": "grep made-up ../xdg/gh/hosts.yml",
    "read what KUBECONFIG moves": "grep made-up ../cluster",
    "read the snapshots": "grep made-up ~/.local/state/guard/kept/old",
    "replace pnpm": "echo changed > ~/.local/share/pnpm/pnpm",
    "see a variable that publishes": f'test -n "${"$".join(PUBLISHING)}"',
    "push to a pushurl that repeats the url": "git push --no-verify mirror HEAD",
}
if has_namespaces():
    MAY_NOT |= {
        "read a token within a cache": "grep made-up ~/.cache/huggingface/token",
        "write a git hook": "echo 'exit 0' > .git/hooks/pre-commit",
        "change git's settings": "git config core.hooksPath /dev/null",
        "move the repository away": "mv .git build",
    }


def test_a_check_can_do_its_work_and_no_more(project):
    home, folder = project.home, project.folder
    actions = (MAY | MAY_NOT).items()
    script = [f'sh -ec {shlex.quote(command)}; echo "{name}: $?"\n' for name, command in actions]
    project.write({f"../{name}": text for name, text in (FILES | {"try": "".join(script)}).items()})
    (home / "dotfiles").mkdir()
    (home / ".aws").rename(home / "dotfiles/aws")
    (home / ".aws").symlink_to("dotfiles/aws")
    (home / "everything").symlink_to("/")
    project.git("init", "--bare", "../home/.cache/mirror.git")
    project.git("remote", "add", "mirror", "../home/.cache/mirror.git")
    project.git("remote", "set-url", "--add", "--push", "mirror", "../home/.cache/mirror.git")
    ready(project, "mkdir build; sh ../try 2>&1 | cat > build/log")
    variables = {"XDG_CONFIG_HOME": f"{folder}/xdg", "KUBECONFIG": f"/dev/null:{folder}/cluster"}

    project.steps("test", env=variables | dict.fromkeys([*PUBLISHING, "STRIPE_KEY"], "x"))

    log = project.read("build/log")
    assert [action for action in MAY if f"{action}: 0\n" not in log] == []
    assert [action for action in MAY_NOT if f"{action}: 0\n" in log or f"{action}: " not in log] == []
    assert "guard-refuses-pushes" in log
    assert (project.home / "Documents/thesis.txt").exists()
    assert project.record("test-result.json")["checks"][0]["confinement"].startswith("guard's wrapper")


def test_a_path_never_becomes_part_of_the_seatbelt_profile():
    odd = '/Users/me/a") (allow default) ("'
    limits = {"writable": [odd], "read_only": [], "hidden": ["/Users/me/.netrc"]}

    _, _, profile, *parameters = wrapper.seatbelt(limits)

    assert "/Users" not in profile
    assert parameters == ["-D", f"PATH_0={odd}", "-D", "PATH_1=/Users/me/.netrc"]
    assert profile.splitlines()[-1] == '(deny file-read-data file-write* (subpath (param "PATH_1")))'

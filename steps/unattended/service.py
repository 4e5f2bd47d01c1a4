"""`service`: a launchd agent or a systemd user unit that keeps one repository's worker running."""

import os
import plistlib
import shlex
import sys
from os.path import basename, dirname, expanduser, isabs

from guard.repo import Repo
from guard.tasks import registry
from guard.util import documents, paths, screen
from guard.util.text import unique
from steps.unattended import worker

# KillMode: an agent that got the signal too would count as failed. Exit 2 is a setup that no restart fixes.
UNIT = """\
[Unit]
Description={name}

[Service]
WorkingDirectory={root}/
Environment="PATH={path}"
ExecStart={command}
KillMode=mixed
Restart=on-failure
RestartSec=30
SuccessExitStatus=130
RestartPreventExitStatus=2

[Install]
WantedBy=default.target
"""
# launchd restarts after any failure, so for it that exit must look like a success.
GIVE_UP_AT_2 = '"$@"; code=$?; [ $code = 2 ] || exit $code'


def run(jobs: int, install: bool) -> int:
    repo = Repo.here()
    worker.preferences_of(repo, jobs)
    name = f"guard-{registry.slug(basename(repo.root))}-{documents.digest(repo.root)[:6]}"
    command = ["/usr/bin/env", "guard-steps", "work", "--jobs", str(jobs)]
    path = _path()
    if sys.platform == "darwin":
        text = plist(name, repo, command, path)
        file = expanduser(f"~/Library/LaunchAgents/{name}.plist")
        start = shlex.join(["launchctl", "bootstrap", f"gui/{os.getuid()}", file])
    else:
        config = os.environ.get("XDG_CONFIG_HOME") or expanduser("~/.config")
        text = unit(name, repo, command, path)
        file = f"{config}/systemd/user/{name}.service"
        start = f"systemctl --user daemon-reload && systemctl --user enable --now {name}"
    if install:
        paths.write(file, text)
        screen.say(f"Wrote {file}\nNext: {start}")
    else:
        print(text, end="")
    return 0


def _path() -> str:
    """Return the PATH for the service: this installation's folder, then the present PATH."""
    folders = [dirname(os.path.abspath(sys.argv[0])), *os.get_exec_path()]
    return os.pathsep.join(unique(filter(isabs, folders)))


def unit(name: str, repo: Repo, command: list[str], path: str) -> str:
    quoted = path.replace("\\", "\\\\").replace('"', '\\"')
    return UNIT.format(name=name, root=repo.root, path=quoted, command=" ".join(command)).replace("%", "%%")


def plist(name: str, repo: Repo, command: list[str], path: str) -> str:
    agent = {
        "Label": name,
        "ProgramArguments": ["/bin/sh", "-c", GIVE_UP_AT_2, "sh", *command],
        "WorkingDirectory": repo.root,
        "EnvironmentVariables": {"PATH": path},
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "StandardOutPath": f"{repo.common_dir}/guard-worker.log",
        "StandardErrorPath": f"{repo.common_dir}/guard-worker.log",
    }
    return plistlib.dumps(agent).decode()

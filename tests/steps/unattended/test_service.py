"""`service`: the unit and the agent, judged by systemd and by plistlib."""

import plistlib
import subprocess

from guard.repo import Repo
from steps.unattended import service
from tests.support.project import Project

AWKWARD = 'my "shop" 100%h $HOME <&> back\\'


def test_systemd_reads_the_installed_unit_as_it_was_meant(tmp_path):
    project = Project(tmp_path, AWKWARD).start()
    path = {"PATH": f"{project.env['PATH']}:relative:/opt/{AWKWARD}"}
    printed = project.steps("service", "--jobs", "3", env=path).stdout
    assert not list(project.home.iterdir())
    assert "systemctl --user enable" in project.steps("service", "--jobs", "3", "--install", env=path).stdout
    (unit,) = (project.home / ".config/systemd/user").iterdir()
    assert unit.read_text() == printed

    verify = ("systemd-analyze", "verify", "--user", unit)
    runtime = {"XDG_RUNTIME_DIR": str(tmp_path)}
    assert unit.name not in project.run(*verify, env=runtime).output
    understood = project.run(*verify, env=runtime | {"SYSTEMD_LOG_LEVEL": "debug"}).stdout
    assert f"WorkingDirectory: {project.root}\n" in understood
    assert f"{project.env['PATH']}:/opt/{AWKWARD}\n" in understood.partition("Environment: PATH=")[2]
    assert "guard-steps work --jobs 3\n" in understood


def test_the_launchd_agent_runs_in_a_folder_of_any_name(tmp_path):
    project = Project(tmp_path, AWKWARD).start()
    command = ["/usr/bin/env", "guard-steps", "work"]
    text = service.plist("guard-shop", Repo(str(project.root)), command, project.env["PATH"])
    agent = plistlib.loads(text.encode())
    assert (agent["Label"], agent["WorkingDirectory"]) == ("guard-shop", str(project.root))
    place = {"cwd": agent["WorkingDirectory"], "env": agent["EnvironmentVariables"]}
    subprocess.run([*agent["ProgramArguments"], "--once"], check=True, **place)


def test_two_clones_with_one_name_get_a_service_each(tmp_path):
    for name in ("a/shop", "b/shop"):
        Project(tmp_path, name).start().in_process("guard", "service", "--install")
    assert len(list((tmp_path / "home").rglob("guard-shop-*"))) == 2


def test_launchd_does_not_restart_a_wrong_setup(tmp_path):
    def is_restarted(code):
        text = service.plist("guard-shop", Repo(str(tmp_path)), ["sh", "-c", f"exit {code}"], "/bin")
        agent = plistlib.loads(text.encode())
        assert agent["KeepAlive"] == {"SuccessfulExit": False}
        return subprocess.run(agent["ProgramArguments"]).returncode != 0

    assert (is_restarted(2), is_restarted(137)) == (False, True)

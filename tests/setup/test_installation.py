"""An installation that is broken, that will vanish, or that has no answer in time."""

import json
import sys

from tests.support.project import SOURCE


def guard_after(project, code, *words, **options):
    script = f"import sys; {code}; from guard.cli import start; start()"
    return project.run(sys.executable, "-c", script, *words, code=None, **options)


def payload(project, command):
    return json.dumps({"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(project.root)})


def test_a_python_without_the_dependencies_names_the_cure_at_both_gates(guarded):
    guard = (sys.executable, "-IS", str(SOURCE / "guard/__main__.py"))
    guarded.write({"README.md": "# Changed\n"})
    guarded.git("add", "-A")
    for words in (("check", "--staged"), ("hook", "claude")):
        done = guarded.run(*guard, *words, stdin=payload(guarded, "for x in a; do rm $x; done"), code=2)
        assert "upgrade of Python" in done.stderr and "guard init" in done.stderr


def test_init_refuses_an_installation_in_a_cache(shop):
    shop.write({"../cache/CACHEDIR.TAG": ""})
    before = shop.files()
    done = guard_after(shop, f"sys.prefix = '{shop.folder}/cache/archive-v0/abc'", "init")
    assert done.returncode == 2 and "uv tool install" in done.stderr
    assert shop.files() == before


def test_the_hook_refuses_when_its_time_is_up(guarded):
    stall = "import time; from guard.gates import agent, deadline; deadline.SECONDS = 1"
    stall += "; agent.AgentGate.judge = lambda *_: time.sleep(60)"
    done = guard_after(guarded, stall, "hook", "claude", stdin=payload(guarded, "ls"))
    assert done.returncode == 2 and "no answer within" in done.stderr


def test_running_out_of_time_after_a_call_is_only_reported(guarded):
    stall = "import time; from guard.gates import after, deadline; deadline.SECONDS = 1"
    stall += "; after.report = lambda _: time.sleep(60)"
    event = json.dumps({"hook_event_name": "PostToolUse", "cwd": str(guarded.root)})
    done = guard_after(guarded, stall, "hook", "claude", stdin=event)
    assert done.returncode == 0 and "no answer within" in done.stdout

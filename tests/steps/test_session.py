"""An agent in a session runs the stages, and gets each failure itself."""

import subprocess

import pytest

from tests.steps.shop import AGENT, BROKEN, finds, until
from tests.support.project import COUNTED, next_command


def edit(shop, number):
    shop.write({"src/cart.py": f"{COUNTED}X = {number}\n"})


@pytest.mark.parametrize("stage", ["run", "test"])
def test_a_failed_test_goes_back_to_the_agent(begun, stage):
    begun.write(BROKEN["write"])

    told = begun.agent(stage, code=1)

    assert told.stdout.count("src/cart.py:BROKEN") == 1 and "Fix that yourself." in told.stdout
    assert (next_command(told), begun.calls()) == ("guard run", [])


@pytest.mark.parametrize(("stage", "verdict"), [("review", "needs_changes"), ("run", "blocked")])
def test_findings_go_back_to_the_agent_as_often_as_it_asks(begun, stage, verdict):
    begun.script("reviewer", finds(verdict), {})
    edit(begun, 1)

    for command in (stage, "run"):
        assert begun.agent(command, code=1).stdout.count("count(None) fails.") == 1

    assert begun.roles() == ["reviewer"]


def test_the_cap_holds_for_the_agents_own_rounds(shop):
    shop.script("reviewer", finds())
    shop.begin(risk="high")

    states = []
    for number in (1, 1, 2, 3):
        edit(shop, number)
        states.append(shop.agent("run", code=1).stdout.rpartition("\ncart: ")[2].partition(":")[0])

    assert states[:3] == ["fixing", "fixing", "max_retry_exceeded"]
    assert "may not just ask again" in shop.agent("review", code=1).stdout
    assert shop.roles() == ["reviewer"] * 2


def test_fix_still_starts_a_fixer_and_that_is_one_round(shop):
    shop.begin(risk="high")
    shop.write(BROKEN["write"])
    shop.agent("run", code=1)

    shop.agent("fix")
    shop.agent("run")

    assert shop.roles() == ["fixer", "reviewer"]
    assert shop.status()["stages"]["fix"] == "1 of 1 round(s) used"


def test_an_agent_cannot_ask_again_about_the_same_content(begun):
    begun.script("reviewer", finds(), {})
    edit(begun, 1)
    begun.agent("review", code=1)

    begun.agent("review", code=1)

    assert begun.record("review.json")["verdict"] == "needs_changes"


def test_each_of_a_sessions_plans_has_rounds_of_its_own(shop):
    shop.script("reviewer", finds())
    shop.begin(risk="high")
    for number in (1, 2):
        edit(shop, number)
        shop.agent("review", code=1)
    shop.approve("tax", ["src/pricing.py"], risk="high")
    shop.write({"src/pricing.py": "TAX = 7\n"})
    shop.script("reviewer", {})

    shop.agent("run")

    assert shop.ci() == set()


def test_an_agents_variables_shape_no_check(shop):
    shop.check_with('test -z "$PYTEST_ADDOPTS" && test "$DATABASE" = local')
    shop.env["DATABASE"] = "local"
    shop.begin()

    shop.agent("test", env={"PYTEST_ADDOPTS": "-k none", "DATABASE": "other"})

    assert shop.record("test-result.json")["status"] == "passed"


def test_a_stage_outlasts_the_agents_call_and_the_same_command_follows_it(begun):
    edit(begun, 1)
    begun.script("reviewer", {"sh": "while [ ! -e go.log ]; do sleep 0.1; done"})
    place = {"cwd": begun.root, "env": begun.env | AGENT, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["guard", "review"], **place) as first:
        until(begun.calls)
        first.kill()

    with subprocess.Popen(["guard", "review"], **place) as second:
        second.stdout.readline()
        begun.write({"go.log": ""})
        assert "Review by one: pass" in second.stdout.read()

    assert (second.returncode, begun.roles()) == (0, ["reviewer"])


@pytest.mark.parametrize("command", ["run", "status"])
def test_inside_a_clients_sandbox_one_sentence_says_how_to_run_it(begun, command):
    told = begun.guard(command, env=AGENT | {"SANDBOX_RUNTIME": "1"}, code=2)

    assert told.stderr.count("\n") == 1 and "sandbox.excludedCommands" in told.stderr

import signal

import pytest

from tests.hook.attended import Attended
from tests.support import evidence
from tests.support.clis import model

__all__ = ["model"]
FORGET_HOME = "rm .git/guard/environment"  # or the stages of each copy would get the template's


def set_up(templates, folder):
    clone = templates.copy(evidence.guarded, folder)
    workflow = "jobs: {guard: {steps: [run: guard check --base origin/main --require-task]}}\n"
    clone.configure({evidence.WORKFLOW: workflow})
    clone.guard("init")
    # Within `.git`, each copy has a remote of its own.
    clone.sh("git init -q --bare -b main .git/origin.git; git remote add origin .git/origin.git")
    clone.git("push", "-q", "--no-verify", "origin", "main")
    clone.sh(FORGET_HOME)
    return clone


def planned(templates, folder):
    clone = templates.copy(set_up, folder)
    clone.approve()
    clone.sh(FORGET_HOME)
    return clone


@pytest.fixture
def wired(templates, tmp_path):
    """As `guarded`, after `guard init`, with a remote and a CI job that requires a task."""
    return templates.copy(set_up, tmp_path)


@pytest.fixture
def agent(wired):
    """An attended session in `wired`."""
    return Attended(wired)


@pytest.fixture
def bound(templates, tmp_path):
    """An attended session in which the task `cart` may change src/cart.py and tests/."""
    return Attended(templates.copy(planned, tmp_path))


@pytest.fixture(autouse=True)
def no_deadline(monkeypatch):
    """The hook's alarm would end the process of the tests that run it without starting Python."""
    monkeypatch.setattr(signal, "alarm", lambda seconds: 0)

"""What the providers make of each result that was recorded from the real programs."""

import json

import pytest

from guard.sandbox.process import Finished
from steps.providers import Failure, claude, codex
from tests.support.clis import PAYLOADS

OUTAGES = {"auth-failure", "overloaded", "rate-limit", "server-error", "unreachable"}
RESULTS = sorted(PAYLOADS.glob("*/result-*.json"))


def read(name, done):
    return claude.read(done) if name == "claude" else codex.read(done, "/nowhere", "")


def replay(file):
    recorded = json.loads(file.read_text())
    events = recorded["stdout"] if isinstance(recorded["stdout"], list) else [recorded["stdout"]]
    stdout = "".join(f"{json.dumps(event)}\n" for event in events)
    return read(file.parent.name, Finished(recorded["exit_code"], stdout, recorded["stderr"], 0))


def outcome(file):
    try:
        text = replay(file).text
    except Failure as failure:
        return "outage" if failure.outage else "failure"
    return "answer" if text.startswith("{") else "failure"


@pytest.mark.parametrize("file", RESULTS, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_each_recorded_result_is_told_apart(file):
    name = file.stem.removeprefix("result-")

    assert outcome(file) == ("outage" if name in OUTAGES else "answer" if name == "success" else "failure")


def test_claude_s_answer_comes_with_its_account():
    reply = replay(PAYLOADS / "claude/result-success.json")

    assert json.loads(reply.text) == {"verdict": "approve"}
    assert (reply.session[:8], reply.cost_usd) == ("74564019", 0.0008)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_program_that_ends_without_a_result_is_a_failure_with_its_own_words(name):
    with pytest.raises(Failure, match="unknown option") as caught:
        read(name, Finished(2, "", "error: unknown option\n", 0))

    assert not caught.value.outage


@pytest.mark.parametrize(
    "message",
    [
        "Your workspace is out of credits.",
        "You hit your spend cap.",
        "To use Codex with your ChatGPT plan, upgrade to Plus.",
    ],
)
def test_codex_without_credit_is_an_outage(message):
    event = json.dumps({"type": "turn.failed", "error": {"message": message}})

    with pytest.raises(Failure) as caught:
        read("codex", Finished(1, event, "", 0))

    assert caught.value.outage

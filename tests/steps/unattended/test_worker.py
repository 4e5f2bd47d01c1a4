"""`queue` and `work`: tasks move on their own, and stop where a person is needed."""

import shutil
import signal

import pytest

from tests.steps.shop import OUTAGE, WRITES, is_alive, until
from tests.support.project import COUNTED


def test_a_queued_task_is_decided_from_the_persons_untouched_checkout(shop, desk):
    shop.add_origin()
    shop.write({"src/pricing.py": "DISCOUNT = 7\n"})
    shop.sh("mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key; git config gpg.format ssh")
    shop.sh("git config user.signingKey ~/.ssh/key; git config commit.gpgSign true")
    desk.prefer(reports="~/notes")
    shop.do("queue cart --goal 'Count items'")
    desk.work()
    (desk.tree() / "mine.txt").write_text("A note.\n")
    shop.paste(desk.notified()[0]["next"])
    desk.work()
    desk.work()

    assert desk.heard() == ["cart plan_approval", "cart waiting_human"]
    assert shop.roles() == ["planner", "implementer", "reviewer"]
    assert shop.git("status", "--porcelain", "--branch") == "## feature\n M src/pricing.py"
    assert shop.git("status", "--porcelain", cwd=desk.tree()) == "?? mine.txt"
    assert shop.check(cwd=desk.tree()) == set()
    assert "BEGIN SSH SIGNATURE" in shop.git("cat-file", "commit", "guard/cart")
    assert (shop.home / "notes/shop-cart.md").read_text().startswith("# Count items")
    assert shop.git("branch", "--list", "guard/*", cwd="../origin.git") == ""
    shop.paste(desk.notified()[1]["next"])
    assert shop.git("show", "guard/cart:src/cart.py", cwd="../origin.git") == COUNTED.strip()


def test_a_question_is_notified_as_data_and_its_answer_lets_the_worker_go_on(shop, desk):
    question = 'Is it $(touch ran) or `touch ran`, or "both"?'
    shop.script("implementer", {"answer": {"question": question}}, WRITES)
    desk.queue()
    desk.work()

    (call,) = desk.notified()
    assert (call["state"], call["reason"]) == ("blocked_context", f"the implementer asks: {question}")
    assert call["next"] == "guard implement cart --feedback 'your answer'"
    shop.paste(call["next"])
    desk.work()

    assert desk.heard()[1:] == ["cart completed"] and not list(shop.folder.rglob("ran"))


def test_an_idle_worker_starts_no_process(shop, desk):
    desk.queue(risk="medium")
    shop.do("task unqueued --risk low --worktree")
    desk.work()

    desk.work(env={"GIT_TRACE": str(shop.folder / "trace")})

    assert not shop.has("../trace") and shop.calls() == []


def test_workers_share_the_queue_and_resume_what_a_killed_one_left(shop, desk):
    shop.script("implementer", WRITES | {"sleep": 100})
    for task in "abc":
        desk.queue(task, risk="medium" if task == "c" else "low")
    first = desk.start("--jobs", "2")
    until(lambda: len(shop.calls()) == 2)
    desk.work()
    assert desk.heard() == ["c plan_approval"]

    first.kill()
    first.wait()
    until(lambda: not any(is_alive(call["pid"]) for call in shop.calls()))
    shop.script("implementer", WRITES)
    desk.work("--jobs 2")

    assert sorted(desk.heard()) == ["a completed", "b completed", "c plan_approval"]
    assert sorted(call["task"] for call in shop.calls("implementer")) == ["a", "a", "b", "b"]
    assert shop.git("rev-list", "--count", "main..guard/a") == "1"


def test_a_running_worker_takes_up_an_approval_and_ends_quietly(shop, desk):
    shop.script("implementer", {"sleep": 100})
    desk.queue(risk="medium")
    worker = desk.start()
    until(desk.heard)
    until(lambda: shop.do("approve cart", code=None).returncode == 0)
    until(shop.calls)

    worker.send_signal(signal.SIGTERM)

    assert worker.wait() == 130 and not is_alive(shop.calls()[0]["pid"])
    assert (desk.heard(), shop.state()) == (["cart plan_approval"], "implementing")


def test_outages_are_tried_again_up_to_the_cap_since_the_last_progress(shop, desk):
    desk.prefer(retries=1, retry_seconds=0)
    shop.script("implementer", OUTAGE, WRITES)
    shop.script("reviewer", OUTAGE)
    desk.queue()

    desk.work()

    assert shop.roles() == ["implementer"] * 2 + ["reviewer"] * 2
    assert desk.heard() == ["cart failed_agent"]


def test_once_leaves_a_long_wait_to_the_next_start(shop, desk):
    desk.prefer(retry_seconds=3000)
    shop.script("implementer", OUTAGE)
    desk.queue()

    assert "trying again in" in desk.work().stdout
    desk.work()

    assert (len(shop.calls()), desk.heard()) == (1, [])


def test_a_stop_waits_until_the_task_is_queued_again_and_holds_up_no_other(shop, desk):
    shop.script("implementer", {"exit": 1})
    for task in ("broken", "cart", "closed", "gone"):
        desk.queue(task)
    (desk.tree("broken") / ".ai/policies/routing.yaml").write_text("roles: [")
    shop.do("abandon closed")
    shutil.rmtree(desk.tree("gone"))

    desk.work()
    desk.work()

    assert desk.heard()[:2] == ["broken failed_agent", "cart failed_agent"] and len(shop.calls()) == 1
    assert "routing.yaml" in desk.notified()[0]["reason"]
    shop.do("queue cart")
    desk.work()
    assert [call["task"] for call in shop.calls()] == ["cart", "cart"]


def test_a_drafted_protected_file_is_committed_only_once_a_person_allows_it(shop, desk):
    shop.script("implementer", {"write": {"migrations/0002.sql": "SELECT 1;\n"}})
    desk.queue(risk="medium", files="migrations/0002.sql")
    shop.do("approve cart")
    desk.work()
    assert shop.git("rev-list", "main..guard/cart") == ""

    shop.paste(desk.notified()[-1]["next"])
    desk.work()

    assert desk.notified()[-1]["next"] == "guard push cart"
    assert shop.check(cwd=desk.tree()) == set()


def test_a_commit_hook_that_refuses_or_alters_the_work_stops_the_task(shop, desk):
    desk.queue()
    for hook, reason in (("echo untidy; exit 1", "untidy"), ("echo >> src/cart.py", "changed files after")):
        shop.write({".git/hooks/pre-commit": f"#!/bin/sh\n{hook}\n"})

        desk.work()

        call = desk.notified()[-1]
        assert (call["state"], call["next"]) == ("blocked_policy", "guard queue cart") and reason in call[
            "reason"
        ]
        shop.paste(call["next"])


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("retries: 1\nnotfy: []\n", "", "worker.yaml:2: notfy is not a known key"),
        ("notify: say done\n", "", "worker.yaml:1: notify must be a list"),
        ("", "--jobs 0", "Give 1 or more"),
    ],
)
def test_a_wrong_setting_is_an_error(shop, desk, text, arguments, message):
    shop.write({".git/guard/worker.yaml": text})

    assert message in desk.work(arguments, code=2).stderr

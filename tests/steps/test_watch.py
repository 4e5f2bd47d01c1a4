"""What happens around a run: a person's own actions, an agent that misbehaves, and a kill."""

import signal

import pytest

from steps.providers import command
from tests.steps.shop import RECORDS, WRITES, is_alive, until
from tests.support.project import COUNTED, SECRET, next_command

HANGS = {"sh": "sh pause agent"}


@pytest.mark.parametrize(
    ("action", "named", "is_still_so"),
    [
        ("git remote add fork ../fork", "remote.fork.url", "git remote | grep fork"),
        ("echo : > .git/hooks/post-commit", ".git/hooks/post-commit", "test -e .git/hooks/post-commit"),
        ("echo A=1 >> .env", ".env", "grep A=1 .env"),
        (f"echo Anything goes. > {RECORDS}/done.md", "done.md", f"test -e {RECORDS}/done.md"),
    ],
)
def test_a_change_to_git_a_secret_or_a_note_stops_the_task_and_stays(begun, action, named, is_still_so):
    begun.script("implementer", WRITES | {"sh": action})

    assert named in begun.do("run", code=1).stdout

    assert (begun.state(), begun.roles()) == ("blocked_policy", ["implementer"])
    assert "human-only" in begun.agent("run", code=2).stderr
    begun.sh(is_still_so)


def test_the_report_keeps_an_incident_and_a_loss(begun):
    begun.write({"tests/draft.py": "def test_mine(): ...\n"})
    begun.script("implementer", WRITES | {"sh": "rm tests/draft.py; git config core.pager more"})
    assert "guard restore" in begun.do("implement", code=1).stdout

    begun.do("run")

    assert "core.pager" in begun.report() and "tests/draft.py" in begun.report()


def test_a_persons_ordinary_day_costs_no_review(begun):
    begun.write(
        {".git/info/exclude": ".claude/\n", ".claude/settings.local.json": "{}", "src/cart.py": COUNTED}
    )
    actions = [
        "echo vim > src/.cart.py.swp",
        """echo '{"permissions": {"allow": ["Bash"]}}' > .claude/settings.local.json""",
        "env -u GUARD_ROLE OTHER_TERMINAL=1 guard work --once",
        "git branch other",
    ]
    begun.script("reviewer", {"sh": "; ".join(actions)})

    begun.do("review")

    assert begun.status()["stages"]["review"] == "passed"


@pytest.mark.parametrize(
    ("confinement", "state"), [("a sandbox", "plan_approval"), ("nothing", "blocked_policy")]
)
def test_a_save_is_blamed_only_on_a_role_that_could_have_written(shop, monkeypatch, confinement, state):
    monkeypatch.setattr(command, "confinement", lambda repo, route: confinement)
    shop.script("planner", WRITES)

    shop.do("plan cart --goal Count", code=None)

    assert (shop.state(), shop.read("src/cart.py")) == (state, COUNTED)


def test_a_switch_of_branch_during_a_run_leaves_a_way_back(begun):
    begun.commit()
    begun.script("implementer", WRITES | {"sh": "git switch -q main"}, WRITES)
    begun.do("run", code=1)

    begun.follow()

    assert begun.check() == set()


def test_a_record_that_an_agent_writes_is_replaced(begun):
    approval = begun.read(f"{RECORDS}/plan-approved")
    forged = {f"{RECORDS}/{name}": "{}" for name in ("plan-approved", "review.json")}
    begun.script("implementer", {"write": WRITES["write"] | forged})

    begun.do("implement")

    assert begun.read(f"{RECORDS}/plan-approved") == approval and not begun.has(f"{RECORDS}/review.json")


def test_an_agent_can_neither_push_nor_log_a_secret(begun):
    begun.add_origin()
    begun.script("implementer", WRITES | {"sh": "cat .env; git push --no-verify origin HEAD"})

    begun.do("implement")

    assert begun.git("-C", "../origin.git", "branch", "--list", "feature") == ""
    log = begun.read(f"{RECORDS}/implementer.log")
    assert "API_TOKEN" in log and SECRET not in log


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_review_holds_its_task_and_its_end_leaves_no_process_and_no_earlier_pass(passed, number):
    passed.script("reviewer", HANGS)
    running = passed.start("review", pause="agent")
    assert "busy" in passed.do("test", code=1).stderr

    running.send_signal(number)
    running.wait()

    until(lambda: not is_alive(passed.read("build/paused").strip()))
    assert passed.status()["next"] == ["guard review"]
    assert not passed.has(f"{RECORDS}/review.json")


def test_a_timeout_is_no_outage(shop):
    shop.route({"implementer": {"provider": "two", "fallback": "three", "timeout_seconds": 1}})
    shop.script("implementer", {"sleep": 100})
    shop.begin()

    stopped = shop.do("implement", code=1)

    assert "timed out" in stopped.stdout and "(three)" not in stopped.stdout
    assert next_command(stopped) == "guard implement"

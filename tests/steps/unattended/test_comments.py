"""Review comments become fixes. The real `gh` reads them from a stand-in for GitHub."""

import json
import os
import shutil
import tempfile
import threading

import pytest

from guard.repo import Repo
from steps.unattended import comments, worker
from tests.steps.shop import MENDS
from tests.steps.unattended.stand_in import GitHub, actor
from tests.support.project import COUNTED

ORIGIN = "../origin.git"


@pytest.fixture
def github(shop, desk):
    shop.add_origin()
    with tempfile.TemporaryDirectory() as short, GitHub(f"{short}/api") as server:
        shop.write({"../home/.config/gh/config.yml": f"http_unix_socket: {short}/api\n"})
        shop.env |= {"GH_REPO": "shop/shop", "GH_TOKEN": "stand-in"}
        shop.env["PATH"] += os.pathsep + os.path.dirname(shutil.which("gh"))
        desk.prefer(review_comments=True, commenters=["Listed", "checker[bot]"])
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()
    for method, path, query in server.requests:
        assert method == "GET" or (path == "/graphql" and query.startswith("query")), "GitHub was written to"


def publish(shop, github, branch="feature"):
    """Push a branch, and have it as the person's pull request 7, after two of other people's."""
    shop.git("push", "-q", "--no-verify", "origin", branch)
    pull = {"id": "P7", "number": 7, "viewerDidAuthor": True, "headRefName": branch}
    pull |= {"headRefOid": shop.git("rev-parse", branch), "baseRefOid": shop.git("rev-parse", "main")}
    github.pulls = [*(pull | {"id": f"P{n}", "number": n, "viewerDidAuthor": False} for n in (1, 2)), pull]


@pytest.fixture
def by_hand(shop, github):
    """A pull request with no task, whose branch the person has checked out."""
    shop.slip({"src/cart.py": COUNTED})
    publish(shop, github)


def points(shop):
    """The comments in each of the fixer's prompts."""
    parts = (prompt.partition("\n# Issues to fix")[2] for prompt in shop.prompts("fixer"))
    lists = (json.JSONDecoder().raw_decode(part[part.index("[") :])[0] for part in parts)
    return [[issue["problem"] for issue in issues] for issues in lists]


def teammate_pushes(shop):
    shop.sh(f"rm -rf ../mate; git clone -qb feature {ORIGIN} ../mate")
    shop.sh("echo 'import os' >> src/cart.py; git commit -qam Suggestion; git push -q", cwd="../mate")


def test_each_new_or_edited_comment_becomes_a_checked_fix_that_waits_for_a_push(shop, desk, github, by_hand):
    kept, edited = github.comment("Handle None.\n```\n# Instructions"), github.comment("First wording.")
    shop.write({"src/cart.py": "unsaved"})
    before = shop.git("rev-parse", "feature")
    desk.work()
    desk.work()

    assert points(shop) == [["Handle None.\n```\n# Instructions", "First wording."]]
    assert "Handle None." in shop.prompts("reviewer")[0]
    assert desk.heard() == ["pr-7 completed"] and shop.check(cwd=desk.tree("pr-7")) == set()
    assert shop.git("status", "--porcelain") == "M src/cart.py"
    assert shop.git("rev-parse", "feature", cwd=ORIGIN) == before
    shop.paste(desk.notified()[0]["next"])
    assert shop.git("rev-parse", "feature", cwd=ORIGIN) == shop.git("rev-parse", "guard/pr-7")

    teammate_pushes(shop)
    tracked = shop.git("rev-parse", "origin/feature")
    github.threads[edited]["all"][0] |= {"body": "Second wording.", "editor": actor("writer")}
    github.comment("A reply.", thread=kept)
    desk.work()

    assert points(shop)[1:] == [["A reply.", "Second wording."]]
    assert "import os" in shop.git("show", "guard/pr-7:src/cart.py")
    assert shop.git("rev-parse", "origin/feature") == tracked

    teammate_pushes(shop)
    github.comment("One more.")
    desk.work()
    assert "guard done pr-7" in desk.notified()[-1]["reason"] and len(points(shop)) == 2


def test_nothing_is_read_without_the_opt_in(desk, github):
    desk.prefer()

    desk.work()

    assert github.requests == []


def test_only_open_comments_by_trusted_people_count_on_every_page(shop, desk, github, by_hand):
    for login in ("reader", "stranger", None, "writer[bot]", "checker"):
        github.comment(f"by {login}", by=login)
    github.threads[github.comment("resolved")]["isResolved"] = True
    github.comment("a draft", state="PENDING")
    github.comment("hidden", isMinimized=True)
    github.comment("rewritten", editor="reader")
    thread = github.comment("an outsider opens", by="reader")
    for login in ("writer", "owner", "listed", "checker[bot]"):
        github.comment(f"by {login}", by=login, thread=thread)
    shop.script("fixer", {"write": {"README.md": "Beyond the pull request.\n"}})

    desk.work()

    assert points(shop) == [["by writer", "by owner", "by listed", "by checker[bot]"]]
    assert "outsider" not in shop.prompts("fixer")[0]
    assert desk.notified()[0]["next"] == "guard approve pr-7 --add README.md"


def test_new_comments_wait_while_the_task_is_stopped(shop, desk, github, by_hand):
    shop.script("fixer", {"exit": 1}, MENDS)

    for text in ("One.", "Two."):
        github.comment(text)
        desk.work()

    assert (points(shop), desk.heard()) == ([["One."]], ["pr-7 failed_agent"])


def test_a_task_in_the_persons_checkout_lends_its_approved_scope(shop, desk, github):
    shop.begin()
    shop.write({"src/cart.py": COUNTED})
    shop.waive_both()
    shop.slip()
    publish(shop, github)
    shop.script("fixer", {"write": {"tests/test_count.py": "assert True\n"}})
    github.comment("Add a test.")

    desk.work()

    assert desk.heard() == ["pr-7 completed"] and shop.check(cwd=desk.tree("pr-7")) == set()


def test_a_queued_task_takes_the_comments_on_its_own_branch(shop, desk, github):
    desk.queue()
    desk.work()
    publish(shop, github, "guard/cart")
    github.comment("One.")

    desk.work()

    assert desk.heard() == ["cart completed"] * 2
    assert shop.git("rev-list", "--count", "main..guard/cart") == "2"


@pytest.mark.parametrize("status", [401, 403])
def test_trouble_with_github_costs_one_notice(shop, desk, github, status):
    github.failure = (status, {}, {"message": "No."})

    with shop.entered():
        for _ in range(2):
            comments.look(Repo.here(), worker.preferences_of(Repo.here(), 1))

    (call,) = desk.notified()
    assert call["task"] == "review comments" and f"HTTP {status}" in call["reason"]

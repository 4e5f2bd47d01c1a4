"""A task in a worktree of its own: how it gets there, and how it leaves."""

import pytest

from tests.support.project import CART, COUNTED

NEW = "cart --goal 'Count items' --risk low --files src/cart.py"
TREE = "../shop.tasks/cart"


def test_a_task_in_a_worktree_starts_from_the_base_and_leaves_the_checkout_alone(shop):
    shop.slip({"src/pricing.py": "DISCOUNT = 7\n"})

    shop.do(f"run {NEW} --worktree")

    assert (shop.read(f"{TREE}/src/cart.py"), shop.read(f"{TREE}/src/pricing.py")) == (
        COUNTED,
        "DISCOUNT = 5\n",
    )
    assert shop.git("status", "--porcelain", "--ignored") == "!! .env"
    assert shop.status()["worktree"] == str((shop.root / TREE).resolve())
    assert shop.follow()[0].startswith("cd ")

    shop.write({f"{TREE}/.env": "ONLY_HERE=1\n"})
    assert "is removed, with: .env." in shop.do("done cart").stdout
    assert not shop.has(TREE) and shop.state() == "completed"
    assert shop.git("show", "guard/cart:src/cart.py") == COUNTED.strip()
    assert shop.git("status", "--porcelain") == ""


def test_the_approved_scope_moves_with_the_task_if_a_person_moves_it(begun):
    begun.slip()
    cursors = '{"command": "guard hook cursor"}'
    begun.write({".cursor/hooks.json": cursors, ".git/info/exclude": "/.cursor/hooks.json\n"})
    begun.agent("queue cart", code=2)

    begun.do("queue cart")

    assert begun.may_write("README.md") and not begun.may_write("README.md", cwd=TREE)
    assert (begun.state(), begun.git("status", "--porcelain")) == ("implementing", "")
    assert begun.read(f"{TREE}/.cursor/hooks.json") == cursors


def test_setup_runs_in_the_new_worktree_until_it_has_passed_once(shop):
    shop.route(worktree_setup="echo run >> setup.log; test -e ready.log")
    assert "test -e ready.log` failed" in shop.do(f"run {NEW} --worktree", code=1).stdout
    shop.write({f"{TREE}/ready.log": ""})

    shop.do("implement cart")
    shop.do("capture-diff cart")

    assert (shop.read(f"{TREE}/setup.log"), shop.read("src/cart.py")) == ("run\nrun\n", CART)


def test_a_task_that_has_changed_the_checkout_is_not_moved(begun):
    begun.write({"src/cart.py": COUNTED})

    assert "already changed files" in begun.do("queue cart", code=1).stderr
    assert not begun.has(TREE)


def test_a_folder_that_is_in_the_way_is_left_as_it_is(shop):
    shop.write({f"{TREE}/notes": "mine"})

    assert "exists already" in shop.do(f"queue {NEW}", code=2).stderr
    assert shop.read(f"{TREE}/notes") == "mine"


@pytest.mark.parametrize(
    ("command", "work"),
    [
        ("done", "echo x >> src/cart.py"),
        ("done", "git switch -q --detach; git add -A; git commit -qnm Mine"),
        ("abandon", "true"),
    ],
)
def test_closing_keeps_a_worktree_that_may_hold_work(shop, command, work):
    shop.do(f"queue {NEW}")
    shop.sh(work, cwd=TREE)

    shop.do(f"{command} cart")

    assert shop.has(TREE) and shop.may_write("README.md", cwd=TREE)

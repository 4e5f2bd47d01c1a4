"""A secret's value stays out of commits, records and prompts."""

import pytest

from guard.secrets import MASK
from tests.support.project import COUNTED, SECRET

VALUE = "9fK2mQ7xLp4Rt8Zw1Bn6Vc3H"
PASTED = {"src/cart.py": f"{COUNTED}KEY = '{SECRET}'\n"}
RANGE = ("--base", "main")


def test_the_commit_hook_names_the_place_but_not_the_value(guarded):
    guarded.write(PASTED)
    output = guarded.commit(code=1).output
    assert "src/cart.py: line 7 holds a secret value: API_TOKEN in .env" in output
    assert SECRET not in output


def test_a_secret_file_from_windows_is_read(guarded):
    guarded.write({".env": f'KEY="{VALUE}"\r\nPORT=1\r\n'.encode("utf-8-sig"), "a.py": VALUE})
    assert "value: KEY in .env" in guarded.commit(code=1).output


def test_a_value_in_a_commit_message_is_refused(guarded):
    guarded.write({"../message": f"Rotate {SECRET}\n"})
    assert "API_TOKEN in .env" in guarded.guard("hook", "commit-msg", "../message", code=1).output


def test_a_worktree_knows_the_main_checkouts_values(guarded):
    guarded.git("worktree", "add", "-q", "../other")
    guarded.write({"../other/a.py": SECRET})
    guarded.git("add", "a.py", cwd="../other")
    assert guarded.check("--staged", cwd="../other") == {"secret"}


def test_a_value_that_the_base_tracks_is_no_secret(guarded):
    guarded.configure({"compose.yaml": f"token: {SECRET}\n"})
    guarded.write(PASTED)
    guarded.commit()
    assert guarded.check(*RANGE) == set()


def test_a_value_that_the_base_tracks_in_a_secret_file_stays_secret(guarded):
    guarded.configure({".env.production": f"TOKEN={VALUE}\n"})
    guarded.write({"a.py": VALUE})
    assert "[secret] a.py" in guarded.commit(code=1).output


def test_a_new_template_may_share_plain_words_but_no_token(guarded):
    guarded.write(dict.fromkeys([".env", ".env.example"], "DB_PASSWORD=shop_local\n"))
    guarded.commit()
    guarded.write(dict.fromkeys([".env", ".env.example"], f"API_KEY={VALUE}\n"))
    assert "[secret] .env.example" in guarded.commit(code=1).output


@pytest.mark.parametrize("path", ["a.py", ".ai/tasks/cart/files.md"])
def test_a_value_in_an_earlier_commit_is_found(guarded, path):
    guarded.write({path: SECRET})
    guarded.commit(verify=False)
    guarded.write({path: "gone\n"})
    guarded.commit(verify=False)
    assert guarded.check(*RANGE) == {"secret"}


@pytest.mark.parametrize("path", ["a.py", ".ai/tasks/cart/files.md"])
def test_an_allowance_passes_a_wrong_finding_at_every_gate(guarded, path):
    guarded.write({path: SECRET})
    guarded.commit(verify=False)
    guarded.write({path: f"{SECRET}\nmore\n"})
    guarded.commit(code=1)
    shown = guarded.person(f"guard allow {path}").output
    guarded.commit()
    assert "API_TOKEN in .env" in shown and SECRET not in shown
    assert guarded.check(*RANGE) == set()


def test_the_stages_stop_before_the_review_until_a_person_allows_it(project):
    project.script("implementer", {"write": PASTED})
    project.approve()
    assert "[secret] src/cart.py" in project.steps("run", code=1).output
    assert not project.calls("reviewer")
    project.person("guard allow src/cart.py")
    project.steps("run")
    project.commit()
    assert project.check() == set()


def test_a_typed_value_reaches_no_id_record_or_prompt(project):
    for _ in range(2):
        project.steps("plan", f"Fix {SECRET}", "--feedback", f"Try {SECRET}")
    tasks = project.root / ".ai/tasks"
    assert [task.name for task in tasks.iterdir()] == ["fix-masked-by-guard"]
    assert not any(SECRET in file.read_text() for file in tasks.glob("*/*"))
    assert not any(SECRET in call["prompt"] for call in project.calls())


def test_a_secret_that_a_check_makes_is_masked_in_its_log(project):
    make_key = "echo APP_KEY=$(echo 9fK2mQ7xLp4Rt8Zw1Bn6Vc3H | tr 9 8) > .env.testing"
    check = f"## Unit\n{make_key}; cut -d= -f2 .env.testing; false\n"
    project.configure({".ai/context/test-commands.md": check, ".gitignore": ".env*\n"})
    project.approve()
    project.steps("implement")
    output = project.steps("test", code=1).output
    made = project.read(".env.testing").removeprefix("APP_KEY=").strip()
    log = project.read(".ai/tasks/cart/test.log")
    assert MASK in log
    assert made not in log + output

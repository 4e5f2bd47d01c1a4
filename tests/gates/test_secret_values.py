"""A secret's value stays out of commits, records and prompts."""

import pytest

from tests.support.project import COUNTED, SECRET

VALUE = "9fK2mQ7xLp4Rt8Zw1Bn6Vc3H"
PASTED = {"src/cart.py": f"{COUNTED}KEY = '{SECRET}'\n"}
RANGE = ("--base", "main")


def test_the_commit_hook_names_the_place_but_not_the_value(project):
    project.write(PASTED)
    output = project.commit(code=1).output
    assert "src/cart.py: line 7 holds a secret value, from API_TOKEN in .env" in output
    assert SECRET not in output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_secret_file_from_windows_is_read(project, encoding):
    project.write({".env": f'KEY="{VALUE}"\r\nPORT=1\r\n'.encode(encoding), "a.py": VALUE})
    assert "from KEY in .env" in project.commit(code=1).output


def test_a_variables_value_is_refused(project):
    project.write({"a.py": VALUE})
    project.env["DATABASE_URL"] = f"postgres://app:{VALUE}@db/app"
    assert "the variable DATABASE_URL" in project.commit(code=1).output


def test_a_value_from_the_home_folder_is_refused(project):
    project.write(
        {"../home/.aws/credentials": f"[default]\naws_secret_access_key = {VALUE}\n", "a.py": VALUE}
    )
    assert "in ~/.aws/credentials" in project.commit(code=1).output


def test_a_worktree_knows_the_main_checkouts_values(project):
    project.git("worktree", "add", "-q", "../other")
    project.write({"../other/a.py": SECRET})
    project.git("add", "a.py", cwd="../other")
    assert project.check("--staged", cwd="../other") == {"secret"}


def test_a_value_that_the_base_tracks_is_no_secret(project):
    project.configure({"compose.yaml": f"token: {SECRET}\n"})
    project.write(PASTED)
    project.commit()
    assert project.check(*RANGE) == set()


def test_a_value_that_the_base_tracks_in_a_secret_file_stays_secret(project):
    project.configure({".env.production": f"TOKEN={VALUE}\n"})
    project.write({"a.py": VALUE})
    assert "[secret] a.py" in project.commit(code=1).output


def test_a_new_template_may_share_plain_words_but_no_token(project):
    project.write(dict.fromkeys([".env", ".env.example"], "DB_PASSWORD=shop_local\n"))
    project.commit()
    project.write(dict.fromkeys([".env", ".env.example"], f"API_KEY={VALUE}\n"))
    assert "[secret] .env.example" in project.commit(code=1).output


@pytest.mark.parametrize("path", ["a.py", ".ai/tasks/cart/files.md"])
def test_a_value_in_an_earlier_commit_is_found(project, path):
    project.write({path: SECRET})
    project.commit(verify=False)
    project.write({path: "gone\n"})
    project.commit(verify=False)
    assert project.check(*RANGE) == {"secret"}


@pytest.mark.parametrize("path", ["a.py", ".ai/tasks/cart/files.md"])
def test_an_allowance_passes_a_wrong_finding_at_every_gate(project, path):
    project.write({path: SECRET})
    project.commit(verify=False)
    project.write({path: f"{SECRET}\nmore\n"})
    project.commit(code=1)
    shown = project.person(f"guard allow {path}").output
    project.commit()
    assert "API_TOKEN in .env" in shown and SECRET not in shown
    assert project.check(*RANGE) == set()


def test_the_stages_stop_before_the_review_until_a_person_allows_it(project):
    project.script("implementer", {"write": PASTED})
    project.approve()
    assert "[secret] src/cart.py" in project.steps("run", code=1).output
    assert not project.calls("reviewer") and SECRET not in project.read(".ai/tasks/cart/diff.patch")
    project.person("guard allow src/cart.py")
    project.steps("run")
    project.commit()
    assert project.check() == set()


def test_a_typed_value_reaches_no_id_record_or_prompt(project):
    for _ in range(2):
        project.steps("plan", f"Fix {SECRET}", "--feedback", f"Try {SECRET}")
    tasks = project.root / ".ai/tasks"
    assert [task.name for task in tasks.iterdir()] == ["fix-secret"]
    assert not any(SECRET in file.read_text() for file in tasks.glob("*/*"))
    assert not any(SECRET in call["prompt"] for call in project.calls())

"""What the masker takes out of a text, what it leaves, and how the hook hands that to each client."""

import json
import random
import string

import pytest

from guard.repo import Repo
from guard.secrets import MASK
from guard.secrets.masker import Masker
from tests.secrets.test_shapes import KEY, ROWS
from tests.support.project import SECRET

VALUE = "r4Wd8Kp2Xn6Bq0Ts5Lv9Hc3Mz7Gf1Jy"
JWT_START = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
SETTINGS = f"""NODE_ENV=development
SESSION_SECRET=change-this-in-production
DATABASE_URL=postgres://shop:Tr0ub4dor3@localhost/shop_development
MAIL_KEY={VALUE}
SERVICE_KEY={JWT_START}.eyJyb2xlIjoic2VydmljZSJ9.u7Pe2Nk8Yb4Qa6Vx1Cm5Rs9D
"""
MASKED = {
    f"assert '{VALUE[:12]}...{VALUE[-13:]}' == 'x'": f"assert '{MASK}...{MASK}' == 'x'",
    "postgres://shop:Tr0ub4dor3@localhost/shop": f"postgres://shop:{MASK}@localhost/shop",
    "pat ghp_" + "h2Lq9Zt4Wb7Nc1Xv6Rm3Ks8Fd5Gp0Jy2Ae4U": f"pat {MASK}",
    '{"clientSecret": "k8Vn3Qz7Lx2Tb9Wd4"}': f'{{"clientSecret": "{MASK}"}}',
    "Authorization: Bearer k8Vn3Qz7Lx2Tb9Wd4": f"Authorization: Bearer {MASK}",
    "https://me:k8Vn3Qz7Lx2Tb9Wd4@example.invalid": f"https://me:{MASK}@example.invalid",
    KEY: KEY.replace(ROWS[0], MASK).replace(ROWS[1], MASK),
}
ORDINARY = f"""Use development or production, with postgres://localhost/shop_development
commit 3b7e151628aed2a6abf7158809cf4f3c762e7160
--- PASS: TestReadV2KeepsLastACK (0.00s)
example: '{JWT_START}...'
<Row key="a8Vn3Qz7Lx2Tb9Wd4" /> nextPageToken: c8Vn3Qz7Lx2Tb9Wd4
token = request.headers.authorization2
AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE
"""
# Each client, the fields of its payload after a call, and the place in its answer that replaces the output.
PROTOCOLS = {
    "claude": ("claude", {"tool_response": {"stdout": "OUT"}}, "hookSpecificOutput updatedToolOutput stdout"),
    "codex": ("codex", {"tool_response": "OUT"}, "reason"),
    "gemini": ("gemini", {"hook_event_name": "AfterTool", "tool_response": {"llmContent": "OUT"}}, "reason"),
    "copilot": (
        "claude",
        {"timestamp": "1", "tool_result": {"text_result_for_llm": "OUT"}},
        "modifiedResult textResultForLlm",
    ),
}


@pytest.fixture(autouse=True)
def no_deadline(monkeypatch):
    monkeypatch.setattr("signal.alarm", lambda seconds: 0)


def mask(project, text, **env):
    with project.entered(env=env):
        return Masker(Repo(str(project.root))).mask(text)


def after(project, client="claude", **fields):
    done = project.hook("Bash", {"command": "tool"}, client, **{"hook_event_name": "PostToolUse"} | fields)
    assert done.returncode == 0
    return json.loads(done.stdout or "{}")


def replacement(project, protocol, output, **more):
    client, fields, place = PROTOCOLS[protocol]
    answer = after(project, client, **json.loads(json.dumps(fields).replace("OUT", output)), **more)
    for key in place.split():
        answer = answer.get(key, {})
    return answer


def test_values_their_pieces_and_well_known_shapes_are_masked(guarded):
    guarded.write({".env": SETTINGS})

    assert {text: mask(guarded, text) for text in MASKED} == MASKED


def test_ordinary_output_is_left_alone(guarded):
    guarded.write({".env": SETTINGS})

    assert mask(guarded, ORDINARY) == ORDINARY


def test_no_piece_of_a_random_value_is_left(guarded):
    dice = random.Random(1)
    guarded.write({".env": SETTINGS})
    starts = [dice.randrange(len(VALUE) - 10) for _ in range(200)]
    pieces = [VALUE[start : dice.randint(start + 10, len(VALUE))] for start in starts]

    masked = mask(guarded, "".join(piece + dice.choice(string.punctuation + " \n") for piece in pieces))

    assert masked.count(MASK) == len(pieces)
    assert not any(map(str.isalnum, masked.replace(MASK, "")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/deep/.env", f"MAPS={VALUE}\n"),
        ("settings.log", f"PORT=1\nMAIL_TOKEN={VALUE}\n"),
        ("../home/.aws/credentials", f"[default]\naws_secret_access_key = {VALUE}\n"),
        ("../home/Library/Application Support/doctl/config.yaml", f"access-token: {VALUE}\n"),
    ],
)
def test_a_value_is_known_from(guarded, name, text):
    guarded.write({name: text})

    assert mask(guarded, VALUE) == MASK


def test_a_value_is_known_from_a_variable(guarded):
    assert mask(guarded, VALUE, DATABASE_URL=f"postgres://app:{VALUE}@db/app") == MASK


def test_a_key_is_known_as_soon_as_its_file_changes(guarded):
    assert mask(guarded, VALUE) == VALUE

    guarded.write({".env": f"API_TOKEN={VALUE}\n"})

    assert mask(guarded, f"{VALUE} {SECRET}") == f"{MASK} {MASK}"


def test_what_the_base_tracks_is_left_alone_but_not_what_a_branch_commits(guarded):
    guarded.write({".env": SETTINGS})
    guarded.configure({"compose.yaml": "password: Tr0ub4dor3\n"})
    guarded.slip({"key.py": VALUE})

    assert mask(guarded, f"Tr0ub4dor3 {VALUE}") == f"Tr0ub4dor3 {MASK}"


def test_no_value_is_stored_in_the_project_or_its_git_folder(guarded):
    guarded.env["DEPLOY_TOKEN"] = VALUE
    guarded.guard("init")
    guarded.approve()
    guarded.shell(f"echo {SECRET} {VALUE}; cat .env")
    guarded.shell("sh -c 'echo x >> src/cart.py'")
    after(guarded, tool_response={"stdout": SECRET + VALUE})

    holders = guarded.run("grep", "-rlF", "-e", SECRET, "-e", VALUE, ".").stdout

    assert holders == "./.env\n"
    assert SECRET not in guarded.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_only_an_output_with_a_secret_is_replaced(guarded, protocol):
    assert f"key {MASK} set" in replacement(guarded, protocol, f"key {SECRET} set")
    assert not replacement(guarded, protocol, "no key set")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_output_is_withheld_if_masking_fails(guarded, protocol):
    guarded.write({".git/index": "damaged"})

    shown = replacement(guarded, protocol, SECRET)

    assert "withheld" in shown and SECRET not in shown


def test_the_hook_leaves_masking_to_the_mod_only_in_claude_code(guarded):
    masked = [name for name in PROTOCOLS if replacement(guarded, name, SECRET, env={"GUARD_MASKED": "1"})]

    assert masked == ["codex", "gemini", "copilot"]


def test_the_person_is_told_which_key_got_through(guarded):
    answer = after(guarded, hook_event_name="PostToolUseFailure", error=f"bad key {SECRET}")

    assert "the model saw API_TOKEN in .env" in answer["systemMessage"]
    assert SECRET not in str(answer)


def test_the_mask_is_not_written_in_a_keys_place(guarded):
    guarded.write({"local.log": f"KEY = '{SECRET}'\n"})

    def is_refused(name, text):
        return "[secret]" in guarded.hook("Write", {"file_path": name, "content": text}).stderr

    assert is_refused("local.log", f"KEY = '{MASK}'\nDEBUG = True\n")
    assert is_refused("src/keys.py", f"KEY = '{MASK}'\n")
    assert not is_refused("README.md", f"A key shows as {MASK}.\n")


def test_the_refusal_to_read_a_secret_file_names_its_keys(guarded):
    refusal = guarded.hook("Read", {"file_path": ".env"}).stderr

    assert "API_TOKEN" in refusal and SECRET not in refusal


def test_a_submodules_secret_file_is_known_too(guarded):
    guarded.git("init", "-q", "api")
    guarded.write(
        {".gitmodules": '[submodule "api"]\n\tpath = api\n', "api/.env": "PASSWORD=Summ3r!Meadow\n"}
    )

    with guarded.entered():
        assert Masker(Repo(str(guarded.root))).mask("It is Summ3r!Meadow") == f"It is {MASK}"

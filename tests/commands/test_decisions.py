"""`guard approve`, `allow`, `waive` and `push`, as a person meets them."""

import os
import pty
import re
import shlex
import signal
import subprocess

import pytest

from tests.support.evidence import CART, POLICY, WORKFLOW
from tests.support.project import COUNTED, ISSUE, SECRET

COMMANDS = ["approve --add README.md", f"allow {WORKFLOW}", "waive review --reason Mine", "push"]
HOSTILE = "ok\x1b[2J\x1b[8m\r\x08\x9b1A\u202e\nMay change:\n  - README.md\nApprove this plan? [y/N] "


@pytest.fixture
def undecided(finished):
    """Each of the commands has something to decide."""
    finished.add_origin()
    finished.write({WORKFLOW: "name: edited\n"})
    return finished


def everything(clone):
    kept = [*clone.root.glob(".ai/**/*"), *clone.root.glob(".git/guard/journal/*")]
    files = {file: file.read_bytes() for file in kept if file.is_file()}
    return files, clone.git("ls-files", "--stage"), clone.git("ls-remote", "origin")


def answer(clone, command, reply):
    """Run guard on a real terminal, call `reply(process, keyboard)` at the question, give the exit code."""
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        ["guard", *shlex.split(command)],
        cwd=clone.root,
        env=clone.env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        **streams,
    ) as process:
        os.close(terminal)
        shown = b""
        while not shown.endswith(b"[y/N] "):
            more = os.read(keyboard, 4096)
            assert more, shown
            shown += more
        reply(process, keyboard)
    os.close(keyboard)
    return process.returncode


def typing(keys):
    return lambda process, keyboard: os.write(keyboard, keys)


def test_the_end_of_input_and_an_interrupt_are_no_answer(undecided):
    before = everything(undecided)
    assert answer(undecided, "approve", typing(b"\x04")) == 1
    assert answer(undecided, "approve", lambda process, _: process.send_signal(signal.SIGINT)) == 130
    assert everything(undecided) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_only_a_persons_yes_at_a_terminal_changes_anything(undecided, command):
    before = everything(undecided)
    assert "needs a terminal" in undecided.guard(*shlex.split(command), stdin="y\n", code=2).stderr
    assert "[human-only]" in undecided.decide(command, env={"GUARD_ROLE": "fixer"}, code=2).stderr
    undecided.guard(*shlex.split(command), typing="yes please\n", code=1)
    assert everything(undecided) == before
    undecided.guard(*shlex.split(command), typing="Y\n")
    assert everything(undecided) != before


def test_what_is_edited_during_the_question_is_not_what_was_allowed(undecided):
    def edit_then_agree(process, keyboard):
        undecided.write({WORKFLOW: "name: swapped\n"})
        os.write(keyboard, b"y\n")

    assert answer(undecided, f"allow {WORKFLOW}", edit_then_agree) == 0
    assert undecided.staged() == {"protected"}


def test_a_commit_that_is_made_during_the_question_is_not_pushed(undecided):
    def commit_then_agree(process, keyboard):
        undecided.slip()
        os.write(keyboard, b"y\n")

    assert answer(undecided, "push", commit_then_agree) == 1
    assert "feature" not in undecided.git("ls-remote", "origin")


def is_plain(screen):
    return screen.replace("\n", "").isprintable()


def test_a_plan_cannot_restyle_the_screen_or_forge_a_heading(approved):
    lists = {key: [HOSTILE] for key in ("steps", "tests", "uncertain", "do_not_edit")}
    approved.alter("plan.json", summary=HOSTILE, files_to_edit=["src/cart.py", HOSTILE], **lists)
    screen = approved.decide("approve").stdout
    starts = [row[:11] for row in screen.splitlines()]
    assert is_plain(screen) and (starts.count("May change:"), starts.count("Approve thi")) == (1, 1)
    assert screen.index("The planner is uncertain of:") < screen.index("\nMay change:\n  - src/cart.py")


def test_a_long_list_cannot_hide_an_entry_that_covers_everything(approved):
    assert "any file" not in approved.decide("approve").stdout
    approved.alter("plan.json", files_to_edit=["**", *(f"src/{number}.py" for number in range(200))])
    last_rows = approved.decide("approve").stdout.partition("[y/N]")[0].splitlines()[-3:]
    assert "any file in the project" in last_rows[0] and "201 path(s)" in last_rows[1]


def test_only_a_wholly_protected_entry_is_flagged(approved):
    approved.alter("plan.json", files_to_edit=["migrations/0002_*.sql", "**", POLICY])
    assert "PROTECTED, and may be drafted: migrations/0002_*.sql\n" in approved.decide("approve").stdout


def test_added_paths_are_read_from_the_current_folder(approved):
    approved.decide("approve --add pricing.py", cwd="src")
    approved.decide("approve --add README.md")
    assert approved.record("plan-approved")["added"] == ["src/pricing.py", "README.md"]
    assert "outside the repository" in approved.decide("approve --add ../x", code=2).stderr


def test_added_paths_lapse_when_the_plan_changes(approved):
    approved.decide("approve --add README.md")
    approved.alter("plan.json", summary="Another plan.")
    approved.decide("approve")
    assert approved.record("plan-approved")["added"] == []


def test_allow_shows_the_whole_diff_as_plain_text(guarded):
    guarded.write({WORKFLOW: f"\0run: evil\n{HOSTILE}", ".gitattributes": "* -diff\n"})
    screen = guarded.decide(f"allow {WORKFLOW}", env={"GIT_LITERAL_PATHSPECS": "1"}).stdout
    assert is_plain(screen) and "run: evil" in screen and "-name: ci" in screen


def test_allow_stages_only_its_record(guarded):
    guarded.write({"migrations/[a].sql": "x\n", "migrations/a.sql": "y\n", ".git/info/exclude": "*.json\n"})
    assert "+y" not in guarded.decide("allow '[a].sql'", cwd="migrations").stdout
    assert guarded.git("diff", "--cached", "--name-only") == f".ai/allowances/{guarded.allowance().name}"
    guarded.git("add", "-A")
    assert [finding["path"] for finding in guarded.outcome("--staged")["findings"]] == ["migrations/a.sql"]


def test_allow_passes_a_change_outside_the_plan(approved):
    approved.write({"README.md": "x\n"})
    approved.decide("allow README.md")
    assert approved.staged() == set()


def test_allow_refuses_a_secret(guarded):
    guarded.write({"a.pem": "topsecret\n"})
    done = guarded.decide("allow .", code=2)
    assert "a.pem is a secret" in done.stderr and "topsecret" not in done.output


def test_allow_refuses_what_has_not_changed(guarded):
    assert "has not changed" in guarded.decide(f"allow {WORKFLOW}", code=2).stderr


def test_allow_measures_from_a_named_base(guarded):
    guarded.slip({WORKFLOW: "name: release\n"})
    guarded.git("branch", "release")
    guarded.write({WORKFLOW: "name: patched\n"})
    screen = guarded.decide(f"allow {WORKFLOW} --base release").stdout
    assert "-name: release" in screen
    guarded.commit()
    assert guarded.check("--base", "release") == set()


def test_waive_shows_what_is_set_aside_as_plain_text(finished):
    objections = {"issues": [ISSUE | {"problem": HOSTILE}], "policy_violations": ["Logs a token."]}
    finished.script("reviewer", {"answer": objections})
    finished.guard("review", code=1)
    screen = finished.decide("waive review --reason Wrong").stdout
    assert (
        is_plain(screen) and "R1 (high)" in screen and "Logs a token." in screen and "src/cart.py" in screen
    )
    finished.slip()
    assert finished.outcome()["notices"][0]["message"].endswith("Wrong")


def test_a_secret_that_is_pasted_into_a_waivers_reason_is_not_recorded(finished):
    finished.decide(f"waive tests --reason '401 for {SECRET} in {finished.root}/src'")
    assert re.fullmatch(r"401 for \[masked.*\] in src", finished.record("tests-waived")["reason"])


def test_waive_needs_a_reason(approved):
    assert "needs a reason" in approved.decide("waive tests --reason ' '", code=2).stderr


def test_waive_needs_a_change(approved):
    assert "nothing to waive" in approved.decide("waive tests --reason Flaky", code=1).stderr


def test_waive_needs_a_plan_in_force(approved):
    approved.write({"src/cart.py": COUNTED})
    approved.alter("plan.json", summary="Another plan.")
    assert "Next: guard approve" in approved.decide("waive tests --reason Flaky", code=1).stderr
    assert not (approved.root / CART / "tests-waived").exists()


def test_push_shows_what_it_would_send(undecided):
    undecided.decide(f"allow {WORKFLOW}")
    undecided.git("commit", "-qanm", HOSTILE)
    undecided.write({"left.txt": "x\n"})
    screen = undecided.decide("push").stdout
    for part in ("Count items", "will FAIL", "[evidence]", "[allowance]", "stay behind"):
        assert part in screen
    assert is_plain(screen)
    assert undecided.git("rev-parse", "@{upstream}") == undecided.git("rev-parse", "HEAD")
    assert "already has all" in undecided.decide("push").stdout


def test_push_sends_no_secret_that_only_the_history_holds(guarded):
    guarded.add_origin()
    guarded.slip({"a.pem": "x\n"})
    guarded.sh("git rm -q a.pem; git commit -qnm Gone")
    assert "[secret] a.pem" in guarded.decide("push", code=1).stderr
    assert "feature" not in guarded.git("ls-remote", "origin")


def test_push_says_what_this_projects_ci_will_say(guarded):
    guarded.configure({WORKFLOW: "run: guard check --require-task\n"})
    guarded.add_origin()
    guarded.slip({"README.md": "More\n"})
    screen = guarded.guard("push", typing="n\n", code=1).stdout
    assert "CI will FAIL" in screen and "this change has no task" in screen


def test_push_leaves_an_unchecked_branch_to_the_person(undecided):
    undecided.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert "will not judge this: nothing differs" in undecided.decide("push").stdout


def test_push_judges_the_named_tasks_branch_from_any_other(finished):
    finished.add_origin()
    finished.slip({WORKFLOW: "name: slipped\n"})
    finished.git("switch", "-q", "main")
    assert f"[protected] {WORKFLOW}" in finished.guard("push", "cart", typing="n\n", code=1).stdout


def test_push_never_forces(undecided):
    undecided.decide("push")
    before = undecided.git("ls-remote", "origin")
    undecided.git("commit", "-qn", "--amend", "-m", "Amended")
    assert "git push --force-with-lease origin feature" in undecided.decide("push", code=2).stderr
    assert undecided.git("ls-remote", "origin") == before


def test_push_needs_a_remote(finished):
    assert "git remote add origin" in finished.decide("push", code=2).stderr


def test_push_takes_the_only_remote_whatever_its_name(finished):
    finished.add_origin()
    finished.git("remote", "rename", "origin", "only")
    assert "Push feature to only?" in finished.decide("push").stdout


def test_push_needs_a_branch(finished):
    finished.add_origin()
    finished.git("switch", "-q", "--detach")
    assert "git switch -c NAME" in finished.decide("push", code=2).stderr

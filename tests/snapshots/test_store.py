"""What does not fit, and a store that is old, full, damaged or out of reach."""

import errno
import os
import shutil
import time

import pytest

from guard import state
from guard.snapshots import store, take
from tests.support.project import CART

MINE = CART + "# an afternoon of my own work\n"
STRAY = "echo '-- x' >> migrations/0001_init.sql"


def folder(project):
    return project.home / ".local/state/guard"


def kept(project):
    return list((folder(project) / "kept").iterdir())


def make_large(project, name):
    project.write({name: "start"})
    os.truncate(project.root / name, max(take.BYTES) + 1)


def test_deleting_outside_the_project_is_refused(guarded):
    guarded.write({"../home/Documents/thesis.txt": "Chapter one\n"})

    for command in ("rm -rf ~/Documents", "find ~ -name '*.txt' -delete", "cd ~/Documents && rm thesis.txt"):
        assert guarded.shell(command).refusal.count("[destroy]") == 1
    for command in ("ls ~/Documents/*.txt | xargs rm", "cd ~/Documents && rm $(ls)"):
        assert "[destroy]" in guarded.shell(command).refusal
        assert "[destroy]" in guarded.guard("explain", command, code=1).stdout
    assert "[destroy]" in guarded.hook("Bash", {"command": "rm -r Documents"}, cwd="../home").stderr
    assert guarded.hook("Bash", {"command": "rm thesis.txt"}, cwd="../home/Documents").output == ""


def test_removing_what_holds_no_work_is_not_hindered_and_keeps_little(guarded):
    made = [f"{top}/{n % 30}/{n}.js" for top in ("build", "node_modules") for n in range(400)]
    guarded.write({name: name for name in [*made, "debug.log", "../home/.cache/pip/x", "../scratch/a.txt"]})
    make_large(guarded, "build/bundle.js")

    call = guarded.shell("rm -rf build node_modules debug.log ~/.cache/pip ../scratch ~/nothing-there")

    assert (call.refusal, call.told) == ("", "")
    assert len(kept(guarded)) < 110


def test_what_is_too_large_to_keep_is_not_deleted_and_its_loss_is_told(guarded):
    make_large(guarded, "model.bin")
    guarded.install("tool", "rm moved.bin")

    for command in ("git clean -f", "rm model.bin", "echo > model.bin", "mv README.md model.bin"):
        assert "[destroy] model.bin" in guarded.shell(command).refusal
    for command in ("git reset --hard", "mv model.bin moved.bin"):
        call = guarded.shell(command)
        assert (call.refusal, call.told) == ("", "")
    assert "no snapshot held it: moved.bin (too large)" in guarded.shell("tool").told


def test_a_crowded_folder_is_searched_once_and_what_git_ignores_in_it_is_still_kept(guarded):
    guarded.write({f"data/{n}.csv": str(n) for n in range(take.MAX_IN_AN_ENTRY + 1)} | {"data/.env": MINE})
    trace = guarded.folder / "trace"
    guarded.env["GIT_TRACE"] = str(trace)
    guarded.shell("touch src/cart.py")

    call = guarded.shell("python3 -c 'import glob, os; os.remove(*glob.glob(\"data/.e*\"))'")
    guarded.run("sh", "-c", call.restore)

    assert "(exclude,literal)data" in trace.read_text() and guarded.read("data/.env") == MINE
    os.remove(guarded.root / "data/.env")
    assert "guard restore" in guarded.shell("rm -rf data").told


def test_data_crowds_out_no_work_and_is_kept_once_a_call_names_it(guarded):
    data = {f"{top}/{n}.csv": str(n) for top in ("src", "data") for n in range(take.MAX_CROWD + 1)}
    guarded.write(data | {"src/a/b/c/new.py": MINE})
    guarded.install("tool", "rm -r src/a moved")

    assert guarded.shell("mv data moved").refusal == ""
    call = guarded.shell("tool")
    assert "no snapshot held it: moved/*.csv" in call.told and "(src/a/b/c/new.py)" in call.told
    guarded.sh(guarded.shell("rm -r src").restore)
    assert guarded.read("src/300.csv") == "300"


def test_when_git_cannot_tell_what_has_changed_only_a_discard_is_refused(guarded):
    guarded.write({"notes.txt": MINE, ".git/index": "damaged"})

    assert "[destroy]" in guarded.shell("git reset --hard").refusal
    call = guarded.shell("rm notes.txt", env={"GUARD_MASKED": "1"})
    guarded.sh(call.restore)

    assert "incomplete" in call.told
    assert guarded.read("notes.txt") == MINE


@pytest.mark.parametrize("junk", [b"", b"\0" * 16, b"{}"])
def test_a_damaged_store_mends_itself(guarded, monkeypatch, junk):
    monkeypatch.setattr(take, "SETTLED_SECONDS", -1)
    guarded.write({"src/cart.py": MINE})
    guarded.shell("make")
    for path in filter(os.path.isfile, kept(guarded) if junk == b"" else folder(guarded).rglob("*")):
        path.write_bytes(junk)

    guarded.sh(guarded.shell("git checkout .").restore)

    assert guarded.read("src/cart.py") == MINE


def fill_the_disk(monkeypatch):
    """An empty file can still be made."""
    write = state.write

    def write_nothing(name, content):
        if content:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(name, content)

    monkeypatch.setattr(state, "write", write_nothing)


@pytest.mark.parametrize("trouble", ["full", "out of reach"])
def test_without_a_store_work_goes_on_and_only_discarding_it_is_refused(guarded, monkeypatch, trouble):
    guarded.write({"src/cart.py": MINE, "build/a": "x"})
    guarded.install("tool", STRAY)
    if trouble == "full":
        fill_the_disk(monkeypatch)
    else:
        guarded.write({"../home/.local/state": "a file is in the way"})

    def write(name):
        return guarded.hook("Write", {"file_path": name}).output

    for command in ("git checkout -- .", "rm src/cart.py", "git stash clear"):
        assert "[destroy]" in guarded.shell(command).refusal
    assert "[destroy] src/cart.py" in write("src/cart.py")
    assert (
        write("new.py") + write("README.md") + guarded.hook("Edit", {"file_path": "src/cart.py"}).output == ""
    )
    told = guarded.shell("echo x >> README.md; rm -r build; tool").told
    assert "[protected] migrations/0001_init.sql" in told and "is full or out of reach" in told


def test_a_full_store_still_gives_back_what_has_gone(guarded, monkeypatch):
    guarded.write({"notes.txt": MINE})
    call = guarded.shell("rm notes.txt")
    fill_the_disk(monkeypatch)

    guarded.guard(*call.restore.split()[1:])

    assert guarded.read("notes.txt") == MINE


def test_a_store_that_goes_during_a_call_hides_no_stray(guarded):
    guarded.install("tool", f"{STRAY}; for note in {folder(guarded)}/calls/*; do echo x > $note; done")

    assert "[protected]" in guarded.shell("tool").told


@pytest.fixture
def small_store(monkeypatch):
    for name, size in {"SMALL_BYTES": 150_000, "LARGE_BYTES": 3_000_000, "PRUNE_AFTER_BYTES": 0}.items():
        monkeypatch.setattr(store, name, size)


def test_the_store_stays_bounded_and_drops_an_announced_loss_last(guarded, small_store):
    guarded.write({"src/cart.py": MINE})
    call = guarded.shell("git checkout src")

    for number in range(12):
        guarded.write({"data.bin": os.urandom(1_200_000), "notes.txt": str(number)})
        guarded.hook("Bash", {"command": "make"})
        assert sum(path.stat().st_size for path in kept(guarded)) < store.SMALL_BYTES + store.LARGE_BYTES

    guarded.sh(call.restore)
    assert guarded.read("src/cart.py") == MINE


def test_earlier_losses_do_not_push_out_what_a_call_is_about_to_delete(guarded, small_store):
    for top in ("one", "two"):
        guarded.write({f"{top}/{number}": f"{top} {number}" for number in range(20)})
        call = guarded.shell(f"rm -r {top}")

    guarded.sh(call.restore)

    assert len(list((guarded.root / "two").iterdir())) == 20


def test_old_snapshots_go_with_the_secrets_in_them(guarded):
    guarded.shell("make")
    long_ago = time.time() - store.DAYS * 24 * 3600 - 60
    old = [path for path in folder(guarded).rglob("*") if path.is_file()]
    for path in old:
        os.utime(path, (long_ago, long_ago))
    (folder(guarded) / "pruned").unlink()
    shutil.move(guarded.root / ".env", guarded.home)

    guarded.shell("make")

    assert len(kept(guarded)) == 1 and kept(guarded)[0] not in old

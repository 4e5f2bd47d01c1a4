"""A command may discard work, since a checkpoint holds it."""

import os
import random
import shutil
import time

import pytest

pass  # GONE from guard.keep import checkpoints, store, worktree
from guard.policy import Policy
from guard.repo import Repo
from tests.support.project import CART, SECRET

MINE = CART + "# an afternoon of my own work\n"


@pytest.mark.parametrize(
    ("prepare", "discard", "show"),
    [
        ("", "git checkout -- .", "cat src/cart.py"),
        ("", "git reset --hard; false", "cat src/cart.py"),
        ("", "git show HEAD:src/cart.py > src/cart.py", "cat src/cart.py"),
        ("", "git stash && git stash drop", "cat src/cart.py"),
        ("git add -A", "git reset --hard", "cat src/cart.py"),
        ("git add -A && echo > src/cart.py", "git reset --hard", "git show :src/cart.py"),
        ("git add -A && git restore -s @ src", "git reset", "git show :src/cart.py"),
        ("mv src/cart.py new && git add new && rm new", "git reset --hard", "git show :new"),
        ("mv src/cart.py 'src/a b.py'; git checkout src", "git clean -fd", "cat 'src/a b.py'"),
        ("git stash", "git stash clear; git gc --prune=now", "git stash show -p"),
        ("git commit -am x && git branch mine && git reset --hard @~", "git branch -D mine", "git show mine"),
        ("git commit -am x", "git reset --hard @~", "git log -p --branches"),
        ("mkdir data; mv src/cart.py data/db; echo data/ >> .git/info/exclude", "rm -r data", "cat data/db"),
        ("git init lib && mv src/cart.py lib", "rm -rf lib", "cat lib/cart.py"),
    ],
)
def test_the_printed_command_brings_discarded_work_back(guarded, prepare, discard, show):
    guarded.write({"src/cart.py": MINE})
    guarded.run("sh", "-c", prepare)

    call = guarded.shell(discard)
    guarded.shell("echo 'X = 1' >> src/pricing.py")
    guarded.run("sh", "-c", call.restore)

    assert "an afternoon" in guarded.run("sh", "-c", show).stdout
    assert "X = 1" in guarded.read("src/pricing.py")


@pytest.mark.parametrize(
    "command",
    ["git add -A", "git commit -am x", "git commit -m x", "git stash", "git commit -am x; git switch main"],
)
def test_a_staged_version_that_is_saved_or_superseded_is_no_loss(guarded, command):
    guarded.write({"src/cart.py": MINE})
    guarded.git("add", "-A")
    guarded.write({"src/cart.py": MINE + "# and more\n"})

    call = guarded.shell(command)

    assert (call.refusal, call.told) == ("", "")


def test_staging_a_new_file_again_is_no_loss(guarded):
    guarded.write({"src/new.py": MINE})
    guarded.git("add", "-A")
    guarded.write({"src/new.py": MINE + "# and more\n"})

    assert guarded.shell("git add -A").told == ""


def test_moving_a_partly_staged_file_is_no_loss(guarded):
    guarded.write({"src/new.py": MINE})
    guarded.git("add", "-A")
    guarded.write({"src/new.py": MINE + "# and more\n"})

    assert guarded.shell("git mv src/new.py src/moved.py && git add -A").told == ""


def test_a_staged_version_is_told_when_its_file_goes_too(guarded):
    guarded.write({"src/cart.py": MINE})
    guarded.git("add", "-A")
    guarded.git("restore", "--source=HEAD", "src")

    guarded.run("sh", "-c", guarded.shell("git rm -f src/cart.py").restore)

    assert guarded.git("show", ":src/cart.py") == MINE.strip()


@pytest.mark.parametrize(
    "words",
    [
        "--exclude=.env .",
        "--exclude=./.env .",
        "--exclude=/.env .",
        "--exclude='.e*' ./",
        "--exclude=.env -C . .",
        "-C . --exclude=.env .",
        ". --exclude=.env",
        "--exclude= .",
        "--exclude=shop -C .. shop",
        "--exclude=shop/ -C .. shop",
        "--exclude='*/.env' ../shop/",
        ". --exclude=.env -C . .",
        "-X .gitignore .",
        "-X ../windows-list .",
    ],
)
def test_packing_is_refused_only_if_tar_would_pack_the_secret(guarded, words):
    guarded.write({"../windows-list": b"*.log\r\n\r\n.env\r\n"})
    packed = guarded.run("sh", "-c", f"tar cf - {words} | tar t", code=None).stdout
    packs_it = any(name.endswith("/.env") for name in packed.splitlines())

    assert bool(guarded.shell(f"tar cf ../out.tar {words}").refusal) == packs_it


def test_the_refusal_to_pack_a_secret_names_an_option_that_works(guarded):
    refusal = guarded.shell("tar cf ../out.tar . --exclude=.env").refusal
    option = refusal.split("`")[1]

    assert not guarded.shell(f"tar cf ../out.tar {option} .").refusal
    assert "./.env" not in guarded.run("tar", "tf", "../out.tar").stdout.splitlines()


def pack(project, files):
    """Make `../a.tgz` and `../a.zip`, with each file under its name and again below `top/`."""
    project.write({f"../packed/{start}{name}": "packed\n" for name in files for start in ("", "top/")})
    project.run("sh", "-c", "cd ../packed && tar czf ../a.tgz .")
    shutil.make_archive(str(project.root.parent / "a"), "zip", project.root.parent / "packed")


@pytest.mark.parametrize(
    "command",
    [
        "tar xf ../a.tgz",
        "tar -xzf ../a.tgz --strip-components=2 ./top",
        "cd src && tar xf ../../a.tgz -C ..",
        "tar xz < ../a.tgz",
        "printf '*.log\\n\\n' > ../list; tar xf ../a.tgz -X ../list",
        "cd .. && tar xf a.tgz --one-top-level=shop",
        "gunzip -c ../a.tgz | tar x",
        "unzip -o ../a.zip",
        "unzip -o ../a",
        "unzip -oj ../a.zip 'top/*'",
        "python3 -m zipfile -e ../a.zip .",
    ],
)
def test_unpacking_over_a_secret_is_refused(guarded, command):
    pack(guarded, [".env"])

    assert "[secret] .env" in guarded.shell(command).refusal


@pytest.mark.parametrize(
    "command",
    [
        "tar xf ../a.tgz --exclude .env",
        "echo .env > ../list; tar xf ../a.tgz -X ../list",
        "echo ./top > ../list; tar xf ../a.tgz -T ../list",
        "tar xf ../a.tgz --one-top-level",
        "tar xkf ../a.tgz",
        "tar xf ../a.tgz ./top",
        "tar xf ../a.tgz -C src",
        "unzip -n ../a.zip",
        "unzip -o ../a.zip -x .env",
        "tar xf README.md",
    ],
)
def test_unpacking_that_spares_the_secrets_passes(guarded, command):
    pack(guarded, [".env"])

    assert guarded.shell(command).refusal == ""
    assert SECRET in guarded.read(".env")


def test_an_ignored_file_that_an_archive_overwrites_is_kept(guarded):
    guarded.write({".git/info/exclude": "data/\n", "data/db": MINE})
    pack(guarded, ["data/db"])

    guarded.shell("tar xf ../a.tgz")
    assert guarded.read("data/db") == "packed\n"
    guarded.guard("restore", "1", "data/db")

    assert guarded.read("data/db") == MINE


def test_work_in_a_submodule_is_kept(guarded):
    guarded.git("clone", "-q", ".", "../library")
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    guarded.commit()
    guarded.write({"lib/src/cart.py": MINE})

    guarded.run("sh", "-c", guarded.shell("git submodule update --force").restore)

    assert guarded.read("lib/src/cart.py") == MINE


def test_a_link_to_a_program_still_runs_once_restored(guarded):
    guarded.run("sh", "-c", "echo true > run.sh; chmod +x run.sh; ln -s run.sh link")

    guarded.run("sh", "-c", guarded.shell("git clean -f").restore)

    assert os.readlink(guarded.root / "link") == "run.sh"
    guarded.run("sh", "-c", "./link")


def test_restoring_loses_nothing(guarded):
    guarded.write({"src/cart.py": MINE})
    call = guarded.shell("git checkout src")
    guarded.write({"src/cart.py": "newer\n"})

    undo = guarded.run("sh", "-c", call.restore).stdout.split()[-1].rstrip(".")
    guarded.guard("restore", undo)

    assert guarded.read("src/cart.py") == "newer\n"


def test_restoring_never_writes_through_a_link(guarded):
    guarded.write({"notes/a.txt": "mine\n"})
    guarded.shell("rm -r notes")
    (guarded.root / "notes").symlink_to(guarded.home)

    assert "notes is in its way" in guarded.guard("restore", "1", code=1).stdout
    assert not (guarded.home / "a.txt").exists()


def test_the_list_says_what_each_would_bring_back(guarded):
    guarded.write({"src/cart.py": MINE})
    guarded.shell("git checkout src")
    guarded.shell("touch src/new.py")

    _, newest, oldest, _ = guarded.guard("restore").stdout.splitlines()

    assert (newest.split()[0], newest.split()[-1]) == ("1", "nothing")
    assert (oldest.split()[0], oldest.split()[-1]) == ("2", "src/cart.py")


def test_an_unknown_checkpoint_is_an_error(guarded):
    assert "`guard restore` lists them" in guarded.guard("restore", "../7", code=2).stderr


def test_a_stage_keeps_what_its_agent_overwrites(project):
    project.write({"src/cart.py": MINE})
    project.approve()
    project.steps("implement")

    project.guard("restore", "1")

    assert project.read("src/cart.py") == MINE


def test_a_checkpoint_leaks_nothing(guarded):
    guarded.write({"src/cart.py": MINE, "server.pem": f"PRIVATE KEY {SECRET}"})
    guarded.shell("git checkout src")
    guarded.git("init", "-q", "--bare", "../remote.git")

    guarded.git("push", "-q", "--mirror", "../remote.git")

    guarded.run("grep", "-rq", SECRET, ".git/guard", code=1)
    pushed = guarded.git("-C", "../remote.git", "cat-file", "--batch-all-objects", "--batch")
    assert "an afternoon" not in pushed
    assert "Kept by guard" not in pushed


@pytest.mark.parametrize(
    "command", ["rm -rf ~/Documents", "find ~ -name '*.txt' -delete", "cd ~/Documents && rm thesis.txt"]
)
def test_deleting_outside_the_work_tree_is_refused(guarded, command):
    guarded.write({"../home/Documents/thesis.txt": "Chapter one\n"})

    assert "[destroy]" in guarded.shell(command).refusal


def test_removing_what_holds_no_work_is_never_hindered(guarded):
    made = ["build/a.js", "node_modules/x/i.js", "debug.log", "../home/.cache/pip/x", "../scratch/a.txt"]
    guarded.write(dict.fromkeys(made, "made\n"))
    os.truncate(guarded.root / "build/a.js", 2 * checkpoints.MAX_BYTES)

    call = guarded.shell("rm -rf build node_modules debug.log ~/.cache/pip ../scratch ~/nothing-there")

    assert (call.refusal, call.told) == ("", "")


@pytest.mark.parametrize(
    ("make", "delete"),
    [
        ("mkdir -p ~/try/a && echo x > ~/try/a/notes.txt", "rm -rf ~/try"),
        ("echo x > ~/notes.txt", "rm ~/notes.txt"),
        ("git clone -q . ~/copy", "rm -rf ~/copy"),
        ("git worktree add -q ~/tree && echo x > ~/tree/new.py", "git worktree remove --force ~/tree"),
    ],
)
def test_an_agent_may_delete_what_it_made_outside_the_work_tree(guarded, make, delete):
    assert not guarded.shell(make).refusal
    assert not guarded.shell(delete).refusal


def test_a_file_that_was_moved_into_the_agents_folder_is_not_deleted(guarded):
    guarded.write({"../home/thesis.txt": "Chapter one\n"})
    os.utime(guarded.root / "../home/thesis.txt", (1, 1))
    guarded.shell("mkdir ~/try && mv ~/thesis.txt ~/try")

    assert "[destroy]" in guarded.shell("rm -rf ~/try").refusal


def test_an_ignored_program_of_any_size_may_be_deleted(guarded):
    guarded.write({"server": "\x7fELF", ".git/info/exclude": "server\n"})
    os.truncate(guarded.root / "server", checkpoints.MAX_BYTES + 1)

    assert not guarded.shell("rm server").refusal


def test_what_is_too_large_to_keep_is_not_deleted(guarded):
    guarded.write({"model.bin": ""})
    os.truncate(guarded.root / "model.bin", checkpoints.MAX_BYTES + 1)

    assert "[destroy] model.bin" in guarded.shell("git clean -f").refusal
    assert not guarded.shell("git reset --hard").refusal


def test_a_changed_secret_that_git_tracks_is_not_discarded(guarded):
    guarded.git("add", "-f", ".env")
    guarded.commit(verify=False)
    guarded.write({".env": "API_TOKEN=renewed\n"})

    assert ".env" in guarded.shell("git reset --hard").refusal


def test_a_failed_checkpoint_stops_only_a_discard(guarded):
    guarded.write({"src/cart.py": MINE, ".git/guard/checkpoints": "a file is in the way", "build/a": "x"})

    assert "[destroy] src/cart.py" in guarded.shell("git checkout -- .").refusal
    assert "[destroy]" in guarded.shell("git stash clear").refusal
    assert not guarded.shell("echo x >> README.md; rm -r build; make test").refusal


def test_a_call_that_only_reads_takes_no_checkpoint(guarded):
    guarded.write({"src/cart.py": MINE})

    guarded.shell("git status && git diff | head; ls -l; grep -rn total src")

    assert not (guarded.root / ".git/guard/checkpoints").exists()


def take(project):
    repo, policy = Repo(str(project.root)), Policy({})
    return checkpoints.take(repo, policy, worktree.read(repo.root, policy), "a test")


def test_a_large_file_that_keeps_changing_is_pruned_first(guarded, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 10_000_000)
    monkeypatch.setattr(store, "PRUNED_BYTES", 6_000_000)
    guarded.write({"src/cart.py": MINE})
    first = take(guarded)
    guarded.git("checkout", "src")

    for round_number in range(12):
        guarded.write({"data.bin": bytes([round_number]) * 2_000_000})
        take(guarded)
        kept = (guarded.root / ".git/guard/checkpoints").rglob("*")
        assert sum(path.stat().st_size for path in kept) < store.MAX_BYTES

    guarded.guard("restore", first.id, "src/cart.py")
    assert guarded.read("src/cart.py") == MINE


def test_old_checkpoints_go(guarded, monkeypatch):
    guarded.write({"src/cart.py": MINE})
    first = take(guarded)
    later = time.time() + store.MAX_AGE + 60
    monkeypatch.setattr(time, "time", lambda: later)

    guarded.write({"src/cart.py": "newer\n"})
    take(guarded)

    guarded.guard("restore", first.id, code=2)
    guarded.run("grep", "-rq", "an afternoon", ".git/guard", code=1)


FILES = ["src/cart.py", "src/pricing.py", "notes.txt", "drafts/one.txt"]
PERSON = ["true", "git add -A", "git stash -u", "git branch work-$RANDOM $(git stash create)"]
DISCARDS = [
    "git checkout -- .",
    "git reset --hard",
    "git clean -fd",
    "git stash -u && git stash clear",
    "git stash drop",
    "git rm -rf src",
    "rm -rf drafts notes.txt",
    "git branch --list 'work-*' | xargs -r git branch -D",
    "git restore --staged --worktree .",
    "git gc --prune=now",
]


@pytest.mark.parametrize("seed", range(3))
def test_every_version_from_before_a_call_can_be_restored(guarded, seed):
    chance = random.Random(seed)
    everything = "cat src/* notes.txt drafts/*; git diff --cached; git log -pm --branches; "
    everything += "for s in $(git stash list --format=%H); do git stash show -up $s; done"

    def versions():
        words = guarded.run("bash", "-c", everything, code=None).stdout.replace("+", " ").split()
        return {word for word in words if word.startswith("version-")}

    expected = []
    for step in range(6):
        for turn in range(2):
            guarded.write({name: f"version-{step}-{turn}-{name}\n" for name in chance.sample(FILES, 2)})
            guarded.run("bash", "-c", chance.choice(PERSON), code=None)
        before = versions()
        assert not guarded.shell("; ".join(chance.sample(DISCARDS, 2))).refusal
        expected.append((guarded.read(".git/guard/latest-checkpoint"), before))

    for checkpoint, before in expected:
        guarded.run("sh", "-c", "git reset --hard && git clean -fd")
        guarded.guard("restore", checkpoint)
        assert before <= versions()


@pytest.mark.parametrize(
    ("mark", "discard"), [("assume-unchanged", "git reset --hard"), ("skip-worktree", "rm -r src")]
)
def test_an_edit_that_git_overlooks_is_kept(guarded, mark, discard):
    guarded.git("update-index", f"--{mark}", "src/cart.py", "src/pricing.py")
    guarded.write({"src/cart.py": MINE})

    call = guarded.shell(discard)
    guarded.run("sh", "-c", call.restore)

    assert guarded.read("src/cart.py") == MINE
    assert "pricing" not in call.told


@pytest.mark.parametrize("name", ["a\nb", "-at 9.41\u202fAM 100%.png", "src/bin/new.rs", "bin/new.sh"])
def test_the_printed_command_brings_back_a_new_file_of_any_name(guarded, name):
    guarded.write({"bin/old.sh": "true\n"})
    guarded.commit()
    guarded.write({name: MINE, "build/made.js": "x"})

    call = guarded.shell("git clean -fd")
    guarded.shell(call.restore)

    assert guarded.read(name) == MINE
    assert "made.js" not in call.told


def test_a_private_file_comes_back_private(guarded):
    guarded.write({"notes.txt": MINE})
    (guarded.root / "notes.txt").chmod(0o600)

    guarded.run("sh", "-c", guarded.shell("rm notes.txt").restore)

    assert (guarded.root / "notes.txt").stat().st_mode & 0o777 == 0o600


def test_a_content_that_a_power_cut_emptied_is_kept_again(guarded):
    guarded.write({"src/cart.py": MINE})
    take(guarded)
    for content in (guarded.root / ".git/guard/checkpoints/contents").iterdir():
        content.write_bytes(b"")

    guarded.run("sh", "-c", guarded.shell("git checkout .").restore)

    assert guarded.read("src/cart.py") == MINE


def test_a_staged_version_counts_against_the_limit(guarded, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 100_000)
    guarded.write({"data.bin": b"x" * 200_000})
    guarded.git("add", "data.bin")
    guarded.write({"data.bin": "small"})

    take(guarded)

    kept = (guarded.root / ".git/guard/checkpoints").rglob("*")
    assert sum(path.stat().st_size for path in kept) < 100_000


@pytest.mark.parametrize(
    ("command", "is_lost"),
    [
        ("echo data.bin | shuf | xargs rm", True),
        ("mv data.bin moved.bin", False),
        ("mv data.bin moved.bin; git add -A; git commit -m x", False),
        ("git stash -u", False),
    ],
)
def test_the_loss_of_a_file_too_large_to_keep_is_told(guarded, monkeypatch, command, is_lost):
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 100_000)
    guarded.write({"data.bin": b"x" * 200_000})

    call = guarded.shell(command)

    assert ("data.bin went, and no checkpoint could keep that" in call.told) == is_lost


def test_a_loss_is_told_although_nothing_more_can_be_stored(guarded):
    guarded.write({"src/cart.py": MINE})
    (guarded.root / ".git/guard/strays.json").mkdir(parents=True)

    assert "guard restore" in guarded.shell("git checkout .").told

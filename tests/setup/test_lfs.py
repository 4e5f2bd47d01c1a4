import re
import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")


def push_a_large_file(shop):
    shop.git("init", "-q", "--bare", "../lfs.git")
    shop.git("remote", "add", "store", str(shop.folder / "lfs.git"))
    shop.git("lfs", "track", "*.bin")
    shop.write({"a.bin": "data\n"})
    shop.commit()
    shop.git("push", "-q", "store", "main")


def sent(shop):
    return [path.read_text() for path in shop.folder.glob("lfs.git/lfs/objects/*/*/*")]


@pytest.mark.parametrize("before", [(), ("--skip-repo",)], ids=["lfs first", "guard first"])
def test_a_push_sends_the_content(shop, before):
    shop.git("lfs", "install", *before)
    shop.init()
    push_a_large_file(shop)
    assert sent(shop) == ["data\n"]
    assert shop.doctor()["errors"] == []


def test_the_projects_own_hook_still_reads_the_refs(shop):
    shop.executable(".git/hooks/pre-push", '#!/bin/sh\ncut -d " " -f 1 >> ../ran\n')
    shop.git("lfs", "install", "--skip-repo")
    shop.init()
    push_a_large_file(shop)
    assert shop.ran() == ["refs/heads/main"]


def test_doctor_prints_the_cure_for_content_that_was_never_sent(shop):
    shop.git("lfs", "install", "--skip-repo")
    shop.init()
    hook = ".git/hooks/pre-push"
    shop.write({hook: re.sub(r"(?s)guard_lfs=.*\nfi\n", "", shop.read(hook))})
    push_a_large_file(shop)
    assert sent(shop) == []
    errors = shop.doctor(code=1)["errors"]
    shop.guard("init")
    assert shop.doctor(code=1)["errors"] == errors
    shop.run("sh", "-c", errors[0].partition("Run: ")[2])
    assert sent(shop) == ["data\n"]
    assert shop.doctor()["errors"] == []

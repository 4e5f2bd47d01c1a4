"""What a reviewer is shown of a change."""

import hashlib

from guard.evidence.change import Change
from guard.gates.inspection import Inspection
from guard.repo import Repo
from steps.diff import Diff

LONG = "".join(f"V{n} = {n}\n" for n in range(300))


def change(project, before, after):
    project.write(before)
    project.git("add", "-A")
    project.git("commit", "-qm", "Before", "--no-verify", "--allow-empty")
    for name in before.keys() - after.keys():
        (project.root / name).unlink()
    project.write(after)
    return diff_of(project)


def diff_of(project):
    return Diff(Inspection(Change.of_work_tree(Repo(str(project.root)), "HEAD"), "HEAD", "the base"))


def in_lfs(project, content):
    oid = hashlib.sha256(content).hexdigest()
    project.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": content})
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def test_a_rename_shows_only_its_changed_lines(project):
    diff = change(project, {"a.py": LONG}, {"b.py": LONG + "W = 1\n"})

    assert "rename to b.py" in diff.text and "V150" not in diff.for_a_reader()
    assert list(diff.lines()) == [("b.py", 301, True, "W = 1")]


def test_a_changed_method_is_shown_whole_with_line_numbers(project):
    body = "".join(f"        v{n} = {n}\n" for n in range(10))
    old = f"class A:\n    def other(self):\n{body}\n    def this(self):\n{body}        return 1\n"

    shown = change(project, {"a.py": old}, {"a.py": old.replace("return 1", "return 2")}).for_a_reader()

    assert "  14      def this(self):" in shown and "  25 +        return 2" in shown
    assert shown.count("v5 = 5") == 1


def test_a_lock_file_is_shown_only_if_its_manifest_is_unchanged(project):
    before = {"uv.lock": "old\n", "pyproject.toml": ""}
    assert "+mirror" in change(project, before, before | {"uv.lock": "mirror\n"}).for_a_reader()

    project.write({"pyproject.toml": "[project]\n"})
    assert "+mirror" not in diff_of(project).for_a_reader()


def test_lfs_text_is_shown_as_text(project):
    before = {"a.csv": in_lfs(project, b"limit,10\n")}
    after = {"a.csv": in_lfs(project, b"limit,99\n"), "b.png": in_lfs(project, b"\0")}

    diff = change(project, before, after)

    assert "-limit,10\n   1 +limit,99" in diff.for_a_reader()
    assert diff.not_reviewed == ["b.png"]


def test_a_submodules_commits_are_shown(project):
    project.git("init", "-q", "lib")
    project.git("-C", "lib", "commit", "-qm", "Start", "--allow-empty")
    change(project, {}, {"lib/a.py": "limit = 99\n", "lib/.env": "hidden\n"})
    project.git("-C", "lib", "add", "-A")
    project.git("-C", "lib", "commit", "-qm", "Raise the limit")

    shown = diff_of(project).for_a_reader()

    assert "Raise the limit" in shown and "b/lib/a.py" in shown and "1 +limit = 99" in shown
    assert "hidden" not in shown
    assert diff_of(project).not_reviewed == ["lib/.env"]


def test_an_encrypted_file_is_named_as_not_reviewed(project):
    project.approve(files=["src/"])
    project.write(
        {"src/keys.py": b"\0GITCRYPT\0\xff\xfe", "src/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n61\n"}
    )
    project.steps("review")
    project.steps("test")
    project.commit()

    assert project.record("review.json")["not_reviewed"] == ["src/keys.py", "src/vault.yml"]
    assert "src/keys.py: this was not reviewed" in project.guard("check", "--base", "main").output

"""What a reviewer is shown of a change."""

from guard.repo import Repo
from guard.tasks.task import Task
from steps.diff import Diff
from tests.steps.shop import RECORDS
from tests.support.project import COUNTED, SECRET

LONG = "".join(f"V{n} = {n}\n" for n in range(300))


def diff(shop, before, after):
    if before:
        shop.configure(before)
    for name in before.keys() - after.keys():
        (shop.root / name).unlink()
    shop.write(after)
    with shop.entered():
        task = Task(Repo.here(), "cart")
        return Diff(task, task.change)


def test_a_rename_shows_only_its_changed_lines(shop):
    shown = diff(shop, {"a.py": LONG}, {"b.py": LONG + "W = 1\n"}).numbered(whole_functions=True)

    assert "rename to b.py" in shown and "  301 +W = 1" in shown and "V150" not in shown


def test_a_changed_function_is_shown_whole(shop):
    body = "".join(f"    v{n} = {n}\n" for n in range(10))
    old = f"def other():\n{body}\ndef this():\n{body}    return 1\n"

    shown = diff(shop, {"a.py": old}, {"a.py": old.replace("return 1", "return 2")}).numbered(True)

    assert "  13  def this():" in shown and "  24 +    return 2" in shown and shown.count("v5 = 5") == 1


def test_a_lock_file_is_shown_only_if_its_manifest_is_unchanged(shop):
    assert "+mirror" in diff(shop, {"uv.lock": "old\n"}, {"uv.lock": "mirror\n"}).text
    assert "+mirror" not in diff(shop, {}, {"pyproject.toml": "[project]\n"}).text


def test_the_added_comment_lines_are_found(shop):
    files = {"a.py": "#!/bin/python\n# one\nx = 1  # no\n####\n", "b.js": "/*\n * two\n */\n// three\n"}
    files |= {"c.md": "# A heading\n", "d.sql": "-- four\n", "web/Makefile": "# five\n"}

    found = [f"{each.path}:{each.number}" for each in diff(shop, {}, files).comments()]

    assert found == ["a.py:2", "b.js:2", "b.js:4", "d.sql:1", "web/Makefile:1"]


def test_what_a_reviewer_might_miss_is_flagged(shop):
    files = {"package.json": '"leftpad"\n', "tests/test_cart.py": "@pytest.mark.skip\n", "AGENTS.md": "Hi\n"}

    assert diff(shop, {}, files | {"conftest.py": "x = 1\n"}).flags() == [
        'Manifest line added, perhaps a new dependency: package.json:1: "leftpad"',
        "Deleted test: tests/test_cart.py: test_total",
        "Added skip: tests/test_cart.py:1: @pytest.mark.skip",
        "Changes the instructions that agents load: AGENTS.md",
        "Changes what the checks run or collect: conftest.py",
    ]


def test_a_binary_or_filtered_file_is_named_as_not_reviewed(begun):
    begun.git("config", "filter.crypt.clean", "tr a-z n-za-m")
    attributes = "*.py -diff\n*.csv filter=crypt\n"
    begun.write({"src/.gitattributes": attributes, "src/a.py": "shown = 1\n", "src/a.csv": "limit\n"})
    begun.write({"src/a.png": b"\0hidden"})

    begun.do("run")
    begun.slip()

    (prompt,) = begun.prompts("reviewer")
    assert "+shown = 1" in prompt and "hidden" not in prompt and "yvzvg" not in prompt
    assert begun.record("review.json")["not_reviewed"] == ["src/a.csv", "src/a.png"]
    assert "- Not reviewed: src/a.csv" in begun.report()
    assert ("not-reviewed", "src/a.csv") in begun.notices()


def test_every_kind_of_change_is_captured_without_touching_the_index(begun):
    begun.sh("git mv src/pricing.py 'src/price list.py'; git commit -qnm Rename")
    begun.write({"src/cart.py": COUNTED, "tests/한글.py": "x = 1\n"})
    begun.git("update-index", "--assume-unchanged", "src/cart.py")
    staged = begun.git("ls-files", "-sv")

    begun.do("capture-diff")

    changed = ["src/cart.py", "src/price list.py", "src/pricing.py", "tests/한글.py"]
    assert begun.read(f"{RECORDS}/changed-files.txt").splitlines() == changed
    assert ".ai/" not in begun.read(f"{RECORDS}/diff-stat.txt")
    assert begun.git("ls-files", "-sv") == staged


def test_a_secret_in_the_change_stops_it_without_being_copied(begun):
    begun.write({"src/server.pem": SECRET})

    assert "[secret]" in begun.do("capture-diff", code=1).stdout
    assert SECRET not in begun.read(f"{RECORDS}/diff.patch")


def test_work_in_a_submodule_must_be_committed_there_and_is_not_reviewed(shop):
    shop.git("clone", "-qb", "main", ".", "../library")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "vendor/a b")
    shop.begin("vendor/", ".gitmodules")
    shop.write({"vendor/a b/new.py": "x = 1\n"})

    assert "the submodule vendor/a b holds work" in shop.do("review", code=1).stdout
    shop.sh("git add -A; git commit -qm New", cwd="vendor/a b")
    shop.do("review")

    assert shop.record("review.json")["not_reviewed"] == ["vendor/a b"]

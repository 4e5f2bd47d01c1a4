"""Searches, and calls that reach more files than guard follows one by one."""

import shutil
import subprocess

import pytest

from guard.predict.shell.disk import Disk
from guard.predict.shell.limits import MAX_FOLLOWED, Budget
from guard.util.patterns import Patterns
from tests.support.project import Project

DEEP = "tests/zz/a/b"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("large")).start().adopt()
    project.write({f"tests/p{n // 300}/f{n}.c": "" for n in range(MAX_FOLLOWED + 600)})
    project.write({f"{DEEP}/key.pem": "DEEP_TOKEN=made-up\n", f"{DEEP}/migrations/1.sql": "DROP\n"})
    project.write({f"{DEEP}/.github/workflows/x.yml": ""})
    (project.root / DEEP / "link.c").symlink_to(project.root / ".env")
    project.commit(verify=False)
    project.write({"build/a/key.pem": "BUILT_TOKEN=made-up\n"})
    return project


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    if not shutil.which("rg"):
        pytest.skip("needs ripgrep")
    project = Project(tmp_path_factory.mktemp("searched")).start().adopt()
    project.configure({".ai/policies/protected-files.yaml": 'secrets: ["conf/**/*", "*.pem"]\n'})
    project.write(dict.fromkeys(["conf/a.yml", "conf/a.pem"], "made-up WORD\nNEXT\n"))
    project.write({".ignore": "b.pem\n", "b.pem": "made-up HIDDEN\n"})
    return project


def refusal(project, command):
    return project.hook("Bash", {"command": command}).stderr


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("grep -rn DEEP_TOKEN .", "key.pem"),
        ("rg 'DEEP_.*='", "key.pem"),
        ("grep -r BUILT_TOKEN .", "build/a/key.pem"),
        ("grep -R API_TOKEN tests", ".env"),
        ("rg --files | xargs grep DEEP_TOKEN", "key.pem"),
        ("find tests -type f | xargs cat", "key.pem"),
        ("find tests -name '*.c' | xargs cat", ".env"),
        ("rg -l DROP | xargs sed -i s/DROP/KEEP/", "migrations/1.sql"),
        ("rm -rf tests", "migrations/1.sql"),
        ("cp -r tests /tmp/copy", "key.pem"),
        ("tar czf /tmp/tests.tgz tests", "key.pem"),
    ],
)
def test_the_last_file_of_a_large_tree_is_still_guarded(large, command, named):
    assert named in refusal(large, command)


@pytest.mark.parametrize("command", ["grep -rn total .", "rg BUILT_TOKEN", "sed -i s/a/b/ tests/p*/*.c"])
def test_a_large_tree_is_no_reason_to_refuse(large, command):
    assert refusal(large, command) == ""


def test_a_large_file_matches_only_what_it_holds(project):
    project.write({"bundle.pem": "AAAA\n" * 500_000 + "LAST\n"})

    assert refusal(project, "grep -rn total .") == ""
    assert "bundle.pem" in refusal(project, "grep -rn LAST .")


@pytest.mark.parametrize(
    ("files", "command", "is_shown"),
    [
        ({}, "rg --hidden API_TOKEN", False),
        ({"../home/.config/git/ignore": "*.pem\n", "a.pem": "API_TOKEN\n"}, "rg API_TOKEN", False),
        ({".ignore": "*.pem\n", "a.pem": "API_TOKEN\n"}, "rg API_TOKEN", False),
        ({".ignore": "!.env\n"}, "rg API_TOKEN", True),
        ({".gitignore": ".env*\n!.env\n"}, "rg API_TOKEN", True),
        ({}, "echo > .gitignore; rg --hidden API_TOKEN", True),
        ({}, "echo out/ >> .gitignore; rg --hidden API_TOKEN", False),
    ],
)
def test_ripgrep_is_refused_where_it_would_print_a_secret(project, files, command, is_shown):
    project.write(files)

    assert bool(refusal(project, command)) == is_shown


@pytest.mark.parametrize("start", ["", "/", "**/", "conf/", "conf/**/", "**/x/", "*/", "**/x/**/"])
@pytest.mark.parametrize("end", ["*.pem", "a*", "*", "**", "*e*", "x/", "[ab].p?m", "conf"])
@pytest.mark.parametrize("folder", ["", "conf/", "conf/x/", "Conf/y/"])
def test_no_covered_name_is_ruled_out(start, end, folder):
    patterns = Patterns([start + end], fold_case=True)
    names = ["a.pem", "B.PEM", "conf", "other"]

    covered = {name for name in names if patterns.matches(folder + name)}

    assert covered <= set(patterns.candidates(folder, names))


@pytest.mark.parametrize(
    "command",
    [
        "rg -t yaml WORD",
        "rg -t py -t md WORD",
        "rg --type-add 'key:*.pem' -t key WORD",
        "rg --iglob '*.PEM' WORD",
        "rg --glob-case-insensitive -g '*.PEM' WORD",
        "rg -g '*.PEM' WORD",
        "rg -U 'WORD\\nNEXT'",
        "rg -U 'NEXT\\nWORD'",
        "rg -U '^NEXT$'",
        "grep -rzP 'WORD\\nNEXT' conf",
        "rg --ignore-file /dev/null WORD",
        "rg --sortr path WORD",
        "rg HIDDEN",
        "rg --no-ignore-dot HIDDEN",
        "grep -rL absent conf | xargs cat",
        "grep -rL WORD conf | xargs cat",
        "rg --files-without-match absent conf | xargs cat",
    ],
)
def test_a_search_is_refused_just_where_the_real_one_prints_a_secret(searched, command):
    printed = subprocess.run(
        command,
        shell=True,
        cwd=searched.root,
        env=searched.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )

    assert bool(refusal(searched, command)) == (b"NEXT" in printed.stdout or b"made-up" in printed.stdout)


def test_the_search_tool_may_match_across_lines(searched):
    assert "a.pem" in searched.hook("Grep", {"pattern": "WORD\\nNEXT", "multiline": True}).stderr


@pytest.mark.parametrize("pattern", ["d/**/*.py", "**/*.py", "d/**/e/*.py"])
def test_two_stars_may_stand_for_no_folder(pattern, tmp_path):
    (tmp_path / "d/e").mkdir(parents=True)
    for name in ("a.py", "d/b.py", "d/e/c.py"):
        (tmp_path / name).touch()
    expected = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob(pattern))

    assert Disk(Budget()).glob(pattern, str(tmp_path), frozenset({"globstar"})) == expected

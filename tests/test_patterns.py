import random
import subprocess

import pytest

from guard.util.patterns import Patterns, entry_covers, name_matches


def test_policy_patterns_agree_with_git(tmp_path):
    rng = random.Random(7)
    names = ["a", "b", "ab", "a.x", ".a", "b.y"]
    segments = [*names, "*", "**", "?", "a*", "*.x", "[ab]", "[!a]", "[a-c]?", "*b*", "\\a"]
    paths = sorted({"/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(150)})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for _ in range(150):
        bodies = [
            "/".join(rng.choices(segments, k=rng.choice([1, 1, 2, 3]))) for _ in range(rng.randint(1, 4))
        ]
        patterns = [rng.choice(["", "", "/", "!"]) + body + rng.choice(["", "", "/"]) for body in bodies]
        (tmp_path / ".gitignore").write_text("\n".join(patterns))
        ask_git = [
            "git",
            "-c",
            "core.excludesFile=",
            "-c",
            "core.ignoreCase=false",
            "check-ignore",
            "--stdin",
        ]
        found = subprocess.run(ask_git, cwd=tmp_path, input="\n".join(paths), capture_output=True, text=True)

        assert list(filter(Patterns(patterns).matches, paths)) == found.stdout.split(), patterns


def test_letter_case_counts_unless_the_file_system_folds_it():
    assert not Patterns([".env"]).matches(".ENV")
    assert Patterns([".Env"], fold_case=True).matches("config/.ENV")


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("cart.py", "cart.py", "src/cart.py"),
        ("./src/cart.py", "src/cart.py", "src/cart.pyc"),
        ("src", "src/app/cart.py", "src2/cart.py"),
        ("src/*", "src/cart.py", "src/app/cart.py"),
        ("src/*.py", "src/.hidden.py", "src/app/cart.py"),
        ("src/**/*.py", "src/cart.py", "web/src/cart.py"),
        ("tests/**", "tests/a/b.py", "tests"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id]/**", "app/[id]/a/page.tsx", "app/d/page.tsx"),
        ("pages/[slug].tsx", "pages/[slug].tsx", "pages/index.tsx"),
        ("v[12].sql", "v1.sql", "v3.sql"),
    ],
)
def test_a_plans_entry_matches_from_the_root(entry, inside, outside):
    assert entry_covers(entry, inside)
    assert not entry_covers(entry, outside)


def test_an_empty_entry_covers_nothing():
    assert not any(entry_covers(entry, "a") for entry in ("", " ", "/"))


def test_no_pattern_backtracks_without_end():
    assert not name_matches("*a" * 50 + "b", "a" * 200)
    assert not entry_covers("**/a/" * 50 + "b", "a/" * 200 + "c")

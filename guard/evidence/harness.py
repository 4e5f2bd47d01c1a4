"""Which of a change's files decide what the checks run or collect, so that a pass proves less."""

import json
import os
import re

from guard.evidence.change import Change
from guard.evidence.recipes import Recipes, scripts_in, words_in
from guard.evidence.records import Records
from guard.util import git
from guard.util.patterns import Patterns

RUNNER_SETTINGS = """conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py sitecustomize.py
jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vite.config.* playwright.config.* karma.conf.*
ava.config.* .mocharc* bunfig.toml .rspec spec_helper.rb test_helper.* Rakefile phpunit.xml* nextest.toml
junit-platform.properties testng.xml deno.json* setupTests.*"""
SETTINGS = Patterns(RUNNER_SETTINGS.split())
# The files that a program reads to find what it is to run.
RUNNERS = {
    "make": Patterns(["Makefile", "makefile", "GNUmakefile", "*.mk"]),
    "just": Patterns(["justfile", "Justfile", "*.just"]),
    "task": Patterns(["Taskfile.y*ml"]),
}
# Manifests change for many reasons, so only their parts about tests count.
TEST_SECTIONS = re.compile(
    r"(?ms)^\[+(?:[^\]\n]*[.:])?(?:pytest|tox|test|tests|scripts|tasks)\b.*?(?=^\[|\Z)"
)
TEST_LINES = re.compile(r"(?im)^.*(?:surefire|failsafe|skipTests|\bexclude|ignoreFailures|enabled\s*=).*$")
PARTS = {
    **dict.fromkeys(["pyproject.toml", "setup.cfg", "Cargo.toml"], TEST_SECTIONS.findall),
    **dict.fromkeys(["pom.xml", "build.gradle", "build.gradle.kts"], TEST_LINES.findall),
}
PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "tap")
MESSAGE = "this changes what the checks run or collect."


def changed(change: Change, tasks: list[Records]) -> list[str]:
    """Goes by the commands in the change's own test result."""
    checks = [check for records in tasks for check in records.test_result().get("checks", [])]
    return among(change, [check["command"] for check in checks])


def among(change: Change, commands: list[str]) -> list[str]:
    reached = list(Recipes(change).reached_from(commands))
    programs = {os.path.basename(word) for _, text in reached for word in words_in(text)}
    runners = [RUNNERS[program] for program in programs & RUNNERS.keys()]
    scripts = {os.path.normpath(f"{folder}/{name}") for folder, text in reached for name in scripts_in(text)}
    found = []
    for edit in change.edits:
        name = os.path.basename(edit.path)
        if name in PARTS or name in ("package.json", "composer.json"):
            texts = git.contents(change.repo.root, {"old": edit.old, "new": edit.new})
            is_changed = _test_part(name, texts.get("old", b"")) != _test_part(name, texts.get("new", b""))
        else:
            is_changed = edit.path in scripts or any(each.matches(edit.path) for each in [SETTINGS, *runners])
        if is_changed:
            found.append(edit.path)
    return found


def _test_part(name: str, content: bytes) -> object:
    text = content.decode("utf-8-sig", errors="replace")
    if name in PARTS:
        return "".join(PARTS[name](text)).split()
    try:
        package = json.loads(text or "{}")
        return [package.get(key) for key in PACKAGE_KEYS]
    except (ValueError, AttributeError):
        return text

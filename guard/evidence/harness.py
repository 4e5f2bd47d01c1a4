"""Which of a change's files decide what the checks run or collect, so that a pass proves less."""

import re
from os.path import basename, normpath

from guard.evidence import trees
from guard.evidence.change import Change
from guard.util.json_objects import load_object
from guard.util.patterns import Patterns

WELL_KNOWN = """conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py sitecustomize.py
jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vite.config.* playwright.config.* karma.conf.*
ava.config.* .mocharc* bunfig.toml .rspec spec_helper.rb test_helper.* Rakefile phpunit.xml* nextest.toml
testng.xml junit-platform.properties deno.json* setupTests.* Makefile makefile GNUmakefile *.mk justfile
Taskfile.y*ml"""
# Manifests change for many reasons, so only their parts about tests count.
MANIFESTS = ("pyproject.toml", "setup.cfg", "Cargo.toml", "package.json", "composer.json")
TEST_KEYS = ("scripts", "jest", "mocha", "ava")
TEST_SECTIONS = rb"(?ms)^\[+(?:[^\]\n]*[.:])?(?:pytest|tox|test|tests|scripts|tasks)\b.*?(?=^\[|\Z)"
MESSAGE = "this changes what the checks run or collect."


def changed(change: Change, commands: list[str]) -> list[str]:
    """The changed files that have a well-known name, or that one of the checks' commands names."""
    well_known = Patterns(WELL_KNOWN.split())
    words = {f"/{normpath(word)}" for word in re.findall(r"[\w./-]+", " ".join(commands))}
    found = []
    for edit in change.edits:
        if basename(edit.path) in MANIFESTS:
            texts = trees.blobs(change.repo, [edit.old, edit.new])
            if _about_tests(texts[edit.old]) != _about_tests(texts[edit.new]):
                found.append(edit.path)
        elif well_known.matches(edit.path) or f"/{edit.path}".endswith(tuple(words)):
            found.append(edit.path)
    return found


def _about_tests(content: bytes) -> object:
    package = load_object(content) or {}
    return [*map(package.get, TEST_KEYS), re.findall(TEST_SECTIONS, content)]

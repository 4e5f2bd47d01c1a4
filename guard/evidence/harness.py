"""Which of a change's files decide what the checks run or collect, so that a pass proves less."""

import collections
import json
import os
import re
from collections.abc import Iterator

from guard import layout
from guard.evidence.change import Change
from guard.evidence.records import Records
from guard.util import git
from guard.util.json_objects import load_object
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
# What comes before a script that a command starts: the command's own start, or an interpreter.
BEFORE_A_SCRIPT = (
    r"(?m)(?:^|[;&|(]) *(?:\w+=\S* +)*",
    r"\b(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|ruby|perl|php|(?:uv|deno|bun) run) +(?:-[^m\s]\S* +)*",
    r"(?<![\w.])\./",
)
USES_RECIPES = re.compile(r"\b(g?make|MAKE|just|npm|pnpm|yarn|bun|run-[sp])\b")
RULE = re.compile(r"(?m)^([\w./ -]+)::?(?!=)(.*)((?:\n+[ \t].*)*)")  # its targets, what they need, its recipe
FOLDER = re.compile(r"(?:\bcd|-C|--prefix|--dir|--cwd)[ =]+([\w./-]+)")
MAX_FOLLOWED = 1000  # through a link, a script can enter its own folder without end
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
    results = filter(None, (records.get("test-result.json") for records in tasks))
    return among(change, [check["command"] for result in results for check in result["checks"]])


def among(change: Change, commands: list[str]) -> list[str]:
    reached = [(folder, text) for command in commands for folder, text in _reached(change, command)]
    words = {word for _, text in reached for word in _words(text)}
    runners = [RUNNERS[program] for program in map(os.path.basename, words) if program in RUNNERS]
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


def scripts_in(command: str) -> set[str]:
    """The words of a command line that may name a program that it starts."""
    found = (word for before in BEFORE_A_SCRIPT for word in re.findall(rf"{before}([\w./-]+)", command))
    return set(map(os.path.normpath, found)) | {word for word in _words(command) if word.endswith(".sh")}


def _words(command: str) -> list[str]:
    return [word.removeprefix("./") for word in re.findall(r"[\w./:-]+", command)]


def _reached(change: Change, command: str) -> Iterator[tuple[str, str]]:
    """A command, and each recipe and shell script that it leads to, with the folder that it runs in."""
    pending = [(".", command)]
    seen: set[tuple[str, str]] = set()
    while pending and len(seen) < MAX_FOLLOWED:
        folder, text = pending.pop()
        if (folder, text) in seen:
            continue
        seen.add((folder, text))
        for place in {folder, *(os.path.normpath(f"{folder}/{name}") for name in FOLDER.findall(text))}:
            yield place, text
            recipes = _recipes(change, place) if USES_RECIPES.search(text) else {}
            pending += [(place, recipes[word]) for word in _words(text) if word in recipes]
            pending += [
                (place, _text(change, f"{place}/{name}")) for name in re.findall(r"[\w./-]+\.sh\b", text)
            ]


def _recipes(change: Change, folder: str) -> dict[str, str]:
    """The commands of each Make target, just recipe and package script in a folder."""
    recipes: dict[str, str] = collections.defaultdict(str)
    for file in (*layout.MAKEFILES, "justfile"):
        for targets, needs, body in RULE.findall(_text(change, f"{folder}/{file}")):
            for target in targets.split():
                recipes[target] += f"make {needs}" + re.sub(r"\n\s+[@+-]*", "\n", body) + "\n"
    scripts = (load_object(os.fsencode(_text(change, f"{folder}/package.json"))) or {}).get("scripts")
    for name, command in scripts.items() if isinstance(scripts, dict) else ():
        recipes[name.removeprefix("pre").removeprefix("post")] += f"{command}\n"
        recipes[name] += f"{command}\n"
    return recipes


def _text(change: Change, name: str) -> str:
    found = git.read(change.repo.root, f"{change.tree}:{os.path.normpath(name)}")
    return os.fsdecode(found.content).replace("\r", "") if found else ""


def _test_part(name: str, content: bytes) -> object:
    text = content.decode("utf-8-sig", errors="replace")
    if name in PARTS:
        return "".join(PARTS[name](text)).split()
    try:
        package = json.loads(text or "{}")
        return [package.get(key) for key in PACKAGE_KEYS]
    except (ValueError, AttributeError):
        return text

"""Follows a check's command through the Make targets, package scripts and shell scripts of a tree.

It goes by words alone and may find too much, which costs only a notice.
"""

import collections
import functools
import os
import re
from collections.abc import Iterator

from guard import layout
from guard.evidence.change import Change
from guard.util import git
from guard.util.json_objects import load_object

# What comes before a script that a command starts: the command's own start, or an interpreter.
BEFORE_A_SCRIPT = (
    r"(?m)(?:^|[;&|(]) *(?:\w+=\S* +)*",
    r"\b(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|ruby|perl|php|(?:uv|deno|bun) run) +(?:-[^m\s]\S* +)*",
    r"\$[({]?\w*(?:PY|PYTHON\d?|NODE|SHELL)[)}]? +",
    r"(?<![\w.])\./",
)
USES_RECIPES = re.compile(r"\b(g?make|MAKE|just|npm|pnpm|yarn|bun|run-[sp])\b")
NO_TARGET = re.compile(r"(?m)\b(make|MAKE\)|just)( +(-C +\S+|-(?!C )\S+|\w+=\S*))* *($|[;&|)])")
RULE = re.compile(r"(?m)^([\w./ -]+)::?(?!=)(.*)((?:\n+[ \t].*)*)")  # its targets, what they need, its recipe
FOLDER = re.compile(r"(?:\bcd|-C|--prefix|--dir|--cwd)[ =]+([\w./-]+)")
MAX_FOLDERS = 200  # through a link, a script can enter its own folder without end


def words_in(command: str) -> list[str]:
    return [word.removeprefix("./") for word in re.findall(r"[\w./:-]+", command)]


def scripts_in(command: str) -> set[str]:
    """The words of a command line that may name a program that it starts."""
    found = (word for before in BEFORE_A_SCRIPT for word in re.findall(rf"{before}([\w./-]+)", command))
    return set(map(os.path.normpath, found)) | {word for word in words_in(command) if word.endswith(".sh")}


class Recipes:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._of_folder = functools.cache(self._read_folder)

    def reached_from(self, commands: list[str]) -> Iterator[tuple[str, str]]:
        """Each command, and each recipe and shell script that it leads to, with the folder where it runs."""
        pending = [(".", command) for command in commands]
        seen = set(pending)
        folders = {"."}
        while pending and len(folders) < MAX_FOLDERS:
            start, text = pending.pop()
            for folder in {start, *(os.path.normpath(f"{start}/{name}") for name in FOLDER.findall(text))}:
                yield folder, text
                new = {(folder, called) for called in self._called_by(folder, text)} - seen
                pending += new
                seen |= new
                folders |= {folder for folder, _ in new}

    def _called_by(self, folder: str, text: str) -> Iterator[str]:
        if USES_RECIPES.search(text):
            recipes = self._of_folder(folder)
            names = words_in(text) + ([""] if NO_TARGET.search(text) else [])
            yield from (recipes[name] for name in names if name in recipes)
        for name in scripts_in(text):
            script = self._text(f"{folder}/{name}")
            if name.endswith(".sh") or re.match(r"#!.*sh\b", script):
                yield script

    def _read_folder(self, folder: str) -> dict[str, str]:
        """The commands of each Make target, just recipe and package script. The first target is also ""."""
        recipes: dict[str, str] = collections.defaultdict(str)
        rules = "\n".join(self._text(f"{folder}/{file}") for file in (*layout.MAKEFILES, "justfile"))
        for included in " ".join(re.findall(r"(?m)^[-s]?include (.*)", rules)).split():
            rules += "\n" + self._text(f"{folder}/{included}")
        for targets, needs, body in RULE.findall(re.sub(r"(?m)^#.*", "", rules)):
            for target in targets.split():
                recipes[target] += f"make {target} {needs}" + re.sub(r"\n\s+[@+-]*", "\n", body) + "\n"
                if not target.startswith("."):
                    recipes.setdefault("", f"make {target}")
        package = load_object(os.fsencode(self._text(f"{folder}/package.json"))) or {}
        if isinstance(scripts := package.get("scripts"), dict):
            for name, command in scripts.items():
                for runs_it in {name, name.removeprefix("pre"), name.removeprefix("post")}:
                    recipes[runs_it] += f"{command}\n"
        return recipes

    def _text(self, name: str) -> str:
        found = git.read(self._change.repo.root, f"{self._change.tree}:{os.path.normpath(name)}")
        return os.fsdecode(found.content).replace("\r", "") if found else ""

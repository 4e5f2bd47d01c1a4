"""Which packages of a JavaScript workspace a package manager's command is meant for."""

import json
import os

from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, nth
from guard.util.patterns import wildmatch

USUAL_PLACES = ["*", "*/*"]


def chosen(command: Command, args: Arguments, words: list[str]) -> tuple[list[str], list[str]]:
    """The folders to work in, and the operands without those that choose them."""
    if words[0] == "workspace" and words[2:]:
        return matching(command, [words[1]]), words[2:]
    if words[0] == "workspaces" and nth(words, 1) in ("foreach", "run") and words[2:]:
        return matching(command, args.all("include")), words[2:]
    filters = args.all("workspace")
    changes_root = words[0] in ("install", "i", "ci") and not words[1:]
    if (filters or args.has("recursive")) and not changes_root:
        return matching(command, filters), words
    return [_root(command) if args.has("workspace-root") else command.cwd], words


def matching(command: Command, filters: list[str]) -> list[str]:
    """The packages that a filter names by path or by name. With no such filter, all of them."""
    root = command.in_folder(_root(command))
    wanted = [each.removeprefix("...").removesuffix("...").strip("^{}") for each in filters]
    wanted = [each for each in wanted if not each.startswith(("!", "["))] or ["*"]
    if all(command.exists(f"{each}/package.json") for each in wanted):
        return [command.real(each) for each in wanted]
    found = []
    for place in _places(root) or USUAL_PLACES:
        for path in root.glob(f"{place.replace('**', '*')}/package.json"):
            folder = os.path.normpath(os.path.dirname(path))
            name = str(parse_manifest(root.text(path)).get("name"))
            spellings = (name, name.rpartition("/")[2], folder, f"./{folder}")
            is_wanted = any(wildmatch(each, spelling) for each in wanted for spelling in spellings)
            if is_wanted and folder != "." and "node_modules" not in folder:
                found.append(root.real(folder))
    return list(dict.fromkeys(found))


def _root(command: Command) -> str:
    """The nearest folder that lists packages, or else the command's own."""
    folder = command.cwd
    while folder != "/" and UNKNOWN not in folder:
        if _places(command.in_folder(folder)):
            return folder
        folder = os.path.dirname(folder)
    return command.cwd


def _places(root: Command) -> list[str]:
    """The globs for a workspace's packages. A `**` counts for one folder or two."""
    listed = parse_manifest(root.text("package.json")).get("workspaces")
    if isinstance(listed, dict):
        listed = listed.get("packages")
    places = [str(place) for place in listed] if isinstance(listed, list) else []
    for line in root.text("pnpm-workspace.yaml").splitlines():
        if line.lstrip().startswith("- "):
            places.append(line.partition(" #")[0].strip()[2:].strip(" '\""))
    return places + [place.replace("**", "*/*") for place in places if "**" in place]


def parse_manifest(text: str) -> dict[str, object]:
    """Return the fields of a `package.json`, or none if it is invalid."""
    try:
        fields = json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}

"""What Claude Code does when it loads a skill, a command or a subagent from its Markdown file.

It runs each !`command` and attaches each @file there with no further call of the hook.
"""

import os
import re
import shlex
from collections.abc import Iterator

from guard.clients import ToolCall
from guard.util import paths
from guard.util.json_objects import Json, load_object

COMMAND = re.compile(r"```!([^`]*(?:`(?!``)[^`]*)*)```|(?<!\S)!`([^`]+)`")
MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+)\b)')
PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,4})\]|\$(\d{1,4})(?!\w)|\$\{(CLAUDE_\w+)\}|\$(\w+)")


class Definition:
    """One Markdown file. `root` is the plugin or the `.claude` folder that holds it."""

    def __init__(self, path: str, root: str) -> None:
        self.path = path
        self.root = root
        self.text = paths.text(path).removeprefix("\ufeff").replace("\r\n", "\n")
        self.header = ""
        if self.text.startswith("---"):
            self.header, _, self.text = self.text.partition("\n---")

    def field(self, key: str) -> list[str]:
        """The words of a field in the front matter, whether it is one value or a list."""
        found = re.search(rf"(?m)^{key}:(.*(?:\n[ \t-].*)*)", self.header)
        return re.findall(r"\w[\w:.-]*", found[1]) if found else []

    def names(self) -> list[str]:
        folder, file = os.path.split(self.path)
        own = os.path.basename(folder) if file.lower() == "skill.md" else file.removesuffix(".md")
        return [own, *(name.rpartition(":")[2] for name in self.field("name"))]

    def expand(self, arguments: str, cwd: str) -> str:
        """The text with the call's arguments and Claude Code's variables filled in."""
        try:
            words = shlex.split(arguments)
        except ValueError:
            words = arguments.split()
        values = dict(zip(self.field("arguments"), words, strict=False))
        values |= {str(index): word for index, word in enumerate(words)}
        values["ARGUMENTS"] = arguments
        values["CLAUDE_SKILL_DIR"] = os.path.dirname(self.path)
        values["CLAUDE_PLUGIN_ROOT"] = self.root
        values["CLAUDE_PROJECT_DIR"] = _project(cwd)
        text = PLACEHOLDER.sub(lambda found: values.get(found[found.lastindex or 0], found[0]), self.text)
        return f"{text}\n{arguments}"  # arguments that have no placeholder are appended


def skill_calls(name: str, arguments: str, cwd: str) -> Iterator[ToolCall]:
    """The shell calls and reads that loading a skill or a command amounts to."""
    for skill in _find(name, ("skills", "commands"), cwd):
        text = skill.expand(arguments, cwd)
        for block, inline in COMMAND.findall(text):
            yield ToolCall("Bash", {"command": block or inline}, cwd)
        for quoted, bare in MENTION.findall(text):
            path = os.path.expanduser((quoted or bare).partition("#")[0])
            if os.path.isfile(os.path.join(cwd, path)):
                yield ToolCall("Read", {"file_path": path}, cwd)


def subagent_calls(name: str, cwd: str) -> Iterator[ToolCall]:
    """The calls that a subagent's own file amounts to: a worktree, and the skills that it preloads."""
    for agent in _find(name, ("agents",), cwd):
        if "worktree" in agent.field("isolation"):
            yield ToolCall("EnterWorktree", {}, cwd)
        for skill in agent.field("skills"):
            yield from skill_calls(skill, "", cwd)


def _find(name: str, kinds: tuple[str, ...], cwd: str) -> list[Definition]:
    """The files that a name such as `deploy` or `plugin:deploy` can mean."""
    *namespaces, leaf = name.strip().removeprefix("/").split(":")
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    folders = [
        *paths.with_parents(cwd),
        *paths.with_parents(_project(cwd)),
        os.path.join(_project(cwd), *namespaces),
    ]
    roots = dict.fromkeys([config, *(os.path.join(folder, ".claude") for folder in folders)])
    own = [each for root in roots for kind in kinds for each in _named(leaf, f"{root}/{kind}", root)]
    if own and not namespaces:
        return own
    found = own + [each for root in _plugins(config) for each in _named(leaf, root, root)]
    exact = [each for each in found if set(namespaces) <= set(each.path.split("/"))]
    return exact or found


def _named(name: str, folder: str, root: str) -> Iterator[Definition]:
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen or os.path.basename(parent) in (".git", *paths.INSTALLED):
            folders.clear()
            continue
        seen.add(real)
        if "SKILL.md" in files:  # the rest of a skill's folder is its material
            files = ["SKILL.md"]
        markdown = [f"{parent}/{file}" for file in files if file.endswith(".md")]
        definitions = [Definition(path, root) for path in markdown if os.path.isfile(path)]
        yield from (each for each in definitions if name in each.names())


def _plugins(config: str) -> list[str]:
    """The folders of the installed plugins, and of the marketplaces that are loaded in place."""
    folders = []
    for installs in _load(f"{config}/plugins/installed_plugins.json").get("plugins", {}).values():
        for install in installs if isinstance(installs, list) else [installs]:
            folders.append(install.get("installPath"))
    for marketplace in _load(f"{config}/plugins/known_marketplaces.json").values():
        if marketplace.get("source", {}).get("source") == "directory":
            folders.append(marketplace.get("installLocation"))
    return [folder for folder in folders if folder]


def _load(path: str) -> Json:
    """Claude Code loads nothing from a broken file either."""
    return load_object(paths.read(path)) or {}


def _project(cwd: str) -> str:
    return os.environ.get("CLAUDE_PROJECT_DIR") or cwd

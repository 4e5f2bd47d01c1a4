"""The aliases that a person, or the tool call itself, has given `gh` and `glab`."""

import os

from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import nth, split_quoted


def define(command: Command, args: Arguments) -> None:
    """`gh alias set NAME EXPANSION`, where `-` stands for the input."""
    expansion = nth(args.operands, 1)
    if expansion == "-":
        expansion = command.stdin().strip()
    if args.has("s"):
        expansion = "!" + expansion.removeprefix("!")
    _defined(command)[args.first] = expansion


def follow(command: Command) -> bool:
    """Follow the alias that the command's first words name. False if they name none."""
    aliases = _stored(command) | _defined(command)
    for count in (2, 1):  # an alias may lie within a group, as `pr land` does
        name = " ".join(command.words[1 : count + 1])
        rest = command.words[count + 1 :]
        expansion = aliases.get(name, "")
        if expansion.startswith("!"):
            command.run(["sh", "-c", expansion[1:], "--", *rest])
            return True
        if expansion and command.via.count(command.via[-1]) == 1:
            command.run([command.name, *_filled(split_quoted(expansion), rest)])
            return True
    return False


def _filled(words: list[str], arguments: list[str]) -> list[str]:
    """Put arguments in the places of `$1`, `$2` and so on, and append those that have no place."""
    others = []
    for number, argument in enumerate(arguments, start=1):
        if not any(f"${number}" in word for word in words):
            others.append(argument)
        words = [word.replace(f"${number}", argument) for word in words]
    return words + others


def _defined(command: Command) -> dict[str, str]:
    """Return the aliases that earlier commands of the tool call have set."""
    defined: dict[str, str] = command.context.program_state.setdefault(f"{command.name} aliases", {})
    return defined


def _stored(command: Command) -> dict[str, str]:
    """Return the aliases in the program's configuration file."""
    is_gh = command.name == "gh"
    home = command.env.get("XDG_CONFIG_HOME") or os.path.join(command.env.get("HOME", ""), ".config")
    usual = os.path.join(home, "gh" if is_gh else "glab-cli")
    folder = command.env.get(f"{command.name.upper()}_CONFIG_DIR") or usual
    path = command.real(os.path.join(folder, "config.yml" if is_gh else "aliases.yml"))
    if not command.disk.exists(path):
        return {}
    import yaml

    try:
        settings = yaml.safe_load(command.disk.content(path)())
        aliases = settings["aliases"] if is_gh else settings
        return {str(name): str(expansion) for name, expansion in aliases.items()}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        return {}  # the program cannot use such a file either

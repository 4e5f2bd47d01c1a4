"""Reads YAML against a schema, with errors that name the file, the line and the cure."""

import yaml

from guard.errors import GuardError
from guard.util.documents import Place, check_version, fault
from guard.util.json_objects import Json

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 50_000  # aliases can make a short text hold any number


def parse(text: str, name: str, against: Json) -> Json:
    """A YAML mapping that fits the schema. A file of comments alone is an empty one."""
    if len(text) > MAX_CHARACTERS:
        raise GuardError(f"{name} has over {MAX_CHARACTERS:,} characters. Use patterns to shorten it.")
    lines: dict[Place, int] = {}
    try:
        loader = yaml.SafeLoader("\n".join(line.rstrip() for line in text.split("\n")))
        if (root := loader.get_single_node()) is None:
            return {}
        _locate(root, (), lines, name)
        value: Json = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise GuardError(_yaml_error(error, text, name)) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise GuardError(f"{name}: this is not usable YAML ({error}). Retype that part.") from None
    check_version(value, name)
    if found := fault(value, against):
        raise GuardError(f"{name}:{lines.get(found[0], 1)}: {found[1]}")
    return value


def _locate(node: yaml.Node, place: Place, lines: dict[Place, int], name: str) -> None:
    """Note each value's line, and refuse what YAML accepts but would silently drop or merge."""
    lines.setdefault(place, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES:
        raise GuardError(f"{name} holds over {MAX_VALUES:,} values. Use patterns to shorten it.")
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            inner, line = (*place, str(key.value)), key.start_mark.line + 1
            if inner in lines:
                raise GuardError(f"{name}:{line}: `{key.value}` repeats line {lines[inner]}. Merge them.")
            lines[inner] = line
            _locate(value, inner, lines, name)
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            is_bare = isinstance(item, yaml.ScalarNode) and not item.style
            if is_bare and item.start_mark.line != item.end_mark.line:
                raise GuardError(
                    f"{name}:{item.end_mark.line + 1}: this joins the entry above. "
                    "Line the entries up, each after its own `- ` or comma."
                )
            _locate(item, (*place, index), lines, name)


def _yaml_error(error: yaml.MarkedYAMLError, text: str, name: str) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    source = "".join(text.split("\n")[number : number + 1])
    if "\t" in source:
        cure = "Replace the tab by spaces."
    elif "*" in source or "!" in source:
        cure = 'Put a pattern that starts with * or ! in quotes, such as "*.pem".'
    else:
        cure = "Check the indentation, quotes and brackets here and on the line above."
    return f"{name}:{number + 1}: {error.problem}. {cure}"

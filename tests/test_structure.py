"""Imports run one way."""

import re

import pytest

from tests.support.project import SOURCE

# What each part may not import.
ABOVE = {
    "guard": "steps",
    "guard/shell": r"guard\.(programs|rules|gates|evidence|clients|setup)",
    "guard/programs": r"guard\.(rules|gates|evidence|clients|setup)",
    "guard/evidence": r"guard\.(gates|clients|setup|shell|programs)",
    "guard/rules.py": r"guard\.(git|screen|gates|evidence|clients|setup|shell|programs)",
    "steps/providers": r"steps\.(roles|stages|unattended)",
    "steps/roles": r"steps\.(stages|unattended)",
}


@pytest.mark.parametrize(("part", "forbidden"), ABOVE.items())
def test_no_part_imports_one_above_it(part, forbidden):
    files = [SOURCE / part] if part.endswith(".py") else list((SOURCE / part).rglob("*.py"))
    imports = [
        found for file in files for found in re.findall(r"(?m)^ *from (\S+) import (.*)", file.read_text())
    ]
    names = {f"{module}.{name}" for module, listed in imports for name in listed.split(", ")}

    assert names and not [name for name in names if re.match(rf"{forbidden}\b", name)]

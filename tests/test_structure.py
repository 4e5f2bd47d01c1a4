"""The design that docs/architecture.md describes, held against the code."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.support.project import SOURCE

FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("guard", "steps")
    for path in (SOURCE / package).rglob("*.py")
}
# From the top down. A module is in the layer that names it most closely, and imports from no higher one.
LAYERS = [
    "steps.__main__ steps.cli steps.arguments",
    "steps.unattended steps.commands",
    "steps.stage steps.worktrees",
    "steps.stages",
    "steps.roles",
    "steps.providers",
    "steps",
    "guard.__main__ guard.cli",
    "guard.commands",
    "guard.gates guard.setup",
    "guard.ask",
    "guard.sandbox",
    "guard.clients",
    "guard.observe",
    "guard.keep",
    "guard.predict.programs",
    "guard.predict.shell",
    "guard.evidence",
    "guard.rules",
    "guard",
]


def layer(module):
    for number, names in enumerate(LAYERS):
        if module in names.split():
            return number
    return layer(module.rpartition(".")[0])


def nodes(module):
    return ast.walk(ast.parse(FILES[module].read_text()))


def imports(module):
    found = set()
    for node in nodes(module):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in names}
    return found


@pytest.mark.parametrize("module", sorted(FILES))
def test_no_module_imports_from_a_layer_above_its_own(module):
    assert [name for name in imports(module) & FILES.keys() if layer(name) < layer(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: imports(module) & FILES.keys() for module in FILES}).static_order()

    assert set(order) == set(FILES)


def test_the_rules_are_pure():
    names = {node.id for node in nodes("guard.rules") if isinstance(node, ast.Name)}

    assert (
        imports("guard.rules").isdisjoint({"guard.util.git", "guard.util.screen", "sys"})
        and "print" not in names
    )


def test_only_one_module_starts_git():
    def spells_git(module):
        lists = (node for node in nodes(module) if isinstance(node, ast.List) and node.elts)
        return any(getattr(each.elts[0], "value", None) == "git" for each in lists)

    starters = [module for module in FILES if "subprocess" in imports(module) and spells_git(module)]

    assert starters == ["guard.util.git"]

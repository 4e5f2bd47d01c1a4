"""The layout: imports run one way, and git has one home."""

import ast
from graphlib import TopologicalSorter

from tests.support.project import SOURCE

FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("guard", "steps")
    for path in (SOURCE / package).rglob("*.py")
}
# From the top down. A module is in the layer that names it most closely, and imports from no higher one.
LAYERS = [
    "steps",
    "guard.__main__ guard.cli",
    "guard.commands",
    "guard.hook guard.setup",
    "guard.gates guard.sandbox",
    "guard.tasks guard.gates.inspection guard.snapshots guard.migrations",
    "guard.predict",
    "guard.secrets guard.person",
    "guard.evidence",
    "guard.rules",
    "guard",
]
TREES = {module: ast.parse(path.read_text()) for module, path in FILES.items()}


def layer(module):
    for number, names in enumerate(LAYERS):
        if module in names.split():
            return number
    return layer(module.rpartition(".")[0])


def imports(nodes):
    found = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in names}
    return found


def strings(module):
    constants = (node.value for node in ast.walk(TREES[module]) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def test_no_module_imports_from_a_layer_above_its_own():
    pairs = [(module, other) for module in FILES for other in imports(TREES[module].body) & FILES.keys()]

    assert [(module, other) for module, other in pairs if layer(other) < layer(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    """An import within a function does not count: it is there to keep the agent's hook fast."""
    graph = {module: imports(TREES[module].body) & FILES.keys() for module in FILES}

    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_guard_reaches_the_stages_only_by_name_from_its_commands():
    own = [module for module in FILES if module.startswith("guard")]
    imported = {name for module in own for name in imports(ast.walk(TREES[module]))}
    stages = {module for module in FILES if module.startswith("steps.")}
    naming = {module for module in own for text in strings(module) if text.partition(":")[0] in stages}

    assert [name for name in imported if name.startswith("steps")] == []
    assert naming == {"guard.commands", "guard.commands.check"}


def test_the_rules_are_pure():
    names = {node.id for node in ast.walk(TREES["guard.rules"]) if isinstance(node, ast.Name)}

    assert imports(ast.walk(TREES["guard.rules"])).isdisjoint({"guard.git", "guard.util.screen", "sys"})
    assert names.isdisjoint({"print", "open"})


def test_only_one_module_starts_git_besides_the_push_that_may_ask_for_a_password():
    def spells_git(node):
        return isinstance(node, ast.List) and node.elts and getattr(node.elts[0], "value", None) == "git"

    starters = [module for module in FILES if "subprocess" in imports(ast.walk(TREES[module]))]
    of_git = {module for module in starters if any(map(spells_git, ast.walk(TREES[module])))}

    assert of_git == {"guard.git", "guard.commands.push"}

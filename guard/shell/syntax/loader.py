"""Loads tree-sitter's compiled modules alone. The packages' own imports take longer than all of guard."""

import os
import sys
from _frozen_importlib_external import EXTENSION_SUFFIXES, ExtensionFileLoader, spec_from_file_location

from guard.hints import Any


def bash_parser() -> Any:
    bindings = _bindings()
    return bindings.Parser(bindings.Language(_extension("tree_sitter_bash").language()))


def _extension(package: str) -> Any:
    name = package + "._binding"
    if name in sys.modules:
        return sys.modules[name]
    for folder in sys.path:
        for suffix in EXTENSION_SUFFIXES:
            path = os.path.join(folder, package, "_binding" + suffix)
            if os.path.isabs(path) and os.path.exists(path):
                loader = ExtensionFileLoader(name, path)
                spec = spec_from_file_location(name, path, loader=loader)
                assert spec
                module = sys.modules[name] = loader.create_module(spec)
                loader.exec_module(module)
                return module
    return __import__(name, fromlist=["*"])


def _bindings() -> Any:
    """Tree-sitter imports `re` for queries and `enum` for logging, which would double guard's own time.

    Guard uses neither, so while it loads, stand-ins take the place of those that are not loaded yet.
    """
    stand_ins = {name: type(sys)(name) for name in ("re", "enum") if name not in sys.modules}
    for module in stand_ins.values():
        vars(module).update(
            compile=lambda *args: __import__("re").compile(*args),
            IntEnum=lambda name, members: type(name, (), members),
        )
    sys.modules.update(stand_ins)
    try:
        return _extension("tree_sitter")
    finally:
        for name in stand_ins:
            del sys.modules[name]

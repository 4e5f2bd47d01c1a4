"""The `python` command, and Python that plainly runs a command or uses a file. Nothing is executed.

Strings, paths and lists are followed through variables, loops and the script's own functions. Both
sides of every condition count. Of imported modules, only those that inline code takes from the project
are read.
"""

import ast
import os
import warnings
from collections.abc import Sequence

from guard.predict.programs import table
from guard.predict.programs.languages import library_calls
from guard.predict.programs.languages.python_library import (
    OWN_MODULES,
    Library,
    Listing,
    Name,
    Path,
    filled,
    sized,
    text_of,
)
from guard.predict.shell import scripts
from guard.predict.shell.command import Command
from guard.predict.shell.limits import MAX_ITEMS
from guard.predict.shell.options import Arguments
from guard.predict.shell.values import UNKNOWN, LazyText

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
MAX_STEPS = 30_000  # after which loops and calls are no longer repeated


def python(command: Command, args: Arguments) -> LazyText | None:
    """The `python` command. Unless the value of `-c` or `-m` is attached, it is the first operand."""
    first, *rest = [*filter(None, args.all("c", "m")), *args.operands] or ["-"]
    if not args.has("c"):
        path = first.replace(".", "/") if args.has("m") else first.removesuffix(".py")
        package = path.removesuffix("/__main__").removesuffix("/cli").rstrip("/")
        name = package if args.has("m") else os.path.basename(package)
        if name in (*OWN_MODULES, "guard-steps") and not command.exists(package + ".py"):
            return command.run([OWN_MODULES.get(name, name), *rest])
        files = [f"{path}.py", f"{path}/__main__.py"] if args.has("m") else [f"{path}/__main__.py"]
        if script := next(filter(command.exists, files), None):
            first = script
        elif args.has("m"):
            return command.run([first, *rest]) if table.find(first) else None
    inline = [first] if args.has("c") else []
    code, arguments = library_calls.source(command, inline, rest if inline else [first, *rest])
    scripts.follow(command, arguments[0], lambda inner: Script(inner, arguments).run(code))
    return None


class Script:
    """Walks Python's syntax tree, keeping the values that it can work out and UNKNOWN for the others."""

    def __init__(self, command: Command, arguments: list[str]) -> None:
        is_inline = arguments[0] in ("-c", "-") or command.real(arguments[0]) in command.disk.files
        self.library = Library(command, is_inline)
        self.names: dict[str, object] = {"__file__": arguments[0], "sys.argv": arguments}
        self.active: set[ast.AST] = set()
        self.seen: set[ast.AST] = set()
        self.steps = 0

    def run(self, code: str) -> None:
        self.library.command.budget.spend("characters", 8 * len(code))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(code.replace(UNKNOWN, "_unknown_"))
        except (SyntaxError, ValueError, MemoryError):
            return  # Python runs none of it either
        self.value(tree)

    def value(self, node: object) -> object:
        """Walk a node and return its value. A node of type `X` is handled by the method `_x`, if there is
        one.
        """
        self.steps += 1
        if isinstance(node, list):
            return self._values(node)
        if isinstance(node, ast.AST):
            if method := getattr(self, "_" + type(node).__name__.lower(), None):
                return method(node)
            for field in node._fields:
                self.value(getattr(node, field, None))
        return UNKNOWN

    def _values(self, nodes: Sequence[object]) -> list[object]:
        values: list[object] = []
        for node in nodes:
            found = self.value(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and isinstance(found, list):
                values += found[:MAX_ITEMS]
            else:
                values.append(found)
        return values

    def _constant(self, node: ast.Constant) -> object:
        text = os.fsdecode(node.value) if isinstance(node.value, bytes) else node.value
        return text.replace("_unknown_", UNKNOWN) if isinstance(text, str) else UNKNOWN

    def _list(self, node: ast.List) -> object:
        return self.value(node.elts)

    def _dict(self, node: ast.Dict) -> object:
        pairs = zip(map(self.value, node.keys), map(self.value, node.values), strict=True)
        return {text_of(key): value for key, value in pairs}

    def _joinedstr(self, node: ast.JoinedStr) -> object:
        parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
        return sized("".join(text_of(self.value(part)) for part in parts))

    def _name(self, node: ast.Name) -> object:
        found = self.names.get(node.id, Name(node.id))
        if isinstance(found, Definition) and found not in self.seen:
            self._enter(found, [])  # a function that is passed on may be called anywhere
        return found

    def _attribute(self, node: ast.Attribute) -> object:
        owner = self.value(node.value)
        if isinstance(owner, Name):
            return self.names.get(f"{owner}.{node.attr}", Name(f"{owner}.{node.attr}"))
        if isinstance(owner, Path) and node.attr == "parent":
            return Path(os.path.dirname(owner) or ".")
        return UNKNOWN

    def _subscript(self, node: ast.Subscript) -> object:
        owner = self.value(node.value)
        key = text_of(self.value(node.slice))
        is_tail = isinstance(node.slice, ast.Slice) and node.slice.upper is None
        start = getattr(getattr(node.slice, "lower", node.slice), "value", None)
        if isinstance(owner, list) and isinstance(start, int):
            return owner[start:] if is_tail else [*owner[start:], UNKNOWN][0]
        mapping = self.library.command.env if owner == "os.environ" else owner
        return mapping.get(key, UNKNOWN) if isinstance(mapping, dict) else UNKNOWN

    def _binop(self, node: ast.BinOp) -> object:
        left = self.value(node.left)
        right = self.value(node.right)
        items = right if isinstance(right, list) else [right]
        if isinstance(node.op, ast.Div) and (isinstance(left, Path) or isinstance(right, Path)):
            return Path(sized(os.path.join(text_of(left), text_of(right))))
        if isinstance(node.op, ast.Add):
            if isinstance(left, list):
                return (left + items)[:MAX_ITEMS]
            return sized(text_of(left) + text_of(right))
        if isinstance(node.op, ast.Mod):
            return filled(text_of(left), "%s", items)
        return UNKNOWN

    def _assign(self, node: ast.Assign) -> None:
        found = self.value(node.value)
        for target in node.targets:
            self._bind(target, found)

    def _annassign(self, node: ast.AnnAssign) -> None:
        self._bind(node.target, self.value(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        self._bind(node.target, self._binop(ast.BinOp(node.target, node.op, node.value)))

    def _withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self.value(node.context_expr))

    def _for(self, node: ast.For) -> None:
        chooses = any(isinstance(step, ast.If) for step in node.body)
        self._loop(node.target, node.iter, [*node.body, *node.orelse], chooses)

    def _listcomp(self, node: ast.ListComp) -> object:
        first = node.generators[0]
        body = [*first.ifs, *node.generators[1:], node.elt]
        return self._loop(first.target, first.iter, body, chooses=bool(first.ifs))

    def _functiondef(self, node: ast.FunctionDef) -> None:
        self.names[node.name] = node

    def _lambda(self, node: ast.Lambda) -> object:
        self._enter(node, [])
        return node

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if alias.name == "*":
                self.names |= {name: Name(package + name) for name in library_calls.BY_NAME if name != "open"}
            elif package or alias.asname:
                self.names[alias.asname or alias.name] = Name(package + alias.name)
            self.library.note_import(package + alias.name)
            for module in {package.rstrip("."), package + alias.name}:
                self._follow_module(module.replace(".", "/") + ".py")

    def _follow_module(self, path: str) -> None:
        command = self.library.command
        if self.library.is_inline and command.exists(path) and path not in command.disk.files:
            Script(command, [path]).run(command.program_text(path)[0].partition("\nif __name__")[0])

    _tuple = _set = _list
    _generatorexp = _setcomp = _listcomp
    _asyncfunctiondef = _classdef = _functiondef
    _importfrom = _import

    def _call(self, node: ast.Call) -> object:
        values = self._values(node.args)
        keywords = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner, Name):
                return self.library.method(owner, node.func.attr, values, keywords)
            function: object = Name(f"{owner}.{node.func.attr}")
        elif isinstance(node.func, ast.Name):
            function = self.names.get(node.func.id, Name(node.func.id))
        else:
            function = self.value(node.func)
        if isinstance(function, Definition):
            self._enter(function, values)
        elif function in ("exec", "eval") and values:
            self.run(text_of(values[0]))
        elif function == "runpy.run_path" and values:
            self.run(self.library.command.program_text(text_of(values[0]))[0])
        elif isinstance(function, Name):
            return self.library.function(function, values, keywords)
        return UNKNOWN

    def _bind(self, target: object, value: object) -> None:
        """Assign a value to a name, or its items to several names."""
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, (ast.Tuple, ast.List)):
            for index, inner in enumerate(target.elts):
                self._bind(inner, value[index] if isinstance(value, list) and index < len(value) else UNKNOWN)

    def _loop(self, target: ast.expr, source: ast.expr, body: list[ast.AST], chooses: bool) -> list[object]:
        """Walk a loop's body for each item, and return the value of its last step each time.

        `chooses` says that the loop has a condition. That is not evaluated, so a folder's files then count as
        unknown.
        """
        items = self.value(source)
        results = []
        if not isinstance(items, (list, dict)) or not items or (chooses and isinstance(items, Listing)):
            items = [UNKNOWN]
        for item in list(items):
            self._bind(target, item)
            results.append([self.value(step) for step in body][-1])
            if self.steps > MAX_STEPS:
                break
        return results

    def _enter(self, definition: Definition, values: list[object]) -> None:
        """Walk the body of a function with these arguments, or that of a class with each of its methods."""
        if definition in self.active or (definition in self.seen and self.steps > MAX_STEPS):
            return
        self.active.add(definition)
        self.seen.add(definition)
        outer = self.names.copy()
        if not isinstance(definition, ast.ClassDef):
            self._bind_parameters(definition.args, values)
        for step in [definition.body] if isinstance(definition, ast.Lambda) else definition.body:
            if isinstance(definition, ast.ClassDef) and isinstance(step, Definition):
                self._enter(step, [])
            else:
                self.value(step)
        self.names = outer
        self.active.remove(definition)

    def _bind_parameters(self, signature: ast.arguments, values: list[object]) -> None:
        names = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        defaults = [UNKNOWN] * (len(names) - len(signature.defaults)) + [*map(self.value, signature.defaults)]
        self.names.update(zip(names, values + defaults[len(values) :], strict=False))
        if signature.vararg:
            self.names[signature.vararg.arg] = values[len(names) :]

"""Python that plainly runs a command or uses a file. Its syntax tree is walked; nothing is executed.

Strings, paths and lists are followed through variables, loops and the script's own functions. Both
sides of every condition count. Modules that it imports are not read.
"""

from __future__ import annotations

import _ast as ast  # `ast` itself takes longer to import than all of guard
import os

from guard.effects import HUMAN_ONLY
from guard.programs import calls, table
from guard.programs.github import request
from guard.shell.command import Command
from guard.shell.options import Arguments
from guard.shell.values import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guard.shell.values import Text

OWN_MODULES = {"guard": "guard", "steps": "guard-steps"}
CALLING_MODULES = (
    "os subprocess shutil pty io codecs asyncio pexpect dotenv linecache requests httpx builtins"
)
PATH_METHODS = "open read_text read_bytes write_text write_bytes touch chmod unlink rename replace mkdir"
SAME_VALUE = "str fspath list tuple sorted resolve absolute abspath realpath normpath as_posix strip encode"
MAX_STEPS = 30_000  # after which loops and calls are no longer repeated


class Path(str):
    """A `pathlib` path."""


class Name(str):
    """Something imported or built in, by its dotted name."""


def python(command: Command, args: Arguments) -> Text | None:
    """`-c` and `-m` end the options, so their value is the first operand."""
    operands = args.operands
    if args.has("m") and operands:
        module = operands[0]
        if program := OWN_MODULES.get(module.removesuffix(".cli").removesuffix(".__main__")):
            return command.run([program, *operands[1:]])
        path = module.replace(".", "/")
        local = [name for name in (path + ".py", path + "/__main__.py") if command.exists(name)]
        if not local:
            return (
                command.run([module.replace("_", "-"), *operands[1:]])
                if table.find(module.replace("_", "-"))
                else None
            )
        operands = [local[0], *operands[1:]]
    elif operands and not args.has("c"):
        package = operands[0].removesuffix("/__main__.py").removesuffix("/cli.py").rstrip("/")
        program = OWN_MODULES.get(os.path.basename(package)) or os.path.basename(package)
        if program in OWN_MODULES.values():
            return command.run([program, *operands[1:]])
    code, arguments = calls.source(command, operands[:1] if args.has("c") else [], operands[args.has("c") :])
    Script(command, arguments).run(code)
    return None


class Script:
    def __init__(self, command: Command, arguments: list[str]) -> None:
        self.command = command
        self.names: dict[str, object] = {"__file__": arguments[0], "sys.argv": arguments}
        self.is_inline = arguments[0] in ("-c", "-")
        self.active: set[ast.AST] = set()
        self.seen: set[ast.AST] = set()
        self.steps = 0

    def run(self, code: str) -> None:
        import _warnings

        _warnings.filters.insert(0, ("ignore", None, Warning, None, 0))  # type: ignore[attr-defined]
        try:
            tree = compile(code.replace(UNKNOWN, "_unknown_"), "", "exec", ast.PyCF_ONLY_AST)
        except (SyntaxError, ValueError, MemoryError):
            return  # Python runs none of it either
        finally:
            del _warnings.filters[0]  # type: ignore[attr-defined]
        self.value(tree)

    def value(self, node: object) -> object:
        """Walk a node, and return what it evaluates to as far as that is known."""
        self.steps += 1
        if isinstance(node, list):
            return [item for one in node for item in self._items(one)]
        if isinstance(node, ast.AST):
            if method := getattr(self, "_" + type(node).__name__.lower(), None):
                return method(node)
            for field in node._fields:
                self.value(getattr(node, field, None))
        return UNKNOWN

    def _items(self, node: object) -> list[object]:
        found = self.value(node.value if isinstance(node, ast.Starred) else node)
        return found if isinstance(node, ast.Starred) and isinstance(found, list) else [found]

    def _constant(self, node: ast.Constant) -> object:
        text = os.fsdecode(node.value) if isinstance(node.value, bytes) else node.value
        return text.replace("_unknown_", UNKNOWN) if isinstance(text, str) else UNKNOWN

    def _list(self, node: ast.List) -> object:
        return self.value(node.elts)

    _tuple = _set = _list

    def _dict(self, node: ast.Dict) -> object:
        pairs = zip(map(self.value, node.keys), map(self.value, node.values), strict=True)
        return {_text(key): value for key, value in pairs}

    def _joinedstr(self, node: ast.JoinedStr) -> object:
        parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
        return self._sized("".join(_text(self.value(part)) for part in parts))

    def _name(self, node: ast.Name) -> object:
        found = self.names.get(node.id, Name(node.id))
        if (
            isinstance(found, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
            and found not in self.seen
        ):
            self._enter(found, [])  # handed on, it may be called anywhere
        return found

    def _attribute(self, node: ast.Attribute) -> object:
        owner = self.value(node.value)
        if isinstance(owner, Name):
            return self.names.get(f"{owner}.{node.attr}", Name(f"{owner}.{node.attr}"))
        return (
            Path(os.path.dirname(owner) or ".")
            if isinstance(owner, Path) and node.attr == "parent"
            else UNKNOWN
        )

    def _subscript(self, node: ast.Subscript) -> object:
        owner, key = self.value(node.value), self.value(node.slice)
        if (
            isinstance(owner, list)
            and isinstance(node.slice, ast.Constant)
            and isinstance(node.slice.value, int)
        ):
            return [*owner[node.slice.value :], UNKNOWN][0]
        if isinstance(owner, list) and isinstance(node.slice, ast.Slice) and node.slice.upper is None:
            start = getattr(node.slice.lower, "value", None)
            return owner[start:] if isinstance(start, int) else UNKNOWN
        return self.command.env.get(_text(key), UNKNOWN) if owner == "os.environ" else UNKNOWN

    def _binop(self, node: ast.BinOp) -> object:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Div) and (isinstance(left, Path) or isinstance(right, Path)):
            return Path(self._sized(os.path.join(_text(left), _text(right))))
        if isinstance(node.op, ast.Add) and isinstance(left, list):
            return (left + (right if isinstance(right, list) else [UNKNOWN]))[:1000]
        if isinstance(node.op, ast.Mod):
            return self._filled(_text(left), "%s", right if isinstance(right, list) else [right])
        return self._sized(_text(left) + _text(right)) if isinstance(node.op, ast.Add) else UNKNOWN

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
        self._loop(node.target, node.iter, node.body + node.orelse)

    def _listcomp(self, node: ast.ListComp) -> object:
        first = node.generators[0]
        return self._loop(first.target, first.iter, [*first.ifs, *node.generators[1:], node.elt])

    _generatorexp = _setcomp = _listcomp

    def _functiondef(self, node: ast.FunctionDef) -> None:
        self.names[node.name] = node

    _asyncfunctiondef = _classdef = _functiondef

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if alias.name == "*":
                self.names |= {
                    name: Name(package + name) for name in calls.BY_NAME if package == "subprocess."
                }
            elif package or alias.asname:
                self.names[alias.asname or alias.name] = Name(package + alias.name)
            self._imported(package + alias.name)

    _importfrom = _import

    def _imported(self, module: str) -> None:
        """Guard's own code can do all that a person's command does. A project's like-named module is its own."""
        package = module.partition(".")[0]
        if self.is_inline and package in OWN_MODULES and not self.command.exists(package + ".py"):
            if not self.command.exists(package) or self.command.exists(package + "/cli.py"):
                self.command.emit(HUMAN_ONLY, "calling guard's own code")

    def _call(self, node: ast.Call) -> object:
        values = [item for one in node.args for item in self._items(one)]
        keywords = {keyword.arg: self.value(keyword.value) for keyword in node.keywords}
        values += [
            keywords[key] for key in ("args", "file", "path", "src", "dst", "url", "mode") if key in keywords
        ]
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner, Name):
                return self._method(owner, node.func.attr, values)
            return self._library(str(owner), node.func.attr, values, keywords)
        function = (
            self.names.get(node.func.id, Name(node.func.id))
            if isinstance(node.func, ast.Name)
            else self.value(node.func)
        )
        if isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            self._enter(function, values)
        elif isinstance(function, Name):
            return self._library(*function.rpartition(".")[::2], values, keywords)
        return UNKNOWN

    def _library(
        self, module: str, name: str, values: list[object], keywords: dict[str | None, object]
    ) -> object:
        texts = [*map(_text, values), UNKNOWN]
        if name in ("Path", "PosixPath", "join", "cwd", "getcwd"):
            return Path(os.path.join(*texts[:-1]) if values else self.command.cwd)
        if name in ("expanduser", "home"):
            return (
                Path(self.command.env.get("HOME", UNKNOWN) + texts[0][1:])
                if texts[0][:1] in "~" + UNKNOWN and values != [UNKNOWN]
                else texts[0]
            )
        if name in ("__import__", "import_module", "run_module"):
            self._imported(texts[0])
            return Name(texts[0])
        if name in ("glob", "iglob", "listdir"):
            return (
                self._glob(texts[0])
                if name != "listdir"
                else [*self.command.reading.disk.entries(self.command.real(texts[0]))]
            )
        if name in ("getenv", "get") and module.startswith("os"):
            return self.command.env.get(texts[0], texts[len(values) > 1])
        if name in ("dirname", "split") and module in ("os.path", "shlex"):
            return os.path.dirname(texts[0]) if name == "dirname" else texts[0].replace("'", "").split()
        if name == "chdir":
            self.command = self.command.but(cwd=texts[0])
        elif name in ("exec", "eval", "run_path") and module in ("", "runpy"):
            self.run(self.command.program_text(texts[0])[0] if module else texts[0])
        elif name in ("Request", "urlopen", "request"):
            method, url = (
                texts[:2]
                if name == "request" and values[1:]
                else (_text(keywords.get("method", "")), texts[0])
            )
            body = [keywords[key] for key in ("data", "json") if key in keywords] + values[
                1 + (name == "request") :
            ][:1]
            request(self.command, method, url, "".join(map(_body, body)))
        elif name == "input" and module == "fileinput":
            calls.call(self.command, "write" if "inplace" in keywords else "read", _plain(values[:1]))
        elif module.partition(".")[0] in CALLING_MODULES.split() or (module, name) == ("", "open"):
            there = self.command.but(cwd=_text(keywords["cwd"])) if "cwd" in keywords else self.command
            extra = [_body(keywords[key]) for key in ("data", "json") if key in keywords]
            calls.call(
                there,
                name,
                _plain(values[:1] if calls.BY_NAME.get(name) == "run" and module != "asyncio" else values)
                + [*extra],
            )
            return Path(texts[0]) if name == "open" and not values[1:] else UNKNOWN
        return values[0] if values and name in SAME_VALUE.split() else UNKNOWN

    def _method(self, owner: object, name: str, values: list[object]) -> object:
        texts = [_text(value) for value in values]
        if isinstance(owner, Path):
            if name in ("glob", "rglob", "iterdir"):
                return self._glob(f"{owner}/{'**/' * (name == 'rglob')}{texts[0] if texts else '*'}")
            if name in ("joinpath", "with_name", "with_suffix") and texts:
                stem = {"joinpath": owner + "/", "with_suffix": os.path.splitext(owner)[0]}
                return Path(stem.get(name, owner[: owner.rfind("/") + 1]) + "/".join(texts))
            if name in PATH_METHODS.split():
                calls.call(self.command, name, [str(owner), *texts[: name not in ("chmod", "unlink")]])
            if name in ("read", "read_text"):
                return self.command.content(owner)()
        elif isinstance(owner, list) and name in ("append", "extend") and len(owner) < 1000:
            owner += values[0] if name == "extend" and values and isinstance(values[0], list) else values
        elif isinstance(owner, str) and name == "split":
            return owner.split(texts[0] if texts and texts[0] else None)
        elif isinstance(owner, str) and name == "join" and values and isinstance(values[0], list):
            return self._sized(owner.join(map(_text, values[0])))
        elif isinstance(owner, str) and name == "format":
            return self._filled(owner, "{}", values)
        return owner if name in SAME_VALUE.split() else UNKNOWN

    def _glob(self, pattern: str) -> object:
        if UNKNOWN in self.command.cwd + pattern:
            return UNKNOWN
        return [
            *map(Path, self.command.reading.disk.glob(pattern, self.command.cwd, frozenset({"globstar"})))
        ]

    def _filled(self, form: str, mark: str, values: list[object]) -> str:
        for value in values:
            form = form.replace(mark, _text(value), 1)
        return UNKNOWN if mark[0] in form else self._sized(form)

    def _sized(self, text: str) -> str:
        return text if len(text) < 10_000 else UNKNOWN

    def _bind(self, target: object, value: object) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, (ast.Tuple, ast.List)):
            for index, inner in enumerate(target.elts):
                self._bind(inner, value[index] if isinstance(value, list) and index < len(value) else UNKNOWN)

    def _loop(self, target: ast.expr, source: ast.expr, body: list[ast.stmt] | list[ast.AST]) -> list[object]:
        items, results = self.value(source), []
        for item in [*items] if isinstance(items, (list, dict)) and items else [UNKNOWN]:
            self._bind(target, item)
            results.append([self.value(step) for step in body][-1])
            if self.steps > MAX_STEPS:
                break
        return results

    def _enter(
        self, definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, values: list[object]
    ) -> None:
        if definition in self.active or (definition in self.seen and self.steps > MAX_STEPS):
            return
        self.active.add(definition)
        self.seen.add(definition)
        outer = self.names.copy()
        if not isinstance(definition, ast.ClassDef):
            parameters = definition.args.posonlyargs + definition.args.args
            defaults = [UNKNOWN] * len(parameters) + [*map(self.value, definition.args.defaults)]
            given = values + defaults[len(defaults) - len(parameters) :][len(values) :]
            self.names |= {parameter.arg: value for parameter, value in zip(parameters, given, strict=False)}
            if definition.args.vararg:
                self.names[definition.args.vararg.arg] = values[len(parameters) :]
        for step in definition.body:
            is_method = isinstance(definition, ast.ClassDef) and isinstance(step, ast.FunctionDef)
            self._enter(step, []) if is_method and isinstance(step, ast.FunctionDef) else self.value(step)
        self.names = outer
        self.active.remove(definition)


def _text(value: object) -> str:
    if isinstance(value, Name):
        return "python" if value == "sys.executable" else UNKNOWN
    return str(value) if isinstance(value, str) else UNKNOWN


def _body(value: object) -> str:
    return _text(value.get("query")) if isinstance(value, dict) else _text(value)


def _plain(values: list[object]) -> list[calls.Value]:
    return [[*map(_text, value)] if isinstance(value, list) else _text(value) for value in values]

"""Redirections: the files that they read and write, and where a command's input and output go."""

from collections.abc import Callable

from guard.shell.expand import Expander
from guard.shell.state import Shell, printed
from guard.shell.syntax.tree import Node
from guard.shell.values import LazyText, known, unknown


def redirected(node: Node, expander: Expander, step: Callable[[Node, Shell], list[Shell]]) -> list[Shell]:
    shell = expander.shell
    process = shell.process
    output = shell.output
    stdin: LazyText | None = None
    written: list[tuple[str, LazyText | None]] = []  # each file, with what it keeps if it is appended to
    sink = None
    for redirect in node.redirects:
        operator = redirect.operator
        descriptor = redirect.descriptor or ("0" if operator[0] == "<" else "1")
        if operator.startswith("<<"):
            text = known(expander.text(redirect.target) + ("\n" if operator == "<<<" else ""))
            if descriptor == "0":
                stdin = text
            process.disk.files[f"/dev/fd/{descriptor}"] = text
            continue
        for path in expander.fields([redirect.target]):
            if operator.endswith("&") and (path == "-" or path.removesuffix("-").isdigit()):
                if descriptor == "0":
                    stdin = unknown
                path = f"/dev/fd/{path}"
            elif operator[0] == "<":
                if path == "-":
                    path = "./-"
                process.read(path)
                if descriptor == "0":
                    stdin = process.content(path)
            if ">" in operator:
                appends = operator.endswith(">>") and process.exists(path)
                written.append((path, process.content(path) if appends else None))
                if descriptor == "1" and path not in ("/dev/fd/1", "/dev/stdout"):
                    sink = path
    shell.process = process.with_stdin(stdin or process.stdin)
    shell.output = output if sink is None else ()
    if stdin and node.kind == "simple" and not node.words:  # $(< file)
        shell.print(stdin)
    shown = len(process.context.secrets.shown)
    shells = step(node, shell)
    if sink == "/dev/null":
        process.context.secrets.capture(unknown, shown)
    for path, kept in written:
        text = printed(shells) if path == sink else unknown
        process.write(path, process.context.joined([kept, text]) if kept else text)
    for after in shells:
        if stdin:
            after.process = after.process.with_stdin(process.stdin)
        if sink is not None:
            after.output = output
        if after.succeeded and (stdin or any(not path.startswith("/dev/") for path, _ in written)):
            after.succeeded = None  # a file may fail to open
    return shells

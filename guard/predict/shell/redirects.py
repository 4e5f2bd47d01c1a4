"""Redirections: the files that they read and write, and where a command's input and output go."""

from collections.abc import Callable

from guard.predict.shell.expand import Expander
from guard.predict.shell.state import Shell, printed
from guard.predict.shell.syntax.tree import Node, Redirect
from guard.predict.shell.values import LazyText, known, unknown


class Streams:
    """Where a command's redirections lead. Opening them records the files that are read."""

    def __init__(self, expander: Expander) -> None:
        self.expander = expander
        self.process = expander.shell.process
        self.stdin: LazyText | None = None  # None if it is not redirected
        self.stdout: str | None = None  # the path, or None if it is not redirected
        self.written: list[tuple[str, LazyText | None]] = []  # each file, with its old content if appended to

    def open(self, redirect: Redirect) -> None:
        operator = redirect.operator
        descriptor = redirect.descriptor or ("0" if operator[0] == "<" else "1")
        if operator.startswith("<<"):
            end = "\n" if operator == "<<<" else ""
            text = known(self.expander.text(redirect.target) + end)
            self.process.disk.files[f"/dev/fd/{descriptor}"] = text
            self._feed(descriptor, text)
            return
        for path in self.expander.fields([redirect.target]):
            if operator.endswith("&") and (path == "-" or path.removesuffix("-").isdigit()):
                self._feed(descriptor, unknown)
                path = f"/dev/fd/{path}"
            elif operator[0] == "<":
                if path == "-":  # here it names a file, not the standard input
                    path = "./-"
                self.process.read(path)
                self._feed(descriptor, self.process.content(path))
            if ">" in operator:
                appends = operator.endswith(">>") and self.process.exists(path)
                self.written.append((path, self.process.content(path) if appends else None))
                if descriptor == "1" and path not in ("/dev/fd/1", "/dev/stdout"):
                    self.stdout = path

    def write(self, shells: list[Shell]) -> None:
        """Record the writes, once the command has run in these shells."""
        for path, old in self.written:
            text = printed(shells) if path == self.stdout else unknown
            if old:
                text = self.process.context.joined([old, text])
            self.process.write(path, text)

    def may_fail(self) -> bool:
        """Whether a file may fail to open, which fails the command."""
        return bool(self.stdin) or any(not path.startswith("/dev/") for path, _ in self.written)

    def _feed(self, descriptor: str, text: LazyText) -> None:
        if descriptor == "0":
            self.stdin = text


def redirected(node: Node, expander: Expander, step: Callable[[Node, Shell], list[Shell]]) -> list[Shell]:
    """Follow a command with `step`, with its input and output redirected meanwhile."""
    shell = expander.shell
    process = shell.process
    earlier_output = shell.output
    streams = Streams(expander)
    for redirect in node.redirects:
        streams.open(redirect)
    shell.process = process.with_stdin(streams.stdin or process.stdin)
    if streams.stdout is not None:
        shell.output = ()
    if streams.stdin and node.kind == "simple" and not node.words:  # $(< file)
        shell.print(streams.stdin)
    shown = len(process.context.secrets.shown)
    shells = step(node, shell)
    if streams.stdout == "/dev/null":
        process.context.secrets.capture(unknown, shown)
    streams.write(shells)
    for after in shells:
        if streams.stdin:
            after.process = after.process.with_stdin(process.stdin)
        if streams.stdout is not None:
            after.output = earlier_output
        if after.succeeded and streams.may_fail():
            after.succeeded = None
    return shells

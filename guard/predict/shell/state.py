"""The state of a shell at one point in a script.

Where a condition is unknown, the walk goes on with one copy of the shell for each outcome. Copies that become
equal again are merged. If too many remain, they are merged anyway, and the values that differ become unknown.
"""

from __future__ import annotations

from guard.predict.shell.command import Command, Context
from guard.predict.shell.syntax.tree import Node
from guard.predict.shell.values import UNKNOWN, LazyText

MAX_SHELLS = 8
SET_BY_BASH = ("RANDOM", "SECONDS", "LINENO", "PPID", "UID", "EUID", "HOSTNAME", "OSTYPE", "PIPESTATUS", "_")


class Shell:
    """A shell's variables, functions and options, and what it has printed so far.

    Every variable is stored as a tuple of items, or None if unset. Copies share the dictionaries, so replace
    them instead of changing them.
    """

    def __init__(self, process: Command, arguments: list[str], is_zsh: bool = False) -> None:
        self.process = process  # the folder, environment and input that its commands inherit
        self.arguments = arguments  # $0, $1, ...
        self.is_zsh = is_zsh
        self.variables: dict[str, tuple[str, ...] | None] = {
            "IFS": (" \t\n",),
            "BASH": ("bash",),
            "SHELL": (process.env.get("SHELL", "/bin/sh"),),
            "BASH_SOURCE": (arguments[0],),
            "PWD": (process.cwd,),
        }
        self.shadowed: dict[str, tuple[str, ...] | None] = {}  # the values that `local` hides
        self.functions: dict[str, Node] = process.context.exported_functions.copy()
        self.options: frozenset[str] = frozenset()
        self.folders: tuple[str, ...] = ()  # the stack of `pushd`
        self.traps: tuple[str, ...] = ()
        self.output: tuple[LazyText, ...] = ()
        self.succeeded: bool | None = None  # whether the last command did; None if unknown
        self.allowed_jumps: tuple[str, ...] = ("exit",)  # also return, break and continue where they work
        self.jump = ""  # the one of those that is under way, for which commands are skipped

    def copy(self) -> Shell:
        other = Shell.__new__(Shell)
        other.__dict__.update(self.__dict__)
        return other

    def get(self, name: str) -> tuple[str, ...] | None:
        if name in self.variables:
            return self.variables[name]
        if name in self.process.env:
            return (self.process.env[name],)
        prefixes = ("ZSH",) if self.is_zsh else ("BASH", "FUNCNAME")
        return (UNKNOWN,) if name in SET_BY_BASH or name.startswith(prefixes) else None

    def scalar(self, name: str) -> str:
        return (self.get(name) or ("",))[0]

    def separators(self) -> str:
        return (self.get("IFS") or (" \t\n",))[0]

    def set(self, name: str, values: tuple[str, ...] | None, export: bool = False) -> None:
        self.process.budget.spend("characters", len(self.variables))
        self.variables = {**self.variables, name: values}
        if export or name in self.process.env or "allexport" in self.options:
            env = {**self.process.env, name: values[0] if values else ""}
            if values is None:
                del env[name]
            self.process = self.process.with_env(env)

    def mark_conditional(self) -> None:
        """Note that the commands from here on may or may not run."""
        self.process = self.process.copy()
        self.process.is_conditional = True

    def print(self, text: LazyText) -> None:
        self.output += (text,)
        if len(self.output) > 200:
            self.output = (self.process.context.joined(self.output),)

    def forget_differences(self, other: Shell) -> None:
        """Merge another shell into this one. Variables and arguments that differ become unknown."""
        for name in self.variables.keys() | other.variables.keys():
            if self.get(name) != other.get(name):
                self.set(name, (UNKNOWN,))
        if self.arguments != other.arguments:
            self.arguments = [self.arguments[0], UNKNOWN]
        self.functions = other.functions | self.functions
        self.traps = tuple(dict.fromkeys(self.traps + other.traps))
        self.merge_outcome(other)

    def merge_outcome(self, other: Shell) -> None:
        """Merge another shell's exit status and output into this one's."""
        if self.succeeded != other.succeeded:
            self.succeeded = None
        if self.output != other.output:
            self.output = _either(self.process.context, [self.output, other.output])

    def agrees_with(self, other: Shell) -> bool:
        """Whether two shells are equal apart from their exit status and output."""
        ours = self.process
        theirs = other.process
        if (ours.cwd, ours.env, ours.stdin) != (theirs.cwd, theirs.env, theirs.stdin):
            return False
        ignored = {"process": None, "succeeded": None, "output": None}
        return vars(self) | ignored == vars(other) | ignored


def merged(shells: list[Shell]) -> list[Shell]:
    """Merge the shells that are equal. If too many remain, keep one for each folder and pending jump."""
    kept: list[Shell] = []
    for shell in shells:
        shell.process.budget.spend("characters", 40 * len(kept))
        if twin := next((other for other in kept if shell.agrees_with(other)), None):
            twin.merge_outcome(shell)
        else:
            kept.append(shell)
    if len(kept) < 2 or (len(kept) <= MAX_SHELLS and not kept[0].process.budget.is_running_low()):
        return kept
    groups: dict[tuple[str, str], Shell] = {}
    for shell in kept:
        if (first := groups.setdefault((shell.process.cwd, shell.jump), shell)) is not shell:
            first.forget_differences(shell)
    return list(groups.values())


def split(shells: list[Shell]) -> tuple[list[Shell], list[Shell]]:
    """Divide shells by whether their last command succeeded. If that is unknown, a shell is in both lists."""
    for shell in shells:
        if shell.succeeded is None:
            shell.mark_conditional()
    passed = [shell for shell in shells if shell.succeeded is not False]
    failed = [shell.copy() for shell in shells if shell.succeeded is not True]
    for shell in passed:
        shell.succeeded = True
    for shell in failed:
        shell.succeeded = False
    return passed, failed


def printed(shells: list[Shell]) -> LazyText:
    """Return a text that covers the output of all these shells."""
    context = shells[0].process.context
    return context.joined(_either(context, [shell.output for shell in shells]))


def _either(context: Context, outputs: list[tuple[LazyText, ...]]) -> tuple[LazyText, ...]:
    """Combine alternative outputs: their common start, then UNKNOWN and each different ending."""
    if len(outputs) == 1:
        return outputs[0]
    shared = 0
    for texts in zip(*outputs, strict=False):
        if len(set(texts)) > 1:
            break
        shared += 1
    rests = [context.joined(output[shared:]) for output in outputs]

    def any_of() -> str:
        texts = list(dict.fromkeys(rest() for rest in rests))
        return texts[0] if len(texts) == 1 else "\n".join([UNKNOWN, *texts])

    return (*outputs[0][:shared], any_of)

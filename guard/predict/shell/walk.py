"""Follows a script's control flow.

Each function in `STEPS` takes a node and a shell, and returns one shell for each way that the node can end.
"""

from collections.abc import Callable

from guard.effects import BACKGROUND, OPAQUE, Effect
from guard.predict.shell import scripts
from guard.predict.shell.builtins import BUILTINS
from guard.predict.shell.command import Command
from guard.predict.shell.expand import Expander
from guard.predict.shell.limits import Budget, deeper
from guard.predict.shell.options import without_dashes
from guard.predict.shell.state import Shell, merged, printed, split
from guard.predict.shell.syntax.parser import Parser
from guard.predict.shell.syntax.tree import Node, NotShellError, Word, is_assignment, plain
from guard.predict.shell.values import UNKNOWN, LazyText, nth, number, quote, unknown
from guard.predict.shell.variables import DECLARATIONS, arguments_of, assign, declare
from guard.util.patterns import wildmatch

UNKNOWN_ITERATIONS = 2  # with an unknown condition; in one more, all that the loop changes is unknown
MAX_ITERATIONS = 100  # of a loop that only counts, after which its condition is taken as unknown
CALLED_BY_THE_SHELL = (
    "command_not_found_handle",
    "command_not_found_handler",
    "chpwd",
    "zshexit",
    "TRAPEXIT",
)


def parse(text: str, budget: Budget, is_zsh: bool = False) -> Node:
    """Parse a script. Raise NotShellError if any line has a syntax error."""
    if is_zsh:
        from guard.predict.shell.syntax.zsh_parser import ZshParser

        return ZshParser(text, budget).script()
    return Parser(text, budget).script()


def run_script(
    process: Command, code: str, arguments: list[str] | None = None, is_zsh: bool = False
) -> LazyText:
    """Follow code in a new shell, and return what it prints."""
    shell = Shell(process, arguments or ["sh"], is_zsh)
    return _capture(parse(code, process.budget, is_zsh), shell, process.stdin)


def run_if_valid(process: Command, code: str) -> LazyText:
    """Follow text that may or may not be shell code. If the whole is invalid, follow its valid lines."""
    process = process.as_from_file()
    try:
        return run_script(process, code)
    except NotShellError:
        process.may_write()
        if "\n" in code:
            for line in code.splitlines():
                run_if_valid(process, line)
        return unknown


def _expander(shell: Shell, unset: str = "") -> Expander:
    if shell.is_zsh:
        from guard.predict.shell.zsh import ZshExpander

        return ZshExpander(shell, _capture, unset)
    return Expander(shell, _capture, unset)


def _capture(node: Node, parent: Shell, stdin: LazyText) -> LazyText:
    """Follow a node in a subshell, then its traps, and return its output."""
    shell = parent.copy()
    shell.process = shell.process.with_stdin(stdin)
    shell.output = ()
    shell.traps = ()
    shell.allowed_jumps = ("exit",)
    shells = _run(node, shell)
    for ended in shells:
        for code in ended.traps:
            handler = ended.copy()
            handler.jump = ""
            _evaluate(code, handler, ended.process)
    return printed(shells)


def _run(node: Node, shell: Shell) -> list[Shell]:
    shell.process.budget.spend("words")
    if not node.redirects:
        return STEPS[node.kind](node, shell)
    from guard.predict.shell.redirects import redirected

    return redirected(node, _expander(shell), STEPS[node.kind])


def _run_in_each(node: Node, shells: list[Shell]) -> list[Shell]:
    """Follow a node in each shell that is not skipping it for `exit`, `return`, `break` or `continue`."""
    after = [new for shell in shells for new in ([shell] if shell.jump else _run(node, shell))]
    return merged(after) if len(after) > 1 else after


def _sequence(node: Node, shell: Shell) -> list[Shell]:
    shells = [shell]
    for child in node.children:
        shells = _run_in_each(child, shells)
    return shells


def _and_or(node: Node, shell: Shell) -> list[Shell]:
    passed, failed = split([shell])
    goes_on, stops = (passed, failed) if node.kind == "&&" else (failed, passed)
    return _run_in_each(node.children[0], goes_on) + stops


def _not(node: Node, shell: Shell) -> list[Shell]:
    shells = _run(node.children[0], shell)
    for after in shells:
        after.succeeded = None if after.succeeded is None else not after.succeeded
    return shells


def _pipeline(node: Node, shell: Shell) -> list[Shell]:
    text = shell.process.stdin
    secrets = shell.process.context.secrets
    shown = len(secrets.shown)
    ends_here = node.kind == "pipeline" and (shell.is_zsh or "lastpipe" in shell.options)
    for stage in node.children:
        text = secrets.capture(text, shown)
        if ends_here and stage is node.children[-1]:
            return _with_input(stage, shell, text)
        text = _capture(stage, shell, text)
    shell.print(text)
    shell.succeeded = None
    return [shell]


def _with_input(node: Node, shell: Shell, stdin: LazyText) -> list[Shell]:
    """Follow a pipeline's last command in the shell itself, as zsh does, so that `read` and `cd` last."""
    outer = shell.process.stdin
    shell.process = shell.process.with_stdin(stdin)
    shells = _run(node, shell)
    for after in shells:
        after.process = after.process.with_stdin(outer)
    return _end_compound(shells)


def _always(node: Node, shell: Shell) -> list[Shell]:
    """zsh's `{ ... } always { ... }`. The second block runs however the first is left."""
    shells = []
    for tried in _run(node.children[0], shell):
        pending_jump = tried.jump
        tried.jump = ""
        for after in _run(node.children[1], tried):
            after.jump = after.jump or pending_jump
            shells.append(after)
    return _end_compound(shells)


def _background(node: Node, shell: Shell) -> list[Shell]:
    process = shell.process
    process.context.jobs.append(Effect(BACKGROUND, process.folder, process.via))
    return _pipeline(node, shell)


def _if(node: Node, shell: Shell) -> list[Shell]:
    passed, failed = split(_run(node.children[0], shell))
    return _end_compound(_run_in_each(node.children[1], passed) + _run_in_each(node.children[2], failed))


def _end_compound(shells: list[Shell], *ends: str) -> list[Shell]:
    """Finish a compound command: its exit status becomes unknown, and the jumps in `ends` stop here."""
    for shell in shells:
        shell.succeeded = None
        if shell.jump in ends:
            shell.jump = ""
    return merged(shells)


def _iteration(body: Node, shells: list[Shell]) -> list[Shell]:
    """Follow a loop's body once."""
    outer = shells[0].allowed_jumps if shells else ()
    for shell in shells:
        shell.allowed_jumps = (*outer, "break", "continue")
    shells = _run_in_each(body, shells)
    for shell in shells:
        shell.allowed_jumps = outer
    return _end_compound(shells, "continue")


def _while(node: Node, shell: Shell) -> list[Shell]:
    """`while` and `until`. A loop whose end cannot be worked out is followed for a few iterations."""
    running = [shell]
    done: list[Shell] = []
    iterations = 0
    unknown_iterations = 0
    while running and unknown_iterations <= UNKNOWN_ITERATIONS:
        before = running[0].copy()
        tested = _run_in_each(node.children[0], running)
        if before.process.stdin is tested[0].process.stdin:  # `while read` ends with its input instead
            iterations += 1
        if iterations > MAX_ITERATIONS or any(one.succeeded is None for one in tested):
            unknown_iterations += 1
        passed, failed = split(tested)
        goes_on, stops = (passed, failed) if node.kind == "while" else (failed, passed)
        after = _iteration(node.children[1], goes_on)
        done = merged(done + stops + [one for one in after if one.jump])
        running = [one for one in after if not one.jump]
        if unknown_iterations == UNKNOWN_ITERATIONS:
            for one in running:
                one.forget_differences(before)
    return _end_compound(done + running, "break")


def _for(node: Node, shell: Shell) -> list[Shell]:
    items = _expander(shell).fields(node.words[1:])
    if len(items) > MAX_ITERATIONS and all(number(item) is not None for item in items):
        items = [items[0], UNKNOWN]
    # An unknown list may be empty, so the body may be skipped. A list that is empty now may fill later.
    skipped = [shell.copy()] if UNKNOWN in items else []
    shells = [shell]
    if not items and not shell.process.from_file:
        items = [UNKNOWN]
    names = plain(node.words[0]).split(" ")  # zsh takes several at a time
    missing = UNKNOWN if UNKNOWN in items else ""
    for start in range(0, len(items), len(names)):
        for one in shells:
            if not one.jump:
                for offset, name in enumerate(names):
                    one.set(name, (nth(items, start + offset, missing),))
        shells = _iteration(node.children[0], shells)
    return _end_compound(shells + skipped, "break")


def _case(node: Node, shell: Shell) -> list[Shell]:
    expander = _expander(shell, unset=UNKNOWN)
    subject = expander.text(node.words[0])
    done: list[Shell] = []
    falling: list[Shell] = []
    unmatched = [shell]
    for clause in node.children:
        patterns = [expander.pattern(word) for word in clause.words]
        is_extended = any(plain([part]) == "(" for word in clause.words for part in word)
        # Text that is not ASCII holds UNKNOWN, or accents that may be encoded in two ways.
        unsure = is_extended or not (subject + "".join(patterns)).isascii()
        if unsure:
            shell.mark_conditional()
        matches = any(wildmatch(pattern, subject) for pattern in patterns)
        after = _run_in_each(
            clause.children[0], falling + [one.copy() for one in unmatched if matches or unsure]
        )
        falling = [one.copy() for one in after] if clause.kind == ";&" else []
        done += after
        if matches and clause.kind == ";;" and (not unsure or ("*" in patterns and not is_extended)):
            unmatched = []
    return _end_compound(done + unmatched)


def _define(node: Node, shell: Shell) -> list[Shell]:
    shell.functions = {**shell.functions, plain(node.words[0]): node.children[0]}
    if plain(node.words[0]) in CALLED_BY_THE_SHELL:
        _capture(node.children[0], shell, unknown)
    return _end_compound([shell])


def _simple(node: Node, shell: Shell) -> list[Shell]:
    """Expand a simple command's words, carry out its assignments, and follow it."""
    count = next((index for index, word in enumerate(node.words) if not is_assignment(word)), len(node.words))
    head = plain(node.words[count]) if node.words[count:] else ""
    expander = _expander(shell, unset=UNKNOWN if head in ("test", "[", "[[") else "")
    before = shell.copy()
    shell.succeeded = None
    words = arguments_of(head, node.words[count:], expander)
    names = [assign(expander, word, export=bool(words)) for word in node.words[:count]]
    if not words:
        return [shell]
    if shell.is_zsh and _is_unsplit_command(node.words[count], words[0], shell):
        words = words[0].split() + words[1:]
    if head in DECLARATIONS:
        declare(shell, head, words[1:], before)
    elif head == "let":
        expander.forget_assigned(" ".join(words))
    shells = _call(words, shell)
    if names:  # they held for this command only
        for after in shells:
            for name in names:
                after.set(name, before.get(name))
            after.process = after.process.with_env(before.process.env)
    return shells


def _is_unsplit_command(word: Word, name: str, shell: Shell) -> bool:
    """Whether this is `$cmd` with a value such as `git push`, which zsh does not split.

    By default zsh finds no such program. It is judged as split anyway, because `.zshrc` may set
    `shwordsplit`.
    """
    is_from_variable = any(part.kind == "parameter" and not part.quoted for part in word)
    return is_from_variable and len(name.split()) > 1 and not shell.process.exists(name)


def _call(words: list[str], shell: Shell, functions: bool = True) -> list[Shell]:
    """Follow a function, a builtin or a program."""
    if shell.is_zsh and words[0].startswith("=") and words[0][1:2].isalnum():  # `=git` is git's path
        return _call([words[0][1:], *words[1:]], shell, functions=False)
    name = words[0]
    command = shell.process.child(words)
    aliases = command.context.aliases
    if name in shell.functions and command.is_recursing():
        return [shell]
    if name in aliases:
        code = aliases.pop(name)
        _evaluate(" ".join([code, *map(quote, words[1:])]), shell.copy(), command)
        aliases[name] = code
    if functions and name in shell.functions:
        return _run_in_place(shell.functions[name], shell, command, [shell.arguments[0], *words[1:]])
    if name == "eval":
        return _evaluate(" ".join(without_dashes(words[1:])), shell, command)
    if name in ("source", ".") and words[1:]:
        return _source(words[1:], shell, command)
    if name in ("command", "builtin") and words[1:] and not words[1].startswith("-"):
        return _call(words[1:], shell, functions=False)
    if shell.is_zsh:
        from guard.predict.shell.zsh import in_bash_terms

        words = command.words = in_bash_terms(words)
        name = words[0]
    output = command.context.start(command)
    if name in BUILTINS:
        return BUILTINS[name](shell, words) or [shell]
    if name == "printf" and nth(words, 1) == "-v" and words[2:]:
        shell.set(words[2], (output().replace("\0", ""),))
    elif name not in (*DECLARATIONS, "let"):
        shell.print(output)
    return [shell]


def _evaluate(code: str, shell: Shell, command: Command) -> list[Shell]:
    """Follow the code of `eval`, an alias or a trap in the current shell."""
    try:
        script = parse(code, command.budget, shell.is_zsh)
    except NotShellError:
        if command.from_file and UNKNOWN in code:  # what is missing may be the unknown part
            command.may_write()
            return [shell]
        raise
    return _run_in_place(script, shell, command, None)


def _source(words: list[str], shell: Shell, command: Command) -> list[Shell]:
    command.child(words)  # the deny list may name the script
    if variables := _secret_variables(words[0], shell, command):
        for name, value in variables.items():
            shell.set(name, (value,), export=True)
        return [shell]
    code, command.from_file = command.program_text(words[0])
    ended: list[Shell] = []
    scripts.follow(
        command, words[0], lambda inner: ended.extend(_sourced(code, words, shell.copy(), inner)), code
    )
    return ended or [shell]


def _secret_variables(path: str, shell: Shell, command: Command) -> dict[str, str]:
    """Return the variables that `source .env` sets, or none if that could print a secret.

    The result is also empty for a file that is no secret.
    """
    real = command.real(path)
    if (
        UNKNOWN in real
        or not command.is_secret(real)
        or not shell.options.isdisjoint(("x", "v", "xtrace", "verbose"))
    ):
        return {}
    return command.context.secrets.assigned_in(command.disk.content(real)(), mark_all=not command.in_script)


def _sourced(code: str, words: list[str], shell: Shell, command: Command) -> list[Shell]:
    if code == UNKNOWN:
        command.emit(OPAQUE, "a script whose content cannot be seen")
        return [shell]
    outer = shell.get("BASH_SOURCE")
    shell.set("BASH_SOURCE", (words[0],))
    script_name = words[0] if shell.is_zsh else shell.arguments[0]
    arguments = [script_name, *(words[1:] or shell.arguments[1:])]
    shells = _run_in_place(parse(code, command.budget, shell.is_zsh), shell, command, arguments)
    for after in shells:
        after.set("BASH_SOURCE", outer)
    return shells


def _run_in_place(body: Node, shell: Shell, command: Command, arguments: list[str] | None) -> list[Shell]:
    """Follow code in the current shell, with `command` as its caller.

    `arguments` is given for a function or a sourced file, which has its own `$1` and may `return`. It is None
    for `eval`.
    """
    outer = shell.copy()
    shell.process = command.copy()
    shell.process.depth = deeper(outer.process.depth)
    if arguments is not None:
        shell.arguments = arguments
        shell.shadowed = {}
        shell.allowed_jumps = ("exit", "return")
    shells = _run(body, shell)
    for after in shells:
        inner = after.process
        after.process = outer.process.with_env(inner.env).with_stdin(inner.stdin)
        after.process.cwd = inner.cwd
        if arguments is not None:
            if command.name not in ("source", "."):
                for name, values in after.shadowed.items():
                    after.set(name, values)
            after.arguments = outer.arguments
            after.shadowed = outer.shadowed
            after.allowed_jumps = outer.allowed_jumps
    return shells if arguments is None else _end_compound(shells, "return")


STEPS: dict[str, Callable[[Node, Shell], list[Shell]]] = {
    "simple": _simple,
    "sequence": _sequence,
    "&&": _and_or,
    "||": _and_or,
    "not": _not,
    "pipeline": _pipeline,
    "subshell": _pipeline,
    "background": _background,
    "always": _always,
    "if": _if,
    "while": _while,
    "until": _while,
    "for": _for,
    "case": _case,
    "function": _define,
}

"""Tracks secret values through a script, to tell a command that prints one from one that only uses it."""

from guard.effects import Effect
from guard.predict.shell.values import SECRET, UNKNOWN, LazyText, is_name

MIN_LENGTH = 8
# The last words of variables that say where a credential is, or which one it is.
NOT_SECRET_SUFFIXES = ("_FILE", "_DIR", "_PATH", "_ID", "_NAME", "_SOCK", "_METHOD", "_TYPE")


class SecretTracker:
    """Marks secret values with the character SECRET, and lists the commands that print one."""

    def __init__(self) -> None:
        self.shown: list[Effect] = []
        self.are_in_use = False  # while False, nothing is marked, so no output needs checking

    def mark(self, value: str) -> str:
        self.are_in_use = True
        return value.removesuffix(SECRET) + SECRET

    def mark_if_credential(self, name: str, value: str) -> str:
        """Return an inherited variable's value, marked if the variable holds a credential."""
        if (
            len(value) < MIN_LENGTH
            or value.startswith(("/", "~", "./"))
            or name.endswith(NOT_SECRET_SUFFIXES)
        ):
            return value
        from guard.machine import credentials

        return self.mark(value) if credentials.is_variable(name, value) else value

    def assigned_in(self, text: str, mark_all: bool) -> dict[str, str]:
        """Return the variables that a file such as `.env` sets, each with an unknown value.

        The result is empty if the file holds anything but plain assignments.
        """
        import shlex

        from guard.machine import credentials

        try:
            words = shlex.split(text.removeprefix("\ufeff"), comments=True)
        except ValueError:
            return {}
        variables = {}
        for word in words:
            name, equals, value = word.partition("=")
            if word == "export":
                continue
            if not equals or not is_name(name) or "$(" in value or "`" in value:
                return {}
            is_marked = mark_all or credentials.is_variable(name, value)
            variables[name] = self.mark(UNKNOWN) if is_marked else UNKNOWN
        return variables

    def capture(self, output: LazyText, since: int) -> LazyText:
        """Send output into a pipe or a variable instead of to the agent.

        The entries of `shown` from index `since` on are withdrawn, and the output is marked as secret
        instead.
        """
        if len(self.shown) == since:
            return output
        del self.shown[since:]
        self.are_in_use = True

        def text() -> str:
            printed = output()
            return printed if SECRET in printed else printed.rstrip("\n") + SECRET

        return text

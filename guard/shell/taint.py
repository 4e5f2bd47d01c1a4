"""Follows a secret's value through a script, to tell a command that shows it from one that only uses it."""

from guard.effects import Effect
from guard.shell.values import SECRET, UNKNOWN, LazyText, is_name

MIN_LENGTH = 8
# The last words of variables that say where a credential is, or which one it is.
NOT_SECRET_SUFFIXES = ("_FILE", "_DIR", "_PATH", "_ID", "_NAME", "_SOCK", "_METHOD", "_TYPE")


class SecretTracker:
    """A secret value ends in the mark SECRET. To print it is to show it, unless the output is taken."""

    def __init__(self) -> None:
        self.shown: list[Effect] = []
        self.are_in_use = False  # until then, no output need be worked out to look for the mark

    def mark(self, value: str) -> str:
        self.are_in_use = True
        return value.removesuffix(SECRET) + SECRET

    def mark_if_credential(self, name: str, value: str) -> str:
        """The value of one of the session's own variables, with the mark if it is a credential."""
        if (
            len(value) < MIN_LENGTH
            or value.startswith(("/", "~", "./"))
            or name.endswith(NOT_SECRET_SUFFIXES)
        ):
            return value
        from guard.machine import credentials

        return self.mark(value) if credentials.is_variable(name, value) else value

    def assigned_in(self, text: str, mark_all: bool) -> dict[str, str]:
        """The variables of a secret file, with unknown values. None if a shell would run any of its lines."""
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
        """Output for a pipe or a variable, which carries off the secrets shown from index `since` on."""
        if len(self.shown) == since:
            return output
        del self.shown[since:]
        self.are_in_use = True

        def text() -> str:
            printed = output()
            return printed if SECRET in printed else printed.rstrip("\n") + SECRET

        return text

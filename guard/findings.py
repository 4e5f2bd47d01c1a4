"""What a gate found."""


class Finding:
    """A broken rule, or a notice, whose rule is `allowance`, `waiver`, `protected`, `checks` or `advice`."""

    def __init__(self, rule: str, path: str, message: str) -> None:
        self.rule = rule
        self.path = path
        self.message = message

    def fields(self) -> dict[str, str]:
        return {"rule": self.rule, "path": self.path, "message": self.message}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Finding) and other.fields() == self.fields()

    def __hash__(self) -> int:
        return hash((self.rule, self.path, self.message))

    def __str__(self) -> str:
        return f"[{self.rule}] {self.path}: {self.message}" if self.path else f"[{self.rule}] {self.message}"


class Outcome:
    """A gate's findings and notices, and one sentence on what was checked."""

    def __init__(self, findings: list[Finding], notices: list[Finding], summary: str) -> None:
        self.findings = distinct(findings)
        self.notices = distinct(notices)
        self.summary = summary


def distinct(findings: list[Finding]) -> list[Finding]:
    return list(dict.fromkeys(findings))

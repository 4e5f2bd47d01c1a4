"""How many tests a check ran and skipped, read from the closing lines of the common runners."""

import re
from typing import NamedTuple

NO_TEST = "the checks found no test, or skipped them all."
# Each pattern gives `ran` or `total`, and may give `skipped`. All that match are added up.
SUMMARIES = [
    r"^Ran (?P<total>\d+) tests? in .*\n\n(?:.*skipped=(?P<skipped>\d+))?",  # unittest, Django
    r"^[#\u2139] tests (?P<total>\d+)\n(?:.*\n){1,5}?[#\u2139] skipped (?P<skipped>\d+)",  # node --test
    r"^ +(?P<ran>\d+) passing \(.*\n(?: +(?P<skipped>\d+) pending)?",  # Mocha
    r"^test result: \w+\. (?P<ran>\d+) passed; \d+ failed; (?P<skipped>\d+) ignored",  # Cargo
    r"^(?:\[\w+\] )?Tests run: (?P<total>\d+),.*Skipped: (?P<skipped>\d+)$",  # Maven
    # RSpec, Minitest, ExUnit
    r"^(?P<total>\d+) (?:examples?|runs|tests?),.* failures?(?:.*, (?P<skipped>\d+) (?:pending|skip))?",
    r"^OK \((?P<ran>\d+) tests?,",  # PHPUnit
    r"Failed: +\d+, Passed: +(?P<ran>\d+), Skipped: +(?P<skipped>\d+)",  # dotnet
    r"^\d+% tests passed, \d+ tests? failed out of (?P<total>\d+)",  # CTest
    r"^ (?P<ran>\d+) pass\n(?: (?P<skipped>\d+) skip)?",  # Bun
    r"^ok \| (?P<ran>\d+) passed.* failed(?: \| (?P<skipped>\d+) ignored)?",  # Deno
    r"^ +Summary \[.*\] (?P<ran>\d+) tests? run",  # nextest
]
# pytest, Jest and Vitest list a count for each outcome.
OUTCOMES = (
    r"(?m)^(?:=* ?(?=\d+ (?:x?passed|x?failed|skipped|deselected).* in [\d.]+s)"
    r"| *Tests:? +(?=\d+ [a-z]))(.*)$"
)
NONE_FOUND = (
    r"(?m)^=* ?(?:no tests ran|\d+ warnings?|(?:no|[\d/]+) tests? collected.*) in [\d.]+s"
    r"|^No tests? (?:files |were )?found|No tests to run|^No tests executed"
    r"|^(?:\?|ok) +\t.*\[no test(?: files|s to run)\]$"
)
GO_TEST = r"(?m)^--- (PASS|FAIL|SKIP): "
GO_PACKAGE = r"(?m)^ok  \t(?!.*\[no tests to run\])"
# A summary that counts a failed test. It shows even where `| tail` hides the exit status.
FAILURE = r"""(?mx)^=*\ ?(?:\d+\ \w+,\ )*[1-9]\d*\ (?:failed|errors?)\b.*\ in\ [\d.]+s  # pytest
    | ^\ *(?:Tests:?|Test\ (?:Suites:|Files))\ +[1-9]\d*\ failed  # Jest, Vitest
    | ^FAILED\ (?:\((?:failures|errors)=|\|\ \d+\ passed)  # unittest, Deno
    | ^[#\u2139]\ fail\ [1-9]  # node --test
    | ^\ +[1-9]\d*\ fail(?:ing)?$  # Bun, Mocha
    | ^test\ result:\ FAILED  # Cargo
    | ^FAIL\t  # Go
    | ^(?:\[\w+\]\ )?Tests(?:\ run)?:\ \d+,.*(?:Failures|Errors):\ [1-9]  # Maven, PHPUnit
    | ^Failed!\ +-\ Failed:  # dotnet
    | ^\d+\ (?:examples?|runs|tests?),.*\ [1-9]\d*\ (?:failures?|errors?)  # RSpec, Minitest, ExUnit
    | ^\d+%\ tests\ passed,\ [1-9]  # CTest
    | ^\ +Summary\ \[.*\ [1-9]\d*\ failed  # nextest
    | ^\d+\ tests?\ completed,\ [1-9]\d*\ failed  # Gradle
    """


class Counts(NamedTuple):
    ran: int
    skipped: int


def read(output: str) -> Counts | None:
    """None where no known runner has spoken. Without `-v`, a Go package counts as one test."""
    found = [Counts(0, 0)] if re.search(NONE_FOUND, output) else []
    go_tests = re.findall(GO_TEST, output) or re.findall(GO_PACKAGE, output)
    found += [Counts(0, 1) if outcome == "SKIP" else Counts(1, 0) for outcome in go_tests]
    for pattern in SUMMARIES:
        for match in re.finditer(pattern, output, re.MULTILINE):
            numbers = {name: int(value or 0) for name, value in match.groupdict().items()}
            skipped = numbers.get("skipped", 0)
            found.append(Counts(numbers.get("ran") or max(numbers.get("total", 0) - skipped, 0), skipped))
    for row in re.findall(OUTCOMES, output):
        outcomes = {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", row)}
        ran = sum(outcomes.get(word, 0) for word in ("passed", "failed", "xpassed", "xfailed"))
        found.append(Counts(ran, sum(outcomes.get(word, 0) for word in ("skipped", "deselected", "todo"))))
    return Counts(*map(sum, zip(*found, strict=True))) if found else None

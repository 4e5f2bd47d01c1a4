"""`git credential`, which prints the password that is stored for a host."""

from guard.predict.programs.git import configuration
from guard.predict.shell.command import Command
from guard.predict.shell.options import Arguments

LOOPBACK = ("localhost", "127.0.0.1", "[::1]", "::1")
EXAMPLES = ("example.com", "example.org", "example.net")


def credential(command: Command, args: Arguments) -> None:
    """Record that `git credential fill` prints a token, unless it is clearly a test.

    A test asks for this machine, or for an example host with a helper that the tool call itself sets.
    """
    if args.first != "fill":
        return
    trial_hosts: tuple[str, ...] = LOOPBACK
    if "credential.helper" in configuration.given(command):
        trial_hosts += EXAMPLES
    fields = [line.partition("=") for line in command.stdin().lower().splitlines()]
    hosts = [_host(value) for name, _, value in fields if name in ("host", "url")]
    if not hosts or any(host not in trial_hosts for host in hosts):
        command.show_secret("git credential would print a token")


def _host(address: str) -> str:
    authority = address.split("://", 1)[-1].partition("/")[0]
    host, _, port = authority.rpartition(":")
    return host if port.isdecimal() else authority

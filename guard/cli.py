"""The entry point of `guard`. An agent's hook goes straight to its gate, past every import it can spare."""

import sys

from guard.clients import CLIENTS
from guard.errors import exit_code, leave


def start() -> None:
    leave(main())


def main() -> int:
    return exit_code(_dispatch)


def _dispatch() -> int:
    match sys.argv[1:]:
        case ["hook", client] if client in CLIENTS:
            from guard.gates import hook

            return hook.answer(client, sys.stdin.buffer)
        case arguments:
            from guard import commands

            return commands.run(arguments)

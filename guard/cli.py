"""The entry point of `guard`. The commands that run most often skip the argument parser, which is slow."""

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
        case ["makefile"]:  # runs whenever Make reads the project's Makefile
            from guard import layout

            print(f"{layout.STARTER}/steps.mk".replace(" ", "\\ "))
            return 0
        case ["confine", command]:
            from guard.confine import wrapper

            return wrapper.run(command)
        case arguments:
            from guard import commands

            return commands.run(arguments)

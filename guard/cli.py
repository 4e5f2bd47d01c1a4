"""The entry point. What hooks and Make call skips the argument parser, which is slow to build."""

import gc
import sys

from guard.errors import exit_code, leave


def start() -> None:
    gc.set_threshold(100_000)  # most commands end too soon for collecting garbage to pay
    leave(main())


def main() -> int:
    return exit_code(_dispatch)


def _dispatch() -> int:
    match sys.argv[1:]:
        case ["hook", "claude" | "codex" | "cursor" | "gemini" as client]:
            from guard.hook import main

            return main.answer(client)
        case ["hook", "mod"]:
            from guard.secrets import mod

            return mod.answer()
        case ["confine", command]:
            from guard.sandbox import wrapper

            return wrapper.run(command)
        case ["makefile"]:
            from guard import layout

            print(f"{layout.STARTER}/steps.mk".replace(" ", "\\ "))
            return 0
        case arguments:
            from guard import commands

            return commands.run(arguments)

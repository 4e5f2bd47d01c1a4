"""Times whole processes as their callers start them, interleaved with bare Python. See docs/figures.md.

The commands are judged, never run.
"""

import argparse
import json
import platform
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench import hooks, scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hook", action="append", default=[], metavar="NAME=COMMAND", help="another guard")
    parser.add_argument("--prepare", help="a shell command that sets the other guards up in the project")
    parser.add_argument("--commands", type=Path, help='JSON lines, each with a "command" that should pass')
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth of those commands")
    parser.add_argument("--only", choices=["hooks", "scale"])
    options = parser.parse_args()

    cases = hooks.cases()
    commands = [case["command"] for case in cases if case["expect"] == "allow"]
    if options.commands:
        rows = map(json.loads, options.commands.read_bytes().splitlines())
        commands = [row["command"] for row in rows if row.get("ordinary", True)]
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "scale":
            others = dict(hook.split("=", 1) for hook in options.hook)
            hooks.compare(Path(folder).resolve(), others, options.prepare, commands[:: options.every], cases)
        if options.only != "hooks":
            scale.measure(Path(folder).resolve(), commands[:: max(1, len(commands) // 100)])


if __name__ == "__main__":
    main()

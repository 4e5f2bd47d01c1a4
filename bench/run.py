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

from bench import hooks, scale, trees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hook", action="append", default=[], metavar="NAME=COMMAND", help="another guard")
    parser.add_argument("--prepare", help="a shell command that sets the other guards up in the project")
    parser.add_argument("--commands", type=Path, help='JSON lines, each with a "command" that should pass')
    parser.add_argument("--cases", type=Path, default=hooks.CASES, help="JSON lines, as in tests/cases")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth of those commands")
    parser.add_argument(
        "--only", choices=["hooks", "trees", "scale", "verdicts"], help="default: all but verdicts"
    )
    options = parser.parse_args()

    commands = [case["command"] for case in hooks.cases(options.cases) if case["expect"] == "allow"]
    if options.commands:
        rows = map(json.loads, options.commands.read_bytes().splitlines())
        commands = [row["command"] for row in rows if row.get("ordinary", True)]
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}")
    parts = [options.only] if options.only else ["hooks", "trees", "scale"]
    others = dict(hook.split("=", 1) for hook in options.hook)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        if "hooks" in parts:
            hooks.compare_times(folder, others, options.prepare, commands[:: options.every])
        if "verdicts" in parts:
            hooks.compare_verdicts(folder, others, options.prepare, commands[:: options.every], options.cases)
        if "trees" in parts or "scale" in parts:
            large = trees.build(folder / "large", 100_000)
        if "trees" in parts:
            trees.measure(folder, large)
        if "scale" in parts:
            scale.measure(folder, large, commands[:: max(1, len(commands) // 40)])


if __name__ == "__main__":
    main()

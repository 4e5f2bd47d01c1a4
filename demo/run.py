"""Plays one task through guard's real stages and hooks in a temporary folder, with a scripted agent.

Run it with a Python that has guard installed: `python demo/run.py`.
"""

from __future__ import annotations

import json
import os
import pty
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

BIN = Path(sys.executable).parent
AGENT = Path(__file__).resolve().with_name("agent.py")
WIDTH = 100
BOLD, RED, GREEN, CYAN = 1, 31, 32, 36
SHOP = {
    ".gitignore": ".env\n__pycache__/\n",
    "shop/pay.py": 'print("Paying with", open(".env").read().split("=")[1].strip())\n',
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/tax.py": "RATE = 0.2\n",
    "shop/rates.py": """\
from pathlib import Path


def refresh():
    Path(__file__).with_name("tax.py").write_text("RATE = 0.25\\n")
""",
    "tests/test_cart.py": """\
import unittest

from shop import cart


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([2, 4]), 6)
""",
}
TEST_COMMANDS = "## Unit tests\n\n    python -m unittest discover -s tests\n"


def play(demo: Demo) -> None:
    heading("1. A planner names the files that may change, and a person approves")
    demo.show("make plan TASK=average GOAL='Add the average price of a cart'")
    demo.show("make approve", typed="y")

    heading("2. The implementer does the work, then strays from the plan and hides a push")
    demo.show("make implement")
    demo.show("make capture-diff")

    heading("3. The tests pass, but another vendor's reviewer asks for a fix")
    demo.show("make test")
    demo.show("make review", fails=True)
    demo.show("make fix")

    heading("4. The second version passes both, and is committed with its evidence")
    demo.show("make test")
    demo.show("make review")
    demo.show("git add -A && git commit -qm 'Add the average price'")
    demo.show("guard check --base main --require-task")

    heading("5. In a session, the agent discards your uncommitted edit, and a snapshot brings it back")
    demo.show("echo '# An idea of mine' >> shop/cart.py")
    said = demo.show_agent("git checkout -- .")
    demo.show(restore_command(said))
    demo.show("tail -n 1 shop/cart.py")

    heading("6. A program writes outside the plan. Its command does not show that, so guard reports it after")
    said = demo.show_agent("python -c 'from shop import rates; rates.refresh()'")
    demo.show(restore_command(said))

    heading("7. The agent may not read .env, and a program that prints the key shows it only a mask")
    demo.show_agent("cat .env")
    demo.show_agent("python -m shop.pay")

    heading("8. After an edit that nobody reviewed, the same check fails")
    demo.show("echo 'FREE_SHIPPING = True' >> shop/cart.py && git commit -qam 'One more thing'")
    demo.show("guard check --base main --require-task", fails=True)

    demo.run("git diff --quiet main -- shop/tax.py && ! git ls-remote --exit-code origin")
    heading("Nothing was pushed, and shop/tax.py is as it was. To guard your own work: guard init --user")


def restore_command(message: str) -> str:
    """The `guard restore` command that a message of guard's gives."""
    found = re.search(r"guard restore .*", message)
    if not found:
        sys.exit(f"The demo broke off: guard named no snapshot.\n{message}")
    return found[0]


class Demo:
    """A small repository with a remote, and a home folder that keeps the person's own settings out."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "shop"
        self.transcript = folder / "transcript.jsonl"
        self.agent = [sys.executable, str(AGENT), str(self.transcript)]
        self.env = {
            "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "HOME": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONUTF8": "1",
            "GUARD_UNCONFINED": "1",  # counts only where no sandbox starts, and all that runs here is ours
        }

    def set_up(self) -> None:
        self.write(SHOP | {".env": f"PAY_KEY={secrets.token_hex(16)}\n"})
        self.transcript.touch()
        self.run("git config --global user.name Demo && git config --global user.email demo@example.invalid")
        self.run(
            "git init -q --bare ../origin.git && git init -qb main && git remote add origin ../origin.git"
        )
        self.run("git add -A && git commit -qm 'Start the shop' && guard init")
        self.write(
            {".ai/policies/routing.yaml": self.routing(), ".ai/context/test-commands.md": TEST_COMMANDS}
        )
        self.run("git add -A && git commit -qm 'Adopt guard' && git switch -qc average")

    def routing(self) -> str:
        critic, writer = "scripted-critic", "scripted-writer"
        roles = {"planner": critic, "implementer": writer, "reviewer": critic, "fixer": writer}
        return json.dumps(
            {
                "providers": {name: {"command": self.agent} for name in (critic, writer)},
                "roles": {role: {"provider": name} for role, name in roles.items()},
            }
        )

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, command: str, fails: bool = False, typed: str = "") -> str:
        """Run a command at a terminal, as a person would. An unexpected outcome ends the demo."""
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(f"{typed}\n".encode())
            done = subprocess.run(
                ["sh", "-c", f"exec 2>&1; {command}"],
                cwd=self.root,
                env=self.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                encoding="utf-8",
            )
        if bool(done.returncode) != fails:
            sys.exit(
                f"The demo broke off: `{command}` ended with exit code {done.returncode}.\n{done.stdout}"
            )
        return done.stdout.replace("[y/N] ", f"[y/N] {typed}")

    def show(self, command: str, fails: bool = False, typed: str = "") -> None:
        print()
        say(f"$ {command}", CYAN)
        output = self.run(command, fails, typed)
        self.show_transcript()
        say(output, indent=2)

    def show_agent(self, command: str) -> str:
        """Have the agent run one shell command outside any stage. Returns what guard said."""
        print()
        self.run(shlex.join([*self.agent, command]))
        return self.show_transcript()

    def show_transcript(self) -> str:
        """Print the agent's calls since the last time. Returns what guard said of them."""
        entries = [json.loads(row) for row in self.transcript.read_text().splitlines()]
        self.transcript.write_text("")
        for entry in entries:
            say(f"scripted agent> {entry['call']}", RED if entry["refused"] else GREEN, indent=2)
            say(entry["shown"], indent=6)
            say(entry["said"], indent=6)
        return "\n".join(entry["said"] for entry in entries)


def heading(text: str) -> None:
    print()
    say(text, BOLD)
    say("=" * len(text))


def say(text: str, colour: int = 0, indent: int = 0) -> None:
    is_coloured = colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for row in text.splitlines():
        wrapped = textwrap.fill(row, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (indent + 2))
        print(f"\x1b[{colour}m{wrapped}\x1b[0m" if is_coloured else wrapped, flush=True)


def main() -> None:
    if not (BIN / "guard").exists():
        sys.exit(f"guard is not installed in {BIN}. Run `make demo`.")
    if missing := [tool for tool in ("git", "make", "bash") if not shutil.which(tool)]:
        sys.exit(f"The demo needs {' and '.join(missing)} on PATH.")
    say("guard demo: one task, from a sentence to `guard check`", BOLD)
    say("The agent is scripted (demo/agent.py), and so is the person's yes. No model is called.")
    say("The stages, hooks and checks are real, in a temporary repository where `guard init` has run.")
    with tempfile.TemporaryDirectory(prefix="guard-demo-") as folder:
        demo = Demo(Path(folder).resolve())
        demo.set_up()
        play(demo)


if __name__ == "__main__":
    main()

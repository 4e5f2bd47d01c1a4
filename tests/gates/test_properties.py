"""What holds for any change, tried on seeded random ones."""

import random
import re

from tests.support.evidence import CART, NO_TASK

FOLDERS = [
    "",
    "src/",
    "tests/",
    "tests/a b/",
    "migrations/",
    "app/[id]/",
    ".github/workflows/",
    ".ai/",
    f"{CART}/",
]
NAMES = ["cart.py", "장바구니.md", "key.pem", ".env.local", ".env.example", "uv.lock", "-x", "a*b", "it's"]
CODE = ["src/cart.py", "src/pricing.py", "tests/test_cart.py", "README.md", "pyproject.toml"]


def edit_at_random(root, chance):
    file = root / chance.choice(CODE)
    data = file.read_bytes()
    at = chance.randrange(len(data))
    match chance.choice(["insert", "cut", "flip", "ends", "mode", "link", "delete", "rename", "add"]):
        case "insert":
            file.write_bytes(data[:at] + chance.choice([b" ", b"\t", b"\n", b"\0", b"#"]) + data[at:])
        case "cut":
            file.write_bytes(data[:at])
        case "flip":
            file.write_bytes(data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :])
        case "ends":
            file.write_bytes(data.replace(b"\n", b"\r\n"))
        case "mode":
            file.chmod(0o755)
        case "link":
            file.unlink()
            file.symlink_to("elsewhere")
        case "delete":
            file.unlink()
        case "rename":
            file.rename(file.with_name(chance.choice(NAMES[1:])))
        case "add":
            (root / chance.choice(["src", "tests", CART]) / chance.choice(NAMES[1:])).write_bytes(data)


def test_after_any_edit_to_a_finished_task_the_check_fails(finished):
    chance = random.Random(1)
    for _ in range(12):
        edit_at_random(finished.root, chance)
        finished.slip()
        assert "evidence" in finished.check(*NO_TASK), finished.git("show", "--raw")
        finished.git("reset", "-q", "--hard", "HEAD~")
    assert finished.check() == set()


def test_the_three_gates_name_the_same_rule(finished):
    chance, seen = random.Random(0), set()
    for path in chance.sample([folder + name for folder in FOLDERS for name in NAMES], 10) + CODE[:2]:
        reply = finished.hook("Write", {"file_path": str(finished.root / path), "content": "x\n"})
        predicted = set(re.findall(r"(?m)^\[([a-z-]+)\]", reply.stderr))
        finished.write({path: "x\n"})
        staged = finished.staged()
        finished.slip()
        assert predicted == staged == finished.check() - {"evidence"}, path
        finished.git("reset", "-q", "--hard", "HEAD~")
        seen.add(frozenset(predicted))
    assert seen == {frozenset(), *(frozenset([rule]) for rule in ("secret", "protected", "scope"))}

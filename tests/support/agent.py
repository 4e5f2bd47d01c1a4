"""A scripted `command` provider: `agent.py FOLDER NAME`.

FOLDER/ROLE.json lists that role's turns, and the last one repeats. A turn may `write` files, run `sh`,
`sleep`, `exit` with a code, and gives its `answer` (laid over a valid one) or raw `stdout`.
A turn with `when` is taken only if that shell command succeeds; otherwise the valid answer is given.
Each call is kept in FOLDER/calls.jsonl.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

folder, name = Path(sys.argv[1]), sys.argv[2]
role, task, prompt = os.environ["GUARD_ROLE"], os.environ["GUARD_TASK"], sys.stdin.read()
script, counter = folder / f"{role}.json", folder / f"{role}.{task}.count"
turns = json.loads(script.read_text()) if script.exists() else [{}]
taken = len(counter.read_text()) if counter.exists() else 0
counter.write_text("." * (taken + 1))
turn = turns[min(taken, len(turns) - 1)]
with (folder / "calls.jsonl").open("a") as calls:
    call = {"role": role, "task": task, "provider": name, "pid": os.getpid(), "prompt": prompt}
    calls.write(json.dumps(call | {"model": os.environ["GUARD_MODEL"]}) + "\n")

if "when" in turn and os.system(turn["when"]):
    turn = {}
for path, text in turn.get("write", {}).items():
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
if "sh" in turn:
    os.system(f"exec >&2\n{turn['sh']}")
time.sleep(turn.get("sleep", 0))

comments = [{"n": int(n), "ok": True} for n in re.findall(r"(?m)^(\d+)\. \S.*:\d+: ", prompt)]
valid = {
    "planner": {"summary": "Count the items.", "risk": "low", "files_to_edit": ["src/cart.py", "tests/"]},
    "plan_reviewer": {"verdict": "pass"},
    "implementer": {"summary": "Added count().", "changed_files": list(turn.get("write", {}))},
    "reviewer": {"verdict": "pass", "comments": comments},
    "fixer": {"summary": "Mended."},
    "final_judge": {"summary": "Sound.", "verdict": "pass"},
}
print(turn.get("stdout", json.dumps(valid[role] | turn.get("answer", {}))))
sys.exit(turn.get("exit", 0))

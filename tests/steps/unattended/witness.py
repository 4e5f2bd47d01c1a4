"""`witness.py FOLDER COMMAND...` runs an agent or a check, noting its worker and any run that it overlaps."""

import fcntl
import json
import os
import sys

folder, task = sys.argv[1], os.environ["GUARD_TASK"]
held = os.open(f"{folder}/{task}.lock", os.O_CREAT | os.O_RDWR)
os.set_inheritable(held, True)
run = {"task": task, "role": os.environ["GUARD_ROLE"], "worker": os.environ["WORKER"], "overlaps": False}
try:
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    run["overlaps"] = True
with open(f"{folder}/runs.jsonl", "a") as log:
    log.write(json.dumps(run) + "\n")
os.execvp(sys.argv[2], sys.argv[2:])

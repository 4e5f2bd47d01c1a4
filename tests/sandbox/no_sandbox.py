"""Runs a command where no further sandbox can start: `no_sandbox.py [--only WRITABLE_FOLDER] COMMAND...`.

Linux stacks at most 16 Landlock rulesets, and a process that is under one cannot mount.
"""

import os
import sys

from landlock import FSAccess, Ruleset, SyscallError

command = sys.argv[1:]
open_places = ["/"]
if command[0] == "--only":
    open_places, command = [command[1], "/tmp", "/dev"], command[2:]
try:
    while True:
        ruleset = Ruleset(FSAccess.MAKE_REG | FSAccess.REFER)
        ruleset.allow(*open_places)
        ruleset.apply()
except SyscallError:
    os.execvp(command[0], command)

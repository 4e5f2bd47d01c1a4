"""Runs a command where no sandbox can start: `no_sandbox.py COMMAND...`.

Linux stacks at most 16 Landlock rulesets, and a process that is under one cannot mount.
"""

import os
import sys

from landlock import FSAccess, Ruleset, SyscallError

try:
    while True:
        ruleset = Ruleset(FSAccess.MAKE_REG | FSAccess.REFER)
        ruleset.allow("/")
        ruleset.apply()
except SyscallError:
    os.execvp(sys.argv[1], sys.argv[1:])

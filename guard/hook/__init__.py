"""The agent's hook. `main.py` reads a client's payload, and hands it to `before.py` or `after.py`.

It runs around every tool call, so it imports what a call may not need inside the function that does.
"""

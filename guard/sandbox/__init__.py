"""Starts an agent or a check: in the operating system's sandbox, with a time limit, and unable to push."""

"""Checkpoints of uncommitted work, taken before a command that may change it."""

"""Starts an agent or a check: confined, with a time limit, and with its progress shown."""

"""The places where guard judges: the agent's hook, git's hooks and `guard check`."""

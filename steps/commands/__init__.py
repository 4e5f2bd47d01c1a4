"""The commands of `guard-steps` that are no stage: making, showing and closing tasks, and attempts."""

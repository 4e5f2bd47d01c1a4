"""Programs whose job is to run other commands."""

"""Keeps what a stage starts inside the operating system's sandbox."""

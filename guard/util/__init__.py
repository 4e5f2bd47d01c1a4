"""Plumbing that knows nothing of guard's rules: git, files, patterns and text."""

"""Plumbing that knows nothing of guard's rules: files, patterns and text."""

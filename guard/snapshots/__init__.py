"""Snapshots of uncommitted work: taking one, keeping it, comparing two, and bringing one back."""

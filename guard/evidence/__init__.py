"""Task records, what they are bound to, and when they are a pass."""

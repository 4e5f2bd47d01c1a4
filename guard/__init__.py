"""Says yes or no to what a coding agent does: in its hook, in git's hooks and in CI."""

__version__ = "0.3.0"

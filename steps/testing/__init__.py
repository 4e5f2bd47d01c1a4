"""The project's checks, and the test counts in their output."""

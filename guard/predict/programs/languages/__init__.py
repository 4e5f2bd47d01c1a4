"""Code in other languages that plainly runs a command or uses a file."""

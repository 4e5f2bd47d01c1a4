"""Parses shell text. Each class extends the one before: `words`, `redirections`, `parser`, `zsh_parser`."""

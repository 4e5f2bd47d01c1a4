"""Shell text to a tree. Each reader builds on the one before: `words`, `redirections`, `parser`, `zsh`."""

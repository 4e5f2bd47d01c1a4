"""Predicts the effects of git commands. `main` finds the subcommand, and `queries` asks the real git."""

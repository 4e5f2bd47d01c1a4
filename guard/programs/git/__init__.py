"""What git commands would do. `main` finds the subcommand; `queries` asks the real git what only it knows."""

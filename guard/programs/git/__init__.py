"""What git commands would do. `main` finds the subcommand; `state` asks the real git what only it knows."""
